"""`crewgate hook CLIENT`: one event of a coding agent's in, and one JSON answer out."""

import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from msgspec import ValidationError

from crewgate.base.text import counted, one_line
from crewgate.cli import hook_events, output
from crewgate.cli.hook_events import HookEvent
from crewgate.cli.hook_writes import FileWrite, file_writes
from crewgate.gate.clients import CLIENTS
from crewgate.gate.turns import commands
from crewgate.gate.turns.session import AgentSession, open_session, work_trees
from crewgate.records.base import Status
from crewgate.repository.git import Repository
from crewgate.repository.nesting import work_tree_of

if TYPE_CHECKING:
    from crewgate.gate.turns.judging import TurnJudge
    from crewgate.records.verdict import Finding

MOST_TIMES_SENT_BACK = 3

_FINDINGS_SHOWN = 10
_REFUSED = "crewgate refuses this write, and nothing was written:"
_SO_FAR = "crewgate finds, in your work so far:"
_STILL = "crewgate: the work is still NON_CONFORME."
_TO_DECIDE = "crewgate: the pull request will need a decision."
_SENT_BACK = (
    "crewgate: this work would be NON_CONFORME, so it is not finished. "
    "Mend each finding. If the user asked for it, or it is not your work, tell them so."
)
_DOUBT = (
    "The file changed while a command of yours ran. If the command did not change it, "
    "the user did: then leave it as it is."
)
_MEANINGS = {
    Status.ESCALADE: "A human will have to approve this. Keep it only if the task needs it.",
    Status.RESERVE: "This may merge, and a reviewer will be shown it.",
}
_WHOLE_TURN = "the whole turn"


class _Line(NamedTuple):
    status: Status
    text: str


def answer(client: str, data: bytes, base: str | None, agent: str | None) -> dict[str, object]:
    """It never fails: to most clients, an exit code other than 0 refuses the tool or the stop."""
    event, sender, to_agent = HookEvent(""), client, ""
    to_user: list[str] = []
    with _telling(to_user), ExitStack() as stack:
        event = hook_events.read_event(data)
        sender = event.sender(client)
        hook = _Hook(event, sender, client, agent or sender, base, stack, to_user)
        if sender == client or not hook.is_in_own_settings():
            to_agent = hook.words_for_the_agent()
    if to_user:
        output.say("\n".join(to_user))
    return hook_events.reply(sender, event, to_agent, "\n".join(to_user))


@dataclass
class _Hook:
    event: HookEvent
    client: str
    installed_for: str  # the client whose settings hold this hook
    agent: str
    base: str | None
    stack: ExitStack
    to_user: list[str]
    _repositories: dict[Path, Repository] = field(default_factory=dict)

    def is_in_own_settings(self) -> bool:
        return any("crewgate" in CLIENTS[self.client].read_settings(root) for root in self._roots)

    def words_for_the_agent(self) -> str:
        event, moment = self.event, self.event.moment(self.client)
        if moment == "prompt":
            hiding = filter(CLIENTS[self.installed_for].hides_commands, self._roots)
            self._in_each(hiding, self._before_whole_turn)
        elif moment == "before" and event.is_command:
            self._in_each(self._work_trees(), self._before_command)
        elif moment == "before" and event.is_write:
            return _listed(_REFUSED, self._in_each(self._writes, self._before_write))
        elif moment == "after" and event.is_command:
            return _listed(_SO_FAR, self._in_each(self._work_trees(), self._after_command))
        elif moment == "after" and event.is_write and not event.has_failed:
            return _listed(_SO_FAR, self._in_each(self._writes, self._after_write))
        elif moment in ("stop", "subagent's stop") and event.has_finished_work:
            return self._at_stop(None if moment == "stop" else event.agent_id)
        return ""

    def _before_command(self, session: AgentSession) -> list["Finding"]:
        commands.before_command(session, self.event.call)
        return []

    def _after_command(self, session: AgentSession) -> list["Finding"]:
        paths = commands.after_command(session, self.event.call, self.event.agent_id)
        return self._judge(session).after_tool(paths) if paths else []

    def _before_whole_turn(self, session: AgentSession) -> list["Finding"]:
        """Where crewgate is not shown each command, the whole turn counts as one."""
        if not commands.is_running(session, _WHOLE_TURN):
            commands.before_command(session, _WHOLE_TURN)
        return []

    def _before_write(self, session: AgentSession) -> list["Finding"]:
        writes, contents = self._writes[session.repository.folder], {}
        for path in session.unignored(list(writes)):
            source = self.event.folder / writes[path].source
            contents[path] = writes[path].applied_to(
                source.read_bytes() if source.is_file() else b""
            )
        return self._judge(session).before_writes(contents, self.event.agent_id) if contents else []

    def _after_write(self, session: AgentSession) -> list["Finding"]:
        paths = session.unignored(list(self._writes[session.repository.folder]))
        session.note_writes(paths, self.event.agent_id)
        return self._judge(session).after_tool(paths)

    def _at_stop(self, writer: str | None) -> str:
        """`writer` is a subagent, or None if the agent itself stops."""
        sessions, unwatched = [], []

        def judged(session: AgentSession) -> list["Finding"]:
            if writer is None and commands.is_running(session, _WHOLE_TURN):
                unwatched.append(session)
                commands.after_command(session, _WHOLE_TURN, "")
            found = self._judge(session).at_stop(writer)
            sessions.append(session)
            return found

        lines = self._in_each(self._work_trees(), judged)
        faults = [line for line in lines if line.status is Status.NON_CONFORME]
        who = "agent" if writer is None else f"subagent {writer}"
        times = max((each.turn.times_sent_back.get(who, 0) for each in sessions), default=0)
        if faults and times < MOST_TIMES_SENT_BACK:
            for session in sessions:
                session.turn.times_sent_back[who] = times + 1
                if session in unwatched:
                    self._before_whole_turn(session)
            return _listed(_SENT_BACK, faults)
        if writer is None:  # what a subagent leaves is for its parent to mend
            for session in sessions:
                session.end_turn()
            asked = [line for line in lines if line.status is Status.ESCALADE]
            if faults or asked:
                self.to_user.append(_listed(_STILL if faults else _TO_DECIDE, faults or asked))
        return ""

    def _in_each(
        self, roots: Iterable[Path], step: Callable[[AgentSession], list["Finding"]]
    ) -> list[_Line]:
        """A work tree that cannot be judged does not spare the others."""
        lines = []
        for root in sorted(roots):  # every hook takes the sessions' locks in this order
            with _telling(self.to_user):
                session = self.stack.enter_context(open_session(self._repository(root), self._name))
                where = "" if self._roots == [root] else f"In {root}: "
                lines += [_line(finding, where, session) for finding in step(session)]
        return lines

    def _judge(self, session: AgentSession) -> "TurnJudge":
        from crewgate.gate.turns.judging import TurnJudge  # most commands write nothing

        return TurnJudge(session, self.agent, self.base)

    def _repository(self, root: Path) -> Repository:
        if root not in self._repositories:
            self._repositories[root] = self.stack.enter_context(Repository(root))
        return self._repositories[root]

    @property
    def _name(self) -> str:
        return f"{self.client} {self.event.session}"

    @cached_property
    def _roots(self) -> list[Path]:
        folders = dict.fromkeys(folder.resolve() for folder in self.event.roots)
        return sorted({root for root in map(work_tree_of, folders) if root})

    def _work_trees(self) -> set[Path]:
        """An agent may also have a linked work tree of its own."""
        found = set()
        for root in self._roots:
            with _telling(self.to_user):
                found |= {root, *work_trees(self._repository(root), self._name)}
        return found

    @cached_property
    def _writes(self) -> dict[Path, dict[str, FileWrite]]:
        """By work tree, and by path in it."""
        writes: dict[Path, dict[str, FileWrite]] = {}
        for write in file_writes(self.event.tool_name, self.event.tool_input):
            file = self.event.folder / write.path
            # Writing to a link changes its target. Deleting it does not.
            file = file.resolve() if write.edit else file.parent.resolve() / file.name
            root = None if ".git" in file.parts else work_tree_of(file.parent)
            if root and self._is_judged(root):
                writes.setdefault(root, {})[file.relative_to(root).as_posix()] = write
        return writes

    def _is_judged(self, root: Path) -> bool:
        if root in self._roots:
            return True
        ours = (self._repository(each).common_dir for each in self._roots)
        return self._repository(root).common_dir in ours


def _line(finding: "Finding", where: str, session: AgentSession) -> _Line:
    to_do = _MEANINGS.get(finding.status) or f"To do: {finding.required_action}."
    rule = f"{finding.name} ({finding.rule_text})"
    text = one_line(f"{where}{finding.status} {rule} {finding.place}: {finding.message}.", 600)
    doubt = f" {_DOUBT}" if finding.path in session.turn.by_commands else ""
    return _Line(finding.status, f"- {text} {one_line(to_do, 400)}{doubt}")


def _listed(title: str, lines: list[_Line]) -> str:
    shown = [line.text for line in lines[:_FINDINGS_SHOWN]]
    if (hidden := len(lines) - _FINDINGS_SHOWN) > 0:
        shown.append(f"- and {counted(hidden, 'more finding')}")
    return "\n".join([title, *shown]) if lines else ""


@contextmanager
def _telling(to_user: list[str]) -> Iterator[None]:
    """Turns a failure into words for the user."""
    try:
        yield
    except Exception as error:
        to_user.append(f"crewgate could not judge this step: {_cause(error)}")


def _cause(error: Exception) -> str:
    if isinstance(error, ValidationError):
        return one_line(f"the event is unusable: {error}")
    if isinstance(error, json.JSONDecodeError):
        return "standard input holds no JSON event"
    return one_line(str(error) or type(error).__name__, 400)
