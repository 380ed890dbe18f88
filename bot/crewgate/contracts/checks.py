"""One of the policy's `checks`: a command, or a mapping that says more about it."""

import re
import shlex
from collections.abc import Iterable
from typing import Annotated, Any

import msgspec

from crewgate.base.structs import Mistake, Section, Text, read_with
from crewgate.contracts.globs import Glob, Globs


def _variable_name(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII):
        raise ValueError(f"'{name}' is no variable's name: use letters, digits and _")
    return name


class PolicyCheck(Section, omit_defaults=True):
    run: Text | None = None
    status: Text | None = None  # the name of a result of the project's own CI, on the forge
    paths: list[Glob] = []
    env: dict[Annotated[str, read_with(_variable_name)], str] = {}

    @classmethod
    def spelled_out(cls, given: Any) -> Any:
        if given is None:
            raise ValueError("this check has no command: give it one, or remove it")
        if isinstance(given, dict) and isinstance(given.get("env"), dict):
            env = {name: "" if value is None else value for name, value in given["env"].items()}
            return given | {"env": env}
        return {"run": given} if isinstance(given, str) else given

    @property
    def command(self) -> str:
        """`run` with `env` exported first, so that evidence and messages hold both."""
        pairs = " ".join(f"{name}={shlex.quote(value)}" for name, value in self.env.items())
        return f"export {pairs} && {self.run}" if pairs else self.run or ""

    def as_written(self) -> object:
        return msgspec.to_builtins(self) if self.status or self.paths or self.env else self.run

    def is_due(self, changed: Iterable[str]) -> bool:
        if not self.paths:
            return True
        only_excludes = all(pattern.startswith("!") for pattern in self.paths)
        watched = Globs(["**", *self.paths] if only_excludes else self.paths)
        return any(path in watched for path in changed)

    def __post_init__(self) -> None:
        if bool(self.run) == bool(self.status):
            raise ValueError("a check takes exactly one of 'run' and 'status'")
        if self.status and self.env:
            raise Mistake("'env' goes with 'run': crewgate runs nothing for a 'status'", "env")
        if self.status and self.status.lower().startswith("crewgate/pmo"):
            raise Mistake("this is crewgate's own status: name one of your CI's", "status")
