import pytest

from support.crews import amended, crew


def test_each_rule_is_shown_with_what_it_is_bound_to(vault):
    prose = "code_contract: {module: m, paths: lib, invariants: [Never call a shell]}"
    vault.write({"contracts/lib.yaml": prose, "crews/team.yaml": crew(build="backend")})

    result = vault.crewgate("validate")

    assert result.code == 0
    assert "bound to capability: filesystem" in result.out
    assert "unchecked; try `check: {capability: subprocess}`" in result.out
    assert "build: backend" in result.out
    assert "no file matches lib" in result.err


def test_faults_in_contracts_and_crews_are_reported_together(vault):
    vault.write({"contracts/api.yaml": "code_contract: {modul: a}", "crews/team.yaml": "goal: ["})

    vault.crewgate("validate").assert_refused("contracts/api.yaml:1", "crews/team.yaml:2")


def test_one_file_of_any_kind(vault):
    vault.write({"US-3.md": "---\nacceptance: make\n---\nCache.", "team.yml": crew(a="backend")})

    def read(path):
        return vault.crewgate("validate", path, "--format", "json").document

    assert read("US-3.md")["stories"][0]["acceptance"] == ["make"]
    assert read("team.yml")["crews"][0]["name"] == "team"
    assert read("contracts/api.yaml")["modules"][0]["owner"] == "cloud"


AGENT = """from crewgate import agent, skill
open("ran", "w").close()
@agent(name="w", version="1", description="d")
class Worker:
    @skill("cache.write")
    async def write(self): ...
"""


def with_python_agent(vault, source, skill="cache.write"):
    member = {"backend": {"class": "crews/agents/w.py:Worker"}}
    team = amended(crew(build="backend"), agents=member, tasks={"build": {"skill": skill}})
    vault.write({"crews/team.yaml": team, "crews/agents/w.py": source})


def test_a_python_agent_runs_only_when_asked(vault):
    with_python_agent(vault, AGENT)

    assert (
        vault.crewgate("validate").code == vault.crewgate("validate", "crews/team.yaml").code == 0
    )
    assert not (vault.folder / "ran").exists()
    assert vault.crewgate("validate", "--import-agents").code == 0
    assert (vault.folder / "ran").exists()


@pytest.mark.parametrize(
    ("source", "problem"),
    [
        ("class Worker(:", "w.py:1: SyntaxError"),
        ("X = 1\nreturn", "w.py:2: SyntaxError"),
        (AGENT.replace("Worker", "Walker"), "no agent is named Worker"),
        ("class Worker: ...", "not under @agent"),
        (AGENT.replace("cache.write", "cache.writ"), "did you mean 'cache.writ'"),
    ],
)
def test_a_python_agents_faults_are_found_by_reading(vault, source, problem):
    with_python_agent(vault, source)

    vault.crewgate("validate").assert_refused(problem, "the agent backend of the crew team")


@pytest.mark.parametrize(
    "source", ["from .other import Worker", AGENT.replace("Worker:", "Worker(Base):")]
)
def test_what_reading_cannot_tell_is_no_fault(vault, source):
    with_python_agent(vault, source, skill="inherited")

    result = vault.crewgate("validate")

    assert (result.code, "was read, not run" in result.err) == (0, True)


def test_a_memory_that_leaves_the_machine_is_pointed_out(vault):
    team = amended(crew(build="backend"), memory=True, memoryProvider="pinecone")
    vault.write({"crews/team.yaml": team})

    assert "notes off this machine" in vault.crewgate("validate").err


def test_every_mistake_of_every_file_is_reported(repo):
    contract = """\
        code_contract:
          module: a
          pathz: [src]
          forbidden:
            - {text: One, check: {regex: "("}}
            - {text: Two, status: maybe}
        """
    repo.write(
        {"contracts/a.yaml": contract, "contracts/pmo.yaml": "pmo:\n  mode: x\n  timeout: y"}
    )
    in_a = ("a.yaml:3: unknown key", "a.yaml:5: unusable regex", "a.yaml:6: status")

    repo.crewgate("validate").assert_refused(*in_a, "pmo.yaml:2", "pmo.yaml:3")
    repo.crewgate("validate", "contracts/a.yaml").assert_refused(*in_a)


@pytest.mark.parametrize(
    ("rule", "fault"),
    [
        ("check: {regex: 'a\\b'}, refuses: a, allows: ab", None),
        ("check: {regex: a}, refuses: a, allows: ab", "refuses example 1 of 'allows'"),
        ("check: {regex: c}, refuses: [c, a], status: off", "allows example 2 of 'refuses'"),
        ("check: {regex: a}, refuses: {path: lib/a.py, text: a}", "outside its paths"),
        ("check: {imports: [os]}, refuses: 'import os', allows: 'def ('", "cannot be tried"),
        ("check: {in: subject, require: ^fix}, refuses: Add, allows: fix it", None),
        ("check: {in: branch, require: ^fix}, refuses: add, allows: fix/a", None),
        ("check: {files: [modified]}, refuses: src/a.py, allows: lib/a.py", None),
        ("check: {needs: [NEWS]}, refuses: src/a.py, allows: {path: src/a.py, with: NEWS}", None),
    ],
)
def test_a_rules_examples_are_run(repo, rule, fault):
    contract = f"code_contract:\n  module: src\n  forbidden:\n    - {{text: No, {rule}}}\n"
    repo.write({"src/a.py": "x = 1\n", "contracts/src.yaml": contract})
    result = repo.crewgate("validate")

    if fault:
        result.assert_refused("contracts/src.yaml:4", fault)
    else:
        assert result.code == 0
