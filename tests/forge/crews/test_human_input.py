import pytest

from support.crews import CACHE, STORY, amended, crew

pytestmark = pytest.mark.real


def test_an_approvals_reason_reaches_the_task_that_waited_for_it(github):
    team = amended(crew(build="backend"), tasks={"build": {"humanInput": True}})
    github.govern({"crews/team.yaml": team})
    github.ollama.script("backend", CACHE)
    pull = github.propose({STORY: "Cache the keys.\n"})
    assert "before it starts" in github.issues()[0]["body"]

    pull.say("maintainer", "/pmo approve Keep eight.")

    assert "Keep eight." in github.ollama.requests[0].prompt
    assert pull.status == "success"
    github.assert_verified()
