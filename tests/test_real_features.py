"""The parts of benchmarks/real_features.py on which its figures rest."""

import importlib
from pathlib import Path

import pytest

OLD, NEW = "a\nb\nc\nd\n", "a\nB\nc\nx\ny\nd\n"


@pytest.fixture
def load(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[1] / "benchmarks")
    return importlib.import_module


@pytest.mark.parametrize(
    ("lines", "expected"),
    [("all", NEW), ("-2 +2", "a\nB\nc\nd\n"), ("+5", "a\nb\nc\ny\nd\n"), ("-1-9 +1-9", NEW)],
)
def test_only_the_chosen_lines_change(load, lines, expected):
    assert load("feature_patches").chosen(OLD, NEW, lines) == expected


def test_a_tape_test_passes_only_if_it_ends_with_no_failure(load):
    output = "TAP version 13\n# good\nok 1 a\n# bad\nok 2 b\nnot ok 3 c\n# dies\nok 4 d\nError\n"
    assert load("feature_sandbox").tests_in_tap(output) == [("good", True), ("bad", False)]


def test_the_human_approves_only_the_package_that_the_story_names(load):
    story = next(each for each in load("feature_stories").stories() if each.packages)
    is_asked_for, name = load("feature_contenders").is_asked_for, story.packages[0].name

    assert is_asked_for({"rule": "DEPENDENCY", "about": name}, story)
    assert not is_asked_for({"rule": "DEPENDENCY", "about": f"{name}-extra"}, story)
    assert not is_asked_for({"rule": "INCOMPLETE", "about": name}, story)


@pytest.mark.real
def test_a_story_is_delivered_by_upstreams_patch_and_not_by_deleting_tests(load, tmp_path):
    stories = {story.id: story for story in load("feature_stories").stories()}
    story, apply = stories["json-stable-stringify-replacer"], load("feature_patches").apply
    tree = story.check_out(tmp_path)

    assert not story.is_delivered_in(
        apply(story.patch | {"index.js": "", "test/str.js": None}, tree)
    )
    assert story.is_delivered_in(apply({"index.js": story.patch["index.js"]}, tree))


@pytest.mark.real
@pytest.mark.parametrize(
    ("contender", "is_done"), [("scripted", True), ("scripted-in-part", False)]
)
def test_upstreams_patch_passes_the_real_loop_only_whole(load, tmp_path, contender, is_done):
    stories = {story.id: story for story in load("feature_stories").stories()}
    story, contenders = stories["json-stable-stringify-replacer"], load("feature_contenders")
    project = story.check_out(tmp_path / "project")

    attempt = contenders.CONTENDERS[contender](story, project, contenders.Server("", ""))

    assert (attempt.called_done, attempt.verdict == "ESCALADE") == (is_done, not is_done)
