"""Hands out ready copies of commits for a whole run, and runs each distinct set-up once."""

import re
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from functools import cached_property
from pathlib import Path
from tempfile import mkdtemp
from types import MappingProxyType
from typing import Self

from msgspec import structs

from crewgate.analysis.secrets import redact, without_values
from crewgate.base.errors import CrewgateError
from crewgate.base.files import scratch_folder
from crewgate.base.text import one_line
from crewgate.contracts.models import Settings
from crewgate.records.baseline import Baseline, is_about_the_change
from crewgate.records.change import Entry
from crewgate.records.dossier import SETUP, CheckResult, Evidence
from crewgate.repository.copies import changed_files, trust_modification_times
from crewgate.repository.git import Repository
from crewgate.repository.partial import require_files
from crewgate.repository.snapshots import CommitSnapshot
from crewgate.sandbox import node, overlay, python
from crewgate.sandbox.confinement import Confinement, find_confinement
from crewgate.sandbox.environment import download_variables
from crewgate.sandbox.installation import Installation
from crewgate.sandbox.reads import ReadWatch
from crewgate.sandbox.visible import READ_VARIABLE
from crewgate.sandbox.workspace import SandboxCopy, remove_folder

_START_SECONDS = 60
_COMMAND_NOT_FOUND = 127
_INSTALLATIONS_KEPT = 4  # each may take gigabytes of disk
_REFUSED = re.compile(r"Permission denied|Operation not permitted|\bE(ACCES|PERM)\b", re.IGNORECASE)
_REFUSAL_ADVICE = (
    "The sandbox may have refused it a file or a port. To let it read a folder, list that in "
    f"{READ_VARIABLE}. For local ports and a /tmp of its own, install bubblewrap"
)
_NOTHING: Mapping[str, str] = MappingProxyType({})


class SetupFailed(CrewgateError):
    def __init__(self, result: CheckResult) -> None:
        super().__init__(redact(f"the set-up {result.outcome}: {one_line(result.output[-400:])}"))
        self.result = result


class Sandbox:
    """Use it in `with`. Threads may share it. `memory` is in megabytes."""

    def __init__(
        self,
        repository: Repository,
        *,
        setup: str | None,
        timeout: int,
        memory: int | None = None,
        say: Callable[[str], None],
    ) -> None:
        self.timeout = timeout
        self.seconds: dict[str, float] = {}  # that each command took when it last ran
        self.repository = repository
        self._setup = setup
        self._memory = memory
        self.say = say
        self._cleanup = ExitStack()
        self._preparing = threading.Lock()
        self._one_copy = threading.RLock()
        self._remembering = threading.Lock()
        self._installations: list[Installation] = []  # the most recently used is last
        self._failures: dict[str, CheckResult] = {}
        self._results: dict[tuple[str, str, str], CheckResult] = {}
        self._differences: dict[tuple[str | None, str], list[str]] = {}
        self._commands: set[str] = set()  # the policy's and the story's, never a model's
        self._has_started = False

    @classmethod
    def under(cls, repository: Repository, settings: Settings, say: Callable[[str], None]) -> Self:
        return cls(
            repository,
            setup=settings.setup,
            timeout=settings.timeout,
            memory=settings.memory,
            say=lambda line: say(redact(line)),
        )

    def follows(self, settings: Settings) -> bool:
        own = (self._setup, self.timeout, self._memory)
        return own == (settings.setup, settings.timeout, settings.memory)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._cleanup.close()

    @cached_property
    def confinement(self) -> Confinement:
        return find_confinement()

    @property
    def problem(self) -> str | None:
        """Why commands are not confined, if they are not."""
        return self.confinement.problem

    def evidence(
        self,
        commit: str,
        tree: str,
        commands: Mapping[str, str],
        base: str | None = None,
        *,
        baseline: Baseline | None = None,
        is_last_use: bool = False,
    ) -> Evidence:
        """Each check starts from the files as the set-up left them. If that fails, none runs.

        `base` is `commit` without the change. With none, the change is the whole tree. What
        fails is run on `base` too, except the commands of `baseline`: they are meant to fail there.
        """
        evidence = Evidence(tree=tree, sandbox=self.confinement.kind)
        self._commands.update(commands.values())
        self._failures.pop(commit, None)  # the network may be back, and a verdict is worth a try
        setup, checks, on_base = None, [], None
        is_last_use = is_last_use and not baseline
        try:
            if self._setup:
                with self._turn(), self._preparing:
                    setup = self._installation(commit).result
            for number, (name, command) in enumerate(commands.items(), 1):
                is_last = is_last_use and number == len(commands)
                with self._copy(commit, {}, None, base, is_last) as copy:
                    checks.append(self._run(copy, name, command))
                self._tell(checks[-1])
        except SetupFailed as failure:
            setup, checks = failure.result, []
        for result in checks:
            self._results.setdefault((commit, result.command, commit), result)
        if baseline and {check.name for check in checks if check.passed} >= set(baseline.names):
            before = baseline.commit
            self.say(f"Running {', '.join(baseline.names)} on the base, {before[:10]}")
            try:
                on_base = [self.result(before, name, commands[name]) for name in baseline.names]
            except SetupFailed as failure:
                on_base = [failure.result]
        meant_to_fail = baseline.names if baseline and baseline.are_acceptance else []
        ran = (each for each in [setup, *checks] if each and each.name not in meant_to_fail)
        failed = [each for each in ran if not each.passed]
        earlier = self._before(base, failed, has_set_up=bool(checks)) if base else []
        found = {"setup": setup, "checks": checks, "on_base": on_base, "before": earlier or None}
        return structs.replace(evidence, **found)

    def _before(self, base: str, failed: list[CheckResult], has_set_up: bool) -> list[CheckResult]:
        """What the failed set-up or checks do on the base."""
        if failed and not has_set_up:
            try:
                with self._turn(), self._preparing:
                    return [self._installation(base).result]
            except SetupFailed as failure:
                return [failure.result]
        with suppress(SetupFailed):  # the change is the first on which the checks can run
            comparable = (each for each in failed if not is_about_the_change(each.command))
            return [self.result(base, each.name, each.command) for each in comparable]
        return []

    def write(self, copy: SandboxCopy, commit: str, changes: Mapping[str, str | None]) -> None:
        """Changes more files of a copy of `commit`, and what the set-up installed from them."""
        if self._setup:
            with self._preparing:
                self._installation(commit).write(copy, changes)
        else:
            for path, text in changes.items():
                overlay.write_text(copy.copy, path, text)

    def result(
        self, commit: str, name: str, command: str, setup_of: str | None = None
    ) -> CheckResult:
        """What the command does on the commit, run at most once. Raises `SetupFailed`."""
        self._commands.add(command)
        key = commit, command, setup_of or commit
        with self._turn(), self._remembering:
            if key not in self._results:
                with self._copy(commit, {}, setup_of, setup_of or commit) as copy:
                    self._results[key] = self._run(copy, name, command)
        return structs.replace(self._results[key], name=name)

    @contextmanager
    def copy_of(
        self,
        commit: str,
        changes: Mapping[str, str | None] = _NOTHING,
        *,
        setup_of: str | None = None,
        base: str | None = None,
    ) -> Iterator[SandboxCopy]:
        """The commit with `changes`, where None removes a file. Raises `SetupFailed`.

        The set-up has the network, so it never sees `changes`: it is that of `setup_of`, or else
        of `commit`. What it may have built from older text is in the copy's `newer_than_setup`.
        Commands are told what changed since `base`, which is by default the set-up's commit.
        """
        for path in changes:
            overlay.require_plain_path(path)
        if self._setup:
            with self._turn(), self._preparing:
                self._compile(self._installation(setup_of or commit))
        with self._copy(commit, changes, setup_of, base or setup_of or commit) as copy:
            yield copy

    @contextmanager
    def _copy(
        self,
        commit: str,
        changes: Mapping[str, str | None],
        setup_of: str | None,
        base: str | None,
        is_last_use: bool = False,
    ) -> Iterator[SandboxCopy]:
        with self._turn(), ExitStack() as cleanup:
            with self._preparing:
                if self._setup:
                    installation = self._installation(setup_of or commit)
                    copy = cleanup.enter_context(installation.workspace.restored(is_last_use))
                    if is_last_use:
                        self._installations.remove(installation)
                    installation.bring_to(copy, self.repository, commit, self._files(commit))
                    installation.write(copy, changes)
                else:
                    copy = self._workspace(commit, cleanup)
                    self.write(copy, commit, changes)
                    self._lend_environment(copy, commit)
            python.show_named_environments(copy, self._commands.copy())
            copy.describe_change(base or commit, sorted({*self.changed(base, commit), *changes}))
            yield copy

    def changed(self, base: str | None, commit: str) -> list[str]:
        if base != commit and (base, commit) not in self._differences:
            if base:  # for `git diff "$CREWGATE_BASE"`
                require_files(self.repository, base)
            self._differences[base, commit] = changed_files(self.repository, base, commit)
        return self._differences.get((base, commit), [])

    def _turn(self) -> AbstractContextManager[object]:
        """Without bubblewrap, all copies of a set-up need the one path that it was made at."""
        is_shared = self._setup and self.confinement.kind != "bubblewrap"
        return self._one_copy if is_shared else nullcontext()

    def _files(self, commit: str) -> dict[str, Entry]:
        return CommitSnapshot(self.repository, commit).files()

    @cached_property
    def _scratch(self) -> Path:
        self.confinement.require()
        if self.problem:
            self.say(f"Warning: commands can reach your files and the network, as {self.problem}")
        return self._cleanup.enter_context(scratch_folder())

    def _workspace(self, commit: str, cleanup: ExitStack) -> SandboxCopy:
        scratch = Path(mkdtemp(dir=self._scratch))
        cleanup.callback(remove_folder, scratch)
        return SandboxCopy(self.repository, commit, scratch, self.confinement.kind, self._memory)

    def _lend_environment(self, copy: SandboxCopy, commit: str) -> None:
        node.lend_node_modules(copy, self._files(commit))
        python.lend_own_environment(copy)
        if not self._has_started:
            # A sandbox that cannot start is the machine's fault, and must not count as a failure.
            exit_code, output = copy.run(":", _START_SECONDS)
            if exit_code != 0:
                raise CrewgateError(f"the sandbox does not start: {one_line(output, 400)}")
            self._has_started = True

    def _installation(self, commit: str) -> Installation:
        if failure := self._failures.get(commit):
            raise SetupFailed(failure)
        files, kept = self._files(commit), self._installations
        found = next((each for each in kept if each.holds_for(files)), None)
        found = found or self._install(commit, files)
        kept[:] = [*(each for each in kept if each is not found), found]
        if len(kept) > _INSTALLATIONS_KEPT:
            kept.pop(0).workspace.discard_saved()
        return found

    def _install(self, commit: str, files: Mapping[str, Entry]) -> Installation:
        assert self._setup
        with ExitStack() as unless_kept:
            workspace = self._workspace(commit, unless_kept)
            trust_modification_times(workspace.copy, [p for p, e in files.items() if e.is_file])
            python.show_named_environments(workspace, self._commands.copy())
            python.make_fresh_environment(workspace, self._setup, files)
            tools = [workspace.root / "node_modules/.bin", workspace.home_inside / ".local/bin"]
            workspace.path[1:1] = tools
            # The paths of a committed `.venv` now lead into the new environment.
            watch = ReadWatch(workspace.copy, [p for p in files if not p.startswith(".venv/")])
            result = self._run(workspace, SETUP, self._setup, network=True)
            self._tell(result)
            if not result.passed:
                self._failures[commit] = result
                raise SetupFailed(result)
            installation = Installation(workspace, commit, files, result, watch)
            workspace.save()
            unless_kept.pop_all()
        return installation

    def _compile(self, installation: Installation) -> None:
        if not installation.is_compiled and installation.site_packages:
            with installation.workspace.restored(is_last_use=True) as copy:
                python.compile_packages(copy)
                copy.save()
        installation.is_compiled = True

    def _run(
        self, copy: SandboxCopy, name: str, command: str, network: bool = False
    ) -> CheckResult:
        started = time.monotonic()
        exit_code, output = copy.run(command, self.timeout, network)
        self.seconds[command] = time.monotonic() - started
        output = without_values(output, download_variables())
        return CheckResult(name=name, command=command, exit_code=exit_code, output=output)

    def _tell(self, result: CheckResult) -> None:
        self.say(f"{one_line(result.name)}: {result.outcome}")
        is_by_kernel = self.confinement.kind in ("landlock", "seatbelt")
        if result.exit_code == _COMMAND_NOT_FOUND and not self.problem:
            self.say(f"If it is installed off PATH, list its folder in {READ_VARIABLE}")
        elif result.exit_code and is_by_kernel and _REFUSED.search(result.output):
            self.say(_REFUSAL_ADVICE)
