"""The findings that an agent has brought in: those that its work has, and had not without it."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from crewgate.base.text import digest
from crewgate.gate.cases import Request, open_case
from crewgate.gate.evidence import findings_without_checks
from crewgate.gate.fact_cache import local_cache
from crewgate.gate.turns.session import AgentSession, Stretch
from crewgate.gate.turns.versions import Entries
from crewgate.pmo import Case
from crewgate.pmo.rules import findings_of
from crewgate.records.base import Status
from crewgate.records.change import Change, Commit, FileChange
from crewgate.records.names import is_ledger_path
from crewgate.records.verdict import Finding
from crewgate.repository import branches
from crewgate.repository.changes import read_change
from crewgate.repository.snapshots import CommitSnapshot, EditedSnapshot

_OF_THE_PATH = ("PERIMETER", "LEDGER")
# Other rules wait for the end of the turn, as a later edit may answer them: a test that is
# removed here may be about to be added there.
_OF_THE_CONTENT = ("SECRET", "PLACEHOLDER")
_OF_THE_CONTRACTS = ("UNREADABLE", "INTERFACE")
_MOST_FILES_AFTER_A_TOOL = 20  # the others wait for the end of the turn

_Judge = Callable[[Entries, bool], list[Finding]]  # with the agent's own commits, or without


@dataclass(frozen=True)
class TurnJudge:
    session: AgentSession
    agent: str
    base: str | None = None  # default: the main branch

    def before_writes(self, contents: Mapping[str, bytes | None], writer: str) -> list[Finding]:
        """Why these files must not be given these contents. None deletes one."""
        session, versions = self.session, self.session.versions
        session.start_turn()
        session.note_unreported_writes()
        old = versions.keep(contents)
        new = {
            path: None if content is None else versions.propose(path, content)
            for path, content in contents.items()
        }
        found = self._refusals(new)
        # A file outside the perimeter may only be put back. A write that mends one of two
        # faults must be let through.
        of_path = [each for each in found if each.rule in _OF_THE_PATH]
        found = [each for each in of_path if not self._undoes(each.path, new)] or (
            found and _without([f for f in found if f not in of_path], self._refusals(old))
        )
        if not found:
            session.turn.allowed |= {path: Stretch(old[path], new[path], writer) for path in new}
        return found

    def after_tool(self, paths: Sequence[str]) -> list[Finding]:
        """The findings in these files, and the faults in the others that it wrote last."""
        written = self.session.turn.written
        if not written.keys() & paths:
            return []
        latest = dict(list(written.items())[-_MOST_FILES_AFTER_A_TOOL:])

        def judge(entries: Entries, _: bool) -> list[Finding]:
            return findings_without_checks(self._case(entries))

        found = self._brought_in(latest, judge)
        # A finding with no file is about the whole change, which is judged at the stop.
        return [each for each in found if each.path in paths or (each.path and is_fault(each))]

    def at_stop(self, writer: str | None) -> list[Finding]:
        """The findings of a subagent's work. With None, those of the whole turn."""
        session, turn = self.session, self.session.turn
        session.note_unreported_writes()
        written = {
            path: own
            for path, stretches in turn.written.items()
            if (own := [each for each in stretches if writer in (None, each.writer)])
        }
        own_commits = {sha for sha, author in turn.commits.items() if writer in (None, author)}
        if not (written or own_commits):
            return []
        branch = read_change(session.repository, self._base, session.head.commit)
        tracked, untracked = session.uncommitted()
        others = {file.path: file.new for file in branch.files} | tracked
        others |= session.versions.keep(turn.written)

        def judge(entries: Entries, with_own: bool) -> list[Finding]:
            commits = [each for each in branch.commits if with_own or each.sha not in own_commits]
            return findings_without_checks(self._case(others | entries, untracked, commits))

        # The user named the branch that the turn began on.
        named = turn.start and turn.start.branch
        found = self._brought_in(written, judge)
        return [each for each in found if each.path or not named or each.about != named]

    def _brought_in(self, written: Mapping[str, list[Stretch]], judge: _Judge) -> list[Finding]:
        """The findings that are there now, and that came with one of the stretches."""
        now = self.session.versions.keep(written)
        found = judge(now, True)
        own: set[tuple[str, Status]] = set()
        for number, (before, after) in enumerate(_sides(written) if found else ()):
            with_it = found if after == now else judge(after, True)
            own.update(map(_identity, _without(with_it, judge(before, number > 0))))
        return [finding for finding in found if _identity(finding) in own]

    def _undoes(self, path: str | None, new: Entries) -> bool:
        stretches = self.session.turn.written.get(path or "", [])
        return any(stretch.before == new[path or ""] for stretch in stretches)

    def _refusals(self, entries: Entries) -> list[Finding]:
        case = self._case(entries)
        rules = ["PERIMETER", *_OF_THE_CONTENT, *_OF_THE_CONTRACTS]
        rules += ["LEDGER"] if any(map(is_ledger_path, entries)) else []  # it is slow to load
        found = findings_of(case, rules)
        if not found:
            return []
        waiting = {  # for a file that may come next
            (module.name, rule.id)
            for module, rule, _ in case.rules_in_play()
            if rule.check and rule.check.companion
        }
        return [
            finding
            for finding in findings_without_checks(replace(case, static_findings=found))
            if is_fault(finding) and finding.path in entries
            if finding.module or finding.rule in (*_OF_THE_PATH, *_OF_THE_CONTENT)
            if (finding.module, finding.rule) not in waiting
        ]

    def _case(
        self, judged: Entries, beside: Entries | None = None, commits: Sequence[Commit] = ()
    ) -> Case:
        """Only `judged` is the change. The files `beside` it are there to be imported."""
        session, fork = self.session, self._fork
        if beside is None:
            beside = {path: each[-1].after for path, each in session.turn.written.items()}
        files = [FileChange(path, fork.entry(path), entry) for path, entry in judged.items()]
        change = Change(
            base=self._base,
            merge_base=self._merge_base,
            head=session.head.commit,
            tree=digest(files),
            files=[file for file in files if file.old != file.new],
            commits=commits,
            before=fork,
            after=EditedSnapshot(session.committed, beside | judged, session.versions.read),
        )
        request = replace(self._request, change=change)
        return open_case(session.repository, request)

    @cached_property
    def _request(self) -> Request:
        branch, cache = self.session.head.branch, local_cache(self.session.repository)
        return Request(agent=self.agent, base_ref=self._main, head_ref=branch, cache=cache)

    @cached_property
    def _main(self) -> str:
        return self.base or branches.default_branch(self.session.repository)

    @cached_property
    def _base(self) -> str:
        repository, start, main = self.session.repository, self.session.turn.start, self._main
        if self.base:
            return repository.commit(self.base)
        # What the agent commits on the main branch itself is still its work.
        is_on_main = start and start.branch == main == self.session.head.branch
        local = start.commit if start and is_on_main else repository.commit(main)
        # What it pulls is not.
        remote = repository.find_commit(f"refs/remotes/origin/{main}")
        is_ahead = remote and remote != local and repository.is_ancestor(local, remote)
        return remote if remote and is_ahead else local

    @cached_property
    def _merge_base(self) -> str:
        head = self.session.head.commit
        if head == self._base:
            return head
        return self.session.repository.optional("merge-base", self._base, head) or head

    @cached_property
    def _fork(self) -> CommitSnapshot:
        return CommitSnapshot(self.session.repository, self._merge_base)


def is_fault(finding: Finding) -> bool:
    return finding.status is Status.NON_CONFORME


def _sides(written: Mapping[str, list[Stretch]]) -> Iterator[tuple[Entries, Entries]]:
    """The files before and after their first stretches, then their second, and so on."""
    for number in range(max(map(len, written.values()), default=1)):
        before, after = {}, {}
        for path, stretches in written.items():
            is_over = number >= len(stretches)
            stretch = stretches[-1 if is_over else number]
            before[path], after[path] = stretch.after if is_over else stretch.before, stretch.after
        yield before, after


def _identity(finding: Finding) -> tuple[str, Status]:
    return finding.fingerprint, finding.status


def _without(findings: list[Finding], earlier: list[Finding]) -> list[Finding]:
    known = set(map(_identity, earlier))
    return [finding for finding in findings if _identity(finding) not in known]
