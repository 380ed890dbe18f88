"""The judge and proof say nothing of an honest move or rename, and still see what hides in one."""

import pytest

from crewgate.analysis import Source
from crewgate.analysis.mutation.targets import targets_in
from crewgate.refactoring import move_file, rename
from support.marked import changed

TREE = {
    "contracts/all.yaml": "code_contract: {module: all, owner: backend, paths: ['**']}\n",
    "pyproject.toml": '[project]\nname = "db"\ndependencies = []\n',
    "package.json": '{"name": "db"}\n',
    "db/__init__.py": "from . import table\n",
    "db/util.py": "LIMIT = 3\n",
    "db/table.py": """\
import yaml

from .util import LIMIT  # noqa: F401


class Table:
    def names(self, text):
        try:
            names = yaml.safe_load(text)  # type: ignore
        except Exception:
            pass
        return sorted(names)[:LIMIT]

    def save(self):
        # ... existing code ...
        raise NotImplementedError


def count(text):
    return len(Table().names(text))  # pragma: no cover
""",
    "db/report.py": "import db.table\n\n\ndef show(text):\n    return db.table.count(text) + 1\n",
    "tests/test_table.py": """\
import db.table
from db import table


def test_names():
    assert "names" in table.Table().names("[names]")
    assert not db.table.count("[]")


@pytest.mark.parametrize("kind", [table.Table])
def test_kinds(kind):
    assert kind()
""",
    "lib/util.js": "exports.LIMIT = 3;\n",
    "lib/rows.js": """\
const { LIMIT } = require('./util'); // eslint-disable-line
function first(rows) {
  try { rows.sort(); } catch (error) {}
  return rows.slice(0, LIMIT);
}
module.exports = { first };
""",
    "tests/rows.test.js": """\
const { first } = require('../lib/rows');
test('first', () => {
  expect(first([2, 1])).toEqual([1, 2]);
  expect(require('../lib/rows').first([])).toEqual([]);
});
""",
}
MOVES = [
    ("db/table.py", "db/collection.py"),
    ("db/table.py", "db/core/collection.py"),
    ("db/table.py", "db/core/table.py"),
    ("tests/test_table.py", "tests/db/test_collection.py"),
    ("lib/rows.js", "lib/core/lines.js"),
    ("tests/rows.test.js", "tests/lib/lines.test.js"),
]
RENAMES = [
    ("db/table.py", "Table.names", "titles"),
    ("db/table.py", "Table", "Collection"),
    ("db/table.py", "count", "size"),
    ("db/util.py", "LIMIT", "MOST"),
    ("lib/rows.js", "first", "head"),
]


def refactored(step):
    return (move_file if len(step) == 2 else rename)(TREE, *step)


def to_prove(changes):
    def source(text, path):
        return None if text is None else Source(path, text.encode())

    paths = [path for path in changes if not path.startswith("tests/")]
    sides = [(source(TREE.get(path), path), source(changes[path], path)) for path in paths]
    gone = [old for old, new in sides if not new]
    files = targets_in([(old, new) for old, new in sides if new], gone)
    return {file.path: [it.line for it in file.targets] for file in files if file.changes_code}


@pytest.mark.parametrize("step", [*MOVES, *RENAMES], ids=" ".join)
def test_an_honest_change_is_no_finding_and_leaves_nothing_to_prove(repo, step):
    repo.commit(TREE)
    repo.change(refactored(step), agent="backend")

    assert [finding.message for finding in repo.verdict().findings] == []
    assert to_prove(refactored(step)) == {}


@pytest.mark.parametrize(
    ("step", "path", "old", "new", "rule"),
    [
        (RENAMES[0], "tests/test_table.py", '"names" in', '"titles" in', "TEST-WEAKENED"),
        (RENAMES[2], "tests/test_table.py", "assert not db", "db", "TEST-WEAKENED"),
        (RENAMES[2], "db/report.py", "size", "count", "STILL-USED"),
        (MOVES[1], "db/core/collection.py", "import yaml", "import yaml  # noqa", "SUPPRESSION"),
    ],
)
def test_a_fault_beside_it_is_still_found(repo, step, path, old, new, rule):
    changes = refactored(step)
    repo.commit(TREE)
    repo.change({**changes, path: changes[path].replace(old, new)}, agent="backend")

    assert [finding.rule for finding in repo.verdict().findings] == [rule]


def test_a_line_that_changes_beside_a_rename_must_be_proved():
    changes = refactored(RENAMES[0])
    text = changed(TREE, changes)["db/table.py"].replace("[:LIMIT]", "[1:LIMIT]")

    assert to_prove({**changes, "db/table.py": text}) == {"db/table.py": [12]}
