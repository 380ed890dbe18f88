"""Go's capabilities, with names resolved."""

import pytest

from crewgate.analysis import CAPABILITIES, Facts

IMPORTS = 'package a\nimport ("os"; "net/http"; "database/sql"; "os/exec")\n'
DECLARED = "var (_ *os.File; _ *http.Client; _ *sql.DB; _ *exec.Cmd)\n"


def used(code):
    source = Facts("a.go", code.encode())
    return [use.name for it in CAPABILITIES for use in source.capabilities().get(it, [])]


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("func f() { remove := os.Remove; remove(a) }", ["os.Remove"]),
        ("func f(os Disk) { os.Remove(a) }", []),
        ("func f() { os := fake(); os.Remove(a) }", []),
        ("func f() { for _, os := range all { os.Remove(a) } }", []),
        ("func f() { { os := fake() }; os.Remove(a) }", ["os.Remove"]),
        ("func f() { os := os.Getenv(a); os.Remove(a) }", ["os.Getenv"]),
        ("func f(a *os.File) { a.Write(b); a.Name() }", ["os.File.Write"]),
        ("func f() { a, err := os.Open(p); a.Read(b); err.Read() }", ["os.Open", "os.File.Read"]),
        ("func f() { os.Stdout.Write(b) }", []),
        ("type S struct{ db *sql.DB }\nfunc (s *S) F() { s.db.Exec(q) }", ["database/sql.DB.Exec"]),
        ("func g() (int, *sql.DB)\nfunc f() { _, d := g(); d.Ping() }", ["database/sql.DB.Ping"]),
        ("func f(all []*exec.Cmd) { for _, c := range all { c.Run() } }", ["os/exec.Cmd.Run"]),
        ("func f(all map[string]*exec.Cmd) { all[k].Run() }", ["os/exec.Cmd.Run"]),
        ("type C = http.Client\nfunc f(c C) { c.Get(u) }", ["net/http.Client.Get"]),
        ("func f(a any) { a.(*http.Client).Do(r) }", ["net/http.Client.Do"]),
        ("func f() { http.DefaultClient.Do(r) }", ["net/http.DefaultClient.Do"]),
        ("var c = &http.Client{}", ["net/http.Client"]),
        ("var c = new(http.Client)", ["net/http.Client"]),
        ("type S struct{ *sql.DB }", ["database/sql.DB"]),
        ("func f(r *http.Request) int { r.Header.Get(a); return http.StatusOK }", []),
        ("func f(e error) bool { return e == sql.ErrNoRows || e == exec.ErrNotFound }", []),
        ("var a, b = sql.NullString{}, http.Header{}", []),
        ("var a = b\nvar b = a\nfunc f() { a.Run() }", []),
    ],
)
def test_uses(code, expected):
    assert used(f"{IMPORTS}{DECLARED}{code}\n") == expected


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ('import . "os"\nfunc f() { Remove(a) }', ["os.Remove"]),
        ('import . "os"\nfunc f(Remove func()) { Remove() }', []),
        ('import _ "github.com/lib/pq"', ["github.com/lib/pq"]),
        ('import "github.com/redis/go-redis/v9"\nvar c *redis.Client', []),
    ],
)
def test_imports(code, expected):
    assert used(f"package a\n{code}\n") == expected
