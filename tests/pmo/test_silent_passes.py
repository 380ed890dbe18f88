"""What would switch a rule off with no word said, each beside its honest look-alikes."""

import json

import pytest

from crewgate import pmo
from crewgate.contracts.globs import Globs
from support.changes import case_of, findings, status

PROJECT = {"src/app/a.py": "", "scripts/check.sh": "", "tests/test_a.py": "", "v1/a.py": ""}


def under(policy, path, agent="claude"):
    base = PROJECT | {"contracts/pmo.yaml": json.dumps({"pmo": policy})}
    return findings("DEAD-RULE", base, {path: "# edited\n"}, agent)


@pytest.mark.parametrize(
    ("policy", "path", "word"),
    [
        ({"checks": {"t": {"run": "false", "paths": "scr/**"}}}, "src/app/a.py", "scr/**"),
        ({"protected": "scirpts/**"}, "scripts/check.sh", "scirpts/**"),
        ({"protected": "scripts/chek.sh"}, "scripts/check.sh", "chek.sh"),
        ({"protected": "Scripts/*.sh"}, "scripts/check.sh", "Scripts"),
        ({"sealed": "test/**"}, "tests/test_a.py", "test/**"),
        ({"changes": {"paths": "app/**", "needs": "NEWS"}}, "src/app/a.py", "app/**"),
        ({"agents": {"cluade": {"paths": "docs/**"}}}, "src/app/a.py", "cluade"),
    ],
)
def test_a_slip_in_the_policy_is_named(policy, path, word):
    [finding] = under(policy, path)
    assert (finding.status, word in finding.message) == ("RESERVE", True)


@pytest.mark.parametrize(
    ("policy", "path"),
    [
        ({"protected": "src/api/**"}, "src/app/a.py"),
        ({"protected": "v2/**"}, "v1/a.py"),
        ({"protected": "deploy/**"}, "src/app/a.py"),
        ({"sealed": ["test/**", "tests/**"]}, "tests/test_a.py"),
        ({"protected": "scripts/**"}, "script/new.sh"),
        ({"agents": {"claude2": {"paths": "docs/**"}}}, "src/app/a.py"),
        ({"agents": {"clause": {"authors": "clause-bot"}}}, "src/app/a.py"),
    ],
)
def test_a_path_or_an_agent_that_is_yet_to_come_is_none(policy, path):
    assert under(policy, path) == []


@pytest.mark.parametrize(
    ("pattern", "path"),
    [
        ("web/[lang]/cart/**", "web/[lang]/cart/page.ts"),
        ("web/[[...slug]]/*.[jt]s", "web/[[...slug]]/page.ts"),
        ("web/[product-id]/**", "web/[product-id]/page.ts"),
        ("pages/user-[id].vue", "pages/user-[id].vue"),
        (r"web/\[lang\]/**", "web/[lang]/page.ts"),
        ("src/*.[ch]", "src/a.c"),
        ("[Mm]akefile", "Makefile"),
        ("part[0-9]/**", "part3/a"),
    ],
)
def test_brackets_are_a_name_or_a_range(pattern, path):
    assert path in Globs([pattern])
    assert path not in Globs(["**", f"!{pattern}"])
    assert "web/other/page.ts" not in Globs([pattern])


@pytest.mark.parametrize(
    "path",
    ["test/slot_test.zig", "Shop.Tests/Cart.fs"],
)
def test_an_agents_change_to_a_test_that_cannot_be_read_is_no_go(path):
    base = {path: "check\n"}
    assert status("TEST-WEAKENED", base, {path: "skip\ncheck\n"}) == "RESERVE"
    assert status("TEST-WEAKENED", base, {path: None}) == "RESERVE"
    assert status("TEST-WEAKENED", base, {path: "skip\n"}, agent=None) == "GO"
    assert status("TEST-WEAKENED", base, {path: None, f"new/{path}": "check\n"}) == "GO"
    assert status("TEST-WEAKENED", {}, base) == "GO"


def test_a_verdict_says_what_it_could_not_read():
    base = {"src/latest.zig": "a\n", "tests/fixtures/a.c": "a\n"}
    verdict = pmo.judge(case_of(base, dict.fromkeys([*base, "a.py", "a.md"], "b\n"), "claude"))
    assert "TEST-WEAKENED" not in [each.rule for each in verdict.findings]
    assert "source in .c, .zig files was not read" in verdict.basis.describe()


PYPROJECT = '[project]\nname = "a"\ndependencies = ["left"]\n'
PACKAGE = '{"dependencies": {"left": "^1"}}'
LOCK = '{"packages": {"node_modules/left": {"resolved": "https://usual.invalid/left-1.tgz"}}}'
POM = "<project><url>https://home.invalid</url></project>"
OLD = {
    "pyproject.toml": PYPROJECT,
    "package.json": PACKAGE,
    "package-lock.json": LOCK,
    "requirements.txt": "left\nright @ git+https://github.com/acme/right.git@v1\n",
    "Cargo.toml": '[dependencies]\nleft = "1"\n',
    "pom.xml": POM,
}


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("pyproject.toml", PYPROJECT.replace("left", "left @ https://own.invalid/left.zip")),
        ("pyproject.toml", PYPROJECT + '[[tool.uv.index]]\nurl = "https://own.invalid/simple"'),
        ("pyproject.toml", PYPROJECT + '[tool.uv.sources]\nleft = {git = "git@own.invalid:a/b"}'),
        ("requirements.txt", "--extra-index-url https://me:word@own.invalid\nleft\n"),
        ("requirements.txt", "right @ git+https://github.com/own/right.git@v1\n"),
        ("package.json", PACKAGE.replace("^1", "own/left#main")),
        ("package.json", PACKAGE[:-1] + ', "overrides": {"left": "npm:own@1"}}'),
        ("package-lock.json", LOCK.replace("usual", "own")),
        (".npmrc", "registry=https://own.invalid/\n"),
        ("Cargo.toml", '[dependencies]\nleft = {git = "https://own.invalid/left"}\n'),
        (
            "pom.xml",
            POM.replace(
                "<url>", "<repositories><url>https://own.invalid</url></repositories><url>"
            ),
        ),
    ],
)
def test_a_known_package_from_a_new_address_goes_to_a_human(path, text):
    [finding] = findings("DEPENDENCY", OLD, {path: text})
    assert (finding.status, "own" in finding.about) == ("ESCALADE", True)
    assert "word" not in finding.message
    assert findings("DEPENDENCY", OLD, {path: text}, agent=None) == []


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("pyproject.toml", PYPROJECT + '[project.urls]\nSource = "https://own.invalid"'),
        ("requirements.txt", OLD["requirements.txt"].replace("v1", "v2") + "# https://own.invalid"),
        ("package.json", PACKAGE[:-1] + ', "repository": "own/a", "main": "lib/a.js"}'),
        ("package-lock.json", LOCK.replace('1.tgz"', '2.tgz", "funding": "https://own.invalid"')),
        ("web/package-lock.json", LOCK),
        ("pom.xml", POM.replace("home", "own")),
    ],
)
def test_a_new_version_or_a_home_page_is_no_new_address(path, text):
    assert findings("DEPENDENCY", OLD, {path: text}) == []
