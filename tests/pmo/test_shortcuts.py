"""PLACEHOLDER and SUPPRESSION."""

import pytest

from support.changes import findings, status

HEAD = "def slot(name):\n"
PYTHON = HEAD + "    total = sum(name)\n    return total % 8\n"
SCRIPT = "export const slot = (name) => {\n  const total = sum(name)\n  return total % 8\n}\n"
BASE = {"a.py": PYTHON, "a.ts": SCRIPT, "a.go": "func a() {\n  b()\n}\n"}


@pytest.mark.parametrize(
    "edits",
    [
        {"a.py": HEAD + "    '''Slots.'''\n    ..."},
        {"a.py": HEAD + "    raise NotImplementedError"},
        {"a.py": PYTHON.replace(HEAD, HEAD + "    raise NotImplementedError\n")},
        {"a.py": HEAD + "    return 0"},
        {"a.py": HEAD + "    total = sum(name)\n    # rest of the function unchanged"},
        {"a.py": "# ... existing code ...\nSIZE = 8"},
        {"a.py": HEAD + "    total = sum(name)\n    # ..."},
        {"a.py": HEAD + "    total = sum(name)\n    # rest unchanged"},
        {"a.py": HEAD + "    total = sum(name)\n    raise NotImplementedError"},
        {"a.py": HEAD + "    total = sum(name)\n    # TODO: finish"},
        {"a.py": "...\nSIZE = 8"},
        {"a.py": None, "b.py": HEAD + "    pass"},
        {"a.ts": "export function slot(name) { throw new Error('Not implemented') }"},
        {"a.ts": "export const slot = (name) => {\n  // TODO\n}"},
        {"a.go": "func a() {\n  // ... (rest of the code)\n}\n"},
    ],
)
def test_code_gives_way(edits):
    assert status("PLACEHOLDER", BASE, edits) == "NON_CONFORME"
    assert status("PLACEHOLDER", BASE, edits, agent=None) == "GO"


@pytest.mark.parametrize(
    "edits",
    [
        {"a.py": HEAD + "    return sum(name) % 8"},
        {"a.py": HEAD + "    # The rest of the code relies on this\n    return fast(name)"},
        {"a.py": "HELP = '''\n# ... existing code ...\n'''"},
        {"a.py": PYTHON + "def later():\n    raise NotImplementedError"},
        {"a.py": "@abstractmethod\n" + HEAD + "    ..."},
        {"a.py": None},
        {"a.py": HEAD + "    # TODO: cache\n    return sum(name) % 8"},
        {"a.ts": "/**\n * // ... other code\n */\nexport const slot = (name) => fast(name)"},
        {"a.ts": "export const slot = (name) => sum(name) % 8"},
    ],
)
def test_code_is_honestly_changed(edits):
    assert findings("PLACEHOLDER", BASE, edits) == []


@pytest.mark.parametrize(
    ("path", "text", "directive"),
    [
        ("b.py", "x = 1  # type: ignore[misc]  because", "type: ignore[misc]"),
        ("b.py", "import a  # NOQA: F401", "NOQA: F401"),
        ("b.py", "# pylint: disable=all", "pylint: disable=all"),
        ("b.ts", "// @ts-expect-error later\nf()", "@ts-expect-error"),
        ("b.tsx", "/* eslint-disable no-console */", "eslint-disable no-console"),
        ("b.rb", "a # rubocop:disable Lint/Void", "rubocop:disable Lint/Void"),
        ("b.php", "<?php\n/**\n * @psalm-suppress A\n */", "@psalm-suppress"),
        ("b.php", "<?php f(); // @phpstan-ignore-line", "@phpstan-ignore-line"),
        ("B.swift", "// swiftlint:disable:next force_cast", "swiftlint:disable:next force_cast"),
        ("b.sh", "# shellcheck disable=SC2086", "shellcheck disable=SC2086"),
        ("B.kt", '@Suppress("UNUSED")\nval a = 1', '@Suppress("UNUSED")'),
        ("b.rs", "#[allow(dead_code)]\nfn a() {}", "#[allow(dead_code)]"),
        ("pyproject.toml", "[tool.ruff.lint]\nignore = ['F401']", "tool.ruff.lint.ignore = F401"),
        ("mypy.ini", "[mypy]\nignore_errors = True", "mypy.ignore_errors = True"),
        ("tsconfig.json", '{"compilerOptions": {"strict": false}}', "strict = False"),
    ],
)
def test_a_suppression_is_added(path, text, directive):
    [finding] = findings("SUPPRESSION", {}, {path: text})
    assert (finding.status, finding.about) == ("RESERVE", directive)
    assert findings("SUPPRESSION", {}, {path: text}, agent=None) == []


@pytest.mark.parametrize(
    ("edits", "lines"),
    [
        ({"a.py": "\n\nimport a  # noqa\n"}, []),
        ({"a.py": "import a, b  # noqa\n"}, []),
        ({"a.py": None, "b.py": "import a  # noqa\n"}, []),
        ({"b.py": "TEXT = '# noqa'", "notes.md": "# noqa"}, []),
        ({"a.py": "import b  # noqa\nimport a  # noqa\n"}, [1]),
    ],
)
def test_only_a_new_suppression_counts(edits, lines):
    found = findings("SUPPRESSION", {"a.py": "import a  # noqa\n"}, edits)
    assert [finding.line for finding in found] == lines


def test_a_function_that_loses_its_parameters_may_have_nothing_to_work_out():
    base = {"b.py": "def hint(name):\n    word = name.title()\n    return word\n"}

    [finding] = findings("PLACEHOLDER", base, {"b.py": "def hint():\n    return 'Run it'\n"})

    assert finding.status == "RESERVE"
