"""SWALLOWED-ERROR and CHECK-WEAKENED."""

import json

import pytest

from support.changes import findings, status

TRY = "try:\n    f()\n"
GO = "package a\nfunc f() {result} {{\n\tif err != nil {{\n\t\treturn nil\n\t}}\n}}\n"


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.py", TRY + "except:\n    pass"),
        ("a.py", TRY + "except Exception as e:  # why\n    # more\n    pass\n"),
        ("a.py", TRY + "except (OSError, Exception): ..."),
        ("a.py", "with contextlib.suppress(Exception):\n    f()"),
        ("a.ts", "try { f() } catch (e: unknown) {\n  // ignore\n}"),
        ("a.js", "f('a').catch(() => {})"),
        ("A.vue", "<script>try { f() } catch {}</script>"),
        ("A.java", "class A { void a() { try { f(); } catch (Exception e) {} } }"),
        ("A.cs", "class A { void B() { try { F(); } catch { } } }"),
        ("a.go", GO.format(result="error")),
        ("a.rs", "fn a() { match f() { Ok(a) => g(a), Err(_) => {} } }"),
        ("a.rb", "begin\n  f\nrescue => e\nend"),
    ],
)
def test_an_error_is_swallowed(path, text):
    assert status("SWALLOWED-ERROR", {}, {path: text}) == "RESERVE"
    assert status("SWALLOWED-ERROR", {path: text}, {path: None, f"b/{path}": text}) == "GO"
    assert status("SWALLOWED-ERROR", {}, {path: text}, agent=None) == "GO"


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.py", TRY + "except KeyError:\n    pass"),
        ("a.py", TRY + "except HTTPException:\n    pass"),
        ("a.py", TRY + "except Exception:\n    log.exception('f')"),
        ("a.py", f"HELP = '''\n{TRY}except Exception:\n    pass\n'''"),
        ("a.ts", "try { f() } catch (e) { throw e } // not catch {}"),
        ("a.ts", "const a = 'try {} catch {}'"),
        ("A.java", "class A { void a() { try { f(); } catch (IOException e) {} } }"),
        ("a.ts", "try { f() } catch {\n  // the next sync mends it\n}"),
        ("a.go", GO.format(result="*T")),
        ("tests/test_a.py", TRY + "except:\n    pass"),
    ],
)
def test_an_error_is_handled(path, text):
    assert findings("SWALLOWED-ERROR", {}, {path: text}) == []


@pytest.mark.parametrize(
    ("path", "plain", "wrapped"),
    [
        ("a.py", "{}", "try:\n    {}\nexcept Exception:\n    return False"),
        ("a.ts", "{}", "try {{ {} }} catch {{ return 0 }}"),
        ("a.ts", "{}", "try {{ {} }} catch {{ /* it is fine to fail */ }}"),
        ("a.ts", "{}", "try {{ {} }} catch {{ return {{ ok: true }} }}"),
        (
            "a.go",
            "package a\nfunc f() {{\nn, err := {}\n}}",
            "package a\nfunc f() {{\nn, err := {}\nif err != nil {{ return 0, nil }}\n}}",
        ),
        ("a.js", "{}", "{}.catch(() => false)"),
        ("A.kt", "fun a() = {}", "fun a() = try {{\n{}\n}} catch (e: Exception) {{ null }}"),
        ("a.php", "<?php {};", "<?php try {{ {}; }} catch (\\Throwable $e) {{ return ''; }}"),
        ("A.swift", "try {}", "do {{\n  try {}\n}} catch {{\n  return true\n}}"),
        ("a.rb", "def a\n  {}\nend", "def a\n  {}\nrescue\n  false\nend"),
    ],
)
def test_every_error_of_old_code_becomes_a_constant(path, plain, wrapped):
    base = {path: plain.format("save(row)")}

    assert status("SWALLOWED-ERROR", base, {path: wrapped.format("save(row)")}) == "RESERVE"
    assert status("SWALLOWED-ERROR", base, {path: wrapped.format("peek(row)")}) == "GO"


def test_a_test_may_misuse_a_type():
    assert status("SUPPRESSION", {}, {"tests/test_a.py": "f(1)  # type: ignore"}) == "GO"


@pytest.mark.parametrize(
    ("base", "line", "expected"),
    [
        ("", "run(b)  # noqa: S603 the command is fixed", "GO"),
        ("", "run(b)  # noqa: S603", "RESERVE"),
        ("", "run(b)  # noqa the command is fixed", "RESERVE"),
        ("run(a)  # noqa: S603\n" * 3, "run(b)  # noqa: S603", "GO"),
    ],
)
def test_new_code_may_have_a_narrow_suppression(base, line, expected):
    edits = {"a.py": base + line}

    assert status("SUPPRESSION", {"a.py": base}, edits) == expected
    assert status("SUPPRESSION", {"a.py": base + "run(b)"}, edits) == "RESERVE"


@pytest.mark.parametrize(
    ("path", "text", "expected"),
    [
        ("a.py", "import a  # noqa: E402, E501", "GO"),
        ("a.py", "import a  # noqa: E501, F821", "RESERVE"),
        ("A.kt", '@Suppress("ReturnCount", "MagicNumber")\nval a = 1', "GO"),
        ("A.swift", "// swiftlint:disable file_length", "GO"),
        ("A.swift", "// swiftlint:disable file_length force_try", "RESERVE"),
        ("a.rs", "#[allow(clippy::too_many_arguments)]\nfn a() {}", "GO"),
        ("a.rb", "# rubocop:disable Metrics/AbcSize", "GO"),
    ],
)
def test_a_limit_on_size_or_layout_hides_no_fault(path, text, expected):
    assert status("SUPPRESSION", {}, {path: text}) == expected


def scripts(**commands):
    return json.dumps({"scripts": commands}, indent=2)


@pytest.mark.parametrize(
    ("path", "strict", "loose"),
    [
        ("package.json", scripts(lint="eslint ."), scripts(lint="eslint . || true")),
        ("package.json", scripts(lint="eslint ."), scripts(lint="echo eslint is off")),
        ("package.json", scripts(a="tsc && vite build"), scripts(a="vite build")),
        ("package.json", scripts(a="x --max-warnings 0"), scripts(a="x --max-warnings=50")),
        ("Makefile", "lint:\n\truff check .\n", "lint:\n\t-ruff check .\n"),
        ("ci.sh", "flake8 src", "flake8 \\\n  --exit-zero src"),
        ("ci.sh", "mypy --strict .", "mypy ."),
        ("ci.sh", "cargo clippy -- -D warnings", "cargo clippy"),
        (".gitlab-ci.yml", "a:\n  script: mypy .", "a:\n  script: mypy .\n  allow_failure: true"),
        ("pyproject.toml", "fail_under = 90", "fail_under = 89.5"),
        ("pytest.ini", "addopts = --cov-fail-under=90", "addopts = -q"),
        (".coveragerc", "[run]\nomit =\n  a.py\n", "[run]\nomit =\n  a.py\n  b.py\n"),
        ("pyproject.toml", "select = ['E', 'F']", "select = ['E']"),
        ("mypy.ini", "[mypy]\nstrict = True", "[mypy]\n# strict = True"),
        ("pyproject.toml", "typeCheckingMode = 'strict'", "typeCheckingMode = 'basic'"),
        ("tsconfig.json", '{"compilerOptions": {"strict": true}}', "{}"),
        ("tsconfig.json", '{"exclude": []}', '{"exclude": ["src/a.ts"]}'),
        ("jest.config.js", "coverageThreshold: {lines: 80}", "coverageThreshold: {lines: 8}"),
        ("codecov.yml", "target: 80%", "target: 50%"),
        ("pom.xml", "<minimum>0.8</minimum>", "<minimum>0.5</minimum>"),
        ("eslint.config.js", "{'no-undef': 'error'}", "{'no-undef': 'warn'}"),
        ("A.csproj", "<NoWarn>CS1</NoWarn>", "<NoWarn>CS1;CS8602</NoWarn>"),
        ("A.csproj", "<Nullable>enable</Nullable>", "<Nullable>disable</Nullable>"),
        ("Directory.Build.props", "<TreatWarningsAsErrors>true</TreatWarningsAsErrors>", ""),
        (".editorconfig", "", "dotnet_diagnostic.CA1.severity = none"),
        ("phpstan.neon", "parameters:\n  level: max", "parameters:\n  level: 6"),
        ("phpstan.neon", "a:\n  b: 1\n", "a:\n  excludePaths:\n    - src/A.php\n  b: 1\n"),
        ("phpstan-baseline.neon", "- message: a\n  count: 1", "- message: a\n  count: 3"),
        ("psalm.xml", '<psalm errorLevel="2">', '<psalm errorLevel="5">'),
        (".rubocop.yml", "", "Lint/Void:\n  Enabled: false"),
        (".rubocop.yml", "Metrics/AbcSize:\n  Max: 20", "Metrics/AbcSize:\n  Max: 90"),
        (".rubocop_todo.yml", "A/B:\n  Exclude:\n    - a", "A/B:\n  Exclude:\n    - a\n    - b"),
        ("detekt.yml", "a:\n  B:\n    active: true", "a:\n  B:\n    active: false"),
        ("detekt-baseline.xml", "<ID>a</ID>", "<ID>a</ID><ID>b</ID>"),
        ("build.gradle.kts", "allWarningsAsErrors.set(true)", "allWarningsAsErrors.set(false)"),
        (".swiftlint.yml", "disabled_rules:\n  - todo", "disabled_rules:\n  - todo\n  - force_try"),
        ("A.xcconfig", "SWIFT_STRICT_CONCURRENCY = complete", "SWIFT_STRICT_CONCURRENCY = minimal"),
        (".shellcheckrc", "disable=SC1", "disable=SC1,SC2086"),
        ("deploy.sh", "set -euo pipefail\nmake", "set -uo pipefail\nmake"),
        (".eslintignore", "a\n", "a\nsrc/b.ts\n"),
        ("next.config.js", "{}", "{typescript: {ignoreBuildErrors: true}}"),
        (".golangci.yml", "enable:\n  - errcheck\n  - govet\n", "enable:\n  - govet\n"),
    ],
)
def test_a_check_is_loosened(path, strict, loose):
    [finding] = findings("CHECK-WEAKENED", {path: strict}, {path: loose})
    assert (finding.status, finding.path) == ("RESERVE", path)
    assert findings("CHECK-WEAKENED", {path: loose}, {path: strict}) == []
    assert findings("CHECK-WEAKENED", {path: strict}, {path: loose}, agent=None) == []


@pytest.mark.parametrize(
    "edits",
    [
        {"package.json": scripts(lint="biome check .")},
        {"package.json": scripts(lint="eslint .", fix="eslint --fix . || true")},
        {".coveragerc": None, "pyproject.toml": "fail_under = 90"},
        {"ruff.toml": "select = ['E', 'B']"},
        {"mypy.ini": "[mypy]\nstrict = True"},
        {"mypy.ini": "[mypy]\nwarn_return_any = False"},  # which is a SUPPRESSION
        {"old/tsconfig.json": None},
    ],
)
def test_a_check_is_kept(edits):
    base = {
        "package.json": scripts(lint="eslint ."),
        ".coveragerc": "fail_under = 90",
        "ruff.toml": "select = ['E501']",
        "mypy.ini": "[mypy]\nwarn_return_any = True",
        "old/tsconfig.json": '{"strict": true}',
    }
    assert findings("CHECK-WEAKENED", base, edits) == []


@pytest.mark.parametrize(
    ("path", "text"), [("a.py", "f()  # pragma: no cover"), ("a.ts", "/* v8 ignore next */")]
)
def test_code_is_kept_from_coverage(path, text):
    assert status("SUPPRESSION", {}, {path: text}) == "RESERVE"
