"""One of the policy's `checks`: a command, or a mapping that says more about it."""

import re
import shlex
from collections.abc import Iterable
from typing import Annotated, Any, Self

from crewgate.contracts.globs import Globs, checked_glob
from crewgate.documents import OneOrMore, Section, Text, key_error
from crewgate.fields import AfterValidator, BeforeValidator
from crewgate.light_models import field_validator, model_validator


class PolicyCheck(Section):
    run: Text | None = None
    status: Text | None = None  # the name of a result of the project's own CI, on the forge
    paths: OneOrMore[Annotated[Text, AfterValidator(checked_glob)]] = []
    env: dict[str, Annotated[str, BeforeValidator(lambda v: "" if v is None else v)]] = {}

    @property
    def command(self) -> str:
        """`run` with `env` exported first, so that evidence and messages hold both."""
        pairs = " ".join(f"{name}={shlex.quote(value)}" for name, value in self.env.items())
        return f"export {pairs} && {self.run}" if pairs else self.run or ""

    def as_written(self) -> object:
        return self.run if self.model_fields_set == {"run"} else self.model_dump(exclude_unset=True)

    def is_due(self, changed: Iterable[str]) -> bool:
        if not self.paths:
            return True
        only_excludes = all(pattern.startswith("!") for pattern in self.paths)
        watched = Globs(["**", *self.paths] if only_excludes else self.paths)
        return any(path in watched for path in changed)

    @model_validator(mode="after")
    def _is_of_one_kind(self) -> Self:
        if bool(self.run) == bool(self.status):
            raise ValueError("a check takes exactly one of 'run' and 'status'")
        if self.status and self.env:
            raise key_error("env", "'env' goes with 'run': crewgate runs nothing for a 'status'")
        if self.status and self.status.lower().startswith("crewgate/pmo"):
            raise key_error("status", "this is crewgate's own status: name one of your CI's")
        return self

    @field_validator("env")
    @classmethod
    def _names_variables(cls, env: dict[str, str]) -> dict[str, str]:
        for name in env:
            if not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII):
                raise key_error(name, f"'{name}' is no variable's name: use letters, digits and _")
        return env


def _command_as_mapping(value: Any) -> Any:
    if value is None:
        raise ValueError("this check has no command: give it one, or remove it")
    return {"run": value} if isinstance(value, str) else value


CheckLine = Annotated[PolicyCheck, BeforeValidator(_command_as_mapping)]
