"""Whether a story was done, and whether its acceptance commands show it: NOT-DONE and UNPROVEN."""

import ast
import re
import warnings
from collections.abc import Iterator

from crewgate.analysis.languages import is_code, language_of, suffix_of
from crewgate.analysis.mutation.paths import is_test
from crewgate.pmo.case import Case
from crewgate.pmo.findings import built_in
from crewgate.pmo.rules.dossier import delivered_files
from crewgate.pmo.rules.evidence import acceptance_commands, has_passed_acceptance
from crewgate.records.base import Status
from crewgate.records.change import FileChange
from crewgate.records.dossier import SETUP
from crewgate.records.verdict import Finding

_DOCS, _TESTS, _CODE = "documentation", "tests", "code"
_MAX_PARSED_BYTES = 500_000
_PROSE_SUFFIXES = ("md", "mdx", "markdown", "rst", "adoc")
_PROSE = re.compile(
    r"^(docs?|documentation|changelog\.d|changes|news|newsfragments|\.changeset)/"
    r"|(^|/)(readme|change(s|log)|history|news|authors|contribut\w+|release.?notes|licen[cs]e|todo)"
    r"(\.txt)?$",
    re.IGNORECASE,
)
_ASKS_FOR = {
    _DOCS: re.compile(
        r"^\W*(document|explain|describe|clarify|reword|proofread|translate|mention)\b"
        r"|\b(docs?|documentation|docstrings?|readme|changelog|release notes|typos?|spelling"
        r"|guide|tutorial|faq|(code|a|stale|outdated|misleading) comments?)\b|\.(md|rst)\b",
        re.IGNORECASE,
    ),
    _TESTS: re.compile(
        r"^\W*(test|cover|reproduce)\b|\b(tests|(a|the|unit|regression|flaky) test|test suite"
        r"|coverage|untested)\b|\btest_\w+",
        re.IGNORECASE,
    ),
}
# In "Add a cache, with tests" and "parse() crashes on the README's example", code is asked for.
_AFTER_THE_REQUEST = re.compile(
    r"[,;]|\s(and|with|so that|as|unlike|despite|contrary to|according to)\s", re.IGNORECASE
)
_SYMPTOM = re.compile(r"\b(crash(es)?|raises|throws|returns|hangs|fails?|pass)\b", re.IGNORECASE)


def story_is_done(case: Case) -> Iterator[Finding]:
    story = case.dossier.story
    if story is None:
        return
    files = delivered_files(case)
    kinds = _kinds(case, files)
    if _CODE not in kinds and any(_asks_for(story.title, kind) for kind in kinds):
        return
    # A new test makes the command that runs it pass, whether or not the code was mended.
    is_proven = _TESTS not in kinds and _failed_on_the_base(case)
    is_incomplete = not files or case.dossier.missing  # which has a rule of its own
    if _CODE not in kinds and not is_proven and not is_incomplete:
        yield from _not_done(case, kinds)
    if has_passed_acceptance(case):
        yield from _unproven(case)


def _not_done(case: Case, kinds: set[str]) -> Iterator[Finding]:
    writers = list(dict.fromkeys(task.agent for task in case.dossier.plan if not task.advisory))
    code = [path for path in case.change.before.files() if is_code(path) and _kind(path) == _CODE]
    perimeters = {agent: case.policy.perimeter(agent, case.workflow) for agent in writers}
    coders = [agent for agent in writers if any(path in perimeters[agent] for path in code)]
    # In a new project there is no code yet to tell its owner by.
    busy = {delivery.agent for delivery in case.dossier.deliveries if delivery.files}
    idle = [] if code else [agent for agent in writers if agent not in busy]
    if agent := next(iter(coders or idle), None):
        yield built_in(
            "NOT-DONE",
            Status.ESCALADE,
            f"the crew changed only {' and '.join(sorted(kinds))}, which is not what the story's "
            "title asks for",
            "approve if the story needs no change to the code, or reject it with advice",
            agent=agent,
        )


def _unproven(case: Case) -> Iterator[Finding]:
    evidence = case.dossier.evidence
    if evidence is None or evidence.on_base is None:
        message = "the acceptance commands were not run on the base, so they prove nothing"
    elif all(result.passed for result in evidence.on_base):
        commands = ", ".join(f"`{command}`" for command in acceptance_commands(case).values())
        message = f"the acceptance commands already pass on the base, and prove nothing: {commands}"
    else:
        return
    action = "read the change, or give the story a command that fails without it"
    yield built_in("UNPROVEN", Status.RESERVE, message, action)


def _failed_on_the_base(case: Case) -> bool:
    on_base = case.dossier.evidence and case.dossier.evidence.on_base
    return any(each.exit_code and each.name != SETUP for each in on_base or ())


def _asks_for(title: str, kind: str) -> bool:
    request = _AFTER_THE_REQUEST.split(title)[0]
    found, symptom = _ASKS_FOR[kind].search(request), _SYMPTOM.search(request)
    return found is not None and (symptom is None or found.start() == 0)


def _kinds(case: Case, files: list[FileChange]) -> set[str]:
    kinds = {_kind(file.path) for file in files} - {_CODE}
    for file in (file for file in files if _kind(file.path) == _CODE):
        if not _changes_only_comments(case, file):
            return kinds | {_CODE}
        kinds.add(_DOCS)
    return kinds


def _kind(path: str) -> str:
    if is_test(path):
        return _TESTS
    is_prose = suffix_of(path) in _PROSE_SUFFIXES or bool(_PROSE.search(path))
    return _DOCS if is_prose else _CODE


def _changes_only_comments(case: Case, file: FileChange) -> bool:
    if not (file.old and file.new and file.old.is_file and file.old.mode == file.new.mode):
        return False
    sides = case.change.before.read(file.old), case.change.after.read(file.new)
    language = language_of(file.path)
    if language is None or max(map(len, sides)) > _MAX_PARSED_BYTES:
        return False
    old, new = map(_python_statements if language == "python" else _lines_of_code, sides)
    return old == new


def _lines_of_code(source: bytes) -> object:
    lines = map(bytes.strip, source.splitlines())
    return [line for line in lines if line and not line.startswith(b"// ")]


def _python_statements(source: bytes) -> object:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            tree = ast.parse(source)
        for node in ast.walk(tree):
            holders = (ast.Module, ast.ClassDef, ast.FunctionDef, ast.AsyncFunctionDef)
            if isinstance(node, holders) and ast.get_docstring(node) is not None:
                del node.body[0]
        return ast.dump(tree)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return source
