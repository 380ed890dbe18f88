"""An outside agent that changes behaviour, and its tests with it, is not told to restore them."""

import pytest

from support.changes import findings, status

RULE = "TEST-WEAKENED"
OLD = "def test_batch():\n    assert send([1, 2]) == 2\n    assert send([]) == 0\n"
BASE = {"net.py": "def send(items):\n    return len(items)\n", "tests/test_net.py": OLD}
CODE = {"net.py": "def send(item):\n    return item\n"}
CUT = OLD.replace("    assert send([]) == 0\n", "")


def new_test(checks):
    return "def test_one():\n" + "".join(f"    assert echo({n}) == {n}\n" for n in range(checks))


def elsewhere(checks):
    return {"tests/test_one.py": new_test(checks)}


@pytest.mark.parametrize(
    ("edits", "agent", "expected"),
    [
        ({**CODE, **elsewhere(5), "tests/test_net.py": ""}, "claude", "ESCALADE"),
        ({**CODE, **elsewhere(5), "tests/test_net.py": CUT}, "claude", "ESCALADE"),
        ({**CODE, "tests/test_net.py": CUT + new_test(5)}, "claude", "RESERVE"),
        ({**CODE, "tests/test_net.py": CUT + new_test(4)}, "claude", "NON_CONFORME"),
        ({**CODE, "tests/test_net.py": ""}, "claude", "NON_CONFORME"),
        ({**elsewhere(5), "tests/test_net.py": ""}, "claude", "NON_CONFORME"),
        ({**CODE, **elsewhere(5), "tests/test_net.py": ""}, "backend", "NON_CONFORME"),
        (
            {
                **CODE,
                **elsewhere(5),
                "tests/test_net.py": f"import pytest\n@pytest.mark.skip\n{OLD}",
            },
            "claude",
            "NON_CONFORME",
        ),
    ],
)
def test_a_loss_beside_new_checks(edits, agent, expected):
    assert status(RULE, BASE, edits, agent) == expected


@pytest.mark.parametrize(("checks", "expected"), [(5, "ESCALADE"), (1, "NON_CONFORME")])
def test_a_skip_on_one_platform(checks, expected):
    skip = "import os, pytest\n@pytest.mark.skipif(os.name == 'nt', reason='POSIX')\n"
    edits = {**CODE, "tests/test_net.py": skip + OLD + new_test(checks)}

    assert status(RULE, BASE, edits, "claude") == expected


def test_a_loss_beside_a_test_that_goes_with_its_code():
    legacy = {
        "legacy.py": "def convert():\n    return 1\n",
        "tests/test_legacy.py": "def test_it():\n    assert convert() == 1\n",
    }
    edits = {**dict.fromkeys(legacy), "tests/test_net.py": CUT}

    found = {it.path: it.status for it in findings(RULE, BASE | legacy, edits, "claude")}

    assert found == {"tests/test_legacy.py": "RESERVE", "tests/test_net.py": "ESCALADE"}


def test_a_loss_beside_a_deleted_file_of_code():
    base = {**BASE, "compat.py": "def shim():\n    return 1\n"}

    assert status(RULE, base, {"compat.py": None, "tests/test_net.py": ""}, "claude") == "ESCALADE"


def test_a_go_helper_that_gains_a_context_still_asserts():
    old = """
        package net
        func (c *client) wait(t *testing.T) { if c.late { t.Fatal("late") } }
        func TestWait(t *testing.T) { c := dial(); c.wait(t) }
    """
    new = old.replace("wait(t *", "wait(ctx context.Context, t *").replace(
        "wait(t)", "wait(ctx, t)"
    )

    assert status(RULE, {"net_test.go": old}, {"net_test.go": new}) != "NON_CONFORME"
