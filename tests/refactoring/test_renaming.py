import pytest

from crewgate.refactoring import CannotRefactor, rename, stale_uses
from support.marked import after, before, changed

# In each tree, the first file holds the definition. `@@` is the name, where it must change.
CASES = {
    "a Python function": (
        "load",
        {
            "src/app/io.py": '"""load it"""\ndef @@(load=1):\n    return load  # load\n@@()\n',
            "src/app/io.pyi": "def @@(load: int = ...) -> int: ...\n",
            "src/app/__init__.py": "from .io import @@\n__all__ = ['@@']\nKEYS = {'load': @@}\n",
            "src/app/star.py": "from app import *\nprint(@@(load=2))\n",
            "src/app/other.py": "import json\ndef load(): json.load()\nload()\n",
            "tests/test_io.py": (
                "import app.io\nimport app.io as short\nfrom app import io, other, @@ as get\n"
                "app.@@(), app.io.@@(), short.@@(), io.@@(), other.load(), get()\n"
                "def test(thing):\n    load = thing.load()\n    return f'load {io.@@()}', load\n"
            ),
            "README.md": "Call `load()`.\n",
        },
    ),
    "a Python class in types": (
        "Table",
        {
            "db/table.py": "class @@:\n    def copy(self) -> '@@': ...\n",
            "db/use.py": (
                "from typing import TYPE_CHECKING, Literal, Optional, cast\n"
                "if TYPE_CHECKING:\n    from db.table import @@\n"
                "def f(a: 'Optional[@@]', b: Literal['Table'], c: list['@@'] = 'Table'):\n"
                "    match cast('@@', a):\n        case @@(): return KINDS['Table']\n"
            ),
        },
    ),
    "a fallback import": (
        "load",
        {
            "app/slow.py": "def @@(): ...\n",
            "app/use.py": (
                "try:\n    from fast import load\nexcept ImportError:\n"
                "    from .slow import «load|fresh as load»\nload()\n"
            ),
        },
    ),
    "a Python method with no namesake": (
        "DB.tables",
        {
            "db.py": (
                "class Base:\n    def @@(self): ...\n"
                "class DB(Base):\n    def @@(self):\n        tables = super().@@()\n"
                "        return {'tables': tables}\n    names = @@\n"
            ),
            "test_db.py": (
                "from db import DB\ndef test(db, args):\n"
                "    class Mine(DB):\n        def @@(self): ...\n"
                "    assert db.@@() == args.tables, DB.@@\n"
            ),
        },
    ),
    "a Python method with a namesake": (
        "DB.size",
        {
            "db.py": (
                "class DB:\n    @property\n    def @@(self): ...\n"
                "    @@@.setter\n    def @@(self, size): ...\n"
                "class Box:\n    def __init__(self, db: 'DB | None'):\n"
                "        self.db, self.size = db, db.@@\n        self.own = DB()\n"
                "    def f(self, unknown): return self.own.@@, self.size, unknown.size\n"
            ),
            "conftest.py": "import db, pytest\n@pytest.fixture\ndef store():\n    yield db.DB()\n",
            "test_db.py": "from db import Box\ndef test(store):\n    store.@@, Box().size\n",
        },
    ),
    "a method that a dictionary has too": (
        "DB.get",
        {"db.py": "class DB:\n    def @@(self, options):\n        options.get(1), self.@@({})\n"},
    ),
    "a type that isinstance has checked": (
        "DB.get",
        {
            "db.py": (
                "class DB:\n    def @@(self, a):\n        if a and isinstance(a, DB): a.@@()\n"
                "        else: a.get()\n        return isinstance(a, DB) and a.@@()\n"
            )
        },
    ),
    "line ends and a byte order mark": (
        "load",
        {"a.py": "\ufeffdef @@():\r\n    return 'é😀', @@\r\n", "b.py": "from a import @@\r@@()\r"},
    ),
    "an exported function": (
        "load",
        {
            "src/io.ts": "// load\nexport function @@(): void;\nexport function @@(a?: 1) {}\n",
            "src/index.ts": "export { @@, @@ as get } from './io.js';\n",
            "src/all.ts": "export * from '.';\n",
            "src/use.tsx": (
                "import { @@, get } from '@/all';\nimport * as io from './io';\n"
                "const o = { «load|load: fresh», k: io.@@, s: 'load' };\no.load(<a load={@@} />);\n"
                "function f(load) { return load; }\nconst { @@: g } = await import('./io');\n"
            ),
            "src/other.ts": "export const load = 1;\n",
        },
    ),
    "CommonJS and its typings": (
        "Help",
        {
            "lib/help.js": "class @@ {}\nexports.@@ = @@;\n",
            "index.js": "const { @@ } = require('./lib/help');\nmodule.exports = { @@ };\n",
            "typings/index.d.ts": "export class @@ {}\nexport function make(): @@;\n",
            "test/a.js": "const app = require('../');\nnew app.@@({ Help: 1 });\n",
            "test/b.js": "const @@ = require('..').@@;\nnew @@();\n",
        },
    ),
    "a default export": (
        "Queue",
        {
            "queue.js": "export default class @@ {}\n",
            "queue.d.ts": "declare class @@ {}\nexport default @@;\n",
            "a.js": "import @@ from './queue.js';\nnew @@();\n",
            "b.js": "import Line from './queue.js';\nconst Queue = new Line();\n",
        },
    ),
    "a whole CommonJS module": (
        "load",
        {
            "load.js": "function @@() {}\nmodule.exports = @@;\n",
            "a.js": "const @@ = require('./load');\n@@();\n",
        },
    ),
    "what a required module returns": (
        "router",
        {"a.js": "const @@ = require('./b')({});\n@@.on();\n", "b.js": ""},
    ),
    "an interface": (
        "Shape",
        {
            "a.ts": "export interface @@ { next: @@ }\n",
            "b.ts": (
                "import type { @@ } from './a';\nimport * as a from './a';\nlet s: @@ | a.@@;\n"
            ),
        },
    ),
    "a TypeScript method": (
        "Store.save",
        {
            "store.ts": (
                "interface Saves { @@(): void }\n"
                "export class Store implements Saves { @@() { return () => this.@@(); } }\n"
            ),
            "use.ts": (
                "import { Store } from './store';\n"
                "class Mine extends Store { @@() { super.@@(); } }\n"
                "class File { save() { this.save(); } }\n"
                "function f(a: Store, b: File, c) { a.@@(); b.save(); c.save(); "
                "new Mine().@@(); }\n"
            ),
        },
    ),
    "a method on a prototype": (
        "Store.save",
        {
            "store.js": "function Store() {}\nStore.prototype.@@ = function () { this.@@(); };\n",
            "index.d.ts": "export class Store { @@(): void }\n",
            "use.js": "module.exports = (store) => store.@@({ save: true }).save;\n",
        },
    ),
}


def marked(case: str) -> tuple[str, dict[str, str]]:
    old, tree = CASES[case]
    mark = f"«{old.rpartition('.')[2]}|fresh»"
    return old, {
        path: text.replace("@@@", "@" + mark).replace("@@", mark) for path, text in tree.items()
    }


@pytest.mark.parametrize("case", CASES)
def test_only_what_means_the_definition_is_renamed(case):
    old, tree = marked(case)
    path, texts = next(iter(tree)), before(tree)

    renamed = changed(texts, rename(texts, path, old, "fresh"))

    assert renamed == after(tree)
    assert stale_uses(renamed, path, old, "fresh") == []


@pytest.mark.parametrize("case", CASES)
def test_a_file_that_is_left_behind_is_stale(case):
    old, tree = marked(case)
    path, *others = tree
    for other in others:
        texts = {**after(tree), other: before(tree)[other]}

        stale = {file for file, _ in stale_uses(texts, path, old, "fresh")}

        assert (other in stale) == ("«" in tree[other]), other


@pytest.mark.parametrize(
    ("path", "old", "new", "message"),
    [
        ("gone.py", "f", "g", "no text file"),
        ("a.go", "f", "g", "not Python, JavaScript or TypeScript"),
        ("a.py", "m", "g", "`Class.method`"),
        ("b.py", "f", "g", "the file that defines it"),
        ("a.py", "A.gone", "g", "does not define `gone`"),
        ("a.py", "f", "class", "one new identifier"),
        ("a.py", "A.m", "A.k", "one new identifier"),
        ("a.py", "f", "A", "already means something else at a.py:1"),
        ("a.py", "f", "local", "already means something else at b.py:3"),
        ("a.py", "f", "len", "already means something else"),
        ("a.py", "A.m", "n", "already means something else"),
        ("deep.py", "d", "g", "nested too deeply"),
        ("a.js", "f", "g", "already means something else"),
    ],
)
def test_a_refusal_says_why(path, old, new, message):
    texts = {
        "a.py": "def f(): ...\nclass A:\n    def m(self): ...\n    def n(self): len('')\n",
        "b.py": "from a import f\ndef h(local):\n    f()\n",
        "deep.py": "def d(): ...\nd" + " + 1" * 2000,
        "a.go": "package a\nfunc f() {}\n",
        "a.js": "function f() {}\nconst h = (g) => f();\n",
    }
    with pytest.raises(CannotRefactor, match=message):
        rename(texts, path, old, new)
