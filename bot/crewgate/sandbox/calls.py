"""Learns what Python expressions give in a copy, as it is or with other versions of one file."""

import json
import shlex
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from importlib import resources
from pathlib import Path
from tempfile import mkdtemp
from typing import NamedTuple

from pydantic import BaseModel

from crewgate.sandbox.startup import reports_in
from crewgate.sandbox.workspace import SandboxCopy


class CallProbe(NamedTuple):
    setup: str  # the statements that run first
    expression: str


@dataclass(frozen=True)
class Observed:
    kind: str  # the type of the value or of the exception, or "iterator"
    text: str  # the value's `repr`, an iterator's first items, or the exception's message
    raised: bool = False
    crash: str = ""  # the function that raised, unless a `raise` statement meant it
    is_own_check: bool = False  # the example's code raised, to say that it expected another result
    lines: frozenset[tuple[str, int]] = field(default=frozenset(), compare=False)

    def __str__(self) -> str:
        return f"{self.kind}: {self.text}".removesuffix(": ") if self.raised else self.text


Observations = dict[CallProbe, Observed]


class _Line(BaseModel):
    version: int
    call: int = 0
    result: Observed | None = None


def observe(
    copy: SandboxCopy,
    probes: Sequence[CallProbe],
    timeout: float,
    memory: int,
    *,
    path: str | None = None,
    versions: Sequence[str | None] = (None,),
    must_pass: Sequence[str] = (),
    is_traced: bool = False,
) -> dict[int, Observations]:
    """By version. None stands for the file as it is.

    A version under which a script of `must_pass` fails is left out. So is what came too late.
    """
    code = (line for each in probes for line in each.setup.split("\n"))
    job = {
        "imports": list(dict.fromkeys(c for c in code if c.startswith(("import ", "from ")))),
        "calls": probes,
        "path": path,
        "versions": versions,
        "must_pass": must_pass,
        "is_traced": is_traced,
    }
    folder = Path(mkdtemp(dir=copy.home))
    (folder / "job.json").write_text(json.dumps(job))
    runner = (resources.files(__package__) / "call_runner.py").read_text(encoding="utf-8")
    command = shlex.join(["python3", "-c", runner, str(copy.home_inside / folder.name)])
    # The order of a set must not pass for a change.
    copy.run(f"PYTHONHASHSEED=0 {command}", timeout, memory=memory)
    found: dict[int, Observations] = {}
    for text in b"".join(reports_in(folder, "results.jsonl")).splitlines():
        with suppress(ValueError, IndexError):  # cut off by the timeout
            line = _Line.model_validate_json(text)
            results = found.setdefault(line.version, {})
            if line.result and line.version in range(len(versions)):
                results[probes[line.call]] = line.result
    return {version: found[version] for version in range(len(versions)) if version in found}
