"""No verdict, decision or ledger file holds a secret."""

import base64
import hashlib

from support.ledgers import resolve

RANDOM = base64.b32encode(hashlib.sha256(b"crewgate").digest()).decode()
TOKEN = "ghp_" + RANDOM[:18] + RANDOM[18:36].lower()
PASSWORD = RANDOM[36:43].lower() + "7" + RANDOM[43:50]


def ledger_text(repo):
    return repo.git("log", "-p", "pmo/verdicts")


def test_a_checks_output_and_command_are_masked_and_the_verdict_still_replays(vault):
    check = f"echo {TOKEN}; ! grep -qs more README.md"
    vault.commit({"contracts/pmo.yaml": f"pmo: {{checks: {{unit: '{check}'}}}}\n"})
    vault.change({"README.md": "# more\n"})

    result = vault.judge("--gate", "EXCEPTION", "--record")
    approved = resolve(vault, "approve")

    assert (result.status, approved.status) == ("ESCALADE", "GO")
    assert TOKEN not in result.out + result.err + approved.out + ledger_text(vault)
    assert vault.ask("verify").document["ledgers"][0]["faults"] == []


def test_the_changes_own_secret_is_masked_even_where_it_stands_bare(vault):
    vault.commit({"contracts/pmo.yaml": "pmo: {checks: {show: 'cut -d\\\" -f2 src/api/db.py'}}\n"})
    vault.change({"src/api/db.py": f'DB_PASSWORD = "{PASSWORD}"\n'})
    assert vault.judge("--record").rules == ["SECRET"]

    asked = vault.crewgate("exception", "US-1", "SECRET", "--reason", f"{PASSWORD} is revoked")
    done = vault.crewgate("resolve", "US-1", "approve", "--reason", f"So {PASSWORD} may stay")

    assert (asked.code, done.code) == (3, 0)
    assert PASSWORD not in asked.out + done.out + ledger_text(vault)
    assert vault.crewgate("verify").code == 0


def test_a_question_that_holds_a_secret_can_still_be_answered(vault):
    vault.change({"README.md": "# more\n"})
    vault.judge("--gate", "AMBIGUITY", "--question", f"May I use {TOKEN}?", "--record")

    assert resolve(vault, "approve").status == "GO"
    assert TOKEN not in ledger_text(vault)


def test_a_waived_secret_does_not_cover_another_hidden_in_the_history(vault):
    vault.change({"notes.txt": f"{TOKEN}\n"})
    vault.change({"notes.txt": None})
    vault.judge("--gate", "EXCEPTION", "--record")
    assert resolve(vault, "approve").status == "GO"
    vault.git("reset", "-q", "--hard", "main")
    vault.change({"notes.txt": f"{TOKEN[:-3]}x7Q\n"})
    vault.change({"notes.txt": None})

    assert vault.judge().rules == ["SECRET"]
