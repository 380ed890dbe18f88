"""Coding agents are known by their marks, and a human is asked about what steers them."""

import pytest

from crewgate.analysis.coding_agents import agent_of_commit
from crewgate.analysis.tools.workflows import describe_change
from crewgate.contracts.models import Settings
from crewgate.pmo.authorship import agent_of_change
from crewgate.pmo.rules import apply_rules
from crewgate.records.change import Commit
from crewgate.repository.changes import parse_trailers
from support.changes import case_of

CLAUDE = "Co-Authored-By: Claude Opus 4.5 <noreply@anthropic.com>"
COPILOT = "Co-authored-by: Copilot <175728472+Copilot@users.noreply.github.com>"
PERSON = "Ann <ann@example.com>"
CI = ".github/workflows/ci.yml"
CACHE = {"src/storage/cache.py": "SIZE = 8\n"}


def commit(author=PERSON, body=""):
    name, _, email = author.removesuffix(">").partition(" <")
    message = f"Change\n\n{body}\n"
    return Commit("0", False, name, email, parse_trailers(message), [], frozenset(), message)


def seen(findings):
    return [(each.rule, each.status) for each in findings]


@pytest.mark.parametrize(
    ("identity", "agent"),
    [
        ("Claude Sonnet 4.6 (1M context) <noreply@anthropic.com>", "claude"),
        ("claude[bot] <209825114+claude[bot]@users.noreply.github.com>", "claude"),
        ("copilot-swe-agent[bot] <198982749+Copilot@users.noreply.github.com>", "copilot"),
        ("Cursor Agent <cursoragent@cursor.com>", "cursor"),
        ("Codex <noreply@openai.com>", "codex"),
        ("Devin AI <158243242+devin-ai-integration[bot]@users.noreply.github.com>", "devin"),
        ("Ann (aider) <ann@example.com>", "aider"),
        ("aider (gpt-5) <aider@aider.chat>", "aider"),
        ("google-labs-jules[bot] <jules@example.com>", "jules"),
        ("gemini-cli <218195315+gemini-cli@users.noreply.github.com>", "gemini"),
        ("openhands <openhands@all-hands.dev>", "openhands"),
        ("Claude <claude@example.com>", None),
        ("Devin <123+devin@users.noreply.github.com>", None),
        ("Jules Verne <jules@example.com>", None),
        ("Ann <ann@anthropic.com>", None),
        ("Ann <ann+copilot@example.com>", None),
        ("dependabot[bot] <49699333+dependabot[bot]@users.noreply.github.com>", None),
    ],
)
def test_an_author_or_a_co_author(identity, agent):
    squashed = f"* First\n\nText\nCo-authored-by: {identity}\n\n* Second"

    assert agent_of_commit(commit(identity)) == agent
    assert agent_of_commit(commit(body=squashed)) == agent


@pytest.mark.parametrize(
    ("body", "agent"),
    [
        ("🤖 Generated with [Claude Code](https://claude.com/claude-code)", "claude"),
        ("Claude-Session: https://claude.ai/code/session_1", "claude"),
        ("Made-with: Cursor", "cursor"),
        ("Assisted-by: Codex:gpt-5", "codex"),
        ("*AI-assisted — Tool: Codex; model: GPT-5*", "codex"),
        ("AI-assisted: no", None),
        ("Made with cursors in mind", None),
        ("Assisted-by: Claude Monet", None),
        ("Reject commits that say Generated with Claude Code", None),
        (f"Document the line `{CLAUDE}`", None),
    ],
)
def test_a_credit_in_the_message(body, agent):
    assert agent_of_commit(commit(body=body)) == agent


@pytest.mark.parametrize(
    ("branch", "login", "last", "agent"),
    [
        ("codex/add-cache", "ann", commit(), "codex"),
        ("jules-1765286753", "ann", commit(), "jules"),
        ("cache", "devin-ai-integration[bot]", commit(), "devin"),
        ("claude/cache", "", commit("Claude <noreply@anthropic.com>"), "claude"),
        ("cache", "devin", commit(), None),
        ("devin/cache", "", commit("Devin Smith <ds@example.com>"), None),
        ("cursor-pagination", "", commit(), None),
        ("claude/cache", "", commit(body="Agent: backend"), None),
    ],
)
def test_a_branch_or_a_pull_requests_author(branch, login, last, agent):
    assert agent_of_change(Settings(), [last], branch, login) == agent
    assert agent_of_change(Settings(detect_agents=False), [last], branch, login) is None


def test_a_branch_marks_a_change_here_and_on_a_remote_and_the_verdict_replays(vault):
    vault.change({"AGENTS.md": "Be bold\n"})
    vault.git("branch", "codex/bold")
    vault.git("update-ref", "refs/remotes/origin/cursor/bold", "work")

    assert vault.verdict().status == "GO"
    assert vault.verdict(head="origin/cursor/bold").subject.claimed_by == "cursor"
    assert vault.crewgate("judge", "--head", "codex/bold", "--record").code == 3
    assert vault.crewgate("verify").code == 0


def test_two_coding_agents_share_a_file_and_settle_a_conflict(vault):
    vault.git("switch", "-qc", "work")
    vault.commit(CACHE, message=f"Cache\n\n{CLAUDE}")
    vault.commit({"src/storage/cache.py": "SIZE = 9\n"}, message=f"Amend\n\n{COPILOT}")
    assert vault.verdict().status == "GO"
    vault.git("switch", "-q", "main")
    vault.commit({"src/storage/cache.py": "SIZE = 16\n"})
    vault.git("switch", "-q", "work")
    vault.git("merge", "main", check=False)
    vault.commit({"src/storage/cache.py": "SIZE = 12\n"}, message=f"Merge\n\n{CLAUDE}")

    assert seen(vault.verdict().findings) == [("SYNTHESIS", "RESERVE")]


@pytest.mark.parametrize("trailers", ["gemini", f"cloud\n{CLAUDE}"])
def test_an_agent_of_a_crew_gains_nothing_from_a_known_name(vault, trailers):
    vault.change(CACHE, trailers)

    assert seen(vault.verdict().findings) == [("PERIMETER", "NON_CONFORME")]


def test_the_target_of_a_linked_instruction_file_is_guarded(vault):
    (vault.folder / "AGENTS.md").symlink_to("docs/guide.md")
    vault.commit({"docs/guide.md": "Keep tests\n"})
    vault.change({"docs/guide.md": "Drop tests\n"})

    assert seen(vault.verdict(agent="claude").findings) == [("POLICY", "ESCALADE")]


@pytest.mark.parametrize(
    "path",
    [
        *("AGENTS.md", "agents.md", "web/CLAUDE.md", ".claude/settings.json", ".mcp.json"),
        *(".cursor/rules/a.mdc", ".github/copilot-instructions.md", ".github/actions/a/run.sh"),
        *(".husky/pre-commit", ".pre-commit-config.yaml", "lefthook.yml", ".lintstagedrc.json"),
    ],
)
def test_what_steers_agents_and_checks_is_asked_about_unless_a_person_changes_it(path):
    assert seen(apply_rules(case_of({}, {path: "{}\n"}, "claude"))) == [("POLICY", "ESCALADE")]
    assert seen(apply_rules(case_of({}, {path: "{}\n"}, None))) == []


@pytest.mark.parametrize(
    ("paths", "path", "found"),
    [
        (None, CI, [("POLICY", "ESCALADE")]),
        (None, ".forgejo/workflows/ci.yml", [("POLICY", "ESCALADE")]),
        (None, ".github/workflows/crewgate.yml", [("PERIMETER", "NON_CONFORME")]),
        (None, ".forgejo/workflows/crewgate.yml", [("PERIMETER", "NON_CONFORME")]),
        (None, "docs/agents.md", []),
        (None, ".github/workflows/README.md", []),
        (None, "tests/fixtures/app/AGENTS.md", []),
        (None, ".github/ISSUE_TEMPLATE/bug.md", []),
        (["**"], CI, [("POLICY", "ESCALADE")]),
        (["**/*.md"], "AGENTS.md", [("POLICY", "ESCALADE")]),
        (["**", ".github/workflows/docs.yml"], CI, [("POLICY", "ESCALADE")]),
        (["**", ".github/workflows/**"], CI, [("POLICY", "RESERVE")]),
        (["**/AGENTS.md"], "web/AGENTS.md", [("POLICY", "RESERVE")]),
        (["src/**"], CI, [("PERIMETER", "NON_CONFORME")]),
        ([".github/**"], ".github/workflows/crewgate.yml", [("PERIMETER", "NON_CONFORME")]),
        (["crews/**"], "crews/team.yaml", [("PERIMETER", "NON_CONFORME")]),
    ],
)
def test_only_a_path_that_names_the_file_grants_it(paths, path, found):
    base = {"contracts/pmo.yaml": f"pmo: {{agents: {{claude: {{paths: {paths}}}}}}}"}

    case = case_of(base if paths else {}, {path: "name: x\n"}, "claude")

    assert seen(apply_rules(case)) == found


OLD = b"on: push\npermissions: {contents: read}\njobs: {a: {steps: [{uses: x/y@v1}, {run: make}]}}"


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        (b"push", b"[push, pull_request_target]", "triggers: adds pull_request_target"),
        (b"push", b"{push: {branches: [main]}}", "triggers: adds push branches main"),
        (b"push", b"{issues: {types: [opened]}}", "triggers: adds issues and drops push"),
        (b"read", b"write", "permissions: adds contents: write and drops contents: read"),
        (b"{a: {", b"{a: {permissions: write-all, ", "permissions: adds write-all (job a)"),
        (b"make", b"'make ${{ secrets.NPM_TOKEN }}'", "secrets: adds NPM_TOKEN"),
        (b"{a: {", b"{a: {secrets: inherit, ", "secrets: adds all of them (job a)"),
        (b"v1", b"main", "actions: adds x/y@main and drops x/y@v1"),
        (b"make", b"make test", "its triggers, permissions, secrets and actions stay the same"),
        (b"]}}", b"", "it cannot be read: "),
    ],
)
def test_the_finding_says_what_a_workflow_may_now_do(old, new, words):
    changed = OLD.replace(old, new)
    [finding, *_] = apply_rules(case_of({CI: OLD}, {CI: changed}, "claude"))

    assert describe_change(OLD, changed).startswith(words)
    assert words in finding.message
