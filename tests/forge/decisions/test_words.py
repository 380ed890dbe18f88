"""What is read from people's words, and how a change is put in words. No forge is needed."""

from types import SimpleNamespace

import pytest

from crewgate.forge.read.codeowners import CodeOwners
from crewgate.forge.read.commands import CommandRefused, addresses_the_pmo, parse_command
from crewgate.forge.write.excerpts import grave_lines, in_words
from crewgate.records.change import Entry
from crewgate.reports import escaping


@pytest.mark.parametrize(
    "limit",
    [
        *("until Friday", "until next week", "till tomorrow", "until 15 January", "until Jan 15"),
        *("until the end of the month", "until the 15th", "until Q3", "until 2099", "until 1/31"),
        *("until 31.01.2099", "until 2099-13-01", "until 2099-01", "for 2 weeks", "Fine until EOD"),
        *("Fine until 2099-01-31", "Fine, it expires 2099-01-31", "The law changes on 2099-03-01"),
    ],
)
def test_a_last_day_that_cannot_be_read_is_refused(limit):
    with pytest.raises(CommandRefused, match=r"is no date|may be meant as a last day"):
        parse_command(f"/pmo approve {limit} as agreed")


@pytest.mark.parametrize(
    "reason",
    [
        *("Fine until 2.0 is out", "until 3.12.10 ships", "until the migration is done"),
        *("until monitoring is back", "for a demo", "List<Key> is fine", "I read through 3 files"),
        *("I went through the March notes", "See `/pmo reject` in the docs", "F-strings are fine"),
        *("As agreed on 2020-03-01", "You wrote:\n> F-1a2b3c until 2099-01-31\n\nand I agree"),
        *("Fine, as the manual says:\n\n> keys rotate", "Fine.\nAs @ana wrote:\n> keys rotate"),
    ],
)
def test_a_reason_that_names_no_day_is_kept_whole(reason):
    command = parse_command(f"/pmo approve {reason}")
    assert (command.text, command.until, command.findings) == (reason, None, ())


@pytest.mark.parametrize(
    "body",
    [
        "/pmo approve F-1a2b3c, F-4d5e6f until 2099-01-31 Fine",
        "/pmo approve until 2099-01-31 F-1a2b3c and F-4d5e6f: Fine",
    ],
)
def test_findings_and_a_last_day_come_in_any_order(body):
    command = parse_command(body)
    assert (command.findings, command.text) == (("F-1a2b3c", "F-4d5e6f"), "Fine")
    assert str(command.until) == "2099-01-31"


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("/pmo approve Fine\n/PMO reject No", "several"),
        ("/pmo approve\n/pmo reject No", "several"),
        ("/pmo approve until YYYY-MM-DD Fine", "placeholder"),
        ("/pmo reject <reason> too slow", "placeholder"),
        ("/pmo exception <rule> A cache", "placeholder"),
        ("/pmo approve F-1a2b3c", "say why"),
        ("/pmo revoke", "say why"),
        ("/pmo approve\n> Approve or reject", "say why"),
        ("/pmo approve only F-673f31, the other needs a second look", "not clear which"),
        ("/pmo approve F-1a2b3c Fine, and so is `F-4d5e6f`", "not clear which"),
        ("/pmo reject All but F-1a2b3c", "not clear which"),
        ("Good.\n/PMO approve Fine", "first line"),
        ("LGTM /pmo approve Fine", "first line"),
        ("pmo approve Fine", "starts with"),
        ("/pom approve Fine", "starts with"),
        ("/pmoapprove Fine", "starts with"),
    ],
)
def test_a_slip_gets_an_answer(body, words):
    assert addresses_the_pmo(body)
    with pytest.raises(CommandRefused, match=words):
        parse_command(body)


@pytest.mark.parametrize(
    "body", ["/approve", "Try `/pmo approve x`", "See bot/pmo approve.py", "pmo is slow"]
)
def test_talk_about_commands_gets_none(body):
    assert not addresses_the_pmo(body)


@pytest.mark.parametrize(
    ("forge", "text", "path", "owners"),
    [
        ("GitHub", "* @a\n*.py @b @o/t # why", "src/x.py", ["@b", "@o/t"]),
        ("GitHub", "* @a\r\n/src/gen/\r\n", "src/gen/x.py", []),
        ("GitHub", "# Owners\r* @a\r", "x", ["@a"]),
        ("GitHub", "docs/* @a", "docs/x.md", ["@a"]),
        ("GitHub", "docs/* @a", "docs/deep/x.md", []),
        ("GitHub", "apps/ @a\n!apps/x @b", "lib/apps/x", ["@a"]),
        ("GitHub", "/web/[lang]/ @a", "web/[lang]/page.ts", ["@a"]),
        ("GitHub", "*.[ch] @a", "x.c", []),
        ("GitHub", "my\\ docs/ @a", "my docs/x", ["@a"]),
        ("Gitea", ".*\\\\.py @a\nsrc/.* @b\n!src/.* @c\n* @d", "src/x.py", ["@a", "@b"]),
    ],
)
def test_codeowners_is_read_as_its_forge_reads_it(forge, text, path, owners):
    assert CodeOwners(text, forge).of(path) == owners


@pytest.mark.parametrize(
    ("old", "new", "sentences"),
    [
        ("{module: m}", "{module: m, forbidden: [Eval]}", ['m now forbids "Eval"']),
        (
            "{module: m, invariants: [Quick], paths: [a, b]}",
            "{module: m, invariants: [{text: Quick, status: RESERVE}], paths: [a]}",
            ['"Quick": `status` is set to `RESERVE`', "m: `paths` loses `b`"],
        ),
        (
            "{module: m, forbidden: Eval}",
            None,
            ["m loses its contract", 'm no longer forbids "Eval"'],
        ),
        ("{module: m}", "{module: m} # a note", ["Only its layout or its comments change"]),
        ("{module: m}", "{module: [", []),
    ],
)
def test_a_contracts_change_is_put_in_words(old, new, sentences):
    sides = (f"code_contract: {side}\n" if side else "" for side in (old, new))
    assert in_words("contracts/m.yaml", *sides) == sentences


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_codeowners_file_that_cannot_be_read_counts_as_missing(encoding):
    data, entry = "* @a\n".encode(encoding), Entry("100644", "")
    tree = SimpleNamespace(entry=lambda path: entry, read=lambda entry: data)
    assert (CodeOwners.read(tree, "GitHub") is None) == (encoding == "utf-16")


def test_a_change_to_the_policy_is_put_in_words():
    old, new = "pmo: {checks: {tests: pytest}, mode: enforce}", "pmo: {mode: observe}"
    assert in_words("contracts/pmo.yaml", old, new) == [
        "The policy: `checks.tests` is removed. It was `pytest`",
        "The policy: `mode` changes from `enforce` to `observe`",
    ]


@pytest.mark.parametrize(
    ("report", "is_grave"),
    [
        *((text, True) for text in ("1. **High**: no check", "a.py:3 (critical) no check")),
        *((text, True) for text in ("### High\n\nNo check of the key", "Severity: high\nA leak")),
        *(
            (text, True)
            for text in ("| a.py | High | A leak |", "The key is not checked: HIGH risk")
        ),
        *((text, False) for text in ("No HIGH or CRITICAL findings.", "## High\nNone.", "High: 0")),
        *(
            (text, False)
            for text in ("A high-level view", "HIGH_WATER is unused", "The cost is high.")
        ),
    ],
)
def test_a_reports_grave_findings_are_found(report, is_grave):
    assert bool(list(grave_lines(report))) == is_grave


@pytest.mark.parametrize("text", ["openai:gpt-oss:20b", "pull qwen3:8b: no such model"])
def test_a_models_name_can_be_copied_from_a_page(text):
    assert escaping.text(text) == text


def test_a_rejection_keeps_its_dates_and_a_mail_loses_its_history():
    reason = "The rate must stay at 20 until 2099-03-01, when the law changes"
    mail = "\r\n\r\nOn Friday, <bot@example.com> wrote:\r\n\r\n> F-1a2b3c\r\n> Unsubscribe\r\n"
    command = parse_command(f"/pmo reject {reason}{mail}")
    assert (command.text, command.until, command.findings) == (reason, None, ())
