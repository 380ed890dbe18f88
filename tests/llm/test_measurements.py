"""Speed, token counts and thinking, as a model's replies show them."""

import os
from pathlib import Path

import pytest

from crewgate.llm.client import Slots
from crewgate.llm.measurements import Measurements
from crewgate.llm.model import Message, Speed, Tuning
from crewgate.llm.ollama.server import connect
from crewgate.llm.streams import Collected
from support.scripted_ollama import Thinks

PROMPT = "word " * 400
ANSWER = " ".join(map(str, range(100)))


@pytest.fixture
def reach(ollama):
    """Each call stands for another run."""

    def ask(*replies, name="coder", tuning=None, **options):
        ollama.script_all(*replies)
        with connect(ollama.host) as server:
            model = server.model(name, tuning)
            options = {"max_tokens": 50, "temperature": 0, **options}
            return model, [model.chat([Message("user", PROMPT)], **options) for _ in replies]

    return ask


def test_the_speed_is_remembered_for_each_model(ollama, reach):
    ollama.reads, ollama.writes = 20, 5
    assert reach()[0].speed is None
    reach(ANSWER)
    assert (reach()[0].speed, reach(name="other")[0].speed) == (Speed(20, 5), None)
    assert len(ollama.requests) == 1


def test_a_repeated_prompt_says_nothing_of_the_reading_speed():
    measured = Measurements("server", "model")
    for wait in (50, 0.2, 0.2):
        measured.add("a" * 2000, Collected(tokens=11, wait_seconds=wait, write_seconds=2), True)
    assert measured.speed == Speed(reads=10, writes=5)


def test_a_request_that_may_have_waited_for_another_is_not_timed():
    slots, measured = Slots(2), Measurements("server", "model")
    with slots.taken() as first, slots.taken() as second:
        assert (first(), second()) == (False, False)
    with slots.taken() as third:
        assert third()
    measured.add(PROMPT, Collected(tokens=11, wait_seconds=50, write_seconds=2), was_alone=False)
    assert measured.speed is None


def test_a_damaged_or_unwritable_cache_is_done_without(reach, monkeypatch):
    reach(ANSWER)
    [file] = Path(os.environ["CREWGATE_CACHE_DIR"]).rglob("*.json")
    file.write_text('{"reads": [0], "writes": [-1]}')
    assert reach()[0].speed is None
    monkeypatch.setenv("CREWGATE_CACHE_DIR", str(file))
    assert reach(ANSWER)[0].speed is not None


def test_the_cache_follows_xdg(reach, monkeypatch, tmp_path):
    monkeypatch.delenv("CREWGATE_CACHE_DIR")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    reach(ANSWER)
    assert len(list(tmp_path.glob("crewgate/models/*.json"))) == 1


def test_a_trimmed_reply_costs_one_request_and_its_prompt_is_estimated(ollama, reach):
    ollama.characters_a_token = 2
    _, [whole] = reach(ANSWER)
    _, [cut] = reach(ANSWER, trim=lambda text: text[:3])
    assert (cut.text, cut.prompt_tokens, len(ollama.requests)) == ("0 1", whole.prompt_tokens, 2)


@pytest.mark.parametrize(
    ("options", "think"),
    [
        ({}, False),
        ({"max_tokens": 2000, "schema": {"type": "object"}}, False),
        ({"max_tokens": 2000}, None),
        ({"tuning": Tuning(think=True)}, True),
    ],
)
def test_a_short_answer_gets_no_thinking_unless_the_crew_asks(ollama, reach, options, think):
    ollama.details["coder"] = {"capabilities": ["completion", "thinking"]}
    reach("{}", **options)
    assert ollama.requests[0].body.get("think") is think


def test_a_model_that_thinks_all_the_same_gets_room_from_then_on(ollama, reach):
    ollama.script_all(Thinks(200, "yes"))
    _, [first] = reach(Thinks(200, "yes"))
    _, [later] = reach(Thinks(200, "no"))
    assert (first.text, first.unfinished, later.text) == ("yes", None, "no")
    assert [each.body["options"]["num_predict"] for each in ollama.requests] == [50, 4146, 4146]
    assert reach(Thinks(1, ANSWER * 9))[1][0].unfinished  # the room is not the answer's
