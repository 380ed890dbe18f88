"""Chooses the few functions in which to look for a bug, with all that a prompt says of each."""

import re
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from itertools import cycle

from pydantic import BaseModel

from crewgate.agents.repair.listing import EditStart, Listing, edit_starts
from crewgate.agents.repair.ranking import (
    IN_TRACEBACK,
    NAMED,
    RUN,
    Index,
    Suspect,
    is_indexed,
    rank,
)
from crewgate.agents.reply.fences import fenced
from crewgate.agents.task.asking import NoAnswer, ask_structured, render
from crewgate.agents.task.assignment import Repair
from crewgate.agents.task.conversation import Conversation
from crewgate.agents.task.workspace import Workspace
from crewgate.llm.model import Message
from crewgate.records.search import Place, Result
from crewgate.sandbox.tracing import Call, Trace, frames_in

_LONGEST_HELPER = 160
_HELPERS_SIZE = 400
_VALUES_SIZE = 200
_QUOTED = re.compile(r"`([^`]{3,})`")
_MOST_SITES = 5
_MOST_FILES = 3000


@dataclass
class Site:
    suspect: Suspect
    index: Index
    trace: Trace
    output: str  # of the failing command
    results: Counter[Result] = field(default_factory=Counter)
    patterns: int = 0  # the candidates that a program made
    near_miss: str = ""  # the latest candidate that passed the example, and what is wrong with it
    miss: str = ""  # the latest candidate that failed the example
    explanation: str = ""  # the model's latest account of the bug

    def __post_init__(self) -> None:
        self.function = self.suspect.function
        self._run = self.trace.failing.get(self.function.path, ())
        self.listing = Listing(self.function, self._run)
        self._tried: set[EditStart] = set()
        self.explain("")

    def explain(self, explanation: str) -> None:
        """Records the explanation, and restarts the small edits at the lines that it quotes."""
        self.explanation = explanation
        self._edit_starts = cycle(edit_starts(self.listing, self._suspect_lines()))

    def next_edit_start(self) -> tuple[EditStart, bool]:
        """The next edit start, and whether this is its first use."""
        start = next(self._edit_starts)
        is_new = start not in self._tried
        self._tried.add(start)
        return start, is_new

    @cached_property
    def call(self) -> Call | None:
        own = (call for call in self.trace.calls if call.path == self.function.path)
        inside = [each for each in own if each.line in self.function.lines]
        return min(inside, key=lambda each: each.line, default=None)

    @property
    def is_entered(self) -> bool:
        """Whether the example is known to get past the function's signature."""
        return bool(self.listing.run)

    @property
    def values(self) -> list[str]:
        """The arguments of the function's last call, and the values that it computed."""
        call = self.call
        return [_assignments(call.arguments), _assignments(call.variables)] if call else ["", ""]

    @cached_property
    def helpers(self) -> str:
        """The short constants and the signatures that its shown lines use."""
        texts, room = [], _HELPERS_SIZE
        for symbol in self.index.used_by(self.function):
            text = symbol.text.strip() if symbol.kind == "constant" else f"{symbol.signature} ..."
            is_near = symbol.path == self.function.path and "." not in symbol.name
            is_used = is_near and symbol.short_name in self.listing.text
            if is_used and len(text) <= min(room, _LONGEST_HELPER):
                texts.append(text)
                room -= len(text)
        return "\n".join(texts)

    @property
    def place(self) -> Place:
        return Place(
            path=self.function.path,
            line=self.function.first,
            function=self.function.name,
            reasons=list(self.suspect.reasons),
            samples=dict(self.results),
            patterns=self.patterns or None,
        )

    @property
    def suspect_line_numbers(self) -> list[int]:
        return [self.function.first + self.listing.places[at] for at in self._suspect_lines()]

    def _suspect_lines(self) -> list[int]:
        """The lines that ran, most suspect first.

        In order: quoted by the explanation, in the traceback, run by few passing tests, last.
        """
        function, listing = self.function, self.listing
        in_traceback = {line for _, line in frames_in(self.output, [function.path])}
        passing = [each[function.path] for each in self.trace.passing if function.path in each]
        numbers = {at: function.first + place for at, place in enumerate(listing.places)}
        run = [at for at, number in numbers.items() if number in self._run] or list(numbers)[1:]

        quoted = [each for each in _QUOTED.findall(self.explanation) if each != function.short_name]

        def order(at: int) -> tuple[int, bool, int, int]:
            quotes = sum(len(each) for each in set(quoted) if each in listing.lines[at])
            tests = sum(numbers[at] in lines for lines in passing)
            return -quotes, numbers[at] not in in_traceback, tests.bit_length(), -at

        return sorted(run, key=order)


def _assignments(values: Mapping[str, str]) -> str:
    """`name = value` pairs, without uninformative values such as <Parser object>."""
    texts: list[str] = []
    for name, value in values.items():
        text = f"{name} = {value}"
        if not value.startswith("<") and sum(map(len, texts)) + len(text) <= _VALUES_SIZE:
            texts.append(text)
    return ", ".join(texts)


class _Choice(BaseModel):
    function: str


def sites_for(conversation: Conversation, workspace: Workspace, repair: Repair) -> list[Site]:
    """The functions to try. Empty if there is no suspect, or the likeliest is another agent's."""
    job, run = conversation.assignment, repair.trace.failing
    paths = sorted(filter(is_indexed, workspace.files), key=lambda path: (path not in run, path))
    index = Index({path: workspace.text(path) or "" for path in paths[:_MOST_FILES]})
    story = "\n".join([job.story, *job.earlier.feedback, *map(fenced, job.acceptance)])
    ranked = rank(index, story, repair.output, repair.trace)
    seen_running = [each for each in ranked if RUN in each.reasons]
    suspects = (seen_running or ranked)[:_MOST_SITES]
    # Words shared with the story are not enough evidence: the bug may be outside any function.
    is_pointed_to = any({RUN, IN_TRACEBACK, NAMED}.intersection(s.reasons) for s in suspects)
    if not is_pointed_to or suspects[0].function.path not in workspace.perimeter:
        return []
    suspects = [each for each in suspects if each.function.path in workspace.perimeter]
    if not seen_running and len(suspects) > 1:
        suspects = _with_the_models_pick_first(conversation, suspects)
    return [Site(each, index, repair.trace, repair.output) for each in suspects]


def _with_the_models_pick_first(
    conversation: Conversation, suspects: list[Suspect]
) -> list[Suspect]:
    job, names = conversation.assignment, [each.function.name for each in suspects]
    messages = [
        Message("system", f"You are {job.agent}, {job.persona.role}."),
        Message("user", render("pick", job=job, suspects=suspects)),
    ]
    schema = {**_Choice.model_json_schema(), "properties": {"function": {"enum": names}}}
    with suppress(NoAnswer):
        picked = ask_structured(conversation, messages, _Choice, tries=1, schema=schema).function
        return sorted(suspects, key=lambda each: each.function.name != picked)
    return suspects
