"""Turns what the Ollama client raises into one error that names the fix."""

import json
from collections.abc import Iterator
from contextlib import contextmanager

import httpx
import ollama
from pydantic import ValidationError

from crewgate.agents.model import ModelUnavailable
from crewgate.text import one_line

_RESUME = "then run the same command again"


@contextmanager
def reported_faults(host: str, doing: str) -> Iterator[None]:
    where = f"Ollama at {host}"
    try:
        yield
    except httpx.ReadTimeout:
        raise ModelUnavailable(
            f"{where} timed out while {doing}; raise --timeout or take a smaller model, {_RESUME}"
        ) from None
    except (httpx.HTTPError, ConnectionError):
        raise ModelUnavailable(
            f"{where} stopped answering while {doing}; start it with `ollama serve`, {_RESUME}"
        ) from None
    except ollama.ResponseError as error:
        raise ModelUnavailable(
            f"{where} failed while {doing}: {one_line(str(error.error), 300)}; mend that, {_RESUME}"
        ) from None
    except (json.JSONDecodeError, ValidationError):
        raise ModelUnavailable(
            f"{host} did not answer as Ollama does while {doing}; check OLLAMA_HOST"
        ) from None
