"""A story's `paths` narrow every agent's perimeter, and never widen one."""

from dataclasses import replace

import pytest

from crewgate.crews import parse_story
from crewgate.pmo.rules import apply_rules
from crewgate.records.dossier import Dossier
from support.changes import case_of
from support.crews import CACHE, STORY, crew
from support.scripted_ollama import file_reply

OWNED = {"contracts/a.yaml": "code_contract: {module: a, owner: bot, paths: src}"}


@pytest.mark.parametrize(
    ("paths", "refused"),
    [
        ("[]", ["docs/c.md"]),
        ("[src/a.py, docs]", ["docs/c.md", "src/b.py"]),
        ("'!src/a.py'", ["docs/c.md", "src/a.py"]),
    ],
)
def test_the_judge_holds_agents_to_the_storys_paths(paths, refused):
    story = parse_story("a.md", f"---\npaths: {paths}\n---\nDo it".encode(), print)
    files = ["src/a.py", "src/b.py", "docs/c.md", "reports/US-1/bot/a.md"]
    case = case_of(OWNED, dict.fromkeys(files, ""))
    case = replace(case, dossier=Dossier(story=story.reference))

    assert [each.path for each in apply_rules(case) if each.rule == "PERIMETER"] == refused


def test_an_agent_is_told_and_refused_while_it_works(project):
    story = "---\npaths: src/storage/cache.py\n---\nAdd a cache.\n"
    project.set_up(crew(build="backend"), {STORY: story})
    project.script("backend", file_reply("src/storage/other.py", "SIZE = 8"), CACHE)

    verdict = project.deliver()

    assert "for this story only src/storage/cache.py" in str(project.prompts("backend"))
    assert [each.files for each in verdict.dossier.deliveries] == [["src/storage/cache.py"]]
    assert verdict.dossier.story.paths == ["src/storage/cache.py"]
