import pytest

from crewgate.base.errors import ConfigError
from support.changes import findings

THREE = "a\nb\nc\n"
BASE = {"src/a.py": THREE, "tests/test_a.py": THREE, "CHANGELOG.md": "# Changes\n"}


def found(rule, edits, agent=None):
    base = BASE | {"contracts/pmo.yaml": f"pmo:\n  changes: [{rule}]"}
    return findings("CHANGE", base, edits, agent)


@pytest.mark.parametrize(
    ("edits", "size"),
    [
        ({"src/b.py": "1\n\n2\n"}, None),
        ({"src/b.py": THREE}, 3),
        ({"src/a.py": "a\nx\ny\n"}, 4),
        ({"src/a.py": None}, 3),
        ({"src/a.py": None, "src/b.py": THREE}, None),
        ({"src/a.py": None, "lib/a.py": THREE + "d\n"}, None),
        ({"uv.lock": THREE, "logo.png": b"\0\n1\n2\n3\n", "docs/a.md": THREE}, None),
    ],
)
def test_a_limit_on_lines(edits, size):
    messages = [each.message for each in found("{max_lines: 2, except: docs}", edits)]

    assert messages == ([f"the change has {size} lines, and the limit is 2"] if size else [])


def test_a_limit_on_files_may_bind_agents_alone():
    rule, edits = "{max_files: 1, applies_to: agents, status: escalade}", {"a": "1", "b": "2"}
    [finding] = found(rule, edits, agent="bot")

    assert (finding.status, finding.agent) == ("ESCALADE", "bot")
    assert finding.rule_text == "An agent's change has at most 1 file"
    assert found(rule, edits) == []


@pytest.mark.parametrize(
    ("more", "is_met"),
    [
        ({}, False),
        ({"tests/test_a.py": THREE + "d\n"}, True),
        ({"CHANGELOG.md": "# Changes\n- New\n"}, True),
        ({"CHANGELOG.md": "# Changes\n\n"}, False),
        ({"tests/test_b.py": ""}, False),
        ({"tests/test_a.py": "a\n"}, False),
        ({"tests/test_a.py": None, "tests/test_b.py": THREE}, False),
    ],
)
def test_these_paths_need_those(more, is_met):
    rule = "{paths: src, needs: [tests, CHANGELOG.md]}"

    assert [each.message for each in found(rule, {"src/a.py": "x\n"} | more)] == (
        [] if is_met else ["the change has src/a.py, and adds nothing to tests or CHANGELOG.md"]
    )
    assert found(rule, more | {"README.md": "Hello"}) == []


@pytest.mark.parametrize("rule", ["{paths: src}", "{paths: '!docs', max_lines: 3}"])
def test_a_rule_that_could_never_fire_is_refused(rule):
    with pytest.raises(ConfigError, match=r"pmo\.yaml:2"):
        found(rule, {})
