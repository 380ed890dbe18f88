"""A model does a task: it is asked, its reply is acted on, and it is told what came of that.

A large model goes on until it says that it is done. A small one's first usable reply ends the task.
"""

from dataclasses import replace
from functools import partial
from itertools import count
from pathlib import Path

from crewgate.agents.dialogue import Dialogue
from crewgate.agents.edits.acceptance import accepted_changes, file_by_file
from crewgate.agents.edits.deliverable import read_json, require_output
from crewgate.agents.edits.kept_blocks import KeptBlocks
from crewgate.agents.prompt.builder import Prompter
from crewgate.agents.prompt.memory import save_memory
from crewgate.agents.prompt.relevance import chosen_files
from crewgate.agents.prompt.selection import SHORT_FILE, Selection
from crewgate.agents.reply.actions import Answer, Refused, Write
from crewgate.agents.reply.parser import (
    read_calls,
    read_reply,
    read_report,
)
from crewgate.agents.task.asking import render
from crewgate.agents.task.assignment import Assignment, Work
from crewgate.agents.task.conversation import Conversation
from crewgate.agents.task.workspace import Workspace
from crewgate.agents.tools.calls import ToolUse
from crewgate.agents.tools.lookups import Lookups
from crewgate.base.text import counted, one_line
from crewgate.llm.model import (
    Halted,
    Model,
    OnTokens,
    PromptTooLong,
    Reply,
)
from crewgate.llm.streams import AT_LIMIT
from crewgate.records.dossier import Outcome
from crewgate.tools.registry import tool_names

_TOKEN_BUDGET = 2_000_000  # in and out
_SMALL_TURNS, _SMALL_TURNS_WITH_TOOLS = 6, 20
_MOST_REFUSALS = 6  # in a row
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
        result = worker.cut_short(str(halt), halt.keeps_partial_work)
    except PromptTooLong:
        note = (
            f"the story and the task do not fit the context of {model.name} "
            f"({model.context_tokens} tokens); shorten them, or raise --context"
        )
        result = Work(Outcome.FAILED, note=note)
    save_memory(assignment, result, worker.workspace)
    conversation.record(f"Outcome: {result.outcome}", "\n".join([*result.files, result.note]))
    return replace(
        result, prompt_tokens=conversation.prompt_tokens, reply_tokens=conversation.reply_tokens
    )


class _Worker:
    def __init__(self, conversation: Conversation, worktree: Path) -> None:
        self.conversation = conversation
        self.job = job = conversation.assignment
        model = conversation.model
        self.is_small = model.is_small
        self.workspace = Workspace(worktree, [*job.files, *job.earlier.delivered], job.perimeter)
        self.selection = Selection(job, self.workspace)
        self.tools = ToolUse(conversation, self.workspace) if job.resources.tools else None
        guide = self.tools.guide if self.tools else ""
        prompter = Prompter(job, model, self.workspace, self.selection, guide)
        self.dialogue = dialogue = Dialogue(conversation, self.workspace, prompter)
        file_size = 2 * max(prompter.optional, SHORT_FILE) if self.is_small else dialogue.size
        file_size = min(file_size, dialogue.size // 2)
        self.lookups = Lookups(conversation, self.workspace, self.selection, file_size)
        self.schema = job.output.reply_schema if job.output else None
        if self.tools:
            dialogue.tools = self.tools.offered
        elif model.calls_tools and not self.schema:
            dialogue.tools = self.lookups.offers
        self.blocks = KeptBlocks()
        self.remarks = Answer()  # of the replies so far
        self.refusals: list[str] = []  # since the last reply that was accepted
        self.refused_edits = Answer()
        self.was_asked_for_proof = False

    def run(self) -> Work:
        if self.is_small and self.selection.needs_choice:
            self.selection.targets = chosen_files(self.conversation, self.selection.ranked)
        turns, limit = count(1), None
        while limit is None:
            limit = self._limit_at(next(turns))
            try:
                if result := self._turn(is_last=limit is not None):
                    return result
                self.refusals = []
            except Refused as refusal:
                self._refuse(str(refusal))
            if len(self.refusals) >= _MOST_REFUSALS and not self.job.settings.max_turns:
                limit = limit or f"{_MOST_REFUSALS} turns in a row (see maxIter)"
        if self.workspace.pending and not (self.is_small or self.job.output):
            return self.cut_short(f"not finished in {limit}", keeps_edits=True)
        why = " ".join(dict.fromkeys(self.refusals[-3:])) or "It only read, searched or ran."
        return self.cut_short(f"no usable reply in {limit}. {why}", keeps_edits=False)

    def cut_short(self, why: str, keeps_edits: bool) -> Work:
        note = one_line(why, 2 * _MAX_NOTE)
        if not keeps_edits:
            return Work.of(self.remarks, Outcome.FAILED, note=note)
        opening = self.dialogue.opening
        changes, _ = file_by_file(self.refused_edits, opening, self.job, self.workspace)
        return Work.of(self.remarks, Outcome.DEGRADED, self.workspace.land(changes), note)

    def _limit_at(self, turn: int) -> str | None:
        """The limit that makes this turn the last, with its setting."""
        settings, conversation = self.job.settings, self.conversation
        usual = _SMALL_TURNS_WITH_TOOLS if self.tools else _SMALL_TURNS
        if turn == (settings.max_turns or (usual if self.is_small else None)):
            return f"{counted(turn, 'turn')} (see maxIter)"
        budget = settings.token_budget or _TOKEN_BUDGET
        if conversation.prompt_tokens + conversation.reply_tokens >= budget:
            return f"{budget:,} tokens (see tokenBudget)"
        return None

    def _turn(self, is_last: bool) -> Work | None:
        """Asks once, and acts on the reply. None if the task goes on. Raises Refused."""
        # A reply that is constrained by a schema could not call a tool.
        schema = None if self.tools and not (self.refusals or is_last) else self.schema
        closing = self._closing(is_last)
        reply = self.dialogue.ask(closing, schema, bool(self.refusals), not self.blocks.wrong)
        if why := reply.unfinished:
            limit = f", {self.dialogue.max_tokens:,} tokens (see maxTokens)" * (why == AT_LIMIT)
            raise Refused(f"The reply is unfinished: {why}{limit}. Send a shorter one.")
        if self.tools and self._has_called(self.tools, reply):
            is_asking = bool(self.remarks.questions)
            return Work.of(self.remarks, Outcome.FAILED, note=_ASKED) if is_asking else None
        answer = self._read(reply)
        if answer.edits:
            answer = self._all_or_none(answer) if self.is_small else self._each_file(answer)
        self.remarks = answer = answer.after(self.remarks)
        delivers = self.is_small and bool(answer.edits)
        if answer.looks_up and not (delivers and (is_last or not answer.runs)):
            results = list(self.lookups.carry_out(answer))
            # A small model's edits need no further turn once their tests pass.
            if not delivers or self.lookups.has_failed:
                self._show(sorted(self.workspace.pending) if delivers else [])
                for turn in results:
                    self.dialogue.tell(turn.result, turn.read_whole)
                if self.lookups.refusals and not delivers:
                    raise Refused(" ".join(self.lookups.refusals))
                return None
        return self._ended(answer, is_last)

    def _closing(self, is_last: bool) -> str:
        lines, goes_on = [], bool(self.dialogue.history.turns)
        if goes_on and self.is_small and not (self.tools or self.refusals):
            edited = ", ".join(sorted(self.workspace.pending))
            more = "are in the files above. Send more edits, or reply DONE to deliver them."
            lines.append(f"Your edits to {edited} {more}" if edited else "Now do the task.")
        if goes_on and is_last:
            lines.append("This is your last turn: ask for nothing more.")
        return "\n".join(lines)

    def _has_called(self, tools: ToolUse, reply: Reply) -> bool:
        calls, beside = read_calls(reply, self.workspace.files, tool_names())
        if calls:
            self.remarks = beside.after(self.remarks)
            results = tools.run(calls, self.dialogue.opening, self.remarks.assumptions)
            self.dialogue.add_calls(list(results))
            self.remarks.questions += tools.questions
        if calls and beside.edits:
            self.dialogue.tell("The files in your last reply were not written: send them alone.")
        return bool(calls)

    def _read(self, reply: Reply) -> Answer:
        files, pending = self.workspace.files, self.workspace.pending
        if (output := self.job.output) and output.reply_schema:
            return read_json(reply, output)
        report = output.path if output else self.job.report_path
        # Once a tool has written, a fence with no path is an example, and closing words no report.
        if self.tools and (report in pending or (pending and not output)):
            return read_reply(reply, files, None)
        is_advisory = self.workspace.perimeter.is_advisory
        if output.is_reply if output else is_advisory:
            return read_report(reply, files, report)
        return read_reply(reply, files, report if is_advisory else self.dialogue.opening.focus)

    def _each_file(self, answer: Answer) -> Answer:
        """Stages the files that are right: a large model knows what it wrote. Raises Refused."""
        said, workspace = answer.after(self.remarks), self.workspace
        changes, refusals = file_by_file(said, self.dialogue.opening, self.job, workspace)
        workspace.stage(changes)
        whole = (edit.path for edit in answer.edits if isinstance(edit, Write))
        workspace.written_whole.update(path for path in whole if path in changes)
        self.dialogue.tell(f"Written: {', '.join(changes) or 'no file'}.")
        if refusals:
            self.remarks = said
            faults = [f"No edit to {path} was made. {why}" for path, why in refusals.items()]
            raise Refused("\n".join(faults + ["No request was carried out."] * answer.looks_up))
        return answer

    def _all_or_none(self, answer: Answer) -> Answer:
        """Stages a small model's edits, with those kept from its last reply. Raises Refused."""
        self.refused_edits = answer = self.blocks.joined(answer)
        accept = partial(accepted_changes, answer, self.dialogue.opening, self.job, self.workspace)
        try:
            changes = self.blocks.checked(answer, accept)
        except Refused:
            self._show([*(edit.path for edit in answer.edits), *answer.reads])
            raise
        if self.job.output:
            require_output(self.job.output, changes, self.workspace)
        self.workspace.stage(changes)
        self.refused_edits = Answer()
        self.dialogue.forget_results()
        return answer

    def _ended(self, answer: Answer, is_last: bool) -> Work | None:
        """The task's result, if this reply ends it. Raises Refused."""
        job, has_files = self.job, bool(self.workspace.pending) and not self.blocks.wrong
        must_say_done = not (self.is_small or job.output or job.perimeter.is_advisory)
        if must_say_done and not (answer.is_done or answer.nothing_to_do or answer.questions):
            if not answer.edits:
                raise Refused("The reply holds no edit and no request. If you are done, say DONE.")
            self.dialogue.tell("Go on, or say DONE.")
            return None
        if job.output and (has_files or answer.nothing_to_do):
            require_output(job.output, {}, self.workspace)
        if must_say_done and not (is_last or answer.questions) and self._asks_for_proof(answer):
            return None
        if has_files:
            note = one_line(answer.prose, _MAX_NOTE)
            return Work.of(answer, Outcome.DELIVERED, self.workspace.land({}), note)
        if answer.nothing_to_do:
            return Work.of(answer, Outcome.NOTHING_TO_DO, note=answer.nothing_to_do)
        if answer.questions:
            return Work.of(answer, Outcome.FAILED, note=_ASKED)
        if must_say_done or answer.claims or answer.needs:
            return Work.of(answer, Outcome.NOTHING_TO_DO, note="it changed no file")
        if job.perimeter.is_advisory:
            raise Refused("The reply is empty. Write the report.")
        raise Refused("The reply holds no file. Give a path, then the file in a code fence.")

    def _asks_for_proof(self, answer: Answer) -> bool:
        """Once, and only at the first try. It saves a round of rework."""
        claimed = {claim.criterion for claim in answer.claims}
        lacking = [str(number) for number in self.job.to_prove if number not in claimed]
        if not lacking or self.was_asked_for_proof or self.job.earlier.delivered:
            return False
        self.was_asked_for_proof = True
        self.dialogue.tell(f"Give a PROOF or a MISSING line for {', '.join(lacking)}. Say DONE.")
        return True

    def _show(self, paths: list[str]) -> None:
        for path in dict.fromkeys(paths):
            if not self.dialogue.shows_whole(path) and self.workspace.text(path) is not None:
                turn = self.lookups.read(path)
                self.dialogue.tell(turn.result, turn.read_whole)

    def _refuse(self, why: str) -> None:
        self.conversation.record("Refused", why)
        self.job.on_event("refusal")
        self.refusals.append(why)
        self.dialogue.tell(render("refusal", why=why, blocks=self.blocks) if self.is_small else why)
