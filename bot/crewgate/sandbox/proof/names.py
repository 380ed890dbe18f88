"""Finds, among the tests that a runner reported, those that a written name stands for."""

import re
from collections.abc import Collection

_BETWEEN_TITLES = re.compile(r"::| > ")
_SEPARATORS = re.compile(r"(?:::|[\s.>\u203a])+")
_PARAMETERS = re.compile(r"\[.*\]$|\(\)$")
_PLACEHOLDER = re.compile(r"%[a-z#]|\$\{[^}]*\}|\$[\w.]+")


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
