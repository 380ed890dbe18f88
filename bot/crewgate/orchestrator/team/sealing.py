"""Keeps the policy's `sealed` tests from a crew: its agents work on commits that lack them."""

import re
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir
from typing import Any

from msgspec import structs

from crewgate.analysis.tools.failures import compare, without_old_failures
from crewgate.base.errors import CrewgateError
from crewgate.contracts.policy import Policy
from crewgate.records.dossier import SETUP, CheckResult
from crewgate.repository.git import Repository, decode
from crewgate.repository.redacted import RedactedRepository
from crewgate.repository.snapshots import CommitSnapshot
from crewgate.sandbox import Sandbox, SandboxCopy
from crewgate.sandbox.bubblewrap import bubblewrap_problem, hiding_arguments

_NO_TEST_COLLECTED = 5  # pytest's exit code, where all its tests are sealed
_WITHHELD = (
    "It fails only with the sealed tests, which you cannot see. Read the story again, and make "
    "the code right for every input that it describes."
)
_ENVIRONMENTS = (".venv", "venv", "node_modules")  # where a project may keep an agent's program


class Seal:
    """With no sealed path, it hands back the real commits and the judge's own sandbox."""

    def __init__(
        self,
        repository: Repository,
        policy: Policy,
        base: str,
        sandbox: Sandbox,
        say: Callable[[str], None],
        cleanup: ExitStack,
    ) -> None:
        self._real = repository
        self._base = base
        self.redacted: RedactedRepository | None = None
        self.sandbox = sandbox  # for every command whose output or result may reach an agent
        if not policy.settings.sealed:
            return
        git_dir = Path(cleanup.enter_context(TemporaryDirectory(prefix="crewgate-"))).resolve()
        self.redacted = RedactedRepository(repository, policy.sealed.__contains__, git_dir)
        cleanup.enter_context(self.redacted)
        if not self.redacted.hidden_in(base):
            raise CrewgateError(
                "`sealed` in pmo.yaml matches no committed file, so no test would be hidden: "
                "commit the tests, and give their path from the repository's root"
            )
        self.redacted.redact(base)
        own = _RedactedSandbox.under(self.redacted, policy.settings, say)
        own.redact = self.redacted.redact
        self.sandbox = cleanup.enter_context(own)

    def visible(self, commit: str) -> str:
        return self.redacted.redact(commit) if self.redacted else commit

    def is_named_in(self, command: str) -> bool:
        """Whether the command names a sealed file, or a folder of nothing else."""
        if self.redacted is None:
            return False
        real, seen = (
            CommitSnapshot(self._real, sha) for sha in (self._base, self.visible(self._base))
        )
        paths = (word.removeprefix("./").strip("/") for word in re.findall(r"[\w./-]+", command))
        return any(real.entry(path) and not seen.entry(path) for path in paths)

    def failures(self, commit: str, commands: Mapping[str, str]) -> list[CheckResult]:
        """The commands that fail without the sealed tests, or else the set-up that does."""
        shown = {name: each for name, each in commands.items() if not self.is_named_in(each)}
        evidence = self.sandbox.evidence(self.visible(commit), "", shown, self.visible(self._base))
        if evidence.setup and not evidence.setup.passed:
            return [evidence.setup]
        return [each for each in evidence.checks if each.exit_code not in (0, _NO_TEST_COLLECTED)]

    def as_agents_see(
        self, failure: CheckResult, commit: str, before: CheckResult | None = None
    ) -> CheckResult:
        """A command that failed for the judge, with what it prints without the sealed tests.

        `before` is its failure on the base, if that is to be left out too.
        """
        if self.redacted is None:
            return without_old_failures(before, failure)
        commands = {} if failure.name == SETUP else {failure.name: failure.command}
        withheld = structs.replace(failure, exit_code=1, output=_WITHHELD)
        seen = next(iter(self.failures(commit, commands)), withheld)
        if before is None or seen is withheld or seen.name == SETUP:
            return seen
        before = next(iter(self.failures(self._base, commands)), None)
        is_old = compare(before, seen).kind == "alike"
        return withheld if is_old else without_old_failures(before, seen)

    def require_isolation(self, agent: str) -> None:
        if self.redacted and (problem := bubblewrap_problem()):
            raise CrewgateError(
                f"the agent {agent} is a program, and the sealed tests can be hidden from a "
                f"program only by bubblewrap; {problem}"
            )

    def isolation(self, worktree: Path) -> list[str]:
        """What goes before a program's command, to hide every other copy of the repository."""
        if self.redacted is None:
            return []
        listing = decode(self._real.run("worktree", "list", "--porcelain", "-z")).split("\0")
        checkouts = [Path(row.partition(" ")[2]) for row in listing if row.startswith("worktree ")]
        copies = Path(gettempdir()).resolve().glob("crewgate-*")
        hidden = [self._real.folder, self._real.common_dir, *checkouts, *copies]
        readable = [self.redacted.common_dir, *(self._real.folder / env for env in _ENVIRONMENTS)]
        return hiding_arguments(hidden, readable, worktree)


class _RedactedSandbox(Sandbox):
    redact: Callable[[str], str]

    def result(
        self, commit: str, name: str, command: str, setup_of: str | None = None
    ) -> CheckResult:
        return super().result(
            self.redact(commit), name, command, setup_of and self.redact(setup_of)
        )

    def copy_of(  # type: ignore[override]
        self, commit: str, changes: Mapping[str, str | None] | None = None, **commits: Any
    ) -> AbstractContextManager[SandboxCopy]:
        redacted = {name: each and self.redact(each) for name, each in commits.items()}
        return super().copy_of(self.redact(commit), changes or {}, **redacted)
