"""The packaged extension, in real VS Code. Starting that is slow, so one test takes every step."""

import os
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

from support.repos import Repo
from vscode.rig import installing, ledgers
from vscode.rig.server import CodeServer
from vscode.rig.workbench import Workbench, expect, workbench

pytestmark = pytest.mark.real

CREWGATE = str(Path(sys.executable).with_name("crewgate"))
FORGE = "https://forge.test/team/billing"  # the browser answers for it, and no request leaves
THEMES = {
    "Light Modern": "vscode-light",
    "Default High Contrast": "vscode-high-contrast",
    "Dark Modern": "vscode-dark",
}


@dataclass
class Scene:
    code: Workbench
    server: CodeServer
    vault: Repo
    forge: Repo
    pictures: Path


@pytest.fixture
def vsix(tmp_path):
    folder = installing.extension_copy(tmp_path / "build")
    for script in ("types", "lint", "package"):
        installing.run("npm", "run", script, cwd=folder)
    return folder / "crewgate.vsix"


def test_the_packaged_dashboard_in_vs_code(vsix, tmp_path):
    server = CodeServer(installing.code_server_programs(), tmp_path / "home")
    server.configure({"crewgate.path": "no-such-crewgate"})
    server.install(vsix)
    workspace = tmp_path / "keys"
    vault = ledgers.local_runs(workspace / "vault")
    forge = ledgers.forge_with_a_pull_request(tmp_path / "forge")
    ledgers.clone_of(forge, workspace / "billing", f"{FORGE}.git")
    pictures = Path(os.environ.get("CREWGATE_PICTURES") or tmp_path)

    with (
        server.serving(trusted_site="https://forge.test") as url,
        workbench(installing.chromium(), url, workspace, pictures / "failure.png") as code,
    ):
        scene = Scene(code, server, vault, forge, pictures)
        waits_for_trust_and_for_crewgate(scene)
        lists_what_needs_a_human_first(scene)
        gives_an_overview(scene)
        draws_a_workflow(scene)
        opens_what_a_verdict_cites(scene)
        sets_a_conflict_side_by_side_and_keeps_text_as_text(scene)
        opens_the_forge(scene)
        follows_the_theme(scene)
        puts_the_checked_out_findings_in_problems(scene)
        follows_both_ledgers(scene)
        shows_the_rest_beside_a_damaged_record(scene)
        completes_contracts_and_crews(scene)


def waits_for_trust_and_for_crewgate(scene):
    code = scene.code
    code.page.locator(".activitybar").get_by_role("tab", name="crewgate").click()
    code.side_bar.get_by_role("button", name="Manage Workspace Trust").click()
    assert not (scene.vault.folder / ".git/crewgate/status.json").exists()
    code.page.get_by_role("button", name="Trust", exact=True).click()
    expect(code.side_bar).to_contain_text("The crewgate command was not found")
    code.command("View: Close All Editors")
    scene.server.configure({"crewgate.path": CREWGATE})


def lists_what_needs_a_human_first(scene):
    code = scene.code
    waiting = ("Needs a human", "PR-7", "US-12", "US-13")
    code.expect_rows(*waiting, "NON_CONFORME", "US-9", "GO", "US-7")
    expect(code.row("PR-7")).to_contain_text("billing · origin")
    expect(code.badge).to_have_text("3")
    expect(code.status_bar).to_contain_text("3 need a human")


def gives_an_overview(scene):
    code = scene.code
    code.status_bar.get_by_text("3 need a human").click()
    page = code.view("PMO overview")
    totals = page.get_by_label("Totals by status").locator("b")
    expect(totals).to_have_text(["3", "1", "0", "1"])
    vault = page.get_by_role("article", name="vault")
    expect(vault.get_by_label("Needs a human").get_by_role("button")).to_have_count(2)
    expect(vault.get_by_label("Rework by agent").get_by_role("row").nth(1)).to_have_text("backend1")
    expect(vault.get_by_label("Waivers about to expire")).to_contain_text("Until the audit")
    vault.get_by_role("button", name="storage/FORB-01").click()
    code.expect_file("storage.yaml", "Direct filesystem access", line=6)


def draws_a_workflow(scene):
    page = scene.code.show_workflow("US-12")
    branches = [f"agent/US-12/{agent}" for agent in ("backend", "cloud", "tests")]
    making = page.get_by_label("The change").get_by_role("button")
    expect(making).to_have_text(["stories/US-12.md", *branches, "synthesis/US-12"])
    gates = page.get_by_label("Gates and verdicts")
    expect(gates.get_by_role("button").first).to_contain_text("NON_CONFORME")
    expect(gates.get_by_role("listitem").last).to_contain_text("AMBIGUITY? ESCALADE")
    expect(page.get_by_label("Assumptions")).to_contain_text("Eight keys are enough.")
    expect(page.get_by_label("Conflicts")).to_contain_text("outlive its rotation?")
    expect(scene.code.show_workflow("US-7").get_by_label("Decisions")).to_contain_text("Maintainer")


def opens_what_a_verdict_cites(scene):
    code = scene.code

    def follow(name):
        # By the keyboard, where the other steps use the mouse.
        code.show_workflow("US-12").get_by_role("button", name=name).first.press("Enter")

    follow("Verdict YAML")
    code.expect_file(".yaml", "status: ESCALADE")
    follow("Story")
    code.expect_file("US-12.md", "Keep recent keys in memory.")
    follow("agent/US-12/cloud")
    expect(code.editor.locator(".multiDiffEntry:visible")).to_contain_text(["LIMIT = 3"])
    page = code.show_workflow("US-12")
    page.locator(".round > summary").last.click()
    page.get_by_role("button", name="src/storage/cache.py:3").click()
    code.expect_file("cache.py", "open('keys')", line=3)  # which round 2 has since removed
    code.show_workflow("US-9").get_by_role("button", name="storage/FORB-01").click()
    code.expect_file("storage.yaml", "Direct filesystem access", line=6)
    code.command("View: Close All Editors")


def sets_a_conflict_side_by_side_and_keeps_text_as_text(scene):
    code = scene.code
    page = code.show_workflow("US-13")
    expect(code.row("US-13")).to_contain_text(ledgers.MARKUP)
    expect(page.get_by_label("Assumptions")).to_contain_text(ledgers.MARKUP)
    expect(page.locator("img, a, form, input")).to_have_count(0)
    policy = page.locator("xpath=../head/meta[@http-equiv='Content-Security-Policy']")
    assert policy.get_attribute("content").startswith("default-src 'none'; script-src 'nonce-")
    left, right = (card.bounding_box() for card in page.locator(".positions > *").all())
    assert (left["y"], left["x"] < right["x"]) == (right["y"], True)
    code.page.screenshot(path=scene.pictures / "conflict.png")
    page.get_by_role("button", name="Compare the versions").click()
    for version in ("SIZE = 16", "SIZE = 8"):
        expect(code.editor.locator(".multiDiffEntry:visible").first).to_contain_text(version)


def opens_the_forge(scene):
    code = scene.code
    code.page.context.route(f"{FORGE}/**", lambda route: route.fulfill(body="The forge"))
    links = {
        "Pull request #7": "/issues/7",
        "Escalation issue": "/issues?state=all&q=%22pull%20request%207%22",
    }
    for name, path in links.items():
        with code.page.context.expect_page() as opened:
            code.show_workflow("PR-7").get_by_role("button", name=name).click()
        expect(opened.value).to_have_url(FORGE + path)
        opened.value.close()
    code.command("View: Close All Editors")


def follows_the_theme(scene):
    code, colours = scene.code, set()
    for theme, kind in THEMES.items():
        scene.server.configure({"workbench.colorTheme": theme})
        code.side_bar.get_by_role("button", name="Show Overview").click()
        expect(code.view("PMO overview")).to_contain_class(kind)
        code.page.screenshot(path=scene.pictures / f"overview-{kind}.png")
        page = code.show_workflow("US-12")
        expect(page).to_contain_class(kind)
        colours.add(page.locator(".outcome").evaluate("e => getComputedStyle(e).backgroundColor"))
        code.page.screenshot(path=scene.pictures / f"workflow-{kind}.png")
    assert len(colours) == len(THEMES)


def puts_the_checked_out_findings_in_problems(scene):
    code = scene.code
    code.command("Problems: Focus on Problems View")
    panel = code.page.locator(".markers-panel")
    expect(panel).to_contain_text("No problems")
    scene.vault.git("switch", "-q", "us-9")
    panel.get_by_text("storage/FORB-01").click()
    code.expect_file("export.py", "open(NAME", line=3)
    scene.vault.git("switch", "-q", "main")
    expect(panel).to_contain_text("No problems")
    code.command("View: Toggle Panel Visibility")


def follows_both_ledgers(scene):
    code = scene.code
    page = code.show_workflow("US-12")
    assert scene.vault.crewgate("resolve", "US-12", "approve", "--reason", "It may").code == 0
    expect(page.get_by_label("Decisions")).to_contain_text("It may")
    expect(code.badge).to_have_text("2")

    ledgers.judged(scene.forge, "PR-8", {"src/vault/more.py": "SIZE = 9\n"})
    scene.server.configure({"git.autofetch": True, "git.autofetchPeriod": 2})
    expect(code.row("PR-8")).to_be_visible()
    expect(code.status_bar).to_contain_text("3 need a human")
    scene.server.configure({"git.autofetch": False})


def shows_the_rest_beside_a_damaged_record(scene):
    code, vault = scene.code, scene.vault
    vault.git("switch", "-q", "pmo/verdicts")
    vault.commit({"verdicts/US-9/001.yaml": b"\xff: [oops"})
    vault.git("switch", "-q", "main")
    expect(code.row("Damaged")).to_be_visible()
    expect(code.row("US-7")).to_be_visible()
    code.command("crewgate: Go to Workflow")
    code.picker.get_by_placeholder("A workflow's id").fill("US-9")
    code.page.keyboard.press("Enter")
    expect(code.view("US-9").get_by_label("Damaged records")).to_contain_text("crewgate verify")


def completes_contracts_and_crews(scene):
    code = scene.code
    drafts = {
        "contracts/draft.yaml": ("code_contract:\n  module: draft\n  inv", "invariants"),
        "contracts/pmo.yaml": ("pmo:\n  max_", "max_rework"),
        "crews/solo.yaml": ("goal: Deliver\nprocess: hier", "hierarchical"),
        "crews/duo/agents/writer.yaml": ("role: Writer\nback", "backstory"),
    }
    scene.vault.write({path: text for path, (text, _) in drafts.items()})
    for path, (text, suggestion) in drafts.items():
        code.open_file(str(scene.vault.folder / path))
        code.expect_file(Path(path).name, text.split()[-1])
        code.page.keyboard.press("Control+End")
        code.page.keyboard.press("Control+Space")
        expect(code.page.locator(".suggest-widget.visible")).to_contain_text(suggestion)
        code.page.keyboard.press("Escape")
