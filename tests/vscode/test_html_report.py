import os
from html.parser import HTMLParser
from pathlib import Path

import pytest

from vscode.rig import installing
from vscode.rig.history import LONG_NAME, MARKUP, day, two_months
from vscode.rig.ledgers import local_runs


class Page(HTMLParser):
    def __init__(self, result):
        super().__init__()
        assert result.code == 0, result.err
        self.tags, self.attributes, self._pieces = set(), set(), []
        self.feed(result.out)
        self.text = " ".join(" ".join(self._pieces).split())

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes.update(name for name, _ in attributes)

    def handle_data(self, data):
        self._pieces.append(data)

    def section(self, title, next_title):
        return self.text.partition(title)[2].partition(next_title)[0]


def test_the_page_holds_the_overview_and_needs_nothing_else(tmp_path):
    vault = local_runs(tmp_path / "vault")
    vault.crewgate("resolve", "US-13", "approve", "--reason", MARKUP)

    page = Page(vault.crewgate("status", "--format", "html"))
    history = Page(vault.crewgate("status", "US-12", "--format", "html"))

    assert "1 ESCALADE" in page.text
    assert "US-12" in page.section("Needs a human", "Most broken rules")
    assert "storage/FORB-01 2" in page.section("Most broken rules", "Rework")
    assert "backend 1" in page.section("Rework by agent", "Waivers")
    assert "Until the audit" in page.section("Waivers about to expire", "Workflows")
    assert vault.git("rev-parse", "pmo/verdicts") in page.text
    assert MARKUP in page.text
    assert not page.tags & {"img", "script", "link", "iframe"}
    assert not page.attributes & {"src", "href", "onerror"}
    assert "src/storage/cache.py:3" in history.section("001.yaml", "002.yaml")


def test_no_ledger_and_a_damaged_record_are_explained(vault):
    assert "No verdict is recorded" in Page(vault.crewgate("status", "--format", "html")).text

    vault.git("switch", "-q", "--orphan", "pmo/verdicts")
    vault.commit({"verdicts/US-1/001.yaml": b"\xff: [oops"})

    for arguments in ((), ("US-1",)):
        page = Page(vault.crewgate("status", *arguments, "--format", "html"))
        assert "Damaged records Record Problem verdicts/US-1/001.yaml" in page.text


@pytest.mark.real
def test_each_page_reads_on_a_phone_on_paper_and_in_the_dark(tmp_path):
    from vscode.rig.workbench import BROKEN_DATES, SPILLS, browser_page

    team = two_months(tmp_path / "vault")
    pictures = Path(os.environ.get("CREWGATE_PICTURES") or tmp_path)
    commands = {
        "audit": ("report", "--since", day(60)),
        "overview": ("status",),
        "workflow": ("status", LONG_NAME),
    }
    # A4 has 680 px between its margins.
    views = {"light": (1200, "screen"), "dark": (1200, "screen"), "phone": (390, "screen")}
    views["paper"] = (680, "print")
    narrowest = "cells => Math.min(...cells.map(each => each.offsetWidth || Infinity))"

    with browser_page(installing.chromium()) as page:
        for name, command in commands.items():
            result = team.crewgate(*command, "--format", "html")
            assert not Page(result).tags & {"img", "script", "link", "iframe"}
            assert "None" not in Page(result).text
            page.set_content(result.out)
            for view, (width, media) in views.items():
                page.set_viewport_size({"width": width, "height": 800})
                page.emulate_media(media=media, color_scheme="light" if view == "light" else "dark")
                body = page.locator("body")
                assert body.evaluate(SPILLS) == body.evaluate(BROKEN_DATES) == [], (name, view)
                assert page.locator("td .text").evaluate_all(narrowest) > 170, (name, view)
                is_white = body.evaluate("e => getComputedStyle(e).color") == "rgb(255, 255, 255)"
                assert is_white == (view in ("dark", "phone"))
                page.screenshot(path=pictures / f"{name}-{view}.png", full_page=True)
            if name != "workflow":
                decisions = page.locator("section[aria-label^=Decisions]").inner_text()
                for words in ("FORB-01", "legacy.py", "Direct filesystem", "Requested by", MARKUP):
                    assert words in decisions
