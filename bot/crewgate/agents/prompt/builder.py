"""Fills the templates, within the room that the model's context leaves."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from crewgate.agents.assignment import Assignment
from crewgate.agents.edits.kept_blocks import KeptBlocks
from crewgate.agents.memory import excerpts_for, memories_for
from crewgate.agents.prompt.interfaces import offered_to
from crewgate.agents.prompt.selection import SHORT_FILE, Selection, Shown
from crewgate.agents.prompt.templates import render
from crewgate.agents.tools.commands import commands_of
from crewgate.agents.workspace import Workspace
from crewgate.llm.model import Message, PromptTooLong
from crewgate.memory.chunking import BYTES_A_TOKEN
from crewgate.memory.knowledge import cited, within
from crewgate.text import shorten

_MAX_FEEDBACK = 6000
_MAX_MEMORIES = 3000
_MAX_LISTED = 60


def task_text(job: Assignment) -> str:
    """The whole task in one text, for an agent that brings its own prompts."""
    return job.persona.prompt_template.replace("{prompt}", render("outside", job=job))


@dataclass(frozen=True)
class Prompt:
    messages: Sequence[Message]
    shown: Sequence[Shown]
    focus: str | None
    rewrite: str | None = None  # the file that the model is asked to send whole, if any


@dataclass(frozen=True)
class Turn:
    """What changes from one turn to the next."""

    refusals: Sequence[str] = ()
    results: Mapping[str, str] = field(default_factory=dict)  # by SEARCH or RUN line
    blocks: KeptBlocks = field(default_factory=KeptBlocks)
    pending: Sequence[str] = ()  # edited files that are not delivered, because RUN failed
    is_last: bool = False


class Prompter:
    """Each turn gets a whole prompt and no history: a small model copies its own mistakes.

    What changes between turns comes last, so that a server reads the rest only once.
    """

    def __init__(
        self,
        assignment: Assignment,
        workspace: Workspace,
        selection: Selection,
        optional: int,
        has_native_lookups: bool,
    ) -> None:
        """`optional` limits, in characters, the context that the task does not strictly need."""
        self._optional = optional
        self._assignment = assignment
        self._selection = selection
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
            native=has_native_lookups,
            can_run=bool(commands_of(assignment)),
        )
        self._system = assignment.persona.system_template.replace("{prompt}", system)

    def prompt(self, size: int, turn: Turn) -> Prompt:
        """About `size` characters. The story and the task are never cut: raises PromptTooLong."""
        size -= len(self._system)
        bare = len(self._task(0, (), (), Turn()))
        if size < len(self._task(0, (), (), Turn(turn.refusals))):
            raise PromptTooLong
        room = size - bare
        turn = replace(turn, results=_latest(turn.results, room // 4))
        wanted = self._selection.asked(room * 2 // 3, self._optional)
        changing = len(self._task(0, (), wanted, turn)) - bare
        # Try a fixed size for the prompt's start first, so that the server can reuse its cache.
        for opening in (room - room // 8, max(room - changing, 0)):
            left = opening + bare - len(self._task(opening, (), (), Turn()))
            shown = self._selection.within(left, self._optional * 3 // 4)
            asked = self._selection.asked(room * 2 // 3, self._optional, shown)
            task = self._task(opening, shown, asked, turn)
            if len(task) <= size:
                break
        messages = [Message("system", self._system), Message("user", task)]
        seen = [*shown, *asked]
        return Prompt(messages, seen, self._selection.focus(seen), self._short_target(shown, turn))

    def _task(self, room: int, shown: Sequence[Shown], asked: Sequence[Shown], turn: Turn) -> str:
        job = self._assignment
        is_advisory = job.perimeter.is_advisory
        optional = min(room, self._optional)
        paths = {file.path for file in shown}
        others = [path for path in self._selection.ranked if path not in paths]
        listed = others[: min(_MAX_LISTED, optional // 500)]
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
                _within(item, min(room // 4, _MAX_FEEDBACK) // len(job.earlier.feedback))
                for item in job.earlier.feedback
            ],
            # What is to be edited comes last, nearest to the task.
            files=sorted(shown, key=lambda file: not file.writable)[::-1],
            asked=asked,
            listed=listed,
            unlisted=len(others) - len(listed),
            rewrite=self._short_target(shown, turn),
            turn=turn,
        )
        return job.persona.prompt_template.replace("{prompt}", task)

    def _short_target(self, shown: Sequence[Shown], turn: Turn) -> str | None:
        """The task's only file, if it is short.

        Models rewrite such a file better than they edit it.
        """
        if turn.blocks.wrong or any("SEARCH" in refusal for refusal in turn.refusals):
            return None
        short = (file.path for file in shown if file.whole and len(file.text) < SHORT_FILE)
        return next((path for path in short if [path] == self._selection.task_targets), None)


def _latest(results: Mapping[str, str], size: int) -> dict[str, str]:
    kept: dict[str, str] = {}
    for request, result in reversed(list(results.items())):
        if size > 0 or not kept:
            kept[request] = _within(result, size)
            size -= len(request) + len(result)
    return dict(reversed(kept.items()))


def _within(text: str, size: int) -> str:
    return shorten(text, max(size, 200))
