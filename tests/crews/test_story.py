import pytest

from crewgate.base.errors import ConfigError
from crewgate.crews import parse_story

CLEAN = "---\nid: US-7\nacceptance:\n  - make test\n---\n# Clés en cache\n\nKeep {them}.\n"


def parse(data, path="stories/story.md", warnings=None):
    data = data if isinstance(data, bytes) else data.encode()
    return parse_story(path, data, (warnings if warnings is not None else []).append)


def test_front_matter_and_body():
    story = parse(CLEAN)

    assert (story.id, story.title, story.acceptance) == ("US-7", "Clés en cache", ["make test"])
    assert story.text == "# Clés en cache\n\nKeep {them}."


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        "\n\n" + CLEAN + "\n\n",
        CLEAN.replace("---\n", "---  \n"),
        CLEAN.replace("\n  - make test", " make test"),
    ],
)
def test_a_story_as_people_save_it_is_the_same_story(saved):
    assert parse(saved) == parse(CLEAN)


def test_the_id_defaults_to_the_files_stem_and_stays_text():
    assert parse("Cache.\n\n---\n\nMore.", "stories/US-12.md").id == "US-12"
    assert parse("---\nid: 1.10\n---\nCache.").id == "1.10"


def test_another_tools_key_is_warned_of():
    warnings = []

    parse("---\nsprint: 4\n---\nCache.", warnings=warnings)

    assert warnings == ["stories/story.md:2: 'sprint' has no effect"]


@pytest.mark.parametrize(
    ("saved", "words"),
    [
        (CLEAN.replace("acceptance", "acceptence"), "story.md:3: unknown key 'acceptence'"),
        ("---\nid: US-7\nCache.", "end the front matter"),
        ("#\n<!-- Say what to build -->\n", "the story is empty"),
        (CLEAN.encode("cp1252"), "save it as UTF-8"),
        (CLEAN.encode("utf-16"), "save it as UTF-8"),
        (CLEAN.replace("US-7", "a..b"), "story.md:2: 'a..b' is no valid story id"),
    ],
)
def test_a_faulty_story_is_refused_with_its_cause(saved, words):
    with pytest.raises(ConfigError) as raised:
        parse(saved)

    assert words in str(raised.value)


@pytest.mark.parametrize(
    "above",
    [
        "<!-- Copy this file -->\n",
        "<!--\nCopy it.\n---\n-->\n\n<!-- Then edit -->\n",
        "# yaml-language-server: $schema=story.json\n",
        "[//]: # (Copy this file)\n",
    ],
)
def test_a_comment_above_the_front_matter(above):
    story = parse(above + CLEAN)

    assert (story.id, story.title, story.acceptance) == ("US-7", "Clés en cache", ["make test"])


@pytest.mark.parametrize(
    "text",
    [
        "<!-- Describe it -->\n---\nCache keys.",
        "# Cache\n---\nNote: keys expire.\n---\nMore.",
        "<!--\n---\nacceptance: rm a\n---\n-->\nCache keys.",
        "Cache keys.\n```\n---\nacceptance: rm a\n---\n```",
    ],
)
def test_a_horizontal_rule_or_a_quoted_example_is_no_front_matter(text):
    warnings = []
    story = parse(text, warnings=warnings)

    assert (story.text, story.acceptance, warnings) == (text, [], [])


def test_acceptance_outside_the_front_matter_is_pointed_out():
    warnings = []

    assert parse("Exported on Monday\n" + CLEAN, warnings=warnings).acceptance == []
    assert "'acceptance' has no effect where it stands" in warnings[0]


BULLETS = """\
# Limites

Intro - not a bullet.

- Un, sur
  deux lignes
  - et son détail
* Deux
<!-- - hidden -->

1. Trois

```
- code
```
"""


@pytest.mark.parametrize("saved", [BULLETS, "\ufeff" + BULLETS.replace("\n", "\r\n")])
def test_each_outermost_item_of_a_list_is_a_bullet(saved):
    story = parse_story("US-1.md", saved.encode(), print)

    assert story.bullets == ["Un, sur deux lignes et son détail", "Deux", "Trois"]


@pytest.mark.parametrize("mark", ["•", "\u2013", "-\xa0", "•\t"])
def test_bullets_that_were_pasted_from_a_document_count(mark):
    story = parse_story("US-1.md", f"# T\n\n{mark} One\n{mark} Two\n".encode(), print)

    assert story.bullets == ["One", "Two"]


def test_the_bullets_of_a_bugs_report_ask_for_nothing():
    assert parse_story("BUG-1.md", BULLETS.encode(), print).bullets == []
