"""Runs the tests that a change touches, as the base has them, on the change's code."""

import re
import time
from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import NamedTuple

from crewgate.analysis.code.renamings import OldNames
from crewgate.analysis.files.moves import moved_files
from crewgate.analysis.files.roles import is_collected, is_product, is_test_code
from crewgate.analysis.secrets import redact
from crewgate.analysis.tools.paths import holds_commands
from crewgate.base.text import one_line
from crewgate.pmo.rules.old_tests import inline_tests
from crewgate.pmo.rules.proof import check_to_prove
from crewgate.records.dossier import Evidence
from crewgate.records.old_tests import OldFailure, OldTests, OldTestsRequest
from crewgate.sandbox.proof.collector import tests_in
from crewgate.sandbox.proof.facts import file_of
from crewgate.sandbox.proof.runner import SuiteRun, SuiteRunner
from crewgate.sandbox.proof.suite import SuiteCommand, Texts, source_of, text_of
from crewgate.sandbox.session import Sandbox, SetupFailed

_MOST_FAILURES = 20
_NO_SUCH_NAME = re.compile(
    r"\b(?:Import|ModuleNotFound|Attribute|Name|Key|Type|Reference|NoMethod|FileNotFound)Error\b"
    r"|DeprecationWarning"
)
_SAYS_WHY = re.compile(
    r"\w(?:Error|Exception): (?!Failed to import test)|\berror(?:\[\w+\]| TS\d+)?: |\.go:\d+:\d+: "
    r"|^assertion .*failed|^not ok "
)


def try_old_tests(
    request: OldTestsRequest, sandbox: Sandbox, commit: str, base: str, evidence: Evidence
) -> list[OldTests]:
    """A check that the change makes fail is left out: that stops the change already."""
    checks = filter(None, (check_to_prove(name, evidence) for name in request.checks))
    return [_tried(request, SuiteCommand(sandbox, commit, base, check)) for check in checks]


def _tried(request: OldTestsRequest, suite: SuiteCommand) -> OldTests:
    name = suite.check.name
    suite.sandbox.say(f"{one_line(name)}: running the touched tests as they were")
    old = old_texts(suite, request.paths)
    # A helper, or a file of data, may serve any test.
    are_all_tests = all(
        is_collected(path) and any(tests_in(source_of(tree, path)) for tree in suite.trees)
        for path in old
    )
    files = set(old) if are_all_tests else None
    trial = _Trial(suite, old, files, request.are_tests)
    run = trial.old_tests_on_new_code()
    if not trial.passes(run):
        return OldTests(check=name, failures=trial.failures(run)[:_MOST_FAILURES])
    doubted = [path for path in request.doubted if path in map(file_of, run.passed)]
    if not (doubted and name == request.checks[0] and run.families):
        return OldTests(check=name)
    from crewgate.sandbox.proof.strength import compare_strength

    return OldTests(check=name, strength=compare_strength(suite, old, doubted, request.seconds))


def old_texts(suite: SuiteCommand, paths: Collection[str]) -> Texts:
    """What undoes the edits to these files, except those that only follow a rename in the code."""
    before, after = suite.trees
    changed = suite.sandbox.changed(suite.base, suite.commit)
    scripts = (path for path in changed if holds_commands(path) and path not in paths)
    commands = "\n".join([suite.check.command, *(text_of(after, path) or "" for path in scripts)])
    code = filter(is_product, changed)
    names = OldNames((source_of(before, path), source_of(after, path)) for path in code)
    sides = {path: (source_of(before, path), source_of(after, path)) for path in paths}
    moves = {new.path: old.path for old, new in moved_files(sides.values())} if names else {}
    texts: dict[str, str | None] = {}
    for path in paths:
        old, new = text_of(before, moves.get(path, path)), text_of(after, path)
        if path in moves.values() or (old is None and path in commands):
            continue
        if old and new and is_product(path) and (inline := inline_tests(path, old)):
            old = new.removesuffix(inline_tests(path, new)) + inline
        texts[path] = _with_new_names(old, new, names) if old and new and names else old
    # Removals come first, as a folder may have taken a file's place.
    return dict(sorted(texts.items(), key=lambda item: item[1] is not None))


def _with_new_names(old: str, new: str, names: OldNames) -> str:
    """Each line that the change only respells is kept as the change has it."""
    was, now = old.split("\n"), new.split("\n")
    respelled = {names.restored(line): line for line in sorted(set(now) - set(was))}
    gone = set(was) - set(now)
    return "\n".join(
        respelled.get(names.restored(line), line) if line in gone else line for line in was
    )


class _Trial(NamedTuple):
    suite: SuiteCommand
    old: Texts
    files: set[str] | None  # that the runs are narrowed to
    are_tests: bool  # the check is known to run some
    is_watched: bool = True  # by the hooks

    def old_tests_on_new_code(self) -> SuiteRun:
        return self._run(self.suite.commit, self.old)

    def passes(self, run: SuiteRun) -> bool:
        """Part of a suite may fail as a whole for another reason, such as its coverage."""
        if run.has_passed or not self.files or run.failures or run.exit_code is None:
            return run.has_passed
        kept = {path for path in self.files if self.old[path] is not None}
        return bool(kept) and kept <= set(map(file_of, run.seen))

    def failures(self, run: SuiteRun) -> list[OldFailure]:
        """Those that come again, and that the tests as they are now do not have."""
        check = self.suite.check
        again = run if run.exit_code is None else self.old_tests_on_new_code()
        if self.passes(again):
            return []
        now = self._run(self.suite.commit, {})
        before = self._on_base({})
        if named := list(self._named(run, again, now, before)):
            return named
        if now.has_passed or (check.passed and not self.is_watched):
            return [] if run.failures else self._unnamed(run, now, before)
        if not check.passed:
            return []  # it fails anyway, and nothing tells its failures apart
        # The hooks, or the choice of files, break the check.
        plain = self._replace(files=None, is_watched=False)
        run = plain.old_tests_on_new_code()
        return [] if run.has_passed else plain.failures(run)

    def _named(
        self, run: SuiteRun, again: SuiteRun, now: SuiteRun, before: SuiteRun | None
    ) -> Iterator[OldFailure]:
        # A file that no longer loads names no test, so the base's run names them.
        loaded = {*map(file_of, run.passed | run.skipped)}
        known = before.results if before and (run.families or run.seen) else {}
        unrun = {
            test
            for test in known
            if test not in run.seen and file_of(test) not in loaded
            if now.has_passed or test in now.passed
            if file_of(test) in self.old
        }
        # A test that still fails, in a run that now passes, has had its failure hushed up.
        failing = again.failed(run.failures | unrun) - (set() if now.has_passed else now.failures)
        failed_before = before.failures if before else set()
        # The others ask for a name that the change takes away, and never got to their assertions.
        answered = {
            test
            for test in failing & run.failures
            if not _NO_SUCH_NAME.search(cause := run.causes.get(test, ""))
            or (before and before.causes.get(test) == cause)
        }
        unmended = answered & failed_before
        both_pass = now.passed & before.passed if before else set()
        loosened = {test for test in answered & both_pass if is_test_code(file_of(test))}
        if loosened and self._pins_the_change(failed_before):
            loosened = set()
        stopping = unmended | loosened
        for test in sorted(failing, key=lambda test: (test not in stopping, test)):
            path, _, name = test.partition("::")
            yield OldFailure(
                path=path,
                name=one_line(name, 160),
                cause=_short(run.causes.get(test) or _cause(run)),
                fails_on_base=test in unmended,
                is_loosened=test in loosened,
            )

    def _unnamed(self, run: SuiteRun, now: SuiteRun, before: SuiteRun | None) -> list[OldFailure]:
        # With no old test to put back, the command may only miss the new ones.
        if not (any(self.old.values()) and (now.families or now.seen or self.are_tests)):
            return []
        # Beside a runner that is followed, the exit code is another step's, such as a linter's.
        is_by_tests = run.has_failures or not now.families
        fails_on_base = bool(is_by_tests and before and not before.has_passed)
        return [OldFailure(cause=_short(_cause(run)), fails_on_base=fails_on_base)]

    def _pins_the_change(self, failing_anyway: set[str]) -> bool:
        """Whether any test, as it is now, tells the new code from the base's."""
        after = self.suite.trees[1]
        run = self._on_base({path: text_of(after, path) for path in self.old})
        if run is None or run.has_passed:
            return run is None
        return not run.failures or bool(run.failures - failing_anyway)

    def _on_base(self, changes: Texts) -> SuiteRun | None:
        with suppress(SetupFailed):
            return self._run(self.suite.base, changes)
        return None

    def _run(self, commit: str, changes: Texts) -> SuiteRun:
        suite = self.suite
        with suite.sandbox.copy_of(commit, changes, base=suite.base) as copy:
            if self.is_watched:
                return SuiteRunner(copy, suite.check.command).run(suite.patience, files=self.files)
            started = time.monotonic()
            exit_code, output = copy.run(suite.check.command, suite.patience)
            return SuiteRun(exit_code, time.monotonic() - started, output)


def _cause(run: SuiteRun) -> str:
    """Of a failure that the runner gives no test for."""
    lines = (line.strip().removeprefix("E ") for line in run.output.splitlines())
    telling = next(filter(_SAYS_WHY.search, lines), None)
    return telling if telling and run.exit_code is not None else run.cause


def _short(cause: str) -> str:
    # Masked first: a secret that is cut in two no longer has its shape.
    return one_line(redact(cause).partition("\n + ")[0], 160)
