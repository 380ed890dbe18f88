"""Old and new code, really run on inputs near an example's."""

from types import SimpleNamespace

import pytest

from crewgate.orchestrator.search.failing import StartingCode
from crewgate.orchestrator.search.neighbours import Neighbours
from crewgate.orchestrator.search.variations import probes_in, varied
from crewgate.repository.git import Repository
from crewgate.repository.snapshots import CommitSnapshot
from crewgate.sandbox import Sandbox

FIRST = "def f(items):\n    return next(iter(items))\n"
HEAD = "def f(text):\n    return text[0]\n"
POSITIVE = "def f(n):\n    if n <= 0:\n        raise ValueError('no')\n    return n\n"
RAISES = "try:\n    f(-1)\nexcept ValueError:\n    pass\nelse:\n    raise AssertionError"


@pytest.fixture
def compare(repo):
    def compare(old, new, example, **files):
        repo.commit({"m.py": old, **files})
        with (
            Repository(repo.folder) as repository,
            Sandbox(repository, setup=None, timeout=60, say=print) as sandbox,
        ):
            base = repository.commit("HEAD")
            run = SimpleNamespace(
                repository=repository,
                sandbox=sandbox,
                journal=SimpleNamespace(base=base),
                policy=SimpleNamespace(settings=SimpleNamespace(memory=None)),
                seal=SimpleNamespace(visible=lambda commit: commit),
                tree=lambda commit: CommitSnapshot(repository, commit),
            )
            if files and sandbox.problem:
                pytest.skip("a manual's calls run only in the sandbox")
            neighbours = Neighbours(StartingCode(run, base), [f"from m import f\n{example}"])
            with neighbours.code.copy({"m.py": new}) as copy:
                return neighbours.differences(neighbours.after(copy), {"m.py": new})

    return compare


@pytest.mark.parametrize(
    ("old", "new", "example", "doubt"),
    [
        (
            FIRST,
            "def f(items):\n    return next(iter(items)) if items else None\n",
            "assert f([]) is None",
            ("f(iter([]))", "it crashes as the example did"),
        ),
        (
            HEAD,
            "def f(text):\n    return text[-1:]\n",
            "assert f('') == ''",
            ("f('ab c')", "it never raised, as the example did"),
        ),
        (
            "def f(n):\n    return n\n",
            "def f(n):\n    while n == 0:\n        pass\n    return abs(n)\n",
            "assert f(-3) == 3",
            ("f(0)", "it worked before"),
        ),
        (
            "def f(n):\n    return n\n",
            "def f(n):\n    if n < 0:\n        return -n\n",
            "assert f(-3) == 3",
            ("f(0)", "its result has another type"),
        ),
    ],
    ids=["the same crash", "a result that was right", "an endless loop", "a lost return"],
)
def test_a_wrong_or_partial_fix_raises_a_doubt(compare, old, new, example, doubt):
    first = compare(old, new, example)[0]

    assert (first.input, first.doubt) == doubt


@pytest.mark.parametrize(
    ("old", "new", "example", "changed"),
    [
        (FIRST, FIRST.replace("))", "), None)"), "assert f([]) is None", ["f(iter([]))"]),
        (POSITIVE, POSITIVE.replace("<=", "<"), "assert f(0) == 0", []),
        ("def f(n):\n    return n\n", POSITIVE.replace("<=", "<"), RAISES, ["f(-2)"]),
        (
            "import os\ndef f(n):\n    return n > 1, os.urandom(8)\n",
            "import os\ndef f(n):\n    return n > 0, os.urandom(8)\n",
            "assert f(1)[0]\nprint(f(5))",
            [],
        ),
        (
            "def f(n):\n    return n + 2\n",
            "def f(n):\n    return n + 1\n",
            "def main():\n    assert f(3) == 4\nmain()",
            [],
        ),
    ],
    ids=["the whole crash", "a meant error", "a new error", "a random result", "an inner check"],
)
def test_a_right_fix_raises_none(compare, old, new, example, changed):
    found = compare(old, new, example)

    assert [each.input for each in found if "[0]" not in each.input] == changed
    assert not any(each.doubt for each in found)


def test_the_calls_in_the_projects_docs_are_inputs_too(compare):
    new = "def f(text):\n    return text.strip('# ')[0]\n"

    found = compare(HEAD, new, "assert f('  xy') == 'x'", README=">>> f('#1')\n'#'\n")

    documented = next(each for each in found if each.input == "f('#1')")
    assert (documented.before, documented.after) == ("'#'", "'1'")
    assert documented.doubt == "the project's docs show this call"


def test_no_input_becomes_a_path_outside_the_copy():
    calls = [each.expression for each in varied(probes_in("remove('/tmp/x', 'build/')"))]

    assert calls
    assert all(call.startswith("remove('/tmp/x', ") and "'/')" not in call for call in calls)
