"""Tries the tests that are cited for a story's criteria, with the change and without it."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from crewgate.analysis.files.languages import language_of
from crewgate.analysis.mutation.grammars import GRAMMARS
from crewgate.base.text import one_line
from crewgate.records.dossier import CheckResult
from crewgate.records.plan import TriedTest
from crewgate.records.proof import CitedTests
from crewgate.repository.snapshots import CommitSnapshot
from crewgate.sandbox.proof.runner import SuiteRun, SuiteRunner
from crewgate.sandbox.proof.suite import SuiteCommand, text_of
from crewgate.sandbox.reads import ReadWatch
from crewgate.sandbox.session import Sandbox, SetupFailed

_BETWEEN_TITLES = re.compile(r"::| > ")
_SEPARATORS = re.compile(r"(?:::|[\s.>\u203a])+")
_PARAMETERS = re.compile(r"\[.*\]$|\(\)$")
_PLACEHOLDER = re.compile(r"%[a-z#]|\$\{[^}]*\}|\$[\w.]+")


class _Citation(NamedTuple):
    text: str
    path: str
    name: str  # empty: the whole file
    source: str

    def among(self, tests: Collection[str]) -> set[str]:
        return matching_tests(self.path, self.name, tests, self.source)


class _Trial(NamedTuple):
    """One command's run on the change."""

    suite: SuiteCommand
    run: SuiteRun
    files: set[str] | None  # that the run was narrowed to
    read: set[str]  # the cited files that it opened

    def names_tests_of(self, citation: _Citation) -> bool:
        return bool(matching_tests(citation.path, "", self.run.seen))

    def names(self, citation: _Citation) -> bool:
        """JUnit XML may hold a title in place of the name, and Go names no method of a suite."""
        names_all = not self.run.families.isdisjoint({"python", "script"})
        return self.names_tests_of(citation) and (names_all or bool(citation.among(self.run.seen)))

    def has_runner_for(self, citation: _Citation) -> bool:
        grammar = GRAMMARS.get(language_of(citation.path) or "")
        return bool(grammar and grammar.family in self.run.families)

    @property
    def harness_failure(self) -> str | None:
        return None if self.files else self.run.harness_failure(self.suite.check)


def try_cited(
    cited: CitedTests, sandbox: Sandbox, commit: str, base: str, checks: Sequence[CheckResult]
) -> list[TriedTest]:
    citations = list(_citations(cited.tests, CommitSnapshot(sandbox.repository, commit)))
    trials: list[_Trial] = []
    waiting = citations
    for check in _likeliest_first(checks, cited.check, citations):
        if waiting:
            sandbox.say(f"{one_line(check.name)}: trying the cited tests")
            trial = _on_change(SuiteCommand(sandbox, commit, base, check), waiting)
            trials.append(trial)
            waiting = [each for each in waiting if not _settles(trial, each, cited.check)]
    chosen = {citation: _trial_for(citation, trials) for citation in citations}
    tried: dict[str, TriedTest] = {}
    for trial in trials:
        if own := [citation for citation in citations if chosen[citation] is trial]:
            tried |= {each.test: each for each in _tried(trial, own)}
    return [tried.get(text) or TriedTest(test=text) for text in cited.tests]


def _citations(texts: Sequence[str], tree: CommitSnapshot) -> Iterator[_Citation]:
    """Those whose file exists."""
    for text in texts:
        path, _, name = (part.strip() for part in text.partition("::"))
        path = path.removeprefix("./")
        if (source := text_of(tree, path)) is not None:
            yield _Citation(text, path, name, source)


def _likeliest_first(
    checks: Sequence[CheckResult], preferred: str | None, citations: Sequence[_Citation]
) -> list[CheckResult]:
    def likelihood(check: CheckResult) -> tuple[bool, ...]:
        names_a_file = any(each.path in check.command for each in citations)
        return check.name == preferred, names_a_file, "test" in check.name, "test" in check.command

    return sorted(checks, key=likelihood, reverse=True)


def _settles(trial: _Trial, citation: _Citation, preferred: str | None) -> bool:
    """Whether other commands need not be tried."""
    is_read = citation.path in trial.read and not trial.has_runner_for(citation)
    return trial.names_tests_of(citation) or (is_read and trial.suite.check.name == preferred)


def _trial_for(citation: _Citation, trials: Sequence[_Trial]) -> _Trial | None:
    """The command that runs its file."""
    named = [trial for trial in trials if trial.names_tests_of(citation)]
    broken = [trial for trial in trials if trial.harness_failure and trial.run.families]
    readers = [t for t in trials if citation.path in t.read and not t.has_runner_for(citation)]
    if any(trial.has_runner_for(citation) for trial in trials):
        # That runner left the file out, and a linter reads it too.
        readers = [trial for trial in readers if citation.path in trial.suite.check.command]
    unstarted = [trial for trial in trials if trial.harness_failure]
    return next(iter([*named, *broken, *readers, *unstarted]), None)


def _on_change(suite: SuiteCommand, citations: Sequence[_Citation]) -> _Trial:
    """The cited files alone. If that will not do, the whole suite: they may need the rest."""
    paths = {citation.path for citation in citations}
    for files in (paths, None):
        with suite.copy() as copy:
            runner, watch = SuiteRunner(copy, suite.check.command), ReadWatch(copy.copy, paths)
            run = runner.run(suite.sandbox.timeout, files=files)
            read = watch.files_used()
        found = [citation.among(run.seen) for citation in citations]
        do_all_pass = all(tests and tests <= run.passed | run.skipped for tests in found)
        fails_anyway = not suite.check.passed and (run.results or not run.families)
        if run.has_passed or do_all_pass or fails_anyway:
            break
    return _Trial(suite, run, files, read)


def _tried(trial: _Trial, citations: Sequence[_Citation]) -> list[TriedTest]:
    suite = trial.suite
    try:
        with suite.copy_with_base_code({citation.path for citation in citations}) as copy:
            on_base = SuiteRunner(copy, suite.check.command).run(suite.patience, files=trial.files)
    except SetupFailed as failure:
        why = f"on the base, {failure}"
        return [TriedTest(test=citation.text, not_measured=why) for citation in citations]
    changed = suite.sandbox.changed(suite.base, suite.commit)
    is_changed = {c.path: c.path in changed for c in citations if not trial.names(c)}
    return [
        _by_name(citation, trial, on_base)
        if trial.names(citation)
        else _by_exit_code(citation, trial, on_base, is_changed)
        for citation in citations
    ]


def _by_name(citation: _Citation, trial: _Trial, on_base: SuiteRun) -> TriedTest:
    tests = citation.among(trial.run.seen)
    passed, failed = tests & trial.run.passed, tests & trial.run.failures
    if citation.name:
        passes = bool(passed) and not failed
    else:
        passes = bool(passed) and failed.isdisjoint(on_base.passed)
    is_skipped = bool(tests) and tests <= trial.run.skipped
    if trial.harness_failure and not passes and not is_skipped:
        return TriedTest(test=citation.text, not_measured=trial.harness_failure)
    fails = on_base.failed(passed | failed if citation.name else passed)
    return TriedTest(test=citation.text, passes=passes, fails_on_base=bool(fails))


def _by_exit_code(
    citation: _Citation, trial: _Trial, on_base: SuiteRun, is_changed: Mapping[str, bool]
) -> TriedTest:
    """For a runner that does not name its tests."""
    if trial.harness_failure:
        return TriedTest(test=citation.text, not_measured=trial.harness_failure)
    if citation.name and not is_written_in(citation.name, citation.source):
        return TriedTest(test=citation.text)
    if not trial.suite.check.passed:
        why = f"the check {trial.suite.check.name} fails, and does not name its tests"
        return TriedTest(test=citation.text, not_measured=why)
    # One exit code speaks for all the files, and a changed one is the likelier cause.
    may_be_the_cause = is_changed[citation.path] or not any(is_changed.values())
    fails = not on_base.has_passed and may_be_the_cause
    return TriedTest(test=citation.text, passes=True, fails_on_base=fails)


def matching_tests(path: str, name: str, tests: Collection[str], source: str = "") -> set[str]:
    """With or without its class, its groups or its parameters. A group stands for all its tests.

    A title with placeholders stands for its whole table, if `source` holds it.
    """
    titles = {test: _titles(path, test) for test in tests if test.startswith(f"{path}::")}
    if not name:
        return set(titles)
    patterns = [re.escape(_plain(each)) for each in (name, _PARAMETERS.sub("", name))]
    if is_written_in(name, source):
        patterns.append(".*".join(re.escape(_plain(part)) for part in _PLACEHOLDER.split(name)))
    # The most exact reading wins: a whole name, then the end of one, then a group.
    for pattern in patterns:
        for spellings in (_whole, _ends, _groups):
            found = {
                test
                for test, own in titles.items()
                if any(re.fullmatch(pattern, _plain(" ".join(each))) for each in spellings(own))
            }
            if found:
                return found
    return set()


def is_written_in(name: str, source: str) -> bool:
    """Whether each of its titles stands there, and not only as a part of a longer word."""
    titles = _BETWEEN_TITLES.split(_PARAMETERS.sub("", name))
    text = source.replace("\\", "")
    return all(re.search(rf"(?<!\w){re.escape(title)}(?!\w)", text) for title in titles)


def _titles(path: str, test: str) -> list[str]:
    name = test.removeprefix(f"{path}::")
    return re.split(r"::|\.", name) if path.endswith(".py") else _BETWEEN_TITLES.split(name)


def _plain(name: str) -> str:
    return _SEPARATORS.sub(" ", name).strip()


def _whole(titles: list[str]) -> list[list[str]]:
    return [titles]


def _ends(titles: list[str]) -> list[list[str]]:
    return [titles[start:] for start in range(len(titles))]


def _groups(titles: list[str]) -> list[list[str]]:
    return [each for end in range(1, len(titles)) for each in _ends(titles[:end])]
