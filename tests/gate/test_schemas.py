"""The published schemas are current, and agree with the loaders."""

import json
import runpy
from pathlib import Path

import pytest
import yaml
from jsonschema import Draft202012Validator

from crewgate.base.documents import Document
from crewgate.base.errors import ConfigError
from crewgate.contracts.models import ContractFile, PolicyFile
from crewgate.crews.loader import load_crew_file
from support.ledgers import escalate, resolve

ROOT = Path(__file__).parents[2]
LOADERS = {
    "contract": lambda file: Document(file.name, file.read_bytes()).validate(ContractFile),
    "policy": lambda file: Document(file.name, file.read_bytes()).validate(PolicyFile),
    "crew": lambda file: load_crew_file(file, lambda warning: None, strict_tools=False),
}
CREW = "{goal: g, agents: {a: {role: r, goal: g%s}}, tasks: {t: {description: d, %s}}%s}"
GOOD = [
    ("contract", "code_contract: {module: 12, paths: src/**, owner: , forbidden: Network access}"),
    (
        "contract",
        "code_contract: {module: m, invariants: [null, a, {text: b, status: non conforme}]}",
    ),
    (
        "contract",
        "code_contract: {module: m, forbidden: {text: a, except: x, check: {capability: Network}}}",
    ),
    ("contract", "code_contract: {module: m, forbidden: [{text: a, check: {human: 'yes'}}]}"),
    ("contract", "code_contract: {module: m, forbidden: [{text: a, check: {imports: a.b}}]}"),
    ("policy", ""),
    ("policy", "pmo:"),
    ("policy", f"pmo: {{layers: [a | b, [c, d], e], extends: ../policy@{'a' * 40}}}"),
    ("policy", "pmo: {layers: {order: a > b, indirect: true}, changes: {max_lines: 9}}"),
    ("policy", "pmo: {layers: [{order: [a, b]}], changes: [{paths: src, needs: [tests]}]}"),
    ("policy", "pmo: {mode: Observe, statuses: {secret: off, CHECK: reserve}, max_rework: '3'}"),
    (
        "policy",
        "pmo: {agents: {copilot: , bot: {authors: Bot}}, approvers: maintainer, checks: {a: true}}",
    ),
    ("crew", CREW % ("", "expectedOutput: e", "")),
    ("crew", CREW % (", max_iter: 2, tools: [x]", "expected_output: e, human_input: true", "")),
    ("crew", CREW % (", llm: {topP: 1}", "expectedOutput: e", ", llm: qwen, process: Parallel")),
    ("crew", CREW % (", llm: {thinking: true}", "expectedOutput: e, priority: HIGH", "")),
    ("crew", CREW % ("", "expectedOutput: e, outputSchema: '{}'", ", memoryProvider: sqlite")),
    *(("crew", file.read_text()) for file in sorted(ROOT.glob("crews/*.yaml"))),
]
BAD = [
    ("contract", "code_contract: {paths: src/**}"),
    ("contract", "code_contract: {module: m, forbiden: [a]}"),
    ("contract", "code_contract: {module: m, forbidden: [{text: a, check: {capability: disk}}]}"),
    ("contract", "code_contract: {module: m, forbidden: [{text: a, status: GO}]}"),
    ("policy", "pmo: {mode: loud}"),
    ("policy", "pmo: {max_rework: -1}"),
    ("policy", "pmo: {statuses: {SECRET: fine}}"),
    ("crew", CREW % ("", "agent: a", "")),
    ("crew", CREW % ("", "expectedOutput: e, priority: urgent", "")),
    ("crew", CREW % (", rol: r", "expectedOutput: e", "")),
]


def load(kind, text, folder):
    (folder / "file.yaml").write_text(text)
    return LOADERS[kind](folder / "file.yaml")


def validator(path):
    schema = json.loads((ROOT / path).read_text())
    Draft202012Validator.check_schema(schema)
    return Draft202012Validator(schema)


def test_the_files_are_what_the_script_writes():
    files = runpy.run_path(str(ROOT / "scripts/write_schemas.py"))["schema_files"]()

    stale = [path for path, content in files.items() if (ROOT / path).read_text() != content]

    assert not stale, "run `python scripts/write_schemas.py`"


@pytest.mark.parametrize(("kind", "text"), GOOD, ids=range(len(GOOD)))
def test_what_a_loader_accepts_its_schema_accepts(kind, text, tmp_path):
    assert load(kind, text, tmp_path)
    validator(f"schemas/{kind}.schema.json").validate(yaml.safe_load(text))


@pytest.mark.parametrize(("kind", "text"), BAD, ids=range(len(BAD)))
def test_common_mistakes_are_refused_by_both(kind, text, tmp_path):
    with pytest.raises(ConfigError):
        load(kind, text, tmp_path)
    assert not validator(f"schemas/{kind}.schema.json").is_valid(yaml.safe_load(text))


def test_the_ledgers_files_are_valid(vault):
    resolve(escalate(vault), "approve", "--until", "2999-01-01")

    for name, kind in (("001", "verdict"), ("001.decision", "decision"), ("002", "verdict")):
        record = yaml.safe_load(vault.git("show", f"pmo/verdicts:verdicts/US-1/{name}.yaml"))
        schema = validator(f"verdicts/{kind}.schema.json")
        schema.validate(record)
        assert not schema.is_valid(record | {"format": 2})
