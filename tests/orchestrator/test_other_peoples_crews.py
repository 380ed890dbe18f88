"""Crews written as for CrewAI and Orkeon. CREWGATE_CREWS may name a folder with more of them."""

import os
import shutil
from pathlib import Path

import pytest

from crewgate.crews.crewai import import_crewai
from support.crews import STORY

FOLDERS = [Path(__file__).with_name("foreign_crews"), os.environ.get("CREWGATE_CREWS")]
CREWS = sorted(path for each in FOLDERS if each for path in Path(each).iterdir() if path.is_dir())


@pytest.mark.parametrize("source", CREWS, ids=lambda path: path.name)
def test_it_loads_or_imports_and_runs_to_a_verdict(project, source):
    if (source / "agents.yaml").exists():
        files = import_crewai(source, "team", project.said.append)
        project.repo.write({f"crews/team/{name}": text.encode() for name, text in files.items()})
    else:
        shutil.copytree(source, project.repo.folder / "crews/team")
    project.repo.commit({STORY: "Do the crew's job.\n"})
    project.ollama._next_reply = lambda request: (
        '{"approved": true, "reason": "Fine", "steps": ["Do it"]}'
        if "format" in request.body
        else "The report."
    )

    verdict = project.deliver(model="local")

    assert verdict.status == "GO"
    assert all(delivery.files for delivery in verdict.dossier.deliveries)
    texts = "".join(file.read_text() for file in source.rglob("*.yaml"))
    for cloud in ("openai/gpt", "deepseek-chat"):
        named = [line for line in project.said if cloud in line and "--model" in line]
        assert bool(named) == (f": {cloud}" in texts)
