"""`interfaces: public`, and listed names that are no longer exported."""

import pytest

from support.changes import findings

LOAD = "def load(path): pass\n"
SCRIPT = "export function load(path: string) {}\n"
GO = "package a\nfunc Load() {}\n"
PASSED_ON = {"a/__init__.py": "from ._io import load\nfrom typing import Any", "a/_io.py": LOAD}
BARREL = {"a/index.ts": "export { load } from './internal/io'", "a/internal/io.ts": SCRIPT}


def messages(interfaces, base, edits, paths="a/**"):
    contract = f"code_contract: {{module: a, paths: ['{paths}'], interfaces: {interfaces}}}"
    found = findings("INTERFACE", base | {"contracts/a.yaml": contract}, edits, agent=None)
    assert all(each.path in edits for each in found)
    return [each.message for each in found]


@pytest.mark.parametrize("interfaces", ["load", "public"])
@pytest.mark.parametrize(
    ("base", "path", "new"),
    [
        (PASSED_ON, "a/__init__.py", ""),
        (PASSED_ON, "a/__init__.py", None),
        (PASSED_ON, "a/__init__.py", "from ._io import load as read"),
        (PASSED_ON, "a/__init__.py", "from ._io import load\n__all__ = []"),
        (PASSED_ON, "a/__init__.py", "__all__ = ['load']"),
        (PASSED_ON | {"a/__init__.py": "from a._io import *"}, "a/__init__.py", ""),
        ({"a/io.py": LOAD + "__all__ = []\n__all__ += ['load']"}, "a/io.py", LOAD + "__all__ = []"),
        (BARREL, "a/index.ts", "export {}"),
        (BARREL | {"a/index.ts": "export * from './internal/io'"}, "a/index.ts", "export {}"),
    ],
)
def test_a_dropped_export_is_a_break(interfaces, base, path, new):
    assert messages(interfaces, base, {path: new}) == [f"load is no longer exported by {path}"]


@pytest.mark.parametrize("interfaces", ["load", "public"])
@pytest.mark.parametrize(
    ("base", "edits"),
    [
        (PASSED_ON, {"a/__init__.py": "from ._io import *"}),
        (PASSED_ON, {"a/__init__.py": "from a._io import load\n__all__ = ('load', '_io')"}),
        (PASSED_ON, {"a/__init__.py": "LAZY = {'load': '_io'}\ndef __getattr__(name): pass"}),
        (PASSED_ON, {"a/__init__.py": "from ._io import load\n__all__ = _io.__all__ + ['x']"}),
        (PASSED_ON, {"a/__init__.py": "from ._b import load", "a/_io.py": None, "a/_b.py": LOAD}),
        (BARREL, {"a/index.ts": "export * from './internal/io'"}),
        (BARREL, {"a/index.ts": "import { load } from './internal/io.js'\nexport { load }"}),
    ],
)
def test_the_same_export_in_other_words(interfaces, base, edits):
    assert messages(interfaces, base, edits) == []


@pytest.mark.parametrize(
    ("base", "edits", "message"),
    [
        ({"a/b.py": LOAD}, {"a/b.py": "def load(path, mode): pass"}, "load requires a new"),
        ({"a/b.py": LOAD}, {"a/b.py": None, "a/c.py": LOAD}, "load is no longer exported"),
        ({"a/b.py": "LIMIT = 3"}, {"a/b.py": ""}, "LIMIT is no longer exported"),
        ({"a/b.py": LOAD}, {"a/b.py": "def ("}, "cannot be compared"),
        (PASSED_ON, {"a/_io.py": "def load(): pass"}, "load no longer takes"),
        (PASSED_ON, {"a/_io.py": ""}, "load is gone"),
        (
            {"a/__init__.py": "from ._io import *", "a/_io.py": LOAD},
            {"a/_io.py": ""},
            "load is no longer exported by a/__init__.py",
        ),
        (
            {
                "a/_base.py": "class Base:\n def close(self): pass",
                "a/b.py": "from ._base import Base\nclass Box(Base): pass",
            },
            {"a/_base.py": "class Base: pass"},
            "Box.close is gone",
        ),
        (BARREL, {"a/internal/io.ts": "export function load(path: number) {}"}, "load changes"),
        ({"a/b.ts": SCRIPT}, {"a/b.ts": SCRIPT.removeprefix("export ")}, "load is no longer"),
        ({"a/b.ts": "export const { x, y } = f()"}, {"a/b.ts": "export const { x } = f()"}, "y is"),
        (
            {"a/b.ts": "export default function f(a: string) {}"},
            {"a/b.ts": "export default function g(a: string, b: string) {}"},
            "default requires a new",
        ),
        ({"a/b.js": "module.exports = {x, y}"}, {"a/b.js": "exports.x = x"}, "y is no longer"),
        ({"a/b.go": GO}, {"a/b.go": "package a\n"}, "Load is no longer exported"),
        ({"a/b.go": GO}, {"a/b.go": None, "a/c.go": GO.replace("()", "(n int)")}, "Load requires"),
        ({"a/b.rb": "def load; end"}, {"a/b.rb": ""}, "the public interface is unchecked"),
    ],
)
def test_public_freezes_every_export(base, edits, message):
    [found] = messages("public", base, edits)

    assert message in found


@pytest.mark.parametrize(
    ("base", "edits"),
    [
        ({"a/b.py": LOAD}, {"a/b.py": "def load(path, mode=1): return 2\ndef save(): pass"}),
        ({"a/b.py": LOAD}, {"a/b.py": "from .c import load", "a/c.py": LOAD}),
        ({"a/b.py": "import os\nfrom .c import x\ndef _own(): pass"}, {"a/b.py": ""}),
        ({"a/b.py": "log = logging.getLogger()\nT = TypeVar('T')"}, {"a/b.py": ""}),
        ({"a/b.py": "if __name__ == '__main__':\n  args = 1"}, {"a/b.py": ""}),
        ({"a/b.py": LOAD + "__all__ = []"}, {"a/b.py": "__all__ = []"}),
        (PASSED_ON | {"a/_b.py": LOAD}, {"a/_b.py": "def load(): pass"}),
        ({"a/b.go": GO + "func own() {}\n"}, {"a/b.go": None, "a/c.go": GO}),
        ({"a/b_test.go": GO}, {"a/b_test.go": None}),
        ({"a/tests/test_b.py": LOAD}, {"a/tests/test_b.py": None}),
        ({"a/b.ts": SCRIPT + "function own() {}"}, {"a/b.ts": SCRIPT}),
        (
            {"a/index.ts": "export * from '.'\n" + SCRIPT},
            {"a/index.ts": "export * from '.'\n\n" + SCRIPT},
        ),
    ],
)
def test_what_is_not_exported_may_change(base, edits):
    assert messages("public", base, edits) == []


def test_a_private_folder_can_be_a_module_of_its_own():
    assert messages("public", {"a/_lib/b.py": LOAD}, {"a/_lib/b.py": ""}, paths="a/_lib")
