import pytest

from crewgate.analysis import Facts, Source, Unreadable


@pytest.mark.parametrize(
    ("path", "code"),
    [
        ("a.go", "package a\nvar Empty = ``\n"),
        ("a.go", "package a\nvar A, B = new(1 + 2), new([]int)\n"),
        ("A.java", "class A extends B { A(int x) { check(x); super(x); } }"),
        ("A.java", "class A { boolean f(Object o) { return o instanceof a.P(int x); } }"),
        ("A.java", "class A { int f(O o) { return switch (o) { case A _, B _ -> 1; }; } }"),
        ("A.java", "class A { void f(String @Nullable ... a) {} }"),
        ("a.rs", 'fn f() { let S { #[cfg(a)] b, .. } = s; str![["a"]]; }'),
        ("a.php", "<?php if ($a): ?>\n<p><?= $b ?></p>\n<?php endif; ?>\n"),
        ("a.rs", 'const A: &str = r"";\nconst B: &str = r#""#;\n'),
        ("a.ts", "const a = await db.$queryRaw<[{ total: bigint; n?: number | null }]>`select 1`;"),
        ("a.ts", "const a = sql<Array<{ a: 'x' | 'y' }>>`select ${b}`;"),
        ("a.ts", "const a = sql<\n  {\n    a: string; // the name\n  }[]\n>`select 1`;"),
        ("a.tsx", "const A = styled(B)<{ on: (n: number) => void }>`color: red;`;"),
    ],
)
def test_it_parses(path, code):
    assert Source(path, code.encode()).root.text().count("\n") == code.count("\n")


def test_dropping_a_templates_type_drops_no_code():
    code = "const a = sql<[{ n?: 1 | null }]>`1`;\nconst b = `x<i${fetch(u)}>`;"

    assert [it.line for it in Facts("a.ts", code.encode()).capabilities().get("network", [])] == [2]


def test_a_raw_string_must_still_end():
    with pytest.raises(Unreadable):
        _ = Source("a.go", b"package a\nvar Empty = `\n").root
