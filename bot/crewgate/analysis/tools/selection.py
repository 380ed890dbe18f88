"""Which test files a runner's settings select."""

import posixpath
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from crewgate.analysis.files.languages import language_of, pack_of
from crewgate.analysis.files.model import Unreadable
from crewgate.analysis.files.nodes import field_text
from crewgate.analysis.files.roles import is_collected
from crewgate.analysis.files.settings import read_ini, read_json, read_toml, strings, table
from crewgate.analysis.files.source import Source
from crewgate.analysis.tools.commands import narrowing_options
from crewgate.analysis.tools.paths import PYTEST_FILES

_NAME_FILTERS = {"python_functions": "test", "python_classes": "Test"}
_SCRIPT_FILTERS = (
    "testNamePattern",
    "dangerouslyIgnoreUnhandledErrors",
    "testResultsProcessor",
    "testRunner",
    "grep",
    "grepInvert",
)
_SCRIPT_KEYS = (
    "include",
    "testMatch",
    "testRegex",
    "roots",
    "exclude",
    "testPathIgnorePatterns",
    "modulePathIgnorePatterns",
    "testIgnore",
    "excludeSpecPattern",
)
_HOLDERS = {"vite": ["test"], "vitest": ["test"], "cypress": ["e2e"]}  # of a file's own settings
_BROWSER_MARKS = {"playwright": rb"playwright|\bpage\b", "cypress": rb"\bcy\."}  # of their tests
_REGEX_SECONDS = 0.5


@dataclass
class RunnerSelection:
    runner: str
    folder: str
    patterns: dict[str, list[str]] = field(default_factory=dict)  # by the runner's own key
    unwanted_marks: set[str] = field(default_factory=set)
    filters: list[str] = field(default_factory=list)  # whatever else leaves tests or failures out

    def is_test_of_its(self, path: str, read: Callable[[], bytes]) -> bool:
        """Whether this runner would take the file, were it not for its settings."""
        family = "python" if self.runner == "pytest" else "javascript"
        is_named = re.search(r"test|spec|\.cy\.", posixpath.basename(path)) and is_collected(path)
        if not (is_named and language_of(path) and pack_of(path).family == family):
            return False
        marks = _BROWSER_MARKS.get(self.runner)
        return marks is None or bool(re.search(marks, read()))

    def selects(self, path: str) -> bool:
        inside = path.removeprefix(f"{self.folder}/") if self.folder else path
        return all(
            any(_matches(key, pattern, inside) for pattern in patterns) != _excludes(key)
            for key, patterns in self.patterns.items()
            if patterns
        )


def read_selection(source: Source) -> RunnerSelection:
    """Raises Unreadable."""
    folder, name = posixpath.split(source.path)
    if PYTEST_FILES.fullmatch(name):
        return _pytest(source, RunnerSelection("pytest", folder))
    in_browser = name.startswith(("playwright", "cypress"))
    selection = RunnerSelection(name.partition(".")[0] if in_browser else "script", folder)
    if source.language:
        settings = _script_settings(source)
    else:
        document = read_json(source)
        document = table(document, "jest") if name == "package.json" else document
        settings = {key: strings(value) or [str(value).lower()] for key, value in document.items()}
    keys = [key for key in _SCRIPT_KEYS if _excludes(key) or not in_browser]
    selection.patterns = {key: settings.get(key, []) for key in keys}
    selection.filters = [
        f"{key} {value}"
        for key in _SCRIPT_FILTERS
        for value in settings.get(key, ())
        if value != "false"
    ]
    return selection


def _pytest(source: Source, selection: RunnerSelection) -> RunnerSelection:
    if source.path.endswith(".toml"):
        document = read_toml(source.text)
        own = table(document, "tool", "pytest") or table(document, "pytest")
        settings = table(own, "ini_options") or own
    else:
        sections = read_ini(source)
        settings = sections.get("pytest") or sections.get("tool:pytest", {})
    words = {key: " ".join(strings(value)).split() for key, value in settings.items()}
    selection.patterns = {
        key: words.get(key, []) for key in ("testpaths", "python_files", "norecursedirs")
    }
    for option in narrowing_options(" ".join(words.get("addopts", ()))):
        flag, _, value = option.partition(" ")
        if flag == "-m" and re.fullmatch(r"""["']not \w+(?: and not \w+)*["']""", value):
            selection.unwanted_marks.update(re.findall(r"not (\w+)", value))
        elif flag in ("--ignore", "--ignore-glob"):
            selection.patterns.setdefault("ignore", []).append(value.strip("\"'"))
        else:
            selection.filters.append(option)
    for key, usual in _NAME_FILTERS.items():
        if key in words and not {usual, f"{usual}*", f"{usual}_", f"{usual}_*", "*"} & set(
            words[key]
        ):
            selection.filters.append(f"{key} {' '.join(words[key])}")
    return selection


def _script_settings(source: Source) -> dict[str, list[str]]:
    settings: dict[str, list[str]] = {}
    for pair in source.root.find_all(kind="pair"):
        key, value = field_text(pair, "key").strip("\"'"), pair.field("value") or pair
        holders = [field_text(outer, "key") for outer in pair.ancestors() if outer.kind() == "pair"]
        # Coverage and bundling have an `include` and an `exclude` too; a project, its own.
        if holders != _HOLDERS.get(posixpath.basename(source.path).partition(".")[0], []):
            continue
        texts = [node.text()[1:-1].replace("\\\\", "\\") for node in value.find_all(kind="string")]
        is_partial = not _excludes(key) and (not texts or value.find(kind="spread_element"))
        if key in _SCRIPT_FILTERS:
            settings[key] = texts or [value.text()]
        elif not is_partial:
            settings[key] = texts
    return settings


def _excludes(key: str) -> bool:
    return key in ("norecursedirs", "exclude", "excludeSpecPattern") or "ignore" in key.lower()


def _matches(key: str, pattern: str, path: str) -> bool:
    *folders, name = path.split("/")
    if key == "python_files":
        return fnmatchcase(name, pattern) or fnmatchcase(path, f"*{pattern}")
    if key == "norecursedirs" and "/" not in pattern:
        return any(fnmatchcase(folder, pattern) for folder in folders)
    if key == "testRegex" or key.endswith("Patterns"):
        return _search(pattern.replace("<rootDir>", "^"), f"/{path}")
    if key in ("testIgnore", "excludeSpecPattern") and not pattern.startswith("**/"):
        pattern = f"**/{pattern}"
    pattern = posixpath.normpath(pattern.replace("<rootDir>", "."))
    if key in ("testpaths", "norecursedirs", "ignore", "roots"):
        return pattern == "." or fnmatchcase(path, pattern) or fnmatchcase(path, f"{pattern}/*")
    return _search(f"^{_glob_as_regex(pattern)}(?:/|$)", path)


def _glob_as_regex(glob: str) -> str:
    """Micromatch's dialect, with braces and `?(a|b)` groups."""
    simple = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]", "|": "|"}
    regex, closers = "", []
    for token in re.findall(r"[?*+@]?\(|\*\*/?|\[[^\]]+\]|.", glob):
        if token == "{" or token.endswith("("):
            closers.append(")" + token.strip("@({"))
            regex += "(?:"
        elif token in ")}" and closers:
            regex += closers.pop()
        elif token == "," and closers:
            regex += "|"
        else:
            regex += simple.get(token) or (token if len(token) > 1 else re.escape(token))
    return regex


def _search(pattern: str, path: str) -> bool:
    import regex

    try:
        return bool(regex.search(pattern, path, timeout=_REGEX_SECONDS))
    except (regex.error, TimeoutError):
        raise Unreadable("one of its patterns cannot be evaluated") from None
