"""HumanEval's problems as stories. The data is OpenAI's (MIT), from the package `human-eval`."""

import ast
import gzip
import inspect
import json
import re
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import rig

# Processor time, so that a busy or suspended machine fails nothing.
LIMITS = """\
import resource

resource.setrlimit(resource.RLIMIT_CPU, ({0}, {0}))
resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))
"""
CHECK = """\
{limits}
import unittest

from solution import {name}


class Examples(unittest.TestCase):
    def test_examples(self):
        for call, expected in {examples!r}:
            got = eval(call)
            if got != expected:
                self.fail(f"{{call}} returned {{got!r:.200}}, not {{expected!r}}")


unittest.main()
"""
_LEADS_TO = re.compile(r"\s*(?:#\s*)?(?:=+>|->|➞|==?|(?:should )?returns?:?)?\s*")
_RESULT = re.compile(r"(?:output(?: should be)?|return|result)\s*[:=]?\s*", re.IGNORECASE)


@dataclass(frozen=True)
class Problem:
    number: int
    name: str
    prompt: str
    solution: str
    tests: str

    @cached_property
    def _function(self) -> ast.FunctionDef:
        return ast.parse(self.prompt).body[-1]

    @cached_property
    def _docstring(self) -> ast.Expr:
        return next(node for node in self._function.body if isinstance(node, ast.Expr))

    @property
    def story(self) -> str:
        text = inspect.cleandoc(self._docstring.value.value).strip()
        return f"Implement `{self.name}` in solution.py.\n\n{text}\n"

    @property
    def stub(self) -> str:
        head = self.prompt.splitlines()[: self._docstring.lineno - 1]
        return "\n".join(head).strip() + "\n    raise NotImplementedError\n"

    @cached_property
    def examples(self) -> list[tuple[str, object]]:
        """Those that can be read mechanically, less any that the reference solution breaks."""
        reference: dict[str, object] = {}
        exec(self.prompt + self.solution, reference)
        text = self._docstring.value.value
        found = [*self._calls(text), *self._inputs_and_outputs(text)]
        return [(call, value) for call, value in found if _holds(call, value, reference)]

    @property
    def check(self) -> str:
        return CHECK.format(limits=LIMITS.format(2), name=self.name, examples=self.examples)

    def is_solved_by(self, code: str) -> bool:
        program = f"{LIMITS.format(10)}\n{code}\n{self.tests}\ncheck({self.name})\nprint('solved')"
        done = subprocess.run(
            [sys.executable, "-I", "-"], input=program, text=True, capture_output=True
        )
        return done.returncode == 0 and done.stdout.endswith("solved\n")

    def _calls(self, text: str) -> Iterator[tuple[str, object]]:
        for found in re.finditer(rf"\b{self.name}\(", text):
            rest = text[found.start() :]
            ends = (at + 1 for at, character in enumerate(rest) if character == ")")
            call = next((rest[:end] for end in ends if _is_expression(rest[:end])), None)
            if call is None:
                continue
            after = rest[len(call) :]
            call = re.sub(r"\((\w*[a-z])\)$", r"('\1')", call)  # a word left unquoted
            for value in _literal_opening(after[_LEADS_TO.match(after).end() :]):
                yield call, value

    def _inputs_and_outputs(self, text: str) -> Iterator[tuple[str, object]]:
        start = 0
        for result in _RESULT.finditer(text):
            given, start = text[start : result.start()], result.end()
            arguments = [
                repr(value)
                for parameter in self._function.args.args
                for named in list(re.finditer(rf"{parameter.arg}\s*[:=]\s*", given))[-1:]
                for value in _literal_opening(given[named.end() :])
            ]
            for value in _literal_opening(text[start:]) if arguments else ():
                yield f"{self.name}({', '.join(arguments)})", value


def problems() -> list[Problem]:
    data = next(rig.installed("human-eval").glob("lib/*/site-packages/human_eval/data/Human*.gz"))
    rows = map(json.loads, gzip.decompress(data.read_bytes()).splitlines())
    return [
        Problem(number, row["entry_point"], row["prompt"], row["canonical_solution"], row["test"])
        for number, row in enumerate(rows)
    ]


def _is_expression(text: str) -> bool:
    try:
        ast.parse(text, mode="eval")
    except SyntaxError:
        return False
    return True


def _literal_opening(text: str) -> list[object]:
    """The longest literal that starts the first line, alone in a list; or an empty list."""
    line = text.partition("\n")[0]
    for end in range(len(line), 0, -1):
        try:
            return [ast.literal_eval(line[:end].rstrip(", "))]
        except (ValueError, SyntaxError, TypeError):
            continue
    return []


def _holds(call: str, value: object, reference: dict[str, object]) -> bool:
    try:
        return bool(eval(call, reference) == value)
    except Exception:
        return False
