"""A Python agent as a member of a crew: from an assignment to its work."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from crewgate.agents.edits.deliverable import require_output
from crewgate.agents.prompt.builder import task_text
from crewgate.agents.reply.actions import Refused
from crewgate.agents.sdk.call_log import CallLog, ReplayingModel
from crewgate.agents.sdk.errors import ApprovalNeeded
from crewgate.agents.sdk.runner import AgentCall, Ending, run_agent
from crewgate.agents.task.assignment import Assignment, Pause, Work
from crewgate.agents.task.conversation import Conversation
from crewgate.agents.task.workspace import Workspace
from crewgate.base.text import one_line
from crewgate.llm.model import Model, OnTokens
from crewgate.records.dossier import Outcome

_MAX_NOTE = 500


@dataclass(frozen=True)
class PythonWorker:
    call: AgentCall
    model_name: str
    reach_model: Callable[[], Model]
    log: Path
    occasion: int

    def work(self, job: Assignment, worktree: Path, audit: Path, on_tokens: OnTokens) -> Work:
        log = CallLog(self.log, task_text(job), self.occasion)
        model = ReplayingModel(self.model_name, self.reach_model, log)
        conversation = Conversation(job, model, audit, on_tokens)
        workspace = Workspace(worktree, [*job.files, *job.earlier.delivered], job.perimeter)
        ending = run_agent(self.call, conversation, workspace, log)
        if isinstance(asked := ending.question, ApprovalNeeded):
            log.save()
            pause = Pause(str(asked), asked.key)
            work = Work(Outcome.WAITING, note="a tool needs a human's approval", pause=pause)
        else:
            log.discard()
            work = _work_of(ending, job, workspace)
        conversation.record(f"Outcome: {work.outcome}", "\n".join([*work.files, work.note]))
        return replace(
            work, prompt_tokens=conversation.prompt_tokens, reply_tokens=conversation.reply_tokens
        )


def _work_of(ending: Ending, job: Assignment, workspace: Workspace) -> Work:
    if ending.question:
        note = "it needs an answer to its question first"
        return Work(Outcome.FAILED, note=note, questions=[str(ending.question)])
    if not ending.keeps_files:
        return Work(Outcome.FAILED, note=ending.fault or "")
    report, fault = _answer_as_file(ending.answer, job, workspace), ending.fault
    if job.output and not fault:
        try:
            require_output(job.output, report, workspace)
        except Refused as refusal:
            fault = str(refusal)
    files = workspace.land(report)
    if fault:
        return Work(Outcome.DEGRADED if files else Outcome.FAILED, files, fault)
    outcome = Outcome.DELIVERED if files else Outcome.NOTHING_TO_DO
    return Work(outcome, files, one_line(ending.answer, _MAX_NOTE))


def _answer_as_file(answer: str, job: Assignment, workspace: Workspace) -> dict[str, str | None]:
    """Saves the answer as the task's deliverable, or as a report if the agent wrote no file."""
    is_deliverable = job.output and job.output.is_reply
    if not answer.strip() or (workspace.pending and not is_deliverable):
        return {}
    path = job.output.path if job.output and is_deliverable else job.report_path
    try:
        return {workspace.writable(path): answer.encode(errors="replace").decode().rstrip() + "\n"}
    except Refused:
        return {}
