"""PLACEHOLDER in Go, Java and Rust, and INTERFACE in Go."""

import pytest

from support.changes import findings, replaced, status

FUNCTIONS = {
    "a.go": "package a\nfunc (s *S) Of(n int) (int, error) {\n%s\n}\n",
    "A.java": "class A { int of(String s) { return 1; }\nint of(int n) {\n%s\n} }\n",
    "a.rs": "impl S { fn of(&self, n: u8) -> Option<u8> {\n%s\n} }\n",
}
WORK = {
    "a.go": "m := n % 8\nreturn m, nil",
    "A.java": "int m = n % 8;\nreturn m;",
    "a.rs": "let m = n % 8;\nSome(m)",
}


@pytest.mark.parametrize(
    ("path", "body", "expected"),
    [
        ("a.go", 'panic("not implemented")', "NON_CONFORME"),
        ("a.go", 'return 0, errors.New("TODO")', "NON_CONFORME"),
        ("a.go", "return 0, nil", "NON_CONFORME"),
        ("a.go", "return n & 7, nil", "GO"),
        ("A.java", "throw new UnsupportedOperationException();", "NON_CONFORME"),
        ("A.java", "return 0; // TODO", "NON_CONFORME"),
        ("A.java", "return n & 7;", "GO"),
        ("a.rs", "todo!()", "NON_CONFORME"),
        ("a.rs", 'unimplemented!("later");', "NON_CONFORME"),
        ("a.rs", "Some(0)", "NON_CONFORME"),
        ("a.rs", "Some(n & 7)", "GO"),
    ],
)
def test_a_function_becomes_a_stub(path, body, expected):
    old, new = ({path: FUNCTIONS[path] % it} for it in (WORK[path], body))

    assert status("PLACEHOLDER", old, new) == expected
    assert status("PLACEHOLDER", {}, new) == "GO"


CONTRACT = "code_contract: {module: s, paths: ['s/**'], interfaces: [Provider, Store, Open, Size]}"
TYPES = """package s
type Provider interface {
	Closer
	Get(name string, n int) ([]byte, error)
}
type Closer interface{ Close() error }
type Store struct {
	Name, Kind string
	size int
}
const (
	Size int = 8
)
func Open(a, b string) *Store { return nil }
"""
PUT = "func (s *Store) Put(key interface{}) { s.size++ }\n"
BASE = {"contracts/s.yaml": CONTRACT, "s/types.go": TYPES, "s/put.go": f"package s\n{PUT}"}


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("n int)", "n int, more ...int)", "Provider.Get takes a new parameter"),
        ("\tCloser\n", "\tCloser\n\tList()\n", "Provider.List is new"),
        ("Close() error", "Close()", "Provider.Close changes its return type"),
        ("Name, Kind", "Name", "Store.Kind is gone"),
        ("a, b string", "a string", "Open no longer takes its parameter 2"),
        ("func Open", "func open", "Open is gone"),
        ("Size int", "Size uint", "Size changes its type"),
        ("a, b string", "x string, y string, options ...Option", None),
        ("name string, n int", "string, int", None),
        ("size int", "Count uint", None),
        ("return nil", "return &Store{}", None),
    ],
)
def test_a_go_interface(old, new, message):
    found = findings("INTERFACE", BASE, {"s/types.go": replaced(TYPES, old, new)})

    assert [it.message[: len(message or "")] for it in found] == ([message] if message else [])


def test_a_go_types_methods_may_be_in_any_file_of_its_package():
    moved = {"s/put.go": None, "s/types.go": TYPES + PUT.replace("interface{}", "any")}

    assert findings("INTERFACE", BASE, moved) == []
    [found] = findings("INTERFACE", BASE, {"s/put.go": "package s\n"})
    assert found.message == "Store.Put is gone"


def test_a_go_packages_exports_can_be_frozen():
    contract = "code_contract: {module: s, paths: ['s/**'], interfaces: public}"
    base = BASE | {"contracts/s.yaml": contract, "s/own.go": "package s\nfunc own() {}\n"}
    moved = {"s/types.go": None, "s/store.go": TYPES, "s/own.go": None}

    assert findings("INTERFACE", base, moved) == []
    [found] = findings("INTERFACE", base, {"s/types.go": TYPES.replace("Open", "open")})
    assert found.message.startswith("Open is no longer exported")
