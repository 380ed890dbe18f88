"""A model does a task: each turn it is prompted, and its edits are applied or refused."""

import json
import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from crewgate.agents.assignment import Assignment, Work
from crewgate.agents.conversation import Conversation
from crewgate.agents.edits.acceptance import acceptable_part, accepted_changes
from crewgate.agents.edits.deliverable import read_json, require_output
from crewgate.agents.edits.kept_blocks import KeptBlocks
from crewgate.agents.loop import NoAnswer, take_turns
from crewgate.agents.memory import save_memory
from crewgate.agents.prompt.builder import Prompt, Prompter, Turn
from crewgate.agents.prompt.file_choice import chosen_files
from crewgate.agents.prompt.selection import Selection
from crewgate.agents.reply.actions import Answer, Refused
from crewgate.agents.reply.parser import read_reply, read_report, without_trailing_prose
from crewgate.agents.tools.calls import ToolUse
from crewgate.agents.tools.lookups import Lookups
from crewgate.agents.workspace import Workspace
from crewgate.analysis import is_code
from crewgate.llm.model import (
    FEWEST_CHARACTERS_A_TOKEN,
    Halted,
    Model,
    OnTokens,
    PromptTooLong,
    Reply,
    Trim,
)
from crewgate.records.dossier import Outcome
from crewgate.text import counted, one_line

_READING_SECONDS = 60  # the reading time allowed for a prompt's optional context
_UNMEASURED_SIZE = 2**14  # characters of optional context, until the server's speed is known
_SMALLEST_SIZE = 2**11
_LOOKUPS_A_REPLY = 8
_SHRINK = 0.7
_MAX_REPLY_TOKENS = 4096
_FIRST_TEMPERATURE = 0.2
_RETRY_TEMPERATURE = 0.7  # higher, so that a retry differs from the failed reply
_MAX_NOTE = 500
_ASKED = "it needs an answer to its question first"


def work(
    assignment: Assignment, model: Model, worktree: Path, audit: Path, on_tokens: OnTokens
) -> Work:
    """Do one task. The worktree changes only if the outcome is DELIVERED or DEGRADED.

    Raises ModelUnavailable when the fault is the server's.
    """
    conversation = Conversation(assignment, model, audit, on_tokens)
    worker = _Worker(conversation, worktree)
    try:
        result = worker.run()
    except Halted as halt:
        result = worker.cut_short(halt)
    except PromptTooLong:
        note = (
            f"the story and the task do not fit the context of {model.name} "
            f"({model.context_tokens} tokens); shorten them, or give the model a larger context"
        )
        result = Work(Outcome.FAILED, note=note)
    if worker.tools:  # keep the remarks that came with earlier tool calls
        assumptions = list(dict.fromkeys([*worker.tools.assumptions, *result.assumptions]))
        questions = list(dict.fromkeys([*worker.tools.questions, *result.questions]))
        result = replace(result, assumptions=assumptions, questions=questions)
    save_memory(assignment, result, worker.workspace)
    conversation.record(f"Outcome: {result.outcome}", "\n".join([*result.files, result.note]))
    return replace(
        result, prompt_tokens=conversation.prompt_tokens, reply_tokens=conversation.reply_tokens
    )


def _optional_size(model: Model) -> int:
    if (speed := model.speed) is None:
        return _UNMEASURED_SIZE
    size = max(speed.reads * _READING_SECONDS * FEWEST_CHARACTERS_A_TOKEN, _SMALLEST_SIZE)
    # Round to a power of two, so that small changes of speed leave the prompt's prefix cached.
    return 1 << round(math.log2(size))


class _Worker:
    def __init__(self, conversation: Conversation, worktree: Path) -> None:
        self.conversation = conversation
        self.job = job = conversation.assignment
        self.workspace = Workspace(worktree, [*job.files, *job.earlier.delivered], job.perimeter)
        self.selection = Selection(job, self.workspace)
        self.tools = ToolUse(conversation, self.workspace) if job.resources.tools else None
        self.lookups, self.blocks = Lookups(conversation, self.workspace), KeptBlocks()
        is_json = job.output and job.output.reply_schema
        native = conversation.model.calls_tools and not (self.tools or is_json)
        self.offered = self.lookups.offers if native else []
        optional = _optional_size(conversation.model)
        self.prompter = Prompter(job, self.workspace, self.selection, optional, native)
        self.tried = Answer()  # the remarks that came with edits that are still pending
        context = conversation.model.context_tokens
        self.max_tokens = min(
            job.settings.max_tokens or min(_MAX_REPLY_TOKENS, context // 3), context // 2
        )
        self.prompt_size = (context - self.max_tokens) * FEWEST_CHARACTERS_A_TOKEN
        self.last: tuple[Answer, Prompt] | None = None

    def run(self) -> Work:
        if self.selection.needs_choice:
            self.selection.targets = chosen_files(self.conversation, self.selection.ranked)
        turns = self.job.settings.max_turns
        try:
            on_refusal = partial(self.job.on_event, "refusal")
            return take_turns(self.conversation, turns, self._turn, on_refusal)
        except NoAnswer as refusals:
            idle = (
                "It kept calling tools." if self.tools else "It only asked to read, search or run."
            )
            note = f"no usable reply in {counted(turns, 'turn')}. {str(refusals) or idle}"
            return Work(Outcome.FAILED, note=one_line(note, 2 * _MAX_NOTE))

    def _turn(self, refusals: list[str], is_last: bool) -> Work | None:
        pending = sorted(self.workspace.pending)
        prompt, reply = self._ask(
            Turn(refusals, self.lookups.results, self.blocks, pending, is_last)
        )
        if self.tools and not reply.unfinished and self.tools.run_calls(reply, prompt):
            refusals.clear()
            return Work(Outcome.FAILED, note=_ASKED) if self.tools.questions else None
        result = self._act(self._read(reply, prompt), prompt, is_last)
        if not self.blocks.wrong and self.workspace.pending:
            refusals.clear()
        return result

    def cut_short(self, halt: Halted) -> Work:
        if not halt.keeps_partial_work:
            return Work(Outcome.FAILED, note=str(halt))
        changes = acceptable_part(*self.last, self.job, self.workspace) if self.last else {}
        return Work(Outcome.DEGRADED, self.workspace.land(changes), str(halt))

    def _ask(self, turn: Turn) -> tuple[Prompt, Reply]:
        temperature = self.job.settings.temperature
        if temperature is None:
            is_retry = turn.refusals or self.job.earlier.feedback or (self.job.sample or 1) > 1
            temperature = _RETRY_TEMPERATURE if is_retry else _FIRST_TEMPERATURE
        schema = self.job.output.reply_schema if self.job.output else None
        if self.tools and not (turn.refusals or turn.is_last):
            schema = None  # a reply constrained by a schema could not call a tool
        offered = self.tools.offered if self.tools else self.offered
        while True:
            if self.tools:
                prompt = self.tools.prompt(self.prompter, self.prompt_size, turn)
            else:
                prompt = self.prompter.prompt(self.prompt_size - len(json.dumps(offered)), turn)
            try:
                reply = self.conversation.ask(
                    prompt.messages,
                    self.max_tokens,
                    temperature,
                    schema,
                    offered,
                    self._trim(prompt),
                )
                return prompt, reply
            except PromptTooLong:
                sent = sum(len(message.content) for message in prompt.messages)
                self.prompt_size = int(min(sent, self.prompt_size) * _SHRINK)

    def _trim(self, prompt: Prompt) -> Trim | None:
        """Stops a sample's reply at the prose after its file.

        This could cut off a second file, so it is only for samples, which the checks then test.
        """
        if self.job.sample and not self.tools and prompt.rewrite and is_code(prompt.rewrite):
            return partial(without_trailing_prose, path=prompt.rewrite, known=self.workspace.files)
        return None

    def _read(self, reply: Reply, prompt: Prompt) -> Answer:
        perimeter = self.workspace.perimeter
        if reply.unfinished:
            raise Refused(f"The reply is unfinished: {reply.unfinished}. Send a shorter one.")
        if (output := self.job.output) and output.reply_schema:
            return read_json(reply, output)
        report = output.path if output else self.job.report_path
        if report in self.workspace.pending:  # a tool wrote it: closing words must not replace it
            return read_reply(reply, self.workspace.files, None)
        if output and (output.is_reply or perimeter.is_advisory):
            read = read_report if output.is_reply else read_reply
            return read(reply, self.workspace.files, output.path)
        if perimeter.is_advisory:
            return read_report(reply, self.workspace.files, report)
        return read_reply(reply, self.workspace.files, prompt.focus)

    def _act(self, answer: Answer, prompt: Prompt, is_last_turn: bool) -> Work | None:
        """Applies a reply. None if the model only asked to see something, and gets another turn."""
        if answer.edits:
            answer = self.blocks.joined(answer)
            self.last = answer, prompt
        changes = self._changes(answer, prompt)
        answer = answer.after(self.tried)
        waits = answer.looks_up and not is_last_turn
        if changes and answer.runs and waits:
            if not self._passes(answer, changes):
                return None
            changes, waits = {}, False  # the edits are now staged in the workspace
        is_whole = not self.blocks.wrong
        delivers = bool(changes or (self.workspace.pending and is_whole and not waits))
        if self.job.output and (delivers or answer.nothing_to_do):
            require_output(self.job.output, changes, self.workspace)
        files = self.workspace.land(changes) if delivers else []
        if delivers:
            outcome, note = Outcome.DELIVERED, one_line(answer.prose, _MAX_NOTE)
        elif answer.looks_up:
            self._look_up(answer)
            return None
        elif answer.nothing_to_do:
            outcome, note = Outcome.NOTHING_TO_DO, answer.nothing_to_do
        elif answer.questions:
            outcome, note = Outcome.FAILED, _ASKED
        elif self.workspace.perimeter.is_advisory:
            raise Refused("The reply is empty. Write the report.")
        else:
            raise Refused("The reply holds no file. Give a path, then the file in a code fence.")
        diagnosis = one_line(answer.diagnosis, _MAX_NOTE) if outcome.finished else ""
        return Work(outcome, files, note, answer.assumptions, answer.questions, diagnosis=diagnosis)

    def _look_up(self, answer: Answer) -> None:
        self.tried.diagnosis = answer.diagnosis
        requests: list[Callable[[], object]] = [
            *(partial(self.lookups.search, text) for text in answer.searches),
            *(partial(self.lookups.run, tests) for tests in dict.fromkeys(answer.runs)),
        ]
        reads: list[Callable[[], object]] = [
            partial(self.selection.ask, request) for request in answer.reads
        ]
        refusals = []
        for request in [*reads, *requests[:_LOOKUPS_A_REPLY]]:
            self.job.on_event("tool-call")
            try:
                request()
            except Refused as refusal:
                refusals.append(refusal)
        if refusals:
            raise refusals[0]

    def _passes(self, answer: Answer, changes: dict[str, str | None]) -> bool:
        """Runs the tests that came with the edits. If they pass, no further turn is needed."""
        self.workspace.stage(changes)
        self.lookups.forget_runs()
        self.tried = answer
        for request in list(dict.fromkeys(answer.runs))[:_LOOKUPS_A_REPLY]:
            self.job.on_event("tool-call")
            with suppress(Refused):  # an invalid RUN line does not block valid edits
                if not self.lookups.run(request):
                    for path, text in changes.items():
                        if text is not None:
                            self.selection.ask(path)
                    return False
        return True

    def _changes(self, answer: Answer, prompt: Prompt) -> dict[str, str | None]:
        if not answer.edits:
            return {}
        try:
            changes = self.blocks.checked(
                answer, lambda: accepted_changes(answer, prompt, self.job, self.workspace)
            )
        except Refused:
            # Show it, next turn, the files that it edited without seeing them whole.
            whole = {file.path for file in prompt.shown if file.whole}
            for path in (*(edit.path for edit in answer.edits), *answer.reads):
                if path not in whole and self.workspace.text(path) is not None:
                    self.selection.ask(path)
            raise
        return changes
