import ollama
import pytest

from crewgate.agents.task.history import Turn, TurnHistory
from crewgate.llm.model import Message, ToolCall
from crewgate.llm.ollama.downloads import server_tag
from crewgate.llm.ollama.server import connect
from crewgate.tools.registry import get_tool, tool_names
from support.real_ollama import TINY_MODEL, real_ollama

# Ollama finds a model's tool support in its template.
TEMPLATE = """{{ range .Tools }}{{ .Function.Name }} {{ end }}{{ range .Messages }}{{ .Content }}
{{ range .ToolCalls }}{"name": "{{ .Function.Name }}", "arguments": {{ .Function.Arguments }}}
{{ end }}{{ end }}"""


@pytest.mark.real
def test_the_real_server_takes_every_tool_and_a_history_of_calls():
    offered = [get_tool(name).offer for name in tool_names()]
    task = [Message("user", "Find the keys.")]
    calls = TurnHistory(has_native_calls=True)
    calls.turns.append(Turn(ToolCall("grep", {"pattern": "key"}), ""))
    history = calls.messages([])
    with real_ollama() as host, connect(host) as server:
        ollama.Client(host).create("with-tools", from_=server_tag(TINY_MODEL), template=TEMPLATE)
        plain, able = server.model(TINY_MODEL), server.model("with-tools")

        def size(messages, tools=()):
            return able.chat(messages, max_tokens=1, temperature=0, tools=tools).prompt_tokens

        assert (plain.calls_tools, able.calls_tools) == (False, True)
        assert size(task) + len(offered) < size(task, offered) < size(task + history, offered) - 10
