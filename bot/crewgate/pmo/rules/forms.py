"""The contracts' rules on a change's form: its commits, its branch, and which files it has."""

import posixpath
from collections.abc import Iterator
from functools import cache

from crewgate.analysis import Facts, Unreadable
from crewgate.base.text import digest, one_line
from crewgate.contracts.globs import Globs, from_root, literal_glob
from crewgate.contracts.models import Check
from crewgate.contracts.policy import Module, Rule
from crewgate.pmo.case import Case
from crewgate.pmo.findings import of_contract
from crewgate.pmo.rules import changes
from crewgate.records.base import Gate, Status
from crewgate.records.change import FileChange
from crewgate.records.verdict import Finding


def form_rules(case: Case) -> Iterator[Finding]:
    for module, rule, paths in case.rules_in_play():
        if rule.check and rule.check.is_on_form:
            yield from _Form(case, module, rule, rule.check, set(paths)).findings()


class _Form:
    def __init__(
        self, case: Case, module: Module, rule: Rule, check: Check, paths: set[str]
    ) -> None:
        self._case, self._module, self._rule, self._check = case, module, rule, check
        self._files = [file for file in case.files if file.path in paths]
        self._paths = paths
        # crewgate itself names a crew's commits and branches.
        self._is_a_crews = bool(case.dossier.plan or case.dossier.deliveries)

    def findings(self) -> Iterator[Finding]:
        case, check = self._case, self._check
        if check.companion:
            yield from self._companions()
        elif case.is_whole_tree:
            return
        elif check.files:
            yield from self._touched_files()
        elif check.needs or check.in_ == "change":
            excesses = changes.excesses(case, self._files, None, check.max_lines, check.needs)
            for message, action, agent, about in excesses:
                yield self._finding(message, action, about, agent)
        elif case.gate is not Gate.CLOSURE:  # what has landed cannot be reworded
            yield from self._branch() if check.in_ == "branch" else self._commits()

    def _commits(self) -> Iterator[Finding]:
        is_subject = self._check.in_ == "subject"
        for commit in self._case.change.commits:
            agents = self._case.authors_of(commit)
            is_spared = (
                commit.is_merge
                or commit.is_draft
                or (self._is_a_crews and "workflow" in commit.trailers)
                or (self._rule.for_agents and not agents)
                or not any(file.path in self._paths for file in commit.files)
            )
            message = commit.message.strip()
            text = message.partition("\n")[0] if is_subject else message
            if not is_spared and (fault := self._fault_of(text)):
                what = f"the {'subject' if is_subject else 'message'} of {commit.sha[:10]}"
                action = f"reword {what}, with `git commit --amend` or `git rebase -i`"
                agent = agents[0] if agents else None
                yield self._finding(f"{what} {fault}", action, digest(message)[:12], agent)

    def _branch(self) -> Iterator[Finding]:
        case = self._case
        name, base = ((ref or "").removeprefix("origin/") for ref in (case.head_ref, case.base_ref))
        if self._is_a_crews or (name and name == base):
            return
        if not name:
            message = "this rule is unchecked: the change was given as a commit, not as a branch"
            action = f'read the name of the branch against "{self._rule.text}"'
            status = Status(case.policy.settings.unchecked)
            yield of_contract(self._module, self._rule, message, action, status=status)
        elif fault := self._fault_of(name):
            message = f"the name of the branch {one_line(name, 120)} {fault}"
            yield self._finding(message, "rename it, with `git branch -m`", name, case.claimed_by)

    def _fault_of(self, text: str) -> str | None:
        check = self._check
        try:
            # A blank file breaks no rule, but a blank message does.
            found = Facts("", (text or "-").encode()).breaches(check.part_rule(part="file"))
        except Unreadable as error:
            return f"cannot be checked: {error.reason}"
        return check.fault() if found else None

    def _touched_files(self) -> Iterator[Finding]:
        for file in self._files:
            verb = "added" if not file.old else "modified" if file.new else "deleted"
            if verb in self._check.files:
                action = f"undo the change to {file.path}"
                yield self._on_file(file, f"{file.path} is {verb}", action)

    def _companions(self) -> Iterator[Finding]:
        """Only a new file needs one."""
        added = [file for file in changes.with_moves_joined(self._files) if not file.old]
        tree = self._case.change.after

        @cache
        def by_name() -> dict[str, list[str]]:
            paths: dict[str, list[str]] = {}
            for path in tree.files():
                paths.setdefault(posixpath.basename(path), []).append(path)
            return paths

        def exists(pattern: str) -> bool:
            name, globs = posixpath.basename(pattern), Globs([pattern])
            if "*" in pattern and not set(name) & set("*?[\\"):
                return any(path in globs for path in by_name().get(name, ()))
            return globs.is_in(tree)

        for file in added:
            wanted = [_filled_in(each, file.path) for each in self._check.companion]
            if not any(map(exists, wanted)):
                places = " or ".join(wanted)
                yield self._on_file(file, f"{file.path} has no {places}", f"add {places}")

    def _on_file(self, file: FileChange, message: str, action: str) -> Finding:
        agent = self._case.agent_of(file.path)
        return of_contract(self._module, self._rule, message, action, path=file.path, agent=agent)

    def _finding(self, message: str, action: str, about: str, agent: str | None) -> Finding:
        return of_contract(self._module, self._rule, message, action, agent=agent, about=about)


def _filled_in(pattern: str, path: str) -> str:
    folder, name = posixpath.split(path)
    values = {"{folder}": folder, "{name}": posixpath.splitext(name)[0]}
    for key, value in values.items():
        pattern = pattern.replace(key, literal_glob(value))
    return from_root(pattern.replace("//", "/"))
