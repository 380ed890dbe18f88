"""Appending is atomic, whoever else is writing."""

from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest

from crewgate.base.errors import CrewgateError
from crewgate.gate import decisions
from crewgate.records.decision import Choice
from crewgate.repository.git import Repository
from crewgate.repository.ledger import Ledger, Overtaken
from support.ledgers import escalate, resolve

APPROVER = decisions.Decider("maintainer", "authenticated by a forge")


def race(repo, writers):
    start = Barrier(len(writers))

    def run(write):
        with Repository(repo.folder) as repository:
            ledger = Ledger.local(repository)
            start.wait()
            return write(repository, ledger)

    with ThreadPoolExecutor(len(writers)) as pool:
        return [pool.submit(run, write) for write in writers]


def test_racing_writers_lose_nothing_and_leave_one_chain(vault):
    vault.change({"README.md": "# more\n"})
    verdicts = [vault.verdict(workflow=f"US-{number}") for number in range(3)] * 4

    done = race(vault, [lambda _, ledger, each=each: ledger.append(each) for each in verdicts])

    due = {f"verdicts/US-{number}/00{turn}.yaml" for number in range(3) for turn in (1, 2, 3, 4)}
    assert {each.result().path for each in done} == due
    assert set(vault.git("ls-tree", "-r", "--name-only", "pmo/verdicts").split()) == due
    assert vault.crewgate("verify", "--no-replay").code == 0


def test_of_two_racing_answers_only_one_is_recorded(vault):
    def answer(choice):
        return lambda repository, ledger: decisions.decide(
            repository, ledger, ledger.latest("US-1"), choice, "Because", APPROVER
        )

    done = race(escalate(vault), [answer(choice) for choice in (Choice.APPROVE, Choice.REJECT)])

    assert sorted(isinstance(each.exception(), Overtaken) for each in done) == [False, True]
    assert vault.git("rev-list", "--count", "pmo/verdicts") == "2"


def test_a_verdict_that_missed_a_decision_is_not_recorded(vault):
    slow = escalate(vault).verdict()
    resolve(vault, "reject")

    with Repository(vault.folder) as repository, pytest.raises(Overtaken):
        Ledger.local(repository).append(slow)


def test_an_answer_to_an_older_escalation_is_not_recorded(vault):
    with Repository(escalate(vault).folder) as repository:
        ledger = Ledger.local(repository)
        shown = ledger.latest("US-1")
        vault.judge("--record")

        with pytest.raises(Overtaken):
            decisions.decide(repository, ledger, shown, Choice.APPROVE, "Because", APPROVER)


def test_a_resolve_that_was_killed_after_its_decision_can_be_run_again(vault):
    with Repository(escalate(vault).folder) as repository:
        ledger = Ledger.local(repository)
        decisions.decide(
            repository, ledger, ledger.latest("US-1"), Choice.APPROVE, "Because", APPROVER
        )
        with pytest.raises(CrewgateError, match="already approved by maintainer"):
            decisions.decide(
                repository, ledger, ledger.latest("US-1"), Choice.REJECT, "No", APPROVER
            )

    assert resolve(vault, "approve").document["waived"][0]["decision"]["by"] == "maintainer"


def test_a_forges_ledger_takes_no_decision_from_the_clones_own(vault):
    escalation = escalate(vault).verdict()
    resolve(vault, "approve")

    with Repository(vault.folder) as repository:
        forge = Ledger(repository, "refs/heads/forge/ledger")
        recorded = forge.append(escalation)

        assert decisions.reopen(repository, forge, recorded).decisions == []
