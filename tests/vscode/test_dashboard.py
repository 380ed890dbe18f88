"""The packaged extension, in real VS Code. Starting that is slow, so one test takes every step."""

import os
from dataclasses import dataclass
from pathlib import Path

import pytest

from support.crews import CACHE, Project, crew
from support.repos import Repo
from support.scripted_ollama import Hangs, ScriptedOllama
from vscode.rig import history, installing, ledgers
from vscode.rig.server import CodeServer
from vscode.rig.workbench import BROKEN_DATES, SPILLS, Workbench, expect, workbench

pytestmark = pytest.mark.real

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


def test_the_packaged_dashboard_in_vs_code(tmp_path):
    server = CodeServer(installing.code_server_programs(), tmp_path / "home")
    server.configure({"crewgate.path": "no-such-crewgate", "crewgate.judgeOnSave": False})
    server.install()
    workspace = tmp_path / "keys"
    vault = ledgers.local_runs(workspace / "vault")
    forge = ledgers.forge_with_a_pull_request(tmp_path / "forge", f"{FORGE}/issues/8")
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
        puts_the_checked_out_findings_in_problems(scene)
        judges_the_work_tree_on_save(scene)
        follows_a_write_from_outside_and_says_whose_rules_apply(scene)
        follows_decisions_and_opens_a_finding_that_has_no_path(scene)
        follows_both_ledgers(scene)
        shows_the_rest_beside_a_damaged_record(scene)
        shows_expired_waivers_first_and_all_that_a_decision_covers(scene)
        follows_the_theme(scene)
        fits_a_narrow_pane(scene)
        shows_a_run_as_it_goes(scene)
        validates_contracts(scene)
        completes_contracts_and_crews(scene)
        keeps_its_page_through_a_reload(scene)


def waits_for_trust_and_for_crewgate(scene):
    code = scene.code
    code.page.locator(".activitybar").get_by_role("tab", name="crewgate").click()
    code.side_bar.get_by_role("button", name="Manage Workspace Trust").click()
    assert not (scene.vault.folder / ".git/crewgate/status.json").exists()
    code.page.get_by_role("button", name="Trust", exact=True).click()
    expect(code.side_bar).to_contain_text("The crewgate command was not found")
    code.command("View: Close All Editors")
    # The one that installed the extension is not on the server's PATH.
    scene.server.configure({"crewgate.path": ""})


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
    expect(vault.get_by_label("Needs a human").get_by_role("row")).to_have_count(3)
    expect(vault.get_by_label("Most broken rules")).not_to_contain_text("CONFLICT")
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
    scene.code.page.screenshot(path=scene.pictures / "dashboard.png")
    page = scene.code.show_workflow("US-7")
    expect(page.get_by_label("Decisions")).to_contain_text("Reviewed by a person")
    expect(page).not_to_contain_text("None")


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
    expect(code.editor.locator(".multiDiffEntry:visible .header .status")).to_have_text(["A"])
    page = code.show_workflow("US-12")
    page.locator(".round > summary").last.click()
    page.get_by_role("button", name="src/storage/cache.py:3").click()
    code.expect_file("cache.py (at ", "open('keys')", line=3)  # which round 2 has since removed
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
    expect(code.editor.locator(".multiDiffEntry:visible .status.renamed")).to_have_count(0)


def opens_the_forge(scene):
    code = scene.code
    code.page.context.route(f"{FORGE}/**", lambda route: route.fulfill(body="The forge"))
    links = {
        "Pull request #7": "/issues/7",
        "Escalation issue": "/issues/8",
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
        page = code.show_workflow(history.LONG_NAME)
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


def judges_the_work_tree_on_save(scene):
    code = scene.code
    panel = code.page.locator(".markers-panel")
    code.type_at("Control+Home", "# One\n# Two\n")
    expect(panel).to_contain_text("From an older commit")
    scene.server.configure({"crewgate.judgeOnSave": True})
    code.save_until(panel.get_by_text("crewgate, work tree").first)
    expect(panel).to_contain_text("Ln 5,")
    expect(panel).not_to_contain_text("Ln 3,")
    expect(code.status_bar).to_contain_text("Work tree: NON_CONFORME")
    code.page.screenshot(path=scene.pictures / "on-save.png")
    code.command("View: Close All Editors")
    scene.vault.git("switch", "-q", "--discard-changes", "main")
    expect(code.status_bar).to_contain_text("Work tree: GO")
    expect(panel).to_contain_text("No problems")
    assert scene.vault.git("ls-tree", "--name-only", "pmo/verdicts:verdicts/US-9") == "001.yaml"


def follows_a_write_from_outside_and_says_whose_rules_apply(scene):
    code, vault = scene.code, scene.vault
    panel = code.page.locator(".markers-panel")
    status = code.status_bar.get_by_role("button", name="Work tree:")
    vault.write({"src/storage/new.py": "open('keys')\n"})
    expect(status).to_have_text("Work tree: NON_CONFORME")
    expect(panel).to_contain_text("new.py")
    vault.write({"src/storage/new.py": "SIZE = 8\n"})
    expect(status).to_have_text("Work tree: GO")
    status.hover()
    expect(code.page.locator(".monaco-hover:visible")).to_contain_text("judged as a person's")

    scene.server.configure({"crewgate.agent": "cloud"})  # storage is backend's
    expect(status).to_have_text("Work tree: NON_CONFORME · as cloud")
    scene.server.configure({"crewgate.agent": ""})
    vault.write({"contracts/new.yaml": "code_contract: {module: new, paths: ['new/**']}\n"})
    expect(status).to_have_text("Work tree: ESCALADE · edited contracts not applied")
    vault.write({"contracts/new.yaml": None, "src/storage/new.py": None})
    expect(status).to_have_text("Work tree: GO")


def follows_decisions_and_opens_a_finding_that_has_no_path(scene):
    code, vault = scene.code, scene.vault
    panel = code.page.locator(".markers-panel")
    status = code.status_bar.get_by_role("button", name="Work tree:")
    vault.git("switch", "-q", "us-7")
    assert vault.crewgate("resolve", "US-7", "revoke", "--reason", "Too soon").code == 3
    expect(status).to_have_text("Work tree: ESCALADE")
    panel.get_by_text("vault/INV-01").click()
    code.expect_file("Work tree of vault", "ESCALADE vault/INV-01")
    assert vault.crewgate("resolve", "US-7", "approve", "--reason", "Now it may").code == 0
    expect(status).to_have_text("Work tree: GO")
    expect(panel).to_contain_text("No problems")

    assert vault.crewgate("resolve", "US-7", "revoke", "--reason", "It may not").code == 3
    expect(status).to_have_text("Work tree: ESCALADE")
    vault.git("branch", "-f", "pmo/verdicts", "pmo/verdicts^")  # as if stopped before its verdict
    expect(code.row("Waiver revoked")).to_be_visible()
    expect(code.row("US-7")).to_contain_text("was revoked by Maintainer")
    assert vault.crewgate("resolve", "US-7", "approve", "--reason", "It may after all").code == 0
    expect(status).to_have_text("Work tree: GO")
    vault.git("switch", "-q", "main")
    code.command("View: Close All Editors")
    code.command("View: Toggle Panel Visibility")


def follows_both_ledgers(scene):
    code = scene.code
    page = code.show_workflow("US-12")
    scene.vault.git("remote", "add", "origin", str(Repo(scene.server.home / "origin").folder))
    scene.vault.git("push", "-q", "origin", "pmo/verdicts")  # where US-12 goes on waiting
    assert scene.vault.crewgate("resolve", "US-12", "approve", "--reason", "It may").code == 0
    expect(page.get_by_label("Decisions")).to_contain_text("It may")
    expect(code.badge).to_have_text("2")
    expect(code.row("US-12")).to_have_count(1)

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


def shows_expired_waivers_first_and_all_that_a_decision_covers(scene):
    code = scene.code
    archive = history.two_months(scene.server.home / "archive")
    history.propose(archive, "US-5", {"src/storage/provider.py": "class KeyProvider: ...\n"})
    archive.folder.rename(scene.vault.folder.with_name("archive"))
    code.command("crewgate: Refresh")
    expect(code.row("Waiver expired")).to_have_attribute("data-index", "0")
    expect(code.row("US-3")).to_have_attribute("data-index", "1")
    expect(code.row("US-3")).to_contain_text("The waiver of storage/FORB-01 ended on")
    page = code.show_workflow("US-3")
    expect(page.get_by_role("status")).to_contain_text("has since expired")
    expect(page.get_by_role("status")).to_contain_text("crewgate resolve US-3")
    expect(page.get_by_label("Landed")).to_contain_text("as judged")
    expect(page.get_by_label("Landed")).to_contain_text("Since: the waiver that Maintainer")
    expect(page.get_by_label("Decisions")).to_contain_text("Requested by Maintainer")
    covered = code.show_workflow(history.LONG_NAME).get_by_label("To decide")
    expect(covered.get_by_role("listitem")).to_have_count(2)
    landed = code.show_workflow("US-2").get_by_label("Landed")
    expect(landed).to_contain_text("Its verdict was NON_CONFORME when it landed")
    code.show_workflow("US-5").get_by_role("button", name="storage/INTERFACE").last.click()
    code.expect_file("storage.yaml", "KeyProvider", line=5)
    code.command("View: Close All Editors")


def fits_a_narrow_pane(scene):
    code = scene.code
    wide = code.page.viewport_size
    for name in ("US-12", "US-3", history.LONG_NAME, "PMO overview"):
        if name == "PMO overview":
            code.command("crewgate: Show Overview")
        page = code.view(name) if name == "PMO overview" else code.show_workflow(name)
        assert page.evaluate(SPILLS) == []
        beside = wide["width"] - page.evaluate("() => innerWidth")
        code.page.set_viewport_size({"width": round(beside) + 390, "height": 1400})
        expect(page.locator(".stacked thead").first).to_be_hidden()
        code.page.screenshot(path=scene.pictures / f"narrow-{name[:5]}.png")
        assert page.evaluate(SPILLS) == page.evaluate(BROKEN_DATES) == []
        code.page.set_viewport_size(wide)


def shows_a_run_as_it_goes(scene):
    code, slow = scene.code, Hangs(CACHE)
    page = code.view("PMO overview")
    with ScriptedOllama() as ollama:
        project = Project(Repo(scene.vault.folder.with_name("billing")), ollama)
        project.set_up(crew(build="backend", expose="cloud"))
        project.script("backend", slow)
        with project.start("--jobs", "1") as run:
            try:
                expect(code.row("backend: build")).to_contain_text("working")
                expect(code.row("cloud: expose")).to_contain_text("queued")
                expect(page.get_by_label("Running: US-12")).to_contain_text("working")
                code.page.screenshot(path=scene.pictures / "running.png")
            finally:
                run.kill()  # which leaves its file behind
    expect(code.row("Running")).to_have_count(0)


def validates_contracts(scene):
    code = scene.code
    panel = code.page.locator(".markers-panel")
    code.command("Problems: Focus on Problems View")
    code.open_file(str(scene.vault.folder / "contracts/storage.yaml"))
    expect(code.editor.locator(".codelens-decoration")).to_contain_text("FORB-01: bound to")
    code.page.screenshot(path=scene.pictures / "contract.png")
    code.type_at("Control+End", "  invariants: [{text: Offline, check: {capability: netwrok}}]")
    code.page.keyboard.press("Control+S")
    problems = panel.get_by_role("treeitem").filter(has_text="crewgate validate")
    expect(problems.filter(has_text="netwrok")).to_contain_text("Ln 7,")
    # A second broken file is not hidden behind the first.
    scene.vault.write({"contracts/zone.yaml": "code_contract:\n  module: zone\n  ownr: cloud\n"})
    code.open_file(str(scene.vault.folder / "contracts/zone.yaml"))
    expect(problems.filter(has_text="'ownr'")).to_contain_text("Ln 3,")
    code.command("View: Toggle Panel Visibility")


def keeps_its_page_through_a_reload(scene):
    code = scene.code
    code.command("View: Close All Editors")
    code.show_workflow("US-3")
    with code.page.expect_navigation():
        code.command("Developer: Reload Window")
    expect(code.view("US-3").get_by_label("Decisions")).to_contain_text("old store")


def completes_contracts_and_crews(scene):
    code = scene.code
    drafts = {
        "contracts/draft.yaml": ("code_contract:\n  module: draft\n  inv", "invariants"),
        "contracts/pmo.yaml": ("pmo:\n  max_", "max_rework"),
        "crews/solo.yaml": ("goal: Deliver\nprocess: hier", "hierarchical"),
        "crews/duo/agents/writer.yaml": ("role: Writer\nback", "backstory"),
        "contracts/openapi.yaml": ("openapi: 3.1.0\ncode", "No suggestions"),
    }
    scene.vault.write({path: text for path, (text, _) in drafts.items()})
    for path, (text, suggestion) in drafts.items():
        code.open_file(str(scene.vault.folder / path))
        code.expect_file(Path(path).name, text.split()[-1])
        code.page.keyboard.press("Control+End")
        code.page.keyboard.press("Control+Space")
        expect(code.page.locator(".suggest-widget.visible")).to_contain_text(suggestion)
        expect(code.page.locator(".suggest-widget.visible")).not_to_contain_text("null")
        code.page.keyboard.press("Escape")
