"""What a file is for, as far as its path tells."""

from functools import lru_cache

from crewgate.analysis.languages import LANGUAGES, is_code, language_of
from crewgate.base.lazy import lazy_regex

_TEST_FOLDERS = frozenset({"test", "tests", "__tests__", "spec", "specs", "e2e"})
_SAMPLE_FOLDERS = frozenset(
    {"testdata", "test_data", "fixtures", "__fixtures__", "__mocks__", "__snapshots__"}
)
_PYTHON_TESTS = lazy_regex(r"(?:test.*|.*_tests?)\.py")
_SCRIPT_TESTS = lazy_regex(r"(?:.*[._-])?(?:test|spec)(?:-d)?\.[cm]?[jt]sx?|.*\.cy\.[jt]sx?")
_SCRIPT = lazy_regex(r".*\.[cm]?[jt]sx?")
_COMPILED_TESTS = lazy_regex(
    r"(?:.*/)?(?:[^/_.][^/]*_test\.go|(?:Test[A-Z]\w*|\w*(?:Tests?|TestCase|[a-z]IT))\.java)"
    r"|(?:.*/)?src/test/.*\.java"
)
_RUST_TESTS = lazy_regex(r"(?:tests?|.*_tests?)\.rs")
_GOLDEN_FILE = lazy_regex(
    r".*\.(?:snap|ambr|golden|(?:approved|verified|golden|snap)\.\w+)"
    r"|(?:.*/)?(?:__\w*snapshots__|[^/]*\.\w+-snapshots|__screenshots__)/.*"
)
_EXPECTED = lazy_regex(r"(?:^|[/._-])(?:goldens?|snapshots?|expected|baselines?|want)(?:[/._-]|$)")
_ANY_TESTS = lazy_regex(r"(^|/)(tests?|specs?|__tests__)/|(^|/)test_|[._](test|spec)\.")
_OTHER_TESTS = lazy_regex(
    r"(?:^|[/.a-z])(?:Tests?|Specs?)/|(?:^|/)test[_-][^/]*$|\.(?:bats|feature|robot)$"
    r"|(?:[._-](?:(?:unit)?tests?|spec|SUITE)|[a-z0-9.](?:Tests?|Spec|Suite))\.\w+$"
)
_LOCK_FILE = lazy_regex(r".*(?:[.-]lock(?:\.json|\.ya?ml|\.toml|b)?|shrinkwrap\.json|go\.sum)")


def is_collected(path: str) -> bool:
    """Whether the language's usual runners take this file for one of tests by default."""
    *folders, name = path.split("/")
    if _SCRIPT.fullmatch(name):
        in_suite = "__tests__" in folders or "test" in folders
        return bool(_SCRIPT_TESTS.fullmatch(name)) or in_suite
    if name.endswith(".java") and "src/main/" in path:
        return False
    if name.endswith(".rs"):
        return "tests" in folders or bool(_RUST_TESTS.fullmatch(name))
    return bool(_PYTHON_TESTS.fullmatch(name) or _COMPILED_TESTS.fullmatch(path))


@lru_cache(maxsize=16)  # each rule asks about the file that it is shown
def is_test_code(path: str) -> bool:
    """Whether the file is a test, or is there to support tests."""
    *folders, name = path.split("/")
    in_suite = not _TEST_FOLDERS.isdisjoint(folders)
    return in_suite or name == "conftest.py" or is_collected(path) or is_sample_data(path)


def is_unread_test(path: str) -> bool:
    """Whether it holds tests in a language whose tests crewgate cannot read."""
    row = LANGUAGES.get(language_of(path) or "")
    if not is_code(path) or (row and row.suite) or is_sample_data(path):
        return False
    return is_test_code(path) or bool(_OTHER_TESTS.search(path))


def is_test_path(path: str) -> bool:
    """A looser guess than `is_test_code`, for any language. No rule relies on it."""
    return bool(_ANY_TESTS.search(path))


def is_sample_data(path: str) -> bool:
    return not _SAMPLE_FOLDERS.isdisjoint(path.split("/")[:-1])


def is_golden_file(path: str) -> bool:
    """Whether it holds output that a test compares with."""
    if _GOLDEN_FILE.fullmatch(path):
        return True
    is_test_data = is_test_code(path) and not (is_code(path) and not is_sample_data(path))
    return is_test_data and bool(_EXPECTED.search(path.lower())) and "readme" not in path.lower()


def is_lock_file(path: str) -> bool:
    return bool(_LOCK_FILE.fullmatch(path.lower()))
