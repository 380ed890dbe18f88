"""Exceptions through edits, near misses of a command, and two approvals, on a real Gitea too."""

import pytest

from support.ledgers import OPENS_A_FILE, REVIEWED

pytestmark = pytest.mark.real

CACHE = "src/storage/cache.py"


def test_an_edit_of_the_line_keeps_the_request_and_asks_the_approver_again(site):
    pull = site.govern().propose(OPENS_A_FILE)
    pull.say("author", "/pmo exception storage/FORB-01: It is only a cache")
    assert pull.status == "pending"

    pull.push({CACHE: "import shutil\n"})
    assert (pull.status, site.issues()[0]["state"]) == ("pending", "open")
    assert pull.say("maintainer", "/pmo approve Agreed").status == "success"

    pull.push({CACHE: "KEYS = open('other keys')\n"})
    [issue] = site.issues()
    assert (pull.status, issue["state"]) == ("pending", "open")
    assert "It is only a cache" in issue["body"]
    assert "An earlier decision lapsed" in issue["body"]
    assert pull.say("maintainer", "/pmo approve Still agreed").status == "success"

    assert pull.push({CACHE: "import shutil\nKEYS = open('other keys')\n"}).status == "failure"
    site.assert_verified()


def test_a_near_miss_of_a_command_is_answered_and_decides_nothing(site):
    pull = site.govern(REVIEWED).propose({"src/vault/keys.py": "SIZE = 8\n"})

    for count, text in enumerate(["@pmo approve Fine", "`/pmo approve Fine`"], 1):
        pull.say("maintainer", text)
        assert (len(pull.replies), pull.status) == (count, "pending")
        assert "`/pmo approve <reason>`" in pull.replies[-1]
    pull.say("maintainer", "`/pmo approve` is what I would write, once the tests are in")
    assert len(pull.replies) == 2


def test_a_rejection_after_an_approval_is_told_of_revoke(site):
    pull = site.govern(REVIEWED).propose({"src/vault/keys.py": "SIZE = 8\n"})
    pull.say("maintainer", "/pmo approve Fine")

    pull.say("maintainer", "/pmo reject I misread it")

    assert "`/pmo revoke <reason>`" in pull.replies[-1]


def test_two_approvals_take_two_people_by_comment_or_by_review(site):
    contract = """
        code_contract:
          module: vault
          paths: [src/vault/**]
          invariants: [{text: Reviewed by two people, check: {human: true}, approvals: 2}]
    """
    site.govern({"contracts/vault.yaml": contract}, reviews=True).protect()
    site.add_writer("reader")
    pull = site.propose({"src/vault/keys.py": "SIZE = 8\n"})

    pull.say("maintainer", "/pmo approve Read").say("maintainer", "/pmo approve Read again")
    assert (pull.status, "already" in pull.replies[-1], pull.merge()) == ("pending", True, False)

    pull.review("reader", "APPROVE", "Read too")
    assert (pull.status, pull.merge()) == ("success", True)
    site.assert_verified()
