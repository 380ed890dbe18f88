import pytest

from crewgate import AgentConfigError, agent, on_message, orchestrated, skill
from crewgate.agents.sdk.loader import load_agent
from crewgate.agents.sdk.manifest import manifest_of

declared = agent(name="a", version="0.1.0", description="An agent.")
planned = orchestrated(system_prompt="Plan it.")


def class_of(**members):
    return type("A", (), members)


def a_skill(id="foo.bar"):
    async def bar(self, ctx, name: str, count: int = 2): ...

    return skill(id)(bar)


def a_listener():
    async def listen(self, message, history, ctx): ...

    return on_message(listen)


def with_keys(**keys):
    return agent(**{"name": "a", "version": "1", "description": "d", **keys})


@pytest.mark.parametrize(
    ("declare", "problem"),
    [
        (lambda: orchestrated(system_prompt=" \n"), "non-empty string"),
        (lambda: orchestrated(system_prompt=None), "non-empty string"),
        (lambda: planned(len), "goes on a class"),
        (lambda: declared(len), "goes on a class"),
        (lambda: declared(planned(class_of(bar=a_skill()))), "mutuellement exclusif"),
        (lambda: declared(planned(class_of(on=a_listener()))), "mutually exclusive"),
        (lambda: declared(class_of()), "no handler"),
        (lambda: declared(planned(class_of(__init__=lambda self, x: None))), "no argument"),
        (lambda: declared(planned(class_of(on_plan_complete=lambda self: ""))), "step_results"),
        (lambda: declared(class_of(a=a_listener(), b=a_listener())), "only one"),
        (lambda: declared(class_of(a=a_skill(), b=a_skill())), "two skills"),
        (lambda: skill("a.b")(lambda self: None), "async def"),
        (lambda: skill(len), "dotted id"),
        (lambda: with_keys(name=""), "name must be"),
        (lambda: with_keys(tools_required="grep"), "a list of names"),
        (lambda: with_keys(tools_requiring_approval=["grep"]), "not in tools_required"),
        (lambda: with_keys(datasources=["../x"]), "names no datasource"),
    ],
)
def test_a_wrong_declaration_fails_at_load(declare, problem):
    with pytest.raises(AgentConfigError, match=problem):
        declare()


def test_decorators_return_the_class_itself():
    cls = class_of()

    assert declared(planned(cls)) is cls


def test_a_skills_schema_comes_from_its_parameters():
    schema = manifest_of(declared(class_of(bar=a_skill()))).skills["foo.bar"].input_schema

    assert {key: value["type"] for key, value in schema["properties"].items()} == {
        "name": "string",
        "count": "integer",
    }
    assert schema["required"] == ["name"]


HEAD = "from crewgate import agent, orchestrated\n"
BODY = (
    "@agent(name='a', version='1', description='d', {})\n"
    "@orchestrated(system_prompt='Plan.')\nclass A: pass\n"
)


@pytest.mark.parametrize(
    ("source", "problem"),
    [
        ("x = 1\n", "x/a.py: no class here is under @agent"),
        ("\ndef (\n", "x/a.py:2: SyntaxError"),
        ("\n\nraise SystemExit(1)\n", "x/a.py:3: SystemExit"),
        ("from . import helper\n", "x/helper.py:1: ZeroDivisionError"),
        (HEAD + BODY.format("tools_required=['grepp']"), "did you mean 'grep'"),
        (HEAD + BODY.format("datasources=['team']"), "x/datasources/team is missing"),
        (HEAD + BODY.format("datasources=['bad']"), "x/datasources/bad.yaml"),
    ],
)
def test_a_file_that_does_not_load_is_named_with_its_line(source, problem):
    files = {"x/a.py": source.encode(), "x/helper.py": b"1 / 0", "x/datasources/bad.yaml": b"a: ["}

    with pytest.raises(AgentConfigError, match=problem):
        load_agent(files.get, "x/a.py")


def test_a_file_saved_on_windows_loads_alike():
    source = (HEAD + BODY.format("datasources=['team']")).replace("\n", "\r\n")
    files = {"a.py": source.encode("utf-8-sig"), "datasources/team.yaml": "é: 1".encode("utf-16")}

    assert load_agent(files.get, "a.py").datasources == {"team": {"é": 1}}
