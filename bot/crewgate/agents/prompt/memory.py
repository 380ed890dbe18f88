"""What an agent recalls before a task, and what it saves afterwards."""

from crewgate.agents.task.assignment import Assignment, Work
from crewgate.agents.task.workspace import Workspace
from crewgate.analysis.secrets import find_secrets, redact
from crewgate.base.text import one_line
from crewgate.memory.chunking import Passage

_RECALLED = 3
_MAX_LINE = 300


def excerpts_for(job: Assignment) -> list[Passage]:
    return job.resources.knowledge.excerpts(_subject(job), job.resources.wanted)


def memories_for(job: Assignment) -> list[str]:
    memory = job.resources.memory
    return memory.recall(_subject(job), _RECALLED) if memory else []


def save_memory(job: Assignment, work: Work, workspace: Workspace) -> None:
    if job.resources.memory is None:
        return
    # The agent's notes may repeat, with no telling context, a secret that it put in a file.
    secrets = [
        secret.value
        for path in work.files
        for secret in find_secrets(path, workspace.text(path) or "")
    ]
    facts = [
        (job.workflow, job.story),
        (f"Task {job.task}", job.description),
        *(("Sent back for", finding) for finding in job.earlier.feedback),
        (f"Outcome, {work.outcome}", f"{', '.join(work.files)} {work.note}"),
        *(("Assumed", assumption) for assumption in work.assumptions),
        *(("Asked", question) for question in work.questions),
    ]
    # Mask before shortening: a truncated secret would no longer be recognised.
    lines = (f"{label}: {one_line(redact(text, secrets), _MAX_LINE)}" for label, text in facts)
    job.resources.memory.remember("\n".join(lines), key=f"{job.workflow}/{job.task}/{job.round}")


def _subject(job: Assignment) -> str:
    return f"{job.story}\n{job.description}"
