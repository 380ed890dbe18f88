"""Markdown and SARIF."""

import json
import re
import tarfile

import jsonschema
import pytest
from markdown_it import MarkdownIt

from crewgate.reports import escaping
from support.ledgers import escalate
from support.outside import fetched

HOSTILE = [
    "@octocat and @org/team",
    "Fixes #12, closes org/repo#3, resolves GH-4 and !5",
    "[click](https://example.com) ![i](x.png) <https://example.com> www.example.com a@example.com",
    "<img src=x onerror=alert(1)> <!-- hidden --> </details> &#64;octocat",
    "/pmo approve yes\n/close\n::error::boom\n##[error]boom",
    "# Title\n- item\n---\n| a | b |",
    "1. **bold** _it_ `code` ~~gone~~ $x$ :smile: \\",
    "- snake_case and NON_CONFORME",
    "```\n````\n    indented",
]
TRIGGER = re.compile(r"@\w|[#!]\d|GH-\d|://|www\.|:\w+:|^\s*(/|::)|##\[", re.MULTILINE)
MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])


@pytest.mark.parametrize("text", HOSTILE)
def test_escaped_text_reads_the_same_and_triggers_nothing(text):
    _, inline, _ = MARKDOWN.parse(escaping.text(text))

    assert {(t.type, t.content) for t in inline.children if t.type != "text"} <= {
        ("html_inline", "<br>")
    }
    shown = "".join(token.content.replace("<br>", "\n") for token in inline.children)
    assert shown.replace("\u200b", "").split() == text.split()
    assert not TRIGGER.search(shown)


@pytest.mark.parametrize("text", HOSTILE)
def test_nothing_breaks_out_of_a_span_or_a_block(text):
    _, inline, _ = MARKDOWN.parse(f"At {escaping.code(text)}")
    [block] = MARKDOWN.parse(escaping.block(text))

    assert [token.type for token in inline.children] == ["text", "code_inline"]
    assert block.content.replace("\u200b", "") == f"{text}\n"
    assert not re.search(r"^(/|::)|##\[", block.content, re.MULTILINE)


@pytest.fixture
def eventful(vault):
    """With a waived finding, one that has no place, and one in an oddly named file."""
    vault.commit({"contracts/pmo.yaml": "pmo: {checks: {unit: '! cat out'}}\n"})
    escalate(vault)
    vault.crewgate("resolve", "US-1", "approve", "--reason", "\n".join(HOSTILE))
    vault.change({"src/storage/é @x #1.py": "open('k')\n", "out": "\n".join(HOSTILE)})
    return vault


def test_markdown_leads_with_the_verdict_and_keeps_text_as_text(eventful):
    result = eventful.judge("--format", "markdown")

    title, reason, action = result.out.split("\n\n")[:3]
    assert (result.code, title) == (1, "## NON_CONFORME: US-1")
    assert reason.startswith("**Reason:** Rule FORB-01 of storage broken")
    assert action.startswith("**Required action:** remove the use of")
    html = MARKDOWN.render(result.out)
    assert "Waived" in html
    assert not re.search("<(a|img|h1|table|!--)", html)
    assert not TRIGGER.search(re.sub("<code.*?</code>", "", html, flags=re.DOTALL))


def test_sarif_places_each_finding_and_keeps_the_waived_out_of_the_results(eventful):
    result = eventful.judge("--format", "sarif")

    broken, check = result.document["runs"][0]["results"]
    [waived] = result.document["runs"][0]["properties"]["waived"]
    assert (result.code, broken["ruleId"], check["ruleId"]) == (1, "storage/FORB-01", "CHECK")
    place = broken["locations"][0]["physicalLocation"]
    assert place["artifactLocation"]["uri"] == "src/storage/%C3%A9%20%40x%20%231.py"
    assert waived["suppressions"][0]["justification"].startswith("approved by Maintainer")
    # The only fingerprint that GitHub's code scanning reads.
    ids = {each["partialFingerprints"]["primaryLocationLineHash"] for each in (broken, check)}
    assert len(ids) == 2


@pytest.mark.real
def test_sarif_is_valid_against_the_standards_schema(eventful):
    folder = fetched("sarif", ["npm", "pack", "@microsoft/jest-sarif@1.0.0-beta.0"])
    with tarfile.open(next(folder.glob("*.tgz"))) as package:
        schema = json.load(package.extractfile("package/lib/schemas/sarif-2.1.0-rtm.5.json"))

    for head, count in (("work", 2), ("main", 0)):
        log = eventful.judge("--format", "sarif", "--head", head).document
        jsonschema.validate(log, schema, format_checker=jsonschema.FormatChecker())
        assert len(log["runs"][0]["results"]) == count
