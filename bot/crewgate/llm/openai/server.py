"""Reaches an OpenAI-compatible server, and hands out its models."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import httpx
from pydantic import AliasChoices, AliasPath, BaseModel, Field

from crewgate.base.errors import CrewgateError
from crewgate.base.text import one_line
from crewgate.llm.client import Slots
from crewgate.llm.hosts import OPENAI, find_openai_host, require_consent, require_local_model
from crewgate.llm.measurements import Measurements
from crewgate.llm.model import (
    DEFAULT_CONNECTION,
    OPENAI_PREFIX,
    SILENT,
    Connection,
    Listener,
    Model,
    ModelUnavailable,
    Tuning,
)
from crewgate.llm.openai.client import OpenAiClient
from crewgate.llm.transport import ServerError, Transport, reported_faults, retried_while_busy

_UNTOLD_CONTEXT_TOKENS = 4096  # the usual default of a local server
_CONTEXT_KEYS = AliasChoices(
    AliasPath("default_generation_settings", "n_ctx"),  # llama.cpp
    "max_model_len",  # vLLM
    "loaded_context_length",  # LM Studio
    "context_length",
    "context_window",
)
_REPLY_KEYS = AliasChoices(
    AliasPath("top_provider", "max_completion_tokens"), "max_completion_tokens", "max_output_tokens"
)


class _Facts(BaseModel):
    """One entry of /models. Apart from the id, each kind of server has its own keys."""

    id: str = ""
    owned_by: Any = None
    context: int | None = Field(None, validation_alias=_CONTEXT_KEYS)
    reply_tokens: int | None = Field(None, validation_alias=_REPLY_KEYS)
    parameters: int | None = Field(None, validation_alias=AliasPath("meta", "n_params"))
    capabilities: Any = None
    template: Any = Field(None, validation_alias="chat_template_caps")

    @property
    def calls_tools(self) -> bool:
        if isinstance(self.template, dict):
            return bool(self.template.get("supports_tools"))
        listed = self.capabilities if isinstance(self.capabilities, list) else []
        return "tools" in listed or "tool_use" in listed


class _Listing(BaseModel):
    data: list[_Facts] | None


@dataclass
class OpenAiServer:
    transport: Transport
    listed: list[_Facts]
    connection: Connection
    listener: Listener

    def __post_init__(self) -> None:
        self._slots = Slots(self.connection.jobs)
        self._measurements: dict[str, Measurements] = {}

    @property
    def host(self) -> str:
        return self.transport.url

    def model(self, name: str, tuning: Tuning | None = None) -> Model:
        tag = name.removeprefix(OPENAI_PREFIX)
        if not tag.strip() or not tag.isprintable():
            raise CrewgateError(f"write the model '{one_line(name, 80)}' as openai:NAME")
        require_local_model(name, self.connection.allow_remote)
        entry = self._entry(tag)
        facts = [entry, self._llama_cpp or self._lm_studio(tag)]
        most = next((each.context for each in facts if each.context and each.context > 0), None)
        if most is None and self.connection.context_tokens is None:
            self.listener.warn(
                f"{self.host} does not tell the context size of {tag}, so "
                f"{_UNTOLD_CONTEXT_TOKENS} tokens are assumed; --context gives the true size"
            )
        wanted = self.connection.context_tokens or most or _UNTOLD_CONTEXT_TOKENS
        return OpenAiClient(
            name,
            min(wanted, most or wanted),
            tag,
            self.transport,
            self._slots,
            self._measurements.setdefault(tag, Measurements(self.host, entry.id)),
            tuning or Tuning(),
            calls_tools=any(each.calls_tools for each in facts),
            parameters=entry.parameters,
            most_reply_tokens=entry.reply_tokens,
            is_llama_cpp=self._llama_cpp is not None,
        )

    def _entry(self, tag: str) -> _Facts:
        for entry in self.listed:
            if entry.id in (tag, f"{tag}:latest"):
                return entry
        if not self.listed:
            return _Facts(id=tag)
        if len(self.listed) == 1 and self._llama_cpp:  # its one model answers to any name
            return self.listed[0]
        names = one_line(", ".join(entry.id for entry in self.listed), 300)
        raise CrewgateError(f"{self.host} has no model {one_line(tag, 80)}; it has {names}")

    @cached_property
    def _llama_cpp(self) -> _Facts | None:
        with reported_faults(OPENAI, self.host, "telling its settings"):
            try:
                told = self._beside("/props")
                if "default_generation_settings" in told:
                    return _Facts.model_validate(told)
            except ServerError as error:
                # llama.cpp lists its models to anyone, and asks for the key only here.
                if error.status == 401 and any(m.owned_by == "llamacpp" for m in self.listed):
                    raise
            except (httpx.HTTPError, ValueError):
                pass  # another server need not have this page
        return None

    def _lm_studio(self, tag: str) -> _Facts:
        with suppress(ServerError, httpx.HTTPError, ValueError):
            for entry in _Listing.model_validate(self._beside("/api/v0/models")).data or ():
                if entry.id == tag:
                    return entry
        return _Facts()

    def _beside(self, path: str) -> dict[str, Any]:
        return self.transport.call(self.host.removesuffix("/v1") + path)


@contextmanager
def connect_openai(
    host: str | None = None,
    connection: Connection = DEFAULT_CONNECTION,
    listener: Listener = SILENT,
) -> Iterator[OpenAiServer]:
    address = find_openai_host(host)
    require_consent(OPENAI, address, connection.allow_remote)
    key = os.environ.get(OPENAI.key_variable, "")
    with closing(Transport(address, connection.timeout, key)) as transport:
        with reported_faults(OPENAI, address.url, "listing its models"):
            listed = _listed(transport)
        yield OpenAiServer(transport, listed, connection, listener)


def _listed(transport: Transport) -> list[_Facts]:
    try:
        listing = retried_while_busy(lambda: transport.call("/models"))  # it may still be loading
    except (httpx.ConnectError, httpx.ConnectTimeout):
        raise ModelUnavailable(
            f"no server answers at {transport.url}; start it, or correct {OPENAI.variable}"
        ) from None
    except ServerError as error:
        if error.status != 404:
            raise
        raise ModelUnavailable(
            f"{transport.url}/models does not exist; correct {OPENAI.variable}, "
            "which usually ends in /v1"
        ) from None
    return _Listing.model_validate(listing).data or []
