"""What can be checked of the extension without starting VS Code."""

import json
import re
import subprocess
import zipfile

import pytest

from support.crews import CACHE, crew
from support.quick_repos import QuickRepo
from vscode.rig import installing

SOURCE = installing.ROOT / "vscode/src"
RULE = "code_contract:\n  forbidden:\n    - text: 'No files: none'\n"
# A schema, the text up to the cursor, a word that is offered, and one that is not.
PLACES = [
    ("contract", "", "code_contract", "module"),
    ("contract", "code_contract:\n  paths:\n    - src/**\n\n  # note: x\n  ow", "owner", "text"),
    ("contract", "code_contract:\n  owner: ", None, "null"),
    ("contract", RULE + "      ch", "check", "owner"),
    ("contract", RULE + "    - ", "text", "owner"),
    ("contract", RULE + "      status: ", "RESERVE", "text"),
    ("contract", RULE + "      check:\n        capability: net", "network", "null"),
    ("contract", RULE + "      check: {imports: [a, b], ", "language", "network"),
    ("contract", RULE + '    - {text: "a, {b", check: {human: ', "true", "null"),
    ("contract", "code_contract:\n  forbidden:\n  - text: a\n    che", "check", "owner"),
    ("contract", "code_contract:\n  # ow", None, "owner"),
    ("policy", "pmo:\n  statuses:\n    SECRET: ", "OFF", "null"),
    ("crew", "agents:\n  writer:\n    back", "backstory", "process"),
]


@pytest.mark.real
def test_its_types_hold(tmp_path):
    installing.run("node_modules/.bin/tsc", cwd=installing.extension_copy(tmp_path))


def test_no_text_is_ever_parsed_as_markup():
    markup = re.compile(r"innerHTML|outerHTML|insertAdjacentHTML|MarkdownString")

    assert [file.name for file in SOURCE.rglob("*.js") if markup.search(file.read_text())] == []


@pytest.mark.real
def test_completion_offers_what_the_schema_allows_at_the_cursor():
    script = """
        import { readFileSync } from "node:fs";
        import { suggestions } from "./contracts/suggestions.js";
        const schema = (name) => JSON.parse(readFileSync(`../../schemas/${name}.schema.json`));
        const labels = ([name, text]) => suggestions(schema(name), text).map((each) => each.label);
        console.log(JSON.stringify(JSON.parse(process.argv[1]).map(labels)));
    """
    command = ["node", "--input-type=module", "--eval", script, json.dumps(PLACES)]

    offered = json.loads(subprocess.check_output(command, cwd=SOURCE))

    for (_, text, wanted, unwanted), labels in zip(PLACES, offered, strict=True):
        assert wanted in labels if wanted else labels == [], text
        assert unwanted not in labels, text


def test_the_package_can_be_written_where_no_editor_is_found(tmp_path):
    repo = QuickRepo(tmp_path)
    repo.crewgate("extension", "--editor", "no-such-editor").assert_refused("--output")
    repo.crewgate("extension", "--editor", "false").assert_refused("did not install")

    assert repo.crewgate("extension", "--output", "crewgate.vsix").code == 0

    with zipfile.ZipFile(tmp_path / "crewgate.vsix") as package:
        main = json.loads(package.read("extension/package.json"))["main"].removeprefix("./")
        assert {f"extension/{main}", "extension/schemas/crew.schema.json"} < {*package.namelist()}


def test_a_run_says_where_each_task_stands_until_it_ends(project):
    file, seen = project.repo.folder / ".git/crewgate/live/US-12.json", []
    project.set_up(crew(build="backend", expose="cloud"))
    project.script("backend", lambda _: seen.append(json.loads(file.read_text())) or CACHE)
    project.script("cloud", lambda _: seen.append(json.loads(file.read_text())) or "NOTHING TO DO")

    project.deliver(jobs=1)

    assert [[task["state"] for task in each["tasks"]] for each in seen] == [
        ["working", "queued"],
        ["delivered", "working"],
    ]
    assert not file.exists()
