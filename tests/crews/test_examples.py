import subprocess

import pytest

from crewgate.crews.examples import command_for, examples_in, script_of
from crewgate.crews.story import parse_story

ASSERTION = "from shop import pay\nassert pay(50) == 50"


@pytest.mark.parametrize(
    "story",
    [
        "```python\nfrom shop import pay\nassert pay(50) == 50\n```",
        "```pycon\n>>> from shop import pay\n>>> pay(50)\n50\n```",
        "It is wrong:\n\n    >>> from shop import pay\n    >>> pay(50)\n    50\n\nThanks.",
        "1. Run this:\n   ~~~py\n   from shop import pay\n   pay(50)  # expected: 50\n   ~~~",
        "```\nfrom shop import pay\nprint(pay(50))  # should be 50, but is 55\n```",
        "```\n>>> from shop import pay\n>>> pay(50)  # expected 50\n55\n```",
        "```python\nfrom shop import pay\n```\nThen:\n```python\nassert\xa0pay(50) == 50\n```",
    ],
)
def test_the_ways_people_write_an_example(story):
    assert examples_in(story) == [ASSERTION]


@pytest.mark.parametrize(
    "story",
    [
        "```sh\nrm(x)\n```",
        '```\nTraceback (most recent call last):\n  File "a.py", line 1\nValueError: no\n```',
        "```\nshop 1.2\n```",
        "```json\n{}\n```",
        "pay(50) is wrong",
    ],
)
def test_other_blocks_are_no_examples(story):
    assert examples_in(story) == []


@pytest.mark.parametrize(
    ("session", "said"),
    [
        (">>> len('$(a) \"`b`')\n3", "got 9"),
        (">>> print('a')\nb", "got 'a'"),
        (">>> range(2)\nrange(0, 3)", "got 'range(0, 2)'"),
        (">>> int(1)\nTrue", "got 1"),
        (">>> int('1')\nTraceback (most recent call last):\nValueError: no", "got no ValueError"),
        (">>> int('x')\nTraceback (most recent call last):\nValueError: no", ""),
    ],
)
def test_a_session_fails_with_the_value_that_it_got(session, said):
    [script] = examples_in(session)
    done = subprocess.run(command_for(script), shell=True, capture_output=True, text=True)
    assert done.stderr.strip().rpartition("AssertionError: ")[2] == said
    assert bool(done.returncode) == bool(said)


def test_an_example_that_an_editor_spoiled_is_named():
    said = []
    assert examples_in("```python\nassert pay(\u201ca\u201d)\n```", said.append) == []
    assert "not valid Python: invalid character" in said[0]


def test_only_a_plain_python_command_has_a_script():
    assert script_of("python -c 'import a; a.b()'") == "import a\na.b()"
    assert script_of("python -c 'a()' && rm b") is None
    assert script_of("sh -c 'a()'") is None


@pytest.mark.parametrize(
    ("name", "text", "is_bug"),
    [
        ("US-1", "# pay is off by five\n\nI get 55.", True),
        ("BUG-1", "# Add a missing case", True),
        ("US-1", "# Add refunds\n\nA refund should not fail.", False),
        ("US-1", "# Refunds\n\nAs a buyer, I want them, but not twice.", False),
        ("US-1", "---\nbug: false\n---\n# pay crashes", False),
        ("US-1", "---\nbug: yes\n---\n# Support 50", True),
    ],
)
def test_which_stories_report_a_bug(name, text, is_bug):
    story = parse_story(f"{name}.md", text.encode(), print)
    assert story.is_bug_report is is_bug
