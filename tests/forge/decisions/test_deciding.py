"""A human decides from the issue alone, and the decision means what they meant."""

import datetime
import re
from types import SimpleNamespace

import pytest

from crewgate.gate import cases
from support.ledgers import OPENS_A_FILE, REVIEWED

pytestmark = pytest.mark.real

KEYS = {"src/vault/keys.py": "SIZE = 8\n"}
WEAKER = {
    "contracts/storage.yaml": """
        code_contract:
          module: storage
          owner: backend
          paths: ["src/storage/**"]
          interfaces: [KeyProvider]
    """
}


@pytest.fixture
def days_pass(monkeypatch):
    def days_pass(days):
        later = datetime.datetime.now(datetime.UTC) + datetime.timedelta(days)
        clock = SimpleNamespace(now=lambda zone: later)
        monkeypatch.setattr(cases, "datetime", SimpleNamespace(datetime=clock, UTC=datetime.UTC))

    return days_pass


def assigned(issue):
    return [each["login"] for each in issue["assignees"] or ()]


def test_the_issue_is_enough_to_decide_one_finding_and_to_take_that_back(forge):
    forge.govern(REVIEWED).protect()
    pull = forge.propose(KEYS | WEAKER, title="Keep eight keys", body="The HSM is slow.")
    [issue] = forge.issues()
    body, number = issue["body"], issue["number"]
    assert "a change to the rules in contracts/storage.yaml, and 1 more" in issue["title"]
    for words in (
        "**Keep eight keys**, opened by author",
        "The HSM is slow.",
        'storage no longer forbids "Direct filesystem access"',
        "**The contract requires:** Reviewed by a person",
        "/contracts/vault.yaml#L",
        "+   1  SIZE = 8",
        "author may not approve",
    ):
        assert words in body
    assert all("\n" not in block for block in re.findall("```text\n(.*?)\n```", body, re.DOTALL))
    assert assigned(issue) == ["maintainer"]
    assert forge.ledger()["PR-1/001.yaml"]["issue"] == issue["html_url"]
    meanings = forge.label_meanings()
    assert "pull request waits" in meanings["pmo:escalade"]
    assert "issue" in meanings["pmo:escalation"]

    forge.close_issue(number)
    assert ("contracts/storage.yaml" in forge.said(number)[-1], forge.issues()[0]["state"]) == (
        True,
        "open",
    )

    policy, _ = re.findall(r"### (F-\w+)", body)
    pull.say("maintainer", f"/pmo approve {policy} until 2.0 is out", on=number)
    assert (pull.status, policy in forge.issues()[0]["body"].split("### Decisions")[0]) == (
        "pending",
        False,
    )
    assert "no last day" in pull.replies[-1]
    assert pull.say("maintainer", "/pmo approve Read it").status == "success"

    pull.say("maintainer", "/pmo revoke contracts/storage.yaml was a mistake")
    assert (pull.status, "revoked by maintainer" in forge.issues()[0]["body"]) == ("pending", True)
    assert not pull.merge()

    pull.say("maintainer", "/pmo reject Keep the rule", on=number)
    assert (pull.status, "@author" in pull.replies[-1], "Keep the rule" in pull.replies[-1]) == (
        "failure",
        True,
        True,
    )
    forge.assert_verified()


def test_rejecting_one_finding_leaves_the_other_open(github):
    pull = github.govern(REVIEWED).propose(KEYS | WEAKER)
    policy, other = re.findall(r"### (F-\w+)", github.issues()[0]["body"])

    pull.say("maintainer", f"/pmo reject {policy} Keep the rule")

    [issue] = github.issues()
    assert (pull.status, issue["state"]) == ("failure", "open")
    assert re.findall(r"### (F-\w+)", issue["body"]) == [other]

    pull.say("maintainer", f"/pmo approve {other} Read it")

    assert (pull.status, github.issues()[0]["state"]) == ("failure", "closed")
    assert [each["rule"] for each in github.ledger()["PR-1/003.yaml"]["waived"]] == ["INV-01"]
    github.assert_verified()


def test_a_pasted_block_of_commands_decides_nothing_and_slips_get_an_answer(forge):
    pull = forge.govern(REVIEWED).propose(KEYS)

    for role, text, words in (
        (
            "maintainer",
            "/pmo approve <reason>\n/pmo approve until YYYY-MM-DD <reason>\n/pmo reject No",
            "several commands",
        ),
        ("maintainer", "/pmo approve until Friday, as agreed", "may be meant as a last day"),
        ("maintainer", "/approve Fine", "starts with `/pmo`"),
        ("maintainer", "/pmo approve F-000000 Fine", "names none of the findings"),
        ("reader", "/PMO help", "`/pmo revoke <reason>`"),
    ):
        pull.say(role, text, on=2)
        assert words in forge.said(2)[-1]

    assert (pull.status, list(forge.ledger())) == ("pending", ["PR-1/001.yaml"])


def test_an_exception_outlasts_a_push_and_is_asked_again_on_the_day_after_its_last(
    forge, days_pass
):
    forge.govern().protect()
    pull = forge.propose(OPENS_A_FILE)
    assert "`/pmo exception storage/FORB-01 <reason>`" in pull.comment
    pull.say("author", "/pmo exception FORB-01 It is only a cache")
    pull.push({"src/storage/cache.py": "SIZE = 8\nopen('keys')\n"})
    assert (pull.status, "The contract forbids" in forge.issues()[0]["body"]) == ("pending", True)
    pull.say("maintainer", f"/pmo approve until {cases.today()} For today")
    forge.new_day()
    assert pull.status == "success"

    days_pass(1)
    forge.new_day()

    [issue] = forge.issues()
    assert (pull.status, issue["state"], pull.merge()) == ("pending", "open", False)
    assert "It is only a cache" in issue["body"]
    assert "expired" in issue["body"]
    forge.assert_verified()


def test_no_expired_approval_stays_green_when_several_need_their_checks_again(github, days_pass):
    github.govern(REVIEWED, checks={"passes": "true"})
    approval = f"/pmo approve until {cases.today()} For today"
    pulls = [github.propose(KEYS).say("maintainer", approval) for _ in range(2)]
    github.govern(checks={"another": "true"})

    days_pass(1)
    assert "ticket" not in github.new_day().outputs

    assert [pull.status for pull in pulls] == ["pending", "pending"]
    assert all("has expired" in pull.replies[-1] for pull in pulls)
    pulls[0].say("author", "/pmo judge")
    assert github.history("PR-1")[-1] == "ESCALADE"


def test_an_approving_review_decides_and_is_bound_to_the_content(site):
    pull = site.govern(REVIEWED, reviews=True).propose(KEYS)
    reviewed = pull.head

    assert pull.review("reader", body="Nice").status == "pending"
    assert "write permission" in pull.replies[-1]
    assert pull.review("maintainer", body="Read line by line").status == "success"

    ruling = site.ledger()["PR-1/001.decision.yaml"]["pmo_decision"]
    assert (ruling["by"], ruling["reason"]) == ("maintainer", "Read line by line")
    assert pull.push({"src/vault/keys.py": "SIZE = 0\n"}).status == "pending"
    assert pull.say("author", "/pmo judge").status == "pending"
    assert pull.review("maintainer", body="From an old tab", commit_id=reviewed).status == "pending"
    assert "came before the findings" in pull.replies[-1]


def test_without_the_setting_a_review_gets_one_line_and_only_while_something_waits(github):
    pull = github.govern(REVIEWED).propose(KEYS).review("maintainer")
    github.run(pull.event)
    [line] = pull.replies
    assert (pull.status, "`/pmo approve <reason>`" in line) == ("pending", True)

    assert github.propose({"a.md": "A\n"}).review("maintainer").replies == []


def test_a_team_decides_and_one_that_cannot_be_read_locks_nobody_else_out(site):
    site.govern(REVIEWED, approvers=["@nowhere/nobody", f"@{site.add_team('maintainer')}"])
    pull = site.propose(KEYS)
    assert assigned(site.issues()[0]) == ["maintainer"]

    assert "nowhere/nobody is unknown" in pull.say("author", "/pmo approve Fine").replies[-1]
    assert pull.say("maintainer", "/pmo approve Fine").status == "success"


def test_codeowners_decide_on_their_own_files_only(github):
    owners = {"CODEOWNERS": "* @maintainer\n/src/vault/ @keeper\n"}
    github.state.permissions["keeper"] = "write"
    pull = github.govern(REVIEWED | owners, approvers="codeowners").propose(KEYS | WEAKER)
    assert assigned(github.issues()[0]) == ["maintainer", "keeper"]

    pull.say("maintainer", "/pmo approve Fine")
    assert (pull.status, "left out" in pull.replies[-1]) == ("pending", True)
    assert assigned(github.issues()[0]) == ["keeper"]
    assert pull.say("keeper", "/pmo approve Fine").status == "success"


def test_a_contract_names_its_own_approvers_and_how_many(github):
    contract = REVIEWED["contracts/vault.yaml"].rstrip()
    keys = "\n          approvers: [keeper, warden]\n          approvals: 2\n"
    github.state.permissions |= {"keeper": "write", "warden": "write"}
    github.govern({"contracts/vault.yaml": contract + keys}, approvers="maintainer")
    pull = github.propose(KEYS)

    assert "keeper, warden" in pull.say("maintainer", "/pmo approve Fine").replies[-1]
    assert "1 more approval" in pull.say("keeper", "/pmo approve Fine").replies[-1]
    assert "already" in pull.say("keeper", "/pmo approve Twice").replies[-1]
    assert (pull.status, "1 of 2, by keeper" in github.issues()[0]["body"]) == ("pending", True)
    assert pull.say("warden", "/pmo approve Fine").status == "success"
    assert pull.say("keeper", "/pmo revoke Second thoughts").status == "pending"
    github.assert_verified()


def test_an_empty_list_of_collaborators_allows_no_self_approval_and_still_assigns(github):
    github.state.lists_collaborators = False
    pull = github.govern(REVIEWED).propose(KEYS)

    pull.say("author", "/pmo approve Trust me")

    assert (pull.status, assigned(github.issues()[0])) == ("pending", ["maintainer"])


@pytest.mark.parametrize("known_by", ["the timeline", "the assignee"])
def test_whoever_asked_copilot_is_the_author(github, known_by):
    github.state.permissions["Copilot"] = "read"
    github.git("config", "user.email", "Copilot@example.com")
    pull = github.govern(REVIEWED).propose(KEYS, by="Copilot", run=False)
    if known_by == "the timeline":
        github.state.timelines[1] = [("copilot_work_started", "author")]
    else:
        github.state.threads[1]["assignees"] = ["Copilot", "author"]
    github.run(pull.event)

    assert "your own commits" in pull.say("author", "/pmo approve Mine").replies[-1]
    pull.say("maintainer", "/pmo reject No")
    assert re.findall(r"@\w+", pull.replies[-1]) == ["@author"]


def test_the_issue_never_quotes_a_secret(github):
    secret = "ghp_" + "k7Qm2Zx9Lw4Rt8Vb1Nc6Hd3Jf5Gs0Ya2Pe9U"
    github.govern(REVIEWED)
    pull = github.propose({"src/vault/keys.py": f'TOKEN = "{secret}"\n'}, body=f"Use {secret}")

    pull.say("author", "/pmo exception SECRET A sample")

    assert (pull.status, secret in str(github.issues())) == ("pending", False)


def test_a_decision_that_could_mean_two_things_is_asked_again_and_a_reason_is_kept_whole(forge):
    forge.govern(REVIEWED).protect()
    pull = forge.propose(KEYS | WEAKER)
    policy, keys = re.findall(r"### (F-\w+)", forge.issues()[0]["body"])
    for unclear, answer in (
        (f"only {policy}, the other needs a second look", "not clear which findings"),
        ("just contracts/storage.yaml for now", "not clear which findings"),
        ("Fine until 2099-03-01, I think", "may be meant as a last day"),
    ):
        pull.say("maintainer", f"/pmo approve {unclear}")
        assert answer in forge.said(pull.number)[-1]
    assert not [name for name in forge.ledger() if "decision" in name]

    reason = "It must stay at 20 until 2099-03-01. The law says:\n> twenty\n\nSo change it back."
    pull.say("maintainer", f"/pmo reject {keys} {reason}")

    ruling = forge.ledger()["PR-1/001.decision.yaml"]["pmo_decision"]
    assert (ruling["reason"], ruling.get("until"), len(ruling["findings"])) == (reason, None, 1)
