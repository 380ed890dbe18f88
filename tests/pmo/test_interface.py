import pytest

from support.changes import findings, replaced

CONTRACT = {
    "contracts/a.yaml": "code_contract: {module: a, paths: [a/**], interfaces: [Keys, Box, load]}"
}
PYTHON = """
from typing import Optional, Protocol

class Base(Protocol):
    def close(self) -> None: ...

class Keys(Base, Protocol):
    size: int
    def get(self, name: str, hint: Optional[List[int]] = None) -> bytes: ...

@dataclass
class Box:
    width: int
    def open(self, force: bool = False) -> int | None:
        return 1
    def _inner(self): pass

def load(path: str, *, strict=True): pass
"""
SCRIPT = """
export interface Keys<T = string> {
  readonly size: number
  label?: string
  get(name: string, options: { a: T; b: 'x' | 'y' }): Promise<string>
}
export class Box {
  constructor(width: number) {}
  open(force = false): number { return 1 }
  private inner() {}
}
export const load = (path: string) => 1
"""


def messages(base, edits):
    return [it.message for it in findings("INTERFACE", CONTRACT | base, edits, agent=None)]


def after(path, text, old, new):
    return messages({path: text}, {path: replaced(text, old, new)})


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("-> bytes", "-> str", "Keys.get changes its return type"),
        ("def get", "async def get", "Keys.get becomes asynchronous"),
        ("def get", "def fetch", "Keys.get is gone"),
        ("name: str", "key: str", "Keys.get no longer takes its parameter name as it did"),
        (
            "= None)",
            "= None, more=1)",
            "Keys.get takes a new parameter more, which implementers lack",
        ),
        ("size: int", "size: str", "Keys.size changes its type"),
        ("def close(self)", "def close(self, now)", "Keys.close requires a new parameter now"),
        ("class Keys", "class Other", "Keys is gone"),
        ("Base, Protocol)", "Base)", "Keys must now be inherited from"),
        ("bool = False", "bool", "Box.open now requires its parameter force"),
        ("    def open", "    @property\n    def open", "Box.open can no longer be called"),
        ("width: int", "width: int\n    depth: int", "Box.__init__ requires a new parameter depth"),
        ("path: str, *", "*, path: str", "load no longer takes its parameter path as it did"),
    ],
)
def test_python_breaks(old, new, message):
    assert message in after("a/k.py", PYTHON, old, new)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Optional[List[int]]", "'None | list[int]'"),
        ("(self, name: str,", "(\n        self,  # why\n        name: str,"),
        ("bytes: ...", "bytes:\n        '''The key.'''"),
        ("bool = False", "bool | int = True, more=1"),
        ("-> int | None", "-> int"),
        ("def _inner", "def extra"),
        ("width: int", "width: int\n    depth: int = 0"),
        ("*, strict=True)", "strict: bool = True) -> int"),
        (
            "def load(path: str, *, strict=True): pass",
            "def read(path, strict=1): pass\nload = read",
        ),
    ],
)
def test_python_changes_that_break_nobody(old, new):
    assert after("a/k.py", PYTHON, old, new) == []


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("label?", "label", "Keys.label is now required of implementers"),
        ("size:", "size?:", "Keys.size may now be missing"),
        ("  label", "  rotate(): void\n  label", "Keys.rotate is new, and implementers lack it"),
        ("Promise<string>", "Promise<number>", "Keys.get changes its return type"),
        ("export interface", "interface", "Keys is no longer exported"),
        ("<T = string>", "<T>", "Keys needs more type arguments"),
        ("  open", "  private open", "Box.open is gone"),
        ("width: number", "width: string", "Box.constructor changes the type of its parameter 1"),
        ("path: string", "path: string, b: 1", "load requires a new parameter 2"),
    ],
)
def test_typescript_breaks(old, new, message):
    assert after("a/k.ts", SCRIPT, old, new) == [message]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("  label", "  /** Spins. */\n  rotate?(): void;\n  label"),
        ("name: string", "key: string"),
        ("'x' | 'y' })", '"y" | "x"; }, more?: number)'),
        ("interface Keys<T = string>", "type Keys<T = string> ="),
        ("private inner", "extra"),
        ("const load = (path: string) => 1", "function load(path: string, more = 1) {}"),
    ],
)
def test_typescript_changes_that_break_nobody(old, new):
    assert after("a/k.ts", SCRIPT, old, new) == []


def test_an_interface_may_move_inside_its_module_but_not_out():
    base = {"a/k.py": PYTHON}
    assert messages(base, {"a/k.py": None, "a/new.py": PYTHON}) == []
    assert messages(base, {"a/k.py": "from b import Keys, Box, load", "b.py": PYTHON}) == []
    assert "Keys is gone" in messages(base, {"a/k.py": None, "b.py": PYTHON})


def test_a_base_class_in_another_file_breaks_its_heir():
    base = {"a/base.py": "class Base:\n def go(self): pass", "a/k.py": "class Box(Base): pass"}
    [finding] = findings("INTERFACE", CONTRACT | base, {"a/base.py": "class Base: pass"})
    assert (finding.message, finding.path) == ("Box.go is gone", "a/base.py")


def test_what_cannot_be_compared_is_not_passed():
    assert "cannot be compared" in after("a/k.py", PYTHON, "def load(", "def load((")[0]
    base = CONTRACT | {"a/k.rs": "trait Keys {}"}
    [finding] = findings("INTERFACE", base, {"a/k.rs": "trait Keys { fn go(); }"})
    assert (finding.status, "unchecked" in finding.message) == ("RESERVE", True)
