"""Turns what goes wrong with a model server into one error that names the fix."""

import json
from collections.abc import Iterator
from contextlib import contextmanager

import httpx
import ollama
from pydantic import ValidationError

from crewgate.agents.hosts import ServerKind
from crewgate.agents.model import ModelUnavailable
from crewgate.agents.transport import ServerError
from crewgate.text import one_line

_RESUME = "then run the same command again"


@contextmanager
def reported_faults(kind: ServerKind, host: str, doing: str) -> Iterator[None]:
    where = f"{kind.name} at {host}"
    try:
        yield
    except httpx.ReadTimeout:
        raise ModelUnavailable(
            f"{where} timed out while {doing}; raise --timeout or take a smaller model, {_RESUME}"
        ) from None
    except (httpx.HTTPError, ConnectionError):
        raise ModelUnavailable(
            f"{where} stopped answering while {doing}; {kind.how_to_start}, {_RESUME}"
        ) from None
    except (ServerError, ollama.ResponseError) as error:
        said = str(error if isinstance(error, ServerError) else error.error)
        is_denied = isinstance(error, ServerError) and error.status in (401, 403)
        fix = f"set {kind.key_variable} to a key that it accepts" if is_denied else "mend that"
        raise ModelUnavailable(
            f"{where} failed while {doing}: {one_line(said, 300)}; {fix}, {_RESUME}"
        ) from None
    except (json.JSONDecodeError, ValidationError):
        raise ModelUnavailable(
            f"{host} did not answer as {kind.name} does while {doing}; check {kind.variable}"
        ) from None
