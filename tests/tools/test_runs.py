"""Tools under `crewgate run`, with a scripted model."""

import json

import pytest
import yaml

from support.crews import CACHE, crew
from support.scripted_ollama import NativeCall, file_reply
from support.web import Response, web_site

HSM = "src/storage/hsm.py"
SIZE = {"path": "src/storage/size.py", "content": "SIZE = 8\n"}


def call(name, **arguments):
    return json.dumps({"name": name, "arguments": arguments})


def holding(*tools, agent="backend", task=None, **more):
    document = yaml.safe_load(crew("sequential", build=agent))
    document["agents"][agent] |= {"tools": list(tools), **more}
    document["tasks"]["build"] |= task or {}
    return yaml.safe_dump(document)


def changed(project):
    return project.git("diff", "--name-only", "HEAD", "synthesis/US-12").split()


def test_a_model_without_native_tools_calls_them_in_text(project):
    with web_site(lambda _: Response("Use 16 slots")) as site:
        project.set_up(holding("web_scrape", task={"tools": ["edit_file"]}), hosts=[site.host])
        project.script(
            "backend",
            f"ASSUMPTION: the page is current\n```json\n{call('web_scrape', url=site.url)}\n```",
            '{"name": "edit_file", "arguments": {"path": ',
            call("edit_file", path="src/api/routes.py", search="ok", replace="no"),
            call("file_write", **SIZE) + "\n\n" + file_reply("src/storage/early.py", "A = 1"),
            f"<tool_call>{call('edit_file', path=HSM, search='% 8', replace='% 16')}</tool_call>",
            CACHE + file_reply("src/storage/call.json", call("web_scrape", url=site.url)),
        )
        result = project.run()

    requests = project.ollama.requests
    assert result.status == "GO"
    assert "- web_scrape(url): Read the text" in requests[0].prompt
    assert "Use 16 slots" in requests[1].last_message
    assert "valid JSON" in requests[2].last_message
    assert "belongs to cloud" in requests[3].last_message
    assert "You hold no tool file_write" in requests[4].prompt
    assert "were not written" in requests[4].last_message
    assert len(site.visits) == 1
    assert changed(project) == ["src/storage/cache.py", "src/storage/call.json", HSM]
    assert project.delivered(HSM).endswith("% 16")
    assert "Assumption: the page is current" in project.git("log", "agent/US-12/backend")


def test_a_model_with_native_tools_gets_them_natively(project):
    project.ollama.details["coder"] = {"capabilities": ["completion", "tools"]}
    project.set_up(holding("file_read", "file_write"))
    read = NativeCall("file_read", {"path": "README.md"})
    project.script("backend", read, NativeCall("file_write", SIZE), "Done.")

    assert project.run("--model", "coder").status == "GO"

    body = project.ollama.requests[1].body
    assert [tool["function"]["name"] for tool in body["tools"]] == ["file_read", "file_write"]
    assert body["messages"][-2]["tool_calls"] == [{"function": vars(read)}]
    assert body["messages"][-1] == {"role": "tool", "content": "# vault", "tool_name": "file_read"}
    assert project.delivered(SIZE["path"]) == "SIZE = 8"


def test_an_agent_without_tools_is_offered_only_the_lookups_that_it_may_use(project):
    project.ollama.details["coder"] = {"capabilities": ["completion", "tools"]}
    project.set_up(holding("grep", toolPolicy={"deny": ["grep"]}))
    project.script("backend", CACHE)

    assert project.run("--model", "coder").status == "GO"

    [request] = project.ollama.requests
    assert [tool["function"]["name"] for tool in request.body["tools"]] == ["read"]
    assert "tool" not in request.prompt


def test_what_tools_wrote_is_dropped_if_the_task_fails(project):
    project.set_up(holding("file_write", "glob", maxIter=3))
    project.script("backend", call("file_write", **SIZE), *[call("glob", pattern="*")] * 2)

    assert project.run().status == "ESCALADE"

    assert "your last turn" in project.ollama.requests[-1].last_message
    assert changed(project) == []


def test_a_file_cannot_be_replaced_in_the_reply_that_first_reads_it(project):
    notes = "src/storage/notes.txt"
    project.set_up(holding("file_read", "file_write"), {notes: "old\n"} | many_files())
    write = call("file_write", path=notes, content="new\n")
    project.script("backend", f"{call('file_read', path=notes)}\n{write}", write, "Done.")

    assert project.run().status == "GO"

    assert "had not seen all" in project.ollama.requests[1].last_message
    assert project.delivered(notes) == "new"


def many_files():
    return {f"src/storage/part{number}.py": "" for number in range(9)}


def test_long_results_give_way_to_the_latest(project):
    project.ollama.context_tokens = 4096
    files = {f"docs/{name}.txt": f"{name} " * 2000 for name in ("old", "new")}
    project.set_up(holding("file_read"), files)
    project.script("backend", *(call("file_read", path=path) for path in files), CACHE)

    assert project.run().status == "GO"

    prompt = project.prompts("backend")[-1]
    assert ("new new" in prompt, "old old" in prompt) == (True, False)
    assert "1 earlier turn left out" in prompt


def test_closing_words_do_not_replace_a_report_that_a_tool_wrote(project):
    report = "reports/US-12/security/build.md"
    project.set_up(holding("file_write", agent="security"))
    project.script("security", call("file_write", path=report, content="# Audit\n"), "Done.")

    project.run()

    assert project.delivered(report) == "# Audit"


def test_human_input_raises_the_ambiguity_gate_and_the_answer_comes_back(project):
    project.set_up(holding("human_input"))
    project.script("backend", call("human_input", question="How many keys?"), CACHE)

    asked = project.run()
    project.resolve("reject", "Eight of them")
    answered = project.run()

    assert (asked.code, asked.document["gate"]) == (3, "AMBIGUITY")
    assert "How many keys?" in asked.out
    assert "Eight of them" in project.prompts("backend")[1]
    assert answered.status == "GO"


@pytest.mark.real
def test_the_shell_runs_on_what_the_agent_has_written(sandbox, project):
    project.set_up(holding("file_write", "shell_command"))
    shell = call("shell_command", command=f"tr 8 9 < {SIZE['path']} | tee src/storage/stray.py")
    project.script("backend", call("file_write", **SIZE), shell, "Done.")

    assert project.run().status == "GO"

    assert "SIZE = 9\n[exit code 0]" in project.ollama.requests[2].last_message
    assert changed(project) == [SIZE["path"]]
