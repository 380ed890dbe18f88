import subprocess
import sys

import pytest

from crewgate.base.errors import CrewgateError
from crewgate.tools.context import ToolContext
from crewgate.tools.definition import MAX_RESULT, ToolError, tool
from crewgate.tools.registry import get_tool, register, tool_names, unregister
from crewgate.tools.toolbox import Toolbox


@pytest.fixture
def toolbox():
    @register
    @tool
    def repeat(context: ToolContext, text: str, times: int = 2):
        """Repeat a text."""
        return {"hosts": context.hosts, "text": text * times, "each": 1 / times}

    yield Toolbox(["repeat"], ToolContext(files=None, hosts=["a.example"]))
    unregister("repeat")


def test_a_function_becomes_a_tool(toolbox):
    result = toolbox.call("repeat", {"text": "é", "times": "4"})

    assert result == '{"hosts": ["a.example"], "text": "éééé", "each": 0.25}'
    assert "repeat" in tool_names()
    assert list(get_tool("repeat").parameters["properties"]) == ["text", "times"]
    assert len(toolbox.call("repeat", {"text": "x", "times": 10**6})) < MAX_RESULT + 100


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("repeat", {}, r"text: Field required.*repeat\(text, times\?\)"),
        ("repeat", {"text": "a", "context": 1}, "context: Extra inputs"),
        ("repeat", {"text": "a", "times": 0}, "repeat failed: ZeroDivisionError"),
        ("grep", {"pattern": "a"}, "You hold no tool grep. Yours: repeat"),
    ],
)
def test_a_bad_call_says_what_to_do(toolbox, name, arguments, message):
    with pytest.raises(ToolError, match=message):
        toolbox.call(name, arguments)


def test_a_bad_definition_is_refused():
    def grep():
        """Takes a built-in name."""

    def silent(): ...

    async def later():
        """Is async."""

    def many(*words):
        """Has no named input."""

    faults = {grep: "exists already", silent: "docstring", later: "async", many: "by name"}
    for function, message in faults.items():
        with pytest.raises(CrewgateError, match=message):
            register(tool(function))
    with pytest.raises(CrewgateError, match="did you mean 'web_scrape'"):
        get_tool("web_scraper")


def python(code, folder):
    return subprocess.check_output([sys.executable, "-c", code], cwd=folder, text=True).split("\n")


def test_an_installed_package_adds_tools_but_replaces_none(tmp_path):
    (tmp_path / "acme.py").write_text(
        "from crewgate.tools.definition import tool\n@tool\ndef shout(text: str): 'Shout.'\n"
    )
    (info := tmp_path / "acme-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: acme\nVersion: 1\n")
    points = "loud = acme:shout\ngrep = acme:shout\ngone = acme:gone\nplain = acme:tool\n"
    (info / "entry_points.txt").write_text(f"[crewgate.tools]\n{points}")
    code = """if True:
        import sys
        from crewgate.tools.registry import get_tool, tool_names
        print("loud" in tool_names(), {"acme", "httpx", "pydantic"} & set(sys.modules))
        for name in ("loud", "grep", "gone", "plain"):
            try: print(get_tool(name).signature)
            except Exception as error: print(error)
    """

    listed, loud, grep, gone, plain, _ = python(code, tmp_path)

    assert (listed, loud) == ("True set()", "loud(text)")
    assert grep.startswith("grep(pattern")
    assert "does not load: AttributeError" in gone
    assert "decorate the function with @tool" in plain
