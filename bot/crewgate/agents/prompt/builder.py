"""Fills the templates, within the room that the model's context leaves."""

import ast
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

from crewgate import analysis
from crewgate.agents.prompt.memory import excerpts_for, memories_for
from crewgate.agents.prompt.selection import SHORT_FILE, Selection, Shown
from crewgate.agents.task.asking import render
from crewgate.agents.task.assignment import Assignment
from crewgate.agents.task.commands import commands_of, has_shell
from crewgate.agents.task.workspace import Workspace
from crewgate.analysis.python.interpreter import parsed
from crewgate.base.text import shorten
from crewgate.contracts.policy import PUBLIC, Module
from crewgate.llm.model import FEWEST_CHARACTERS_A_TOKEN, Message, Model
from crewgate.memory.chunking import BYTES_A_TOKEN
from crewgate.memory.knowledge import cited, within

_MAX_FEEDBACK = 6000
_MAX_MEMORIES = 3000
_MAX_LISTED = 60
_READING_SECONDS = 60  # the reading time allowed for a prompt's optional context
_UNMEASURED_SIZE = 2**14  # until the server's speed is known
_SMALLEST_SIZE = 2**11
_LARGE_SIZE = 2**15  # a large model asks for what more it needs, and pays for this at every turn
_MAX_LINES = 30
_KEYWORDS = "class|def|interface|type|trait|struct|enum|record|function|func|fn|const"


def task_text(job: Assignment) -> str:
    """The whole task in one text, for an agent that brings its own prompts."""
    return job.persona.prompt_template.replace("{prompt}", render("outside", job=job))


@dataclass(frozen=True)
class Prompt:
    messages: Sequence[Message]
    shown: Sequence[Shown]
    focus: str | None
    rewrite: str | None = None  # the file that the model is asked to send whole, if any


class Prompter:
    """Writes the opening of a task's conversation: the system message, and the task."""

    def __init__(
        self,
        assignment: Assignment,
        model: Model,
        workspace: Workspace,
        selection: Selection,
        tool_guide: str,
    ) -> None:
        self.optional = _optional_size(model)
        self._assignment = assignment
        self._selection = selection
        self._is_small = model.is_small
        self._excerpts = excerpts_for(assignment)
        self._memories = "\n\n".join(memories_for(assignment))
        # Reviewers get no interfaces: a small model mistakes them for part of the change.
        reviews = assignment.perimeter.is_advisory and assignment.earlier.diff
        offered = [] if reviews else offered_to(assignment.agent, workspace)
        self._interfaces = render("interfaces", interfaces=offered)
        system = render(
            "system",
            job=assignment,
            perimeter=assignment.perimeter,
            modules=assignment.policy.owned_by(assignment.agent),
            is_small=model.is_small,
            native=model.calls_tools and model.is_small and not tool_guide,
            commands=commands_of(assignment),
            has_shell=has_shell(assignment, model),
        )
        system = assignment.persona.system_template.replace("{prompt}", system)
        self._system = f"{system}\n\n{tool_guide}" if tool_guide else system

    @property
    def least_size(self) -> int:
        """Of an opening with the story and the task alone, which are never cut."""
        return len(self._system) + len(self._task(0, (), None))

    def prompt(self, size: int, may_rewrite: bool) -> Prompt:
        """About `size` characters, or else `least_size`."""
        room = max(size - self.least_size, 0)
        left = size - len(self._system) - len(self._task(room, (), None))
        short = SHORT_FILE if self._is_small else self.optional
        shown = self._selection.within(max(left, 0), self.optional * 3 // 4, short)
        rewrite = self._short_target(shown) if may_rewrite else None
        task = self._task(room, shown, rewrite)
        messages = [Message("system", self._system), Message("user", task)]
        return Prompt(messages, shown, self._selection.focus(shown), rewrite)

    def _task(self, room: int, shown: Sequence[Shown], rewrite: str | None) -> str:
        job = self._assignment
        is_advisory = job.perimeter.is_advisory
        optional = min(room, self.optional)
        paths = {file.path for file in shown}
        others = [path for path in self._selection.ranked if path not in paths]
        listed = others[: min(_MAX_LISTED, optional // 500)]
        feedback = min(room // 4, _MAX_FEEDBACK if self._is_small else room)
        task = render(
            "task",
            job=job,
            is_advisory=is_advisory,
            interfaces=_within(self._interfaces, optional // 6),
            excerpts=cited(within(self._excerpts, room // 4 // BYTES_A_TOKEN)),
            memories=_within(self._memories, min(optional // 4, room // 10, _MAX_MEMORIES)),
            # For a reviewer, the diff is not optional.
            diff=_within(
                job.earlier.diff, room // 2 if is_advisory else min(room // 4, optional // 2)
            ),
            feedback=[
                _within(item, feedback // len(job.earlier.feedback))
                for item in job.earlier.feedback
            ],
            # What is to be edited comes last, nearest to the task.
            files=sorted(shown, key=lambda file: not file.writable)[::-1],
            listed=listed,
            unlisted=len(others) - len(listed),
            rewrite=rewrite,
        )
        return job.persona.prompt_template.replace("{prompt}", task)

    def _short_target(self, shown: Sequence[Shown]) -> str | None:
        """The task's only file, if it is short: a small model rewrites it better than it edits."""
        short = (file.path for file in shown if file.whole and len(file.text) < SHORT_FILE)
        return next((path for path in short if [path] == self._selection.task_targets), None)


def _optional_size(model: Model) -> int:
    """The characters of context that a task does not strictly need."""
    if not model.is_small:
        return _LARGE_SIZE
    if (speed := model.speed) is None:
        return _UNMEASURED_SIZE
    size = max(speed.reads * _READING_SECONDS * FEWEST_CHARACTERS_A_TOKEN, _SMALLEST_SIZE)
    # Round to a power of two, so that small changes of speed leave the prompt's prefix cached.
    return 1 << round(math.log2(size))


def _within(text: str, size: int) -> str:
    return shorten(text, max(size, 200))


@dataclass(frozen=True)
class Interface:
    name: str
    module: str
    path: str | None = None  # None if the interface is not written yet
    signature: str = ""


def offered_to(agent: str, workspace: Workspace) -> list[Interface]:
    modules = workspace.perimeter.policy.modules
    return [
        _find(name, module, workspace)
        for module in modules
        if module.owner != agent
        for name in module.interfaces
        if name != PUBLIC
    ]


def _find(name: str, module: Module, workspace: Workspace) -> Interface:
    word = name.rpartition(".")[2]
    declaration = re.compile(rf"^(?:\w+ )*(?:{_KEYWORDS}) +{re.escape(word)}\b", re.MULTILINE)
    for path in sorted(workspace.files):
        if not (analysis.is_code(path) and path in module.paths):
            continue
        text = (workspace.text(path) or "").removeprefix("\ufeff").replace("\r\n", "\n")
        if match := declaration.search(text):
            is_python = analysis.language_of(path) == "python"
            signature = _python_signature(text, word) if is_python else None
            return Interface(name, module.name, path, signature or _opening(text[match.start() :]))
    return Interface(name, module.name)


def _python_signature(text: str, name: str) -> str | None:
    try:
        tree = parsed(text)
    except SyntaxError:
        return None
    for node in tree.body:
        if getattr(node, "name", None) == name:
            return ast.unparse(_without_bodies(node)).replace("\n\n", "\n")
    return None


def _without_bodies(node: ast.stmt) -> ast.stmt:
    if isinstance(node, ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef):
        summary = (ast.get_docstring(node) or "").partition("\n")[0]
        members = filter(_is_public, node.body) if isinstance(node, ast.ClassDef) else ()
        body = [ast.Expr(ast.Constant(summary))] if summary else []
        node.body = [*body, *map(_without_bodies, members)] or [ast.Expr(ast.Constant(...))]
    return node


def _is_public(node: ast.stmt) -> bool:
    name = getattr(node, "name", "_")
    return isinstance(node, ast.AnnAssign) or not name.startswith("_") or name.endswith("__")


def _opening(text: str) -> str:
    """The first declaration in `text`, up to the next unindented line."""
    first, *rest = text.split("\n")
    lines = [first]
    for line in rest:
        if re.match(r"[^\s{})]", line):
            break
        lines.append(line)
    cut = ["[… the rest is not shown …]"] if len(lines) > _MAX_LINES else []
    return "\n".join(lines[:_MAX_LINES] + cut).rstrip()
