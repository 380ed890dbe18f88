import pytest

from crewgate.refactoring import CannotRefactor, move_file
from support.marked import after, before, changed

# In each tree, the first file moves.
CASES = {
    "within a package": (
        "src/db/rows.py",
        {
            "src/db/table.py": "\ufeff'''db.table'''\r\nfrom .util import a\r\nclass T: ...\r\n",
            "src/db/util.py": "if TYPE_CHECKING:\n    from .«table|rows» import T\ntable = 1\n",
            "src/db/__init__.py": "from . import «table|rows»\n__all__ = ['«table|rows»']\n",
            "tests/a.py": (
                "import db.«table|rows»\nimport db.«table|rows» as t\n"
                "from db import util, «table|rows»\n"
                "x: '«table|rows».T' = db.«table|rows».T, «table|rows».T, util.table, 'db.table'\n"
                "def f(table): return table.T, mock.patch('db.«table|rows».T')\n"
            ),
            "tests/b.py": "from db import «table|rows as table»\nrows = table.T()\n",
        },
    ),
    "into a new package": (
        "db/core/rows.py",
        {
            "db/table.py": "from «.|..»util import a\nfrom «.|..» import util\nimport db.util\n",
            "db/util.py": "from «.|.core» import «table|rows»\n«table|rows».T\n",
            "db/__init__.py": "",
            "a.py": (
                "if x:\n    from db import «table, |»util  # why«|\n    from db.core import rows»\n"
            ),
            "b.py": "import db«|\nimport db.core.rows»\n«db.table|db.core.rows».T\n",
            "c.py": (
                "from db import (\n    util«,\n    table as t|»,\n)«|\n"
                "from db.core import rows as t»\n"
            ),
        },
    ),
    "out of its package": (
        "rows.py",
        {
            "db/table.py": "from «.|db.»util import a\n",
            "db/util.py": "«from . import table|import rows»\n«table|rows».T\n",
            "db/__init__.py": "from «.table|rows» import T\n",
            "a.py": "import «db.table|rows\nimport db»\n«db.table|rows».T, db.T\n",
        },
    ),
    "into a source folder": (
        "src/db/helpers.py",
        {
            "helpers.py": "A = 1\n",
            "src/db/__init__.py": "",
            "a.py": "import «|db.helpers as »helpers\nhelpers.A\n",
            "b.py": "from «|db.»helpers import A\n",
        },
    ),
    "a module that becomes a package": (
        "db/table/__init__.py",
        {
            "db/table.py": "from «.|..»util import a\n",
            "db/__init__.py": "from . import table\nfrom .table import T\n",
            "db/util.py": "",
        },
    ),
    "a function named like its module": (
        "db/rows.py",
        {
            "db/table.py": "def table(): ...\n",
            "db/__init__.py": "from .«table|rows» import table\n",
            "a.py": "from db import table\nimport db\ndb.table(), table()\n",
        },
    ),
    "a module that its package sees without an import": (
        "db/rows.py",
        {"db/table.py": "", "db/__init__.py": "from .«table|rows» import T\ndel «table|rows»\n"},
    ),
    "a module that is passed on": (
        "db/rows.py",
        {
            "db/table.py": "",
            "db/api.py": "from db import «|rows as »table\n",
            "a.py": "from db.api import table\ntable.T\n",
        },
    ),
    "a script": (
        "src/core/rows.ts",
        {
            "src/table.ts": (
                "import a from '«./|../»util';\r\nimport '«./|../»logo.png';\r\nimport 'b';\r\n"
            ),
            "src/util.ts": "export * from './«table|core/rows».js';\nconst s = './table';\n",
            "tsconfig.json": '{ // ours\n"compilerOptions": {"paths": {"#app/*": ["src/*"],}}}',
            "test/a.js": (
                "require('../src/«table|core/rows»'); import(`../src/«table|core/rows».ts`);\n"
                "jest.mock('#app/«table|core/rows»'); require('./table');\n"
                "/** @type {import('../src/«table|core/rows»').T} */\n"
            ),
            "test/table.js": "",
            "src/A.vue": (
                "<p>é</p>\n<script setup>\nimport t from '@/«table|core/rows»'\n</script>\n"
            ),
        },
    ),
    "an index file": (
        "lib/main.js",
        {
            "lib/db/index.js": "require('«./|./db/»a'); require('«../..|..»');\n",
            "lib/db/a.js": "require('«.|../main»'); require('«./index|../main».js');\n",
            "index.js": "require('./lib/«db|main»');\n",
        },
    ),
    "a package's entry point": (
        "lib/main.js",
        {
            "index.js": "",
            "package.json": (
                '{"main": "«index|lib/main».js", "exports": {".": "./«index|lib/main».js"}}'
            ),
            "test/a.js": "require('..'); require('../«index|lib/main»');\n",
        },
    ),
    "data": ("data/b.json", {"a.json": "{}", "a.js": "require('./«a|data/b».json');\n"}),
    "a page": ("docs/b.md", {"a.md": "import x from './y'\n"}),
}


@pytest.mark.parametrize("case", CASES)
def test_imports_follow_the_file(case):
    new, tree = CASES[case]
    old, texts, expected = next(iter(tree)), before(tree), after(tree)
    expected[new] = expected.pop(old)
    if new == "db/core/rows.py":
        expected["db/core/__init__.py"] = ""

    assert changed(texts, move_file(texts, old, new)) == expected


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("gone.py", "c.py", "no text file"),
        ("a.py", "lib/b.py", "already exists"),
        ("a.py", "../a.py", "plain path"),
        ("a.py", "/a.py", "plain path"),
        ("a.py", "lib", "whole path"),
        ("a.py", "a.txt", "language"),
        ("a.py", "my-a.py", "cannot import"),
        ("a.go", "b.go", "cannot be followed"),
    ],
)
def test_a_refusal_says_why(old, new, message):
    texts = {"a.py": "A = 1\n", "lib/b.py": "import a\n", "a.go": "package a\n"}
    with pytest.raises(CannotRefactor, match=message):
        move_file(texts, old, new)
