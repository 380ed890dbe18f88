"""`crewgate verify`, from a fresh clone, after each way of tampering."""

import pytest
import yaml

from crewgate.records import seals
from support.ledgers import OPENS_A_FILE, ask, escalate, resolve

ESCALATION, DECISION, APPROVED = (f"verdicts/US-1/{n}.yaml" for n in ("001", "001.decision", "002"))
OTHER, LAST = "verdicts/US-2/001.yaml", "verdicts/US-3/001.yaml"


@pytest.fixture
def origin(vault):
    """Five records, with the ledger checked out."""
    vault.commit({"contracts/pmo.yaml": "pmo: {checks: {unit: 'test ! -e broken'}}\n"})
    escalate(vault)
    resolve(vault, "approve", "--until", "2999-01-01")
    vault.judge("--workflow", "US-2", "--record")
    vault.change({"broken": ""})
    assert vault.judge("--workflow", "US-3", "--record").code == 1
    vault.git("switch", "-q", "pmo/verdicts")
    return vault


def read(repo, path):
    return (repo.folder / path).read_text()


def rewrite_history(repo, files):
    repo.write(files)
    repo.git("add", "-A")
    repo.git(
        "reset", "-q", "--soft", repo.git("commit-tree", "-m", "Ledger", repo.git("write-tree"))
    )


def forge_last(repo, edit):
    """As someone would who knows how seals are made."""
    document = yaml.safe_load(read(repo, LAST))
    edit(document)
    content, _ = seals.sealed(LAST, document, seals.Link(**document["previous"]))
    rewrite_history(repo, {LAST: content})


def faults(repo):
    result = repo.clone().ask("verify")
    assert (result.code, result.document["sound"]) == (1, False)
    return {(each["kind"], each["path"]) for each in result.document["ledgers"][0]["faults"]}


def messages(repo):
    result = repo.clone().crewgate("verify", "--no-replay")
    assert result.code == 1
    return result.out


def test_an_untouched_ledger_is_sound_and_every_verdict_is_judged_again(origin):
    result = origin.clone().ask("verify")

    [ledger] = result.document["ledgers"]
    assert (result.code, ledger["ledger"], ledger["faults"]) == (0, "origin/pmo/verdicts", [])
    assert (ledger["verdicts"], ledger["decisions"], ledger["replayed"]) == (4, 1, 4)


def test_verdicts_on_lost_commits_are_not_replayable_which_is_no_fault(origin):
    origin.git("branch", "-qD", "work")

    result = origin.clone().ask("verify")

    assert (result.code, len(result.document["ledgers"][0]["not_replayable"])) == (0, 4)


def test_another_versions_verdict_is_not_replayable(origin):
    forge_last(origin, lambda verdict: verdict.update(crewgate="0.0.1"))

    result = origin.clone().crewgate("verify")

    assert (result.code, "not replayable" in result.out) == (0, True)


@pytest.mark.parametrize("save", [lambda repo, files: repo.commit(files), rewrite_history])
@pytest.mark.parametrize("kind", ["edited", "removed", "reordered", "damaged"])
def test_tampering_shows_with_or_without_history(origin, save, kind):
    path, files = {
        "edited": (DECISION, {DECISION: read(origin, DECISION).replace("Agreed", "Fine")}),
        "removed": (OTHER, {OTHER: None}),
        "reordered": (
            APPROVED,
            {APPROVED: read(origin, ESCALATION), ESCALATION: read(origin, APPROVED)},
        ),
        "damaged": (OTHER, {OTHER: "[" * 200_000}),
    }[kind]

    save(origin, files)

    assert (kind, path) in faults(origin)


def test_swapped_commits_show(origin):
    last, other = origin.git("rev-list", "-2", "HEAD").split()
    origin.git("reset", "-q", "--hard", "HEAD~2")
    origin.git("cherry-pick", last, other)

    assert faults(origin) == {("reordered", LAST)}


def test_a_clone_remembers_records_that_were_cut_off_the_end(origin):
    origin.git("reset", "-q", "--hard", "HEAD~1")

    result = origin.crewgate("verify")

    assert result.code == 1
    assert f"removed  {LAST}" in result.out


def test_a_copy_on_main_gives_away_a_record_cut_off_the_end(origin):
    copy = read(origin, LAST).encode()
    origin.git("reset", "-q", "--hard", "HEAD~1")
    origin.git("switch", "-q", "main")
    origin.commit({LAST: copy})

    result = origin.clone().ask("verify")

    assert (result.code, result.document["copies"][0]["path"]) == (1, LAST)


def turn_to_go(verdict):
    verdict["findings"] = []
    verdict["pmo_verdict"].update(status="GO", reason="No rule is broken", required_action="None")


def test_a_status_must_follow_from_the_findings(origin):
    forge_last(origin, lambda verdict: verdict["pmo_verdict"].update(status="GO"))

    assert "its findings give NON_CONFORME" in messages(origin)


def test_findings_must_follow_from_the_evidence(origin):
    forge_last(origin, turn_to_go)

    assert "the check unit failed with exit code 1, and no finding says so" in messages(origin)


def test_a_waiver_must_follow_from_a_decision(origin):
    def waive(verdict):
        verdict["waived"] = verdict["findings"]
        turn_to_go(verdict)

    forge_last(origin, waive)

    assert "which no approval covers" in messages(origin)


def test_a_waiver_must_hold_on_the_verdicts_date(origin):
    document = yaml.safe_load(read(origin, APPROVED)) | {"date": "2999-01-02"}
    rewrite_history(origin, {APPROVED: yaml.safe_dump(document)})

    assert "no approval covers on 2999-01-02" in messages(origin)


def test_a_consistent_forgery_is_caught_by_judging_again(origin):
    def clean(verdict):
        turn_to_go(verdict)
        verdict["dossier"]["evidence"]["checks"][0]["exit_code"] = 0

    forge_last(origin, clean)

    assert origin.clone("lenient").crewgate("verify", "--no-replay").code == 0
    assert faults(origin) == {("wrong", LAST)}


def test_exceptions_rejections_and_lapses_replay(vault):
    vault.change(OPENS_A_FILE)
    vault.judge("--record")
    ask(vault, "FORB-01")
    vault.change({"README.md": "# more\n"})
    vault.judge("--record")
    resolve(vault, "reject")
    vault.change({"src/storage/cache.py": "open('other')\n"})
    assert vault.judge("--record").findings[0]["lapsed"]
    vault.judge("--all", "--record")

    result = vault.ask("verify")

    assert (result.code, result.document["ledgers"][0]["replayed"]) == (0, 6), result.out


def test_with_no_ledger_it_says_how_to_fetch_one(vault):
    vault.crewgate("verify").assert_refused("git fetch")


def test_a_record_that_names_other_authors_is_caught(origin):
    forge_last(origin, lambda verdict: verdict["made"].update(agents=["claude"], people=[]))

    assert faults(origin) == {("wrong", LAST)}
