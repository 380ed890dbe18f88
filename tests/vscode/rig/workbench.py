"""VS Code's window, as a user works it."""

import os
import re
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote

import pytest

try:
    from playwright.sync_api import Locator, Page, expect, sync_playwright
except ModuleNotFoundError:
    if os.environ.get("CI") == "true":
        raise
    pytest.skip("Playwright is missing: pip install '.[dev]'", allow_module_level=True)

PATIENCE_MS = 180_000
# The elements that reach past the page's right edge, or whose text spills out of their cell.
SPILLS = """body => [...body.querySelectorAll("main *")]
    .filter(each => each.getBoundingClientRect().right > document.documentElement.clientWidth + 1
        || each.matches("td") && each.scrollWidth > each.clientWidth + 1)
    .map(each => each.outerHTML.slice(0, 80))"""
BROKEN_DATES = r"""body => {
    const texts = document.createTreeWalker(body, NodeFilter.SHOW_TEXT), broken = [];
    while (texts.nextNode()) {
        for (const date of texts.currentNode.data.matchAll(/\d{4}-\d\d-\d\d/g)) {
            const range = new Range();
            range.setStart(texts.currentNode, date.index);
            range.setEnd(texts.currentNode, date.index + date[0].length);
            if (range.getClientRects().length > 1) broken.push(texts.currentNode.data);
        }
    }
    return broken;
}"""


class Workbench:
    def __init__(self, page: Page):
        self.page = page
        self.side_bar = page.locator(".part.sidebar")
        self.rows = self.side_bar.get_by_role("treeitem")
        self.status_bar = page.locator(".part.statusbar")
        self.badge = page.locator(".activitybar .badge[aria-label^=crewgate] .badge-content")
        self.editor = page.locator(".part.editor")
        self.tab = self.editor.locator(".tab.active")
        self.picker = page.locator(".quick-input-widget")

    def command(self, name: str) -> None:
        self._pick("F1", f">{name}", name)

    def open_file(self, path: str) -> None:
        self._pick("F1", path, Path(path).name)
        expect(self.tab).to_contain_text(Path(path).name)

    def row(self, label: str) -> Locator:
        name = self.page.locator(".label-name", has_text=re.compile(f"^{re.escape(label)}$"))
        return self.rows.filter(has=name)

    def expect_rows(self, *labels: str) -> None:
        """The groups and their workflows, from top to bottom."""
        # The list recycles its elements, so their order in the page is not the one on screen.
        self.page.wait_for_function(
            """wanted => wanted == [...document.querySelectorAll('.sidebar [role=treeitem]')]
                .filter(row => row.ariaLevel < 3).sort((a, b) => a.dataset.index - b.dataset.index)
                .map(row => row.querySelector('.label-name').textContent).join('|')""",
            arg="|".join(labels),
        )

    def view(self, heading: str) -> Locator:
        """The dashboard's page that is in front, once it has that heading."""
        outer = self.page.locator("iframe.webview:visible").first.content_frame
        body = outer.locator("#active-frame").content_frame.locator("body")
        expect(body.locator("h1")).to_contain_text(heading)
        return body

    def show_workflow(self, workflow: str) -> Locator:
        self.row(workflow).click()
        return self.view(workflow)

    def expect_file(self, name: str, text: str, line: int | None = None) -> None:
        expect(self.tab).to_contain_text(name)
        expect(self.editor.locator(".view-lines:visible").first).to_contain_text(text)
        if line:
            expect(self.status_bar).to_contain_text(f"Ln {line},")

    def type_at(self, key: str, text: str) -> None:
        """In the file that is in front."""
        self.editor.locator(".view-lines:visible").first.click()
        self.page.keyboard.press(key)
        self.page.keyboard.insert_text(text)

    def save_until(self, shown: Locator) -> None:
        """A save may come before VS Code has read a new setting."""
        for _ in range(PATIENCE_MS // 2000):
            self.page.keyboard.press("Control+S")
            self.page.wait_for_timeout(2000)
            if shown.is_visible():
                return
        expect(shown).to_be_visible()

    def _pick(self, key: str, typed: str, label: str) -> None:
        self.status_bar.focus()
        self.page.keyboard.press(key)
        self.picker.locator("input[type=text]").fill(typed)
        self.picker.locator(".label-name", has_text=label).first.click()


@contextmanager
def browser_page(chromium: str):
    offline = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=chromium, args=["--disable-gpu", "--disable-quic", offline]
        )
        context = browser.new_context(viewport={"width": 1360, "height": 900}, locale="en-US")
        context.set_default_timeout(PATIENCE_MS)
        expect.set_options(timeout=PATIENCE_MS)
        try:
            yield context.new_page()
        finally:
            browser.close()


@contextmanager
def workbench(chromium: str, url: str, folder: Path, failure_picture: Path):
    with browser_page(chromium) as page:
        try:
            page.goto(f"{url}?folder={quote(str(folder))}")
            yield Workbench(page)
        except Exception as error:
            page.screenshot(path=failure_picture)
            error.add_note(f"The window at that moment: {failure_picture}")
            raise
