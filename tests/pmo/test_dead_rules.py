"""A rule that is accepted either fires as it was meant, or the verdict says why it cannot."""

import json
import unicodedata
from dataclasses import replace

import pytest
from msgspec import structs

from crewgate import pmo
from crewgate.records.dossier import CheckResult, Dossier, Evidence, StoryReference
from crewgate.reports.markdown import to_markdown
from support.changes import case_of, findings

NO_PRINT = "{id: R, text: No print, check: {regex: print}}"
CONTRACT = f"code_contract: {{module: api, paths: ['src/api/**'], forbidden: [{NO_PRINT}]}}"
API = {"contracts/api.yaml": CONTRACT, "src/api/a.py": "A = 1\n"}


def with_paths(paths):
    text = f"code_contract:\n  module: m\n  forbidden: [{NO_PRINT}]\n  paths: {paths}"
    return {"contracts/a.yaml": text}


def with_regex(regex):
    rule = f"    - id: R\n      text: T\n      check:\n        regex: {regex}\n"
    return {"contracts/a.yaml": f"code_contract:\n  module: m\n  paths: src\n  forbidden:\n{rule}"}


def dead(base, edits):
    return findings("DEAD-RULE", base, edits, agent=None)


def decomposed(text):
    return unicodedata.normalize("NFD", text)


@pytest.mark.parametrize(
    ("paths", "file"),
    [
        ("lib/**,src/**", "src/a.py"),
        ("lib/**, src/**", "src/a.py"),
        ("lib/**; src/**", "src/a.py"),
        ("lib/** src/**", "src/a.py"),
        ("|\n    lib\n    src\n", "src/a.py"),
        ("[“lib/**”, “src/**”]", "src/a.py"),
        ("‘src/**’", "src/a.py"),  # noqa: RUF001
        ('"src/**\u200b"', "src/a.py"),
        (decomposed("clés/**"), "clés/a.py"),
        ("clés/**", decomposed("clés/a.py")),
        ("a,b/**", "a,b/a.py"),
        ("my files/**", "my files/a.py"),
    ],
)
def test_paths_are_read_as_they_were_meant(paths, file):
    found = findings("R", with_paths(paths), {file: "print(1)", "other/a.py": "print(1)"})

    assert [each.path for each in found] == [file]


@pytest.mark.parametrize(
    ("regex", "content", "lines"),
    [
        (r'"\bprint\b"', "sprint\nprint\n", [2]),
        ("“print”", "a\nprint\n", [2]),
        ("“.*”", "a\n“b”\n", [2]),
        ("|\n          print", "a\nprint x\n", [2]),
        (r"'except:\n\s+pass'", "a\nexcept:\n  pass\nexcept:\n  b\n", [2]),
        (r"'a[^\n]\s*b'", "a \nb\n", []),
        ("clé", decomposed("a\nclé\n"), [2]),
        *(
            ("print", "a\r\nprint\r\n".encode(encoding), [2])
            for encoding in ("utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-8-sig")
        ),
        ("print", b"\0\0\0 ftypisom print", []),
        ("print", b"\x89PNG\r\n\0\0print", []),
    ],
)
def test_a_regex_is_read_as_it_was_meant(regex, content, lines):
    assert [it.line for it in findings("R", with_regex(regex), {"src/a.txt": content})] == lines


def test_files_that_leave_a_contract_with_no_rule_stop_nobody():
    contract = "code_contract: {module: art, owner: docs, paths: art/**}"
    base = {"contracts/art.yaml": contract, "art/logo.svg": "<svg/>"}

    found = dead(base, {"art/logo.svg": None, "docs/logo.svg": "<svg/>"})

    assert [it.status for it in found] == ["RESERVE"]


def test_interfaces_with_commas_are_several():
    base = {
        "contracts/a.yaml": "code_contract:\n  module: m\n  paths: src\n  interfaces: load, save",
        "src/a.py": "def load(): pass\ndef save(): pass\n",
    }

    assert len(findings("INTERFACE", base, {"src/a.py": ""})) == 2


@pytest.mark.parametrize(
    ("edits", "statuses"),
    [
        ({"src/api/a.py": None, "src/web/a.py": "A = 1\n"}, ["ESCALADE"]),
        ({"src/api/a.py": None, "src/web/b.py": "B = 2\n"}, ["ESCALADE"]),
        ({"src/api/a.py": None}, ["RESERVE"]),
        ({"src/api/a.py": None, "src/api/b.py": "A = 1\n"}, []),
        (
            {
                "src/api/a.py": None,
                "src/web/a.py": "A = 1\n",
                "contracts/api.yaml": CONTRACT.replace("src/api", "src/web"),
            },
            [],
        ),
    ],
)
def test_a_contract_that_loses_its_files(edits, statuses):
    assert [each.status for each in dead(API, edits)] == statuses


def test_one_of_several_paths_is_renamed():
    base = with_paths("[src, lib]") | {"src/a.py": "", "lib/b.py": "B = 1"}
    [finding] = dead(base, {"lib/b.py": None, "core/b.py": "B = 2"})

    assert finding.message.endswith("no longer matches any file, and does not cover core/b.py")
    assert dead(base, {"lib/b.py": None, "src/b.py": "B = 1"}) == []
    assert dead(base, {"lib/b.py": None, "core/c.py": ""}) == []


@pytest.mark.parametrize(
    ("paths", "is_dead"),
    [("Src/api/**", True), ("api/**", True), ("'*.py'", True), ("web/**", False), ("src", False)],
)
def test_a_path_that_narrowly_misses_the_change(paths, is_dead):
    assert bool(dead(with_paths(paths), {"src/api/a.py": ""})) is is_dead


@pytest.mark.parametrize(
    ("path", "content", "remedy"),
    [
        ("Contracts/api.yaml", CONTRACT, "move it to contracts/api.yaml"),
        ("contracts/api.yaml.txt", CONTRACT, "rename it to contracts/api.yaml"),
        ("contracts/api.yaml.txt", CONTRACT.encode("utf-16"), "rename it"),
        ("contracts/api", CONTRACT, "rename it to contracts/api.yaml"),
        ("contracts/api.json", json.dumps({"code_contract": {"module": "a"}}), "rename it"),
        ("src/contracts/api.yaml", CONTRACT, "move it to contracts/api.yaml"),
        ("pmo.yaml", "pmo: {}", "move it to contracts/pmo.yaml"),
    ],
)
def test_a_contract_that_is_not_read(path, content, remedy):
    [finding] = dead({path: content}, {"src/api/a.py": ""})

    assert (finding.status, finding.path) == ("RESERVE", path)
    assert finding.required_action.startswith(remedy)


@pytest.mark.parametrize(
    ("path", "content"),
    [
        ("contracts/._api.yaml", b"\0\5\26\7\0\2\0\0Mac OS X \xff"),
        ("contracts/api.yaml.disabled", CONTRACT),
        ("contracts/README.txt", CONTRACT),
        ("contracts/Token.json", '{"abi": []}'),
        ("src/contracts/orders.yaml", "openapi: 3.1.0"),
        ("examples/shop/contracts/api.yaml", CONTRACT),
        ("untouched/contracts/api.yaml", CONTRACT),
    ],
)
def test_other_files_are_left_alone(path, content):
    assert dead({path: content}, {"src/a.py": "", "examples/shop/a.py": ""}) == []


def test_a_stored_contract_may_use_the_id_of_a_later_rule():
    base = {"contracts/a.yaml": CONTRACT.replace("id: R", "id: UNPROVEN")}

    assert len(findings("UNPROVEN", base, {"src/api/a.py": "print(1)"})) == 1


def test_a_go_that_rests_on_nothing_says_so():
    case = case_of(API, {"README.md": "Hello"}, agent=None)

    assert pmo.judge(case).pmo_verdict.reason == (
        "No rule is broken, but no contract covers the change and no check ran"
    )


def test_a_verdict_says_what_it_rests_on():
    case = case_of(API, {"README.md": "Hello", "src/api/a.py": "A = 2\n"}, agent=None)
    run = CheckResult(name="acceptance-1", command="make", exit_code=0)
    failed = structs.replace(run, exit_code=1)
    dossier = Dossier(
        story=StoryReference(title="Count", path="a.md", digest="", acceptance=["make"]),
        evidence=Evidence(tree="tree", sandbox="none", checks=[run], on_base=[failed]),
    )
    verdict = pmo.judge(replace(case, dossier=dossier))

    assert verdict.pmo_verdict.reason == "No rule is broken"
    assert verdict.basis.describe() == (
        "1 of 2 changed files under a contract; 1 check ran (acceptance-1); "
        "acceptance-1 fails without the change and passes with it"
    )
    assert "**Rests on:** 1 of 2 changed files" in to_markdown(verdict)


@pytest.mark.parametrize(
    ("imports", "edits", "part"),
    [
        ("storage.hsm", {"src/storage/device.py": "A = 1"}, "src/storage/hsm.py"),
        ("storage", {"src/keys/hsm.py": "A = 2"}, "src/storage"),
        ("storage.hsm", {"src/storage/new.py": "B = 2"}, None),
        ("storage.hsm", {"src/storage/hsm/__init__.py": "A = 1"}, None),
        ("storage", {"src/storage/device.py": "A = 1"}, None),
        ("requests", {"src/keys/hsm.py": "A = 1"}, None),
    ],
)
def test_a_forbidden_module_is_renamed(imports, edits, part):
    contract = CONTRACT.replace("regex: print", f"imports: {imports}")
    base = API | {"contracts/api.yaml": contract, "src/storage/hsm.py": "A = 1"}
    message = f"R forbids imports of {part}, which moves to {next(iter(edits))}"

    found = dead(base, edits | {"src/storage/hsm.py": None})

    assert [(it.status, it.message) for it in found] == ([("ESCALADE", message)] if part else [])


def test_paths_that_only_exclude():
    assert "only exclude" in dead(with_paths("'!docs'"), {"src/a.py": ""})[0].message


def test_validate_points_out_what_would_not_fire(repo):
    rules = "[{text: A, check: {imports: api.ruotes}}, {text: B, check: {regex: /todo/i}}]"
    contract = f"code_contract: {{module: m, paths: [src, lib], forbidden: {rules}}}"
    settings = "pmo: {layers: [api, db], changes: {max_lines: 400}}"
    repo.write({"contracts/m.yaml": contract, "contracts/pmo.yaml": settings})
    repo.write({"src/api/routes.py": "", "far/away/contracts/api.yaml": CONTRACT})

    result = repo.crewgate("validate")

    assert "A change has at most 400 lines (NON_CONFORME)" in result.out
    for words in (
        "far/away/contracts/api.yaml is not read",
        "no file matches lib yet",
        "did you mean 'api.routes'?",
        "the slashes around this regex",
        "the layer db names no single folder or file",
    ):
        assert words in result.err
