import pytest

from crewgate.analysis import (
    Facts,
    Unreadable,
    Use,
)
from crewgate.analysis.code import matching
from crewgate.analysis.code.matching import pattern_problem


@pytest.mark.parametrize(
    ("path", "code", "pattern", "matched"),
    [
        ("a.py", "# print(a)\nprint(b,\n  c)", "print($$$)", "print(b, c)"),
        ("a.tsx", "<a/>;\nconsole.log(1)", "console.log($A)", "console.log(1)"),
        ("a.go", "package a\nfunc f() { panic(1) }", "panic($A)", "panic(1)"),
        ("a.go", "package a\nfunc f() { fmt.Println(1) }", "fmt.Println($A)", "fmt.Println(1)"),
        ("a.rs", "fn f() {\na.unwrap(); }", "$A.unwrap()", "a.unwrap()"),
        (
            "A.java",
            "class A { void f() {\nSystem.exit(1); } }",
            "System.exit($A)",
            "System.exit(1)",
        ),
        (
            "A.cs",
            "class A { void F() {\nThread.Sleep(1); } }",
            "Thread.Sleep($A)",
            "Thread.Sleep(1)",
        ),
    ],
)
def test_a_pattern_matches_syntax(path: str, code: str, pattern: str, matched: str) -> None:
    source = Facts(path, code.encode())
    assert pattern_problem(pattern, str(source.language)) is None
    assert source.code_matching(pattern) == [Use(pattern, 2, matched)]


@pytest.mark.parametrize(
    ("pattern", "language", "problem"),
    [
        ("a", "cobol", "must be one of"),
        (" ", "python", "empty"),
        ("a = 1\nb = 2", "python", "one python expression"),
        ("print($A", "python", "syntax error"),
        ("foo(((", "typescript", "syntax error"),
    ],
)
def test_an_unusable_pattern_is_explained(pattern: str, language: str, problem: str) -> None:
    assert problem in str(pattern_problem(pattern, language))


@pytest.mark.parametrize(
    ("pattern", "language"),
    [
        ("def $F($$$): $$$", "python"),
        ("import $A", "python"),
        ("class $A { $$$ }", "typescript"),
        ("<div>$$$</div>", "typescript"),
        ("$A as any", "typescript"),
        ("unsafe { $$$ }", "rust"),
        ("go $F($$$)", "go"),
    ],
)
def test_a_pattern_need_not_be_a_whole_program(pattern: str, language: str) -> None:
    assert pattern_problem(pattern, language) is None


def test_a_regex_matches_lines_of_any_text_file() -> None:
    source = Facts("notes.txt", b"a\x0cb\r\n  TODO:  c\r\nTODO d\r\n")
    assert source.lines_matching("TODO:.*c$") == [Use("TODO:.*c$", 2, "TODO: c")]


def test_a_runaway_regex_is_stopped(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(matching, "REGEX_SECONDS_PER_FILE", 0.05)
    with pytest.raises(Unreadable, match="too long"):
        Facts("a.txt", b"a" * 200 + b"!").lines_matching("(a|aa)+$")
