import pytest

from crewgate.base.errors import CrewgateError
from support.web import Response, web_site


@pytest.mark.real
def test_a_command_sees_pending_changes_and_leaves_nothing(sandbox, tools, vault):
    call = tools()
    call("file_write", path="src/storage/size.py", content="SIZE = 8\n")

    first = call("shell_command", command="cat src/storage/size.py; rm README.md; touch x; exit 3")
    second = call("shell_command", command="ls")

    assert first == "SIZE = 8\n[exit code 3]"
    assert second == "README.md\ncontracts\nsrc\n[exit code 0]"
    assert vault.git("status", "--porcelain") == ""


@pytest.mark.real
def test_a_command_reaches_no_host_token_or_memory(sandbox, tools, vault, monkeypatch):
    monkeypatch.setenv("DEPLOY_TOKEN", "private words")
    (vault.folder / ".git/crewgate").mkdir()
    (notes := vault.folder / ".git/crewgate/notes").write_text("private words")
    with web_site(lambda _: Response("private words")) as site:
        call = tools({"contracts/pmo.yaml": f"pmo: {{hosts: ['{site.host}']}}"})
        fetch = f"import urllib.request as r; r.urlopen('{site.url}')"

        result = call("shell_command", command=f'set +e; env; cat {notes}; python3 -c "{fetch}"')

    assert "URLError" in result
    assert "private words" not in result
    assert site.visits == []


def test_with_no_sandbox_nothing_runs(tools, tmp_path, monkeypatch):
    monkeypatch.setenv("CREWGATE_SANDBOX", "none")

    with pytest.raises(CrewgateError, match="only in the sandbox, and CREWGATE_SANDBOX is none"):
        tools()("shell_command", command=f"touch {tmp_path}/ran")

    assert not (tmp_path / "ran").exists()


@pytest.mark.real
def test_a_command_runs_after_a_set_up_that_never_sees_pending_changes(sandbox, tools):
    path = "src/storage/size.py"
    call = tools({"contracts/pmo.yaml": f"pmo: {{setup: cp {path} built}}", path: "SIZE = 1\n"})
    call("file_read", path=path)
    call("file_write", path=path, content="SIZE = 8\n")

    result = call("shell_command", command=f"cat built {path}")

    note = f"[the set-up ran before the changes to {path}]"
    assert result == f"SIZE = 1\nSIZE = 8\n{note}\n[exit code 0]"
