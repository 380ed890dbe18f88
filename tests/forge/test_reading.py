"""Commands, payloads and addresses, with no forge."""

import datetime

import pytest

from crewgate.base.errors import CrewgateError
from crewgate.forge.actions.events import Event
from crewgate.forge.api.connection import locate
from crewgate.forge.read.commands import (
    Command,
    CommandRefused,
    addresses_the_pmo,
    parse_command,
)
from support.forges.tools import sample_events

DAY = datetime.date(2099, 1, 31)


@pytest.mark.parametrize(
    ("body", "command"),
    [
        ("/pmo approve Fine by me", Command("approve", "Fine by me")),
        ("\n /PMO Approve: fine\nand more", Command("approve", "fine\nand more")),
        ("/pmo approve until 2099-01-31 Fine", Command("approve", "Fine", until=DAY)),
        ("/pmo approve Fine until we move", Command("approve", "Fine until we move")),
        ("/pmo reject No\n\nOn Monday, pmo wrote:\n> until 2099-01-31", Command("reject", "No")),
        ("/pmo exception vault/INV-01 A cache", Command("exception", "A cache", "vault/INV-01")),
        ("/pmo judge", Command("judge")),
        ("/pmo", Command("help")),
    ],
)
def test_commands_are_read(body, command):
    assert parse_command(body) == command


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("/pmo lunch", "expected one of"),
        ("/pmo approve", "say why"),
        ("/pmo approve <reason>", "say why"),
        ("/pmo exception FORB-01", "say why"),
        ("/pmo approve until 31/01/2099 Fine", "is no date"),
        ("/pmo approve until 2001-01-01 Fine", "has passed"),
        ("Looks good.\n/pmo approve Fine", "first line"),
    ],
)
def test_a_mistyped_command_is_explained(body, words):
    assert addresses_the_pmo(body)
    with pytest.raises(CommandRefused, match=words):
        parse_command(body)


@pytest.mark.parametrize(
    "body", ["> /pmo judge", "`/pmo judge` runs the checks", "    /pmo judge", "/pmos", ""]
)
def test_other_text_is_no_command(body):
    assert not addresses_the_pmo(body)


@pytest.mark.real
@pytest.mark.parametrize("kind", ["pull_request", "issue_comment", "merge_group", "workflow_run"])
def test_every_sample_payload_of_github_is_read(kind):
    for sample in sample_events()[kind]:
        event = Event.model_validate(sample)
        assert getattr(event, kind.removeprefix("issue_"))


@pytest.mark.parametrize(
    "url",
    [
        "git@github.com:team/vault.git",
        "https://x@github.com/team/vault",
        "ssh://git@github.com:22/team/vault.git",
    ],
)
def test_a_remote_names_its_repository(url):
    assert locate(url) == ("https://api.github.com", "team/vault")


def test_no_token_is_sent_to_a_guessed_host():
    with pytest.raises(CrewgateError, match="set GITHUB_API_URL"):
        locate("https://git.example.com/team/vault.git")


def test_a_step_outside_a_workflow_says_so(repo):
    repo.crewgate("github", "intake").assert_refused("GITHUB_EVENT_PATH is not set")
