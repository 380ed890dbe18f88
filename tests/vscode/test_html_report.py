from html.parser import HTMLParser

from vscode.rig.ledgers import MARKUP, local_runs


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
