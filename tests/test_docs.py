"""The manual's examples are real."""

import re
import shlex
from pathlib import Path

import pytest
import yaml

from crewgate.cli import COMMANDS
from crewgate.contracts.models import ContractFile, PolicyFile
from crewgate.crews.loader import load_crew_file
from crewgate.documents import Document
from crewgate.records.verdict import PmoVerdict

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.M | re.S)


@pytest.mark.parametrize(
    "text", [text for page in PAGES for text in blocks(page, "yaml")], ids=lambda text: text[:15]
)
def test_yaml_loads_as_what_it_claims_to_be(text, tmp_path):
    top = yaml.safe_load(text)
    if "code_contract" in top:
        assert Document("docs", text).validate(ContractFile).code_contract.module
    elif "pmo" in top:
        assert Document("docs", text).validate(PolicyFile).pmo.model_fields_set
    elif "pmo_verdict" in top:
        assert PmoVerdict.model_validate(top["pmo_verdict"]).workflow
    elif {"goal", "agents", "tasks"} <= top.keys():
        (tmp_path / "crew.yaml").write_text(text)
        assert load_crew_file(tmp_path / "crew.yaml", print).tasks
    else:
        assert isinstance(top, dict)  # a fragment


@each_page
def test_links_lead_somewhere_and_commands_exist(page):
    text = page.read_text()
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", text)
    commands = re.findall(r"(?:^|`|\$ )crewgate ([a-z]+)(?=`| --| [A-Z])", text, re.M)

    assert [target for target in targets if not (page.parent / target).exists()] == []
    assert set(commands) <= set(COMMANDS)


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
