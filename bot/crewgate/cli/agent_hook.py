"""`crewgate hook claude` and `crewgate hook cursor`: one event in, and one JSON answer out."""

import json
from pathlib import Path
from typing import NamedTuple

from msgspec import ValidationError

from crewgate.base.text import counted, one_line
from crewgate.cli import hook_events, output
from crewgate.cli.hook_events import Client, HookEvent, Step
from crewgate.gate.turns import AgentTurn
from crewgate.records.base import Status
from crewgate.records.verdict import Finding
from crewgate.repository.git import GitError, Repository

MOST_TIMES_SENT_BACK = 3

_FINDINGS_SHOWN = 10
_SENT_BACK = "crewgate: this work would be NON_CONFORME, so it is not finished."
_MEANINGS = {
    Status.ESCALADE: "A human will have to approve this. Keep it only if the task needs it.",
    Status.RESERVE: "This may merge, and a reviewer will be shown it.",
}


class _Words(NamedTuple):
    to_agent: str = ""
    to_user: str = ""


def answer(client: Client, data: bytes, base: str | None, agent: str | None) -> dict[str, object]:
    """It never fails: to both clients, exit code 2 refuses every prompt, write and stop."""
    step = None
    try:
        event = hook_events.read_event(data)
        step = event.step(client)
        words = _at_step(step, event, client, base, agent or client) if step else _Words()
    except Exception as error:
        words = _Words(to_user=f"crewgate could not judge this step: {_cause(error)}")
    if words.to_user:
        output.say(words.to_user)
    return hook_events.reply(client, step, *words)


def _at_step(step: Step, event: HookEvent, client: Client, base: str | None, agent: str) -> _Words:
    with Repository(event.folder) as project:
        turn = AgentTurn(project, agent, event.session_id, base)
        if step == "stop":
            return _at_stop(turn, event, client)
        if step == "prompt":
            if not event.prompt.startswith(_SENT_BACK):  # Cursor sends that as a prompt
                turn.begin()
            return _Words()
        write = event.write
        if write is None:
            return _Words()
        file = (event.folder / write.file_path).resolve()
        repository = _work_tree_of(file, project)
    if repository is None:
        return _Words()
    with repository:
        turn = AgentTurn(repository, agent, event.session_id, base)
        path = file.relative_to(repository.folder).as_posix()
        if step == "after":
            found = [f for f in turn.findings() if f.path == path or _must_be_redone(f)]
            return _Words(_listed("crewgate finds, in your work so far:", found))
        old = file.read_bytes() if file.is_file() else b""
        found = turn.against_writing(
            path, None if event.tool_name == "Delete" else write.applied_to(old)
        )
        return _Words(_listed("crewgate refuses this write, and the file is unchanged:", found))


def _at_stop(turn: AgentTurn, event: HookEvent, client: Client) -> _Words:
    if event.status != "completed":  # the user has interrupted it
        return _Words()
    found = turn.findings()
    faults = list(filter(_must_be_redone, found))
    if not faults:
        asked = [finding for finding in found if finding.status is Status.ESCALADE]
        return _Words(to_user=_listed("crewgate: the pull request will need a decision.", asked))
    is_first = not event.stop_hook_active
    times = event.loop_count if client == "cursor" else turn.count_stop(is_first)
    if times >= MOST_TIMES_SENT_BACK:
        return _Words(to_user=_listed("crewgate: the work is still NON_CONFORME.", faults))
    advice = "Mend each finding. If the user asked for it, or it is not your work, tell them so."
    return _Words(_listed(f"{_SENT_BACK} {advice}", faults))


def _work_tree_of(file: Path, project: Repository) -> Repository | None:
    """The project's work tree that holds `file`. An agent may have a linked one of its own."""
    if ".git" in file.parts:
        return None
    try:
        found = Repository(next(folder for folder in file.parents if folder.is_dir()))
    except GitError:
        return None
    return found if found.common_dir == project.common_dir else None


def _must_be_redone(finding: Finding) -> bool:
    return finding.status is Status.NON_CONFORME


def _listed(title: str, findings: list[Finding]) -> str:
    if not findings:
        return ""
    lines = [title]
    for finding in findings[:_FINDINGS_SHOWN]:
        to_do = _MEANINGS.get(finding.status) or f"To do: {finding.required_action}."
        rule = f"{finding.name} ({finding.rule_text})"
        line = f"- {finding.status} {rule} {finding.place}: {finding.message}. {to_do}"
        lines.append(one_line(line, 800))
    if (hidden := len(findings) - _FINDINGS_SHOWN) > 0:
        lines.append(f"- and {counted(hidden, 'more finding')}")
    return "\n".join(lines)


def _cause(error: Exception) -> str:
    if isinstance(error, ValidationError):
        return one_line(f"the event is unusable: {error}")
    if isinstance(error, json.JSONDecodeError):
        return "standard input holds no JSON event"
    return one_line(str(error) or type(error).__name__, 400)
