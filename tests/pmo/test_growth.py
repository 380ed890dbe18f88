"""The judge's work follows the size of a change. Work is counted in lines run, not in seconds."""

import runpy
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pathspec import PathSpec

from crewgate.contracts import globs
from crewgate.contracts.glob_index import GlobIndex
from crewgate.pmo import shortlist
from support.repos import Repo

KINDS = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks/growth.py"))["KINDS"]


@pytest.fixture
def always_shortlisted(monkeypatch):
    monkeypatch.setattr(shortlist, "ALL_COMPARED", 0)


def changed(folder, before, change):
    repo = Repo(folder)
    repo.commit(before)
    repo.change(change, agent="backend")
    return repo


def lines_run(repo):
    lines, earlier = 0, sys.gettrace()

    def count(frame, event, argument):
        nonlocal lines
        lines += 1
        return count

    sys.settrace(count)
    try:
        repo.verdict()
    finally:
        sys.settrace(earlier)
    return lines


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.usefixtures("always_shortlisted")
def test_twice_as_much_more_input_is_twice_as_much_more_work(tmp_path, kind):
    repos = [changed(tmp_path / str(size), *KINDS[kind](size)) for size in (40, 80, 160)]
    repos[0].verdict()  # imports all that it needs
    small, middle, large = map(lines_run, repos)

    assert (large - middle) / (middle - small) < 2.1


@pytest.mark.parametrize("kind", ["rewritten tests", "moved files"])
def test_a_shortlist_finds_the_one_harm_among_many_changes(tmp_path, monkeypatch, kind):
    before, change = KINDS[kind](60)
    last = [*change][-1]
    harm = (
        ("    assert reply", "    reply")
        if "tests" in last
        else ("        return json", "        ...  # rest of the code unchanged #")
    )
    change[last] = change[last].replace(*harm, 1)
    repo = changed(tmp_path, before, change)
    compared_with_all = repo.verdict()
    monkeypatch.setattr(shortlist, "ALL_COMPARED", 0)

    assert compared_with_all.status == "NON_CONFORME"
    assert repo.verdict() == compared_with_all


NAMES = st.sampled_from(["a", "ab", "a.b", "é", ".", "a b", "a\n", ""])
PATHS = st.lists(NAMES, min_size=1, max_size=3).map("/".join)
PATHS = PATHS.filter(lambda path: not path.startswith("././"))  # which Git never gives
PATTERNS = st.builds(
    "{}{}{}".format,
    st.sampled_from(["", "", "!", "./", "**/"]),
    st.lists(st.sampled_from(["a", "a", "ab", "a.b", "é", "a*", "a "]), max_size=2).map("/".join),
    st.sampled_from(["", "/", "/**", "/*"]),
)


@given(st.lists(st.lists(PATTERNS, max_size=3), max_size=4), st.lists(PATHS, max_size=8))
def test_plain_patterns_and_their_index_match_as_pathspec_does(sets, paths):
    index = GlobIndex(map(globs.Globs, sets))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            globs, "_matcher", lambda lines: PathSpec.from_lines("gitignore", lines).match_file
        )
        slow = [globs.Globs(patterns) for patterns in sets]

    for path in paths:
        assert index.holding(path) == [n for n, each in enumerate(slow) if path in each]
