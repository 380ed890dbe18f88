"""The hooks that `init` writes, in the real clients. Only the model is scripted."""

import pytest

from support.quick_repos import QuickRepo
from support.real_clients import COPILOT_WITH_PATCHES, REAL_CLIENTS

pytestmark = pytest.mark.real

CACHE, OTHER = "src/storage/cache.py", "src/storage/other.py"
OPENS, MENDED = "KEYS = open('keys')\n", "KEYS = {}\n"
BREAK, MEND = f'echo "KEYS = open(0)" > {OTHER}; false', f"echo 'KEYS = 0' > {OTHER}"
REFUSED, TOLD, SENT_BACK = "crewgate refuses", "crewgate finds", "so it is not finished"


@pytest.fixture
def repo(tmp_path):
    return QuickRepo(tmp_path / "repo")


def hooked(repo, *clients):
    assert repo.crewgate("init", *(f"--client={name}" for name in clients)).code == 0
    repo.commit()
    return repo


def first_with(words, requests):
    return next((number for number, sent in enumerate(requests) if words in sent), None)


@pytest.mark.parametrize(
    ("client", "settings"),
    [
        pytest.param(REAL_CLIENTS["copilot"], ["copilot", "claude"], id="copilot"),
        pytest.param(COPILOT_WITH_PATCHES, ["claude"], id="copilot in Claude Code's settings"),
        *(pytest.param(REAL_CLIENTS[n], [n], id=n) for n in ("codex", "gemini", "opencode")),
    ],
)
def test_a_bad_write_is_refused_with_its_reason_and_a_command_is_sent_back(vault, client, settings):
    file = vault.folder / CACHE
    script = [
        client.write(str(file), OPENS),
        client.shell(f"test -e {CACHE} || echo absent > witness.txt"),
        client.write(str(file), MENDED),
        client.shell(BREAK),
        "Done.",
        client.shell(MEND),
        "Done.",
    ]

    sent, _ = client.run(hooked(vault, *settings), script)

    assert [first_with(words, sent) for words in (REFUSED, TOLD, SENT_BACK)] == [1, 4, 5]
    assert "Direct filesystem access" in sent[1]
    assert [sent[-1].count(words) for words in (REFUSED, TOLD, SENT_BACK)] == [1, 1, 1]
    assert (vault.folder / "witness.txt").exists()
    assert (file.read_text(), (vault.folder / OTHER).read_text()) == (MENDED, "KEYS = 0\n")
    assert len(sent) == len(script)


@pytest.mark.parametrize("name", ["copilot", "codex"])
def test_a_subagent_is_sent_back(vault, name):
    client = REAL_CLIENTS[name]
    subagent = [client.shell(BREAK), "Done.", client.shell(f"{MEND}; touch done"), "Done."]

    sent, to_subagent = client.run(hooked(vault, name), client.delegate(), subagent)

    assert (first_with(SENT_BACK, to_subagent), first_with(SENT_BACK, sent)) == (2, None)


def test_in_opencode_the_parent_is_sent_back_for_its_subagent(vault):
    client = REAL_CLIENTS["opencode"]
    script = [*client.delegate(), "Done.", client.shell(MEND), "Done."]

    sent, _ = client.run(hooked(vault, "opencode"), script, [client.shell(BREAK)])

    assert first_with(SENT_BACK, sent) == 2


@pytest.mark.parametrize("name", REAL_CLIENTS)
def test_without_crewgate_nothing_is_blocked(vault, name):
    client, file = REAL_CLIENTS[name], vault.folder / CACHE
    script = [client.write(str(file), OPENS), "Done."]

    sent, _ = client.run(hooked(vault, name, "claude"), script, has_crewgate=False)

    assert (file.read_text(), len(sent)) == (OPENS, len(script))
