"""The manual's examples are real."""

import ast
import difflib
import re
import runpy
import shlex
from pathlib import Path

import msgspec
import pytest
import yaml

from crewgate.cli import COMMANDS
from crewgate.cli.options import Format
from crewgate.records.rules import BUILT_IN_RULES
from crewgate.records.verdict import PmoVerdict

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.M | re.S)


@pytest.mark.parametrize(
    "text", [text for page in PAGES for text in blocks(page, "yaml")], ids=lambda text: text[:15]
)
def test_yaml_is_valid_as_what_it_claims_to_be(text, repo):
    top = yaml.safe_load(text)
    if "pmo_verdict" in top:
        assert msgspec.convert(top["pmo_verdict"], PmoVerdict).workflow
        return
    is_crew = {"goal", "agents", "tasks"} <= top.keys()
    if not (is_crew or top.keys() & {"pmo", "code_contract"}):
        return  # a fragment of one, or another tool's file
    repo.commit({"block.yaml": text, "vault/keys.py": ""})

    for form in Format:
        result = repo.crewgate("validate", "block.yaml", "--format", form)
        # The example's class is in no file here.
        assert result.code == 0 or (is_crew and "class:" in text and "(the agent " in result.err), (
            result.err
        )


@each_page
def test_links_lead_somewhere_and_commands_exist(page):
    text = page.read_text()
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", text)
    commands = re.findall(r"(?:^|`|\$ )crewgate ([a-z]+)(?=`| --| [A-Z])", text, re.M)

    assert [target for target in targets if not (page.parent / target).exists()] == []
    assert set(commands) <= set(COMMANDS)


@each_page
def test_links_to_headings_lead_to_one(page):
    def anchors(target):
        headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
        return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}

    links = re.findall(r"\]\((?!https?:)([^)#]*)#([^)]+)", page.read_text())

    assert [
        f"{file}#{anchor}"
        for file, anchor in links
        if anchor not in anchors(page.parent / (file or page.name))
    ] == []


def test_the_index_lists_every_page_and_the_readme_links_its_groups():
    index, readme = (ROOT / "docs/README.md").read_text(), (ROOT / "README.md").read_text()
    pages = {page.name for page in ROOT.glob("docs/*.md")} - {"README.md"}
    unlisted = sorted(name for name in pages if f"]({name})" not in index)

    assert not unlisted, f"Add these to a group in docs/README.md: {unlisted}"
    assert all(f"(docs/README.md#{group})" in readme for group in ("start", "how-to", "reference"))


@pytest.fixture(scope="module")
def reference():
    return runpy.run_path(str(ROOT / "scripts/write_reference.py"))


def test_every_key_and_rule_is_described_and_no_other(reference):
    words, mend = reference["WORDS"], "Correct scripts/reference.yaml"

    for section in words["keys"]:
        assert section["keys"].keys() == reference["keys_of"](section).keys(), mend
    assert words["rules"].keys() == BUILT_IN_RULES.keys(), mend


def test_the_tables_of_keys_and_rules_are_current(reference):
    stale = [page.name for page, text in reference["pages"]().items() if page.read_text() != text]

    assert not stale, f"Run `python scripts/write_reference.py`, which rewrites {stale}"


def test_the_page_of_commands_is_complete():
    script = runpy.run_path(str(ROOT / "scripts/write_commands.py"))
    pages = (script["PAGE"].read_text().splitlines(), script["page"]().splitlines())

    changes = "\n".join(difflib.unified_diff(*pages, "docs/commands.md", "wanted", lineterm=""))

    assert not changes, f"Run `python scripts/write_commands.py`, which does this:\n{changes}"


def test_troubleshooting_quotes_messages_that_exist():
    source = ROOT / "bot/crewgate"
    nodes = (
        node for file in source.rglob("*.py") for node in ast.walk(ast.parse(file.read_text()))
    )
    texts = [str(node.value) for node in nodes if isinstance(node, ast.Constant)]
    said = "\n".join([*texts, *(file.read_text() for file in source.rglob("*.j2"))])
    cells = re.findall(r"^\| (`.*?`) \|", (ROOT / "docs/troubleshooting.md").read_text(), re.M)
    quoted = [part for cell in cells for each in cell.split("`")[1::2] for part in each.split("…")]

    gone = [part for part in quoted if part.strip() not in said]

    assert quoted
    assert not gone, f"crewgate no longer says these, so correct docs/troubleshooting.md: {gone}"


def test_the_readmes_first_steps_work(repo):
    repo.commit({"shop/__init__.py": "", "shop/cart.py": "TOTAL = 0\n"})
    repo.commit({"shop/tax.py": "RATE = 0.2\n"})
    repo.git("branch", "my-branch")
    [steps] = [text for text in blocks(ROOT / "README.md", "sh") if "crewgate init" in text]

    for line in steps.replace(" && ", "\n").splitlines():
        program, *arguments = shlex.split(line, comments=True)
        if program == "git":
            repo.git(*arguments)
        else:
            result = repo.crewgate(*arguments)
            assert result.code == 0, result.err

    assert result.out.startswith("GO")
