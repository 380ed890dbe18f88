import os

from support.scripted_ollama import ScriptedOllama


def examine(repo, host, *flags):
    environment = {**os.environ, "OLLAMA_HOST": host}
    result = repo.crewgate("doctor", "--format", "json", *flags, env=environment)
    return result.code, {each["check"]: each for each in result.document["checks"]}


def test_a_ready_machine_and_a_missing_model(vault):
    with ScriptedOllama(models=["tiny:latest"]) as ollama:
        code, checks = examine(vault, ollama.host, "--model", "tiny")
        _, lacking = examine(vault, ollama.host)

    assert code == 0
    assert {checks[name]["state"] for name in ("git", "contracts", "ollama", "model")} == {"ok"}
    assert "the first run fetches it" in lacking["model"]["detail"]


def test_a_problem_comes_with_its_fix_and_the_rest_is_still_examined(repo):
    with ScriptedOllama() as ollama:
        code, checks = examine(repo, ollama.host)

    assert (code, checks["ollama"]["state"]) == (2, "ok")
    assert "make a first commit" in checks["repository"]["detail"]
