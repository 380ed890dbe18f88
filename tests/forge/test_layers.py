"""An event takes one way through the forge: read, decide, write."""

import re
from pathlib import Path

import pytest

from crewgate import forge
from support.ledgers import REVIEWED

LAYERS = ["api", "actions", "read", "decide", "write", "jobs"]


def imports_of(layer):
    files = Path(forge.__file__).with_name(layer).glob("*.py")
    text = "".join(file.read_text() for file in files)
    return set(re.findall(r"from crewgate\.forge\.([\w.]+) import", text))


@pytest.mark.parametrize("layer", LAYERS)
def test_a_folder_imports_none_that_comes_after_it(layer):
    later = LAYERS[LAYERS.index(layer) + 1 :]

    assert [name for name in imports_of(layer) if name.partition(".")[0] in later] == []


def test_deciding_holds_neither_the_api_nor_the_job():
    imports = imports_of("decide")

    assert "read.state" in imports
    assert imports.isdisjoint({"api", "api.forge", "api.client", "actions", "actions.job"})


@pytest.mark.real
def test_an_approval_reads_the_pull_request_once(github):
    pull = github.govern(REVIEWED).propose({"src/vault/keys.py": "SIZE = 8\n"})
    github.double.requests.clear()

    pull.say("maintainer", "/pmo approve Reviewed")

    assert github.double.requests.count((github.bot, "pulls/get")) == 1
    assert pull.status == "success"
