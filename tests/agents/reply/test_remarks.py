import pytest

from crewgate.agents.reply.parser import read_reply
from crewgate.llm.model import Reply
from crewgate.records.dossier import Outcome
from support.scripted_ollama import file_reply

REPORT = "reports/US-1/security/implement.md"
GOOD = file_reply("src/storage/good.py", "A = 1")


@pytest.mark.parametrize(
    "text",
    [
        "No questions at this time.",
        "None",
        "N/A",
        "(none)",
        "-",
        "**None at the moment.**",
        "I have no further questions.",
        "I don't have any questions.",
        "There are no open questions; the story is clear.",
        "Not applicable",
        "No clarification needed.",
        "Aucune question pour le moment.",
        "and what only a human can decide; this stops the team",
    ],
)
def test_a_line_that_says_nothing_has_no_effect(text):
    words = ("QUESTION", "ASSUMPTION", "DIAGNOSIS", "READ", "DELETE", "RUN")
    answer = read_reply(Reply("\n".join(f"{word}: {text}" for word in words)), (), None)
    assert answer == read_reply(Reply(""), (), None)


@pytest.mark.parametrize(
    "text",
    [
        "None or an empty list?",
        "None of the keys has a date.",
        "No key length is given.",
        "N/A values: drop them?",
        "No questions, but please confirm the port.",
        "Nothing says which hash to use",
        "Is there none?",
        "需要哪种哈希",
    ],
)
def test_a_real_question_that_starts_alike_is_kept(text):
    assert read_reply(Reply(f"QUESTION: {text}"), (), None).questions == [text]


def test_a_diagnosis_is_the_note(agent):
    work = agent.work(f"Sure!\nDIAGNOSIS: the slot is off by one\n{GOOD}")
    assert work.diagnosis == "the slot is off by one"


@pytest.mark.parametrize("reply", ["Fine.", file_reply(REPORT, "Fine.")])
def test_a_reviewer_may_repeat_its_report(agent, reply):
    agent.add(REPORT, "Fine.\n")
    assert agent.work(reply, agent="security").outcome == Outcome.DELIVERED
    assert (len(agent.prompts), agent.read(REPORT)) == (1, "Fine.\n")


def test_a_finding_that_starts_like_a_request_stays_in_the_report(agent):
    text = "Two findings.\nRUN: the image installs as root.\nSEARCH: is open to all.\nFix both.\n"
    agent.work(text, agent="security")
    assert agent.read(REPORT) == text
