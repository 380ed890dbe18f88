import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from crewgate.base.errors import CrewgateError
from crewgate.repository.git import Repository
from crewgate.sandbox import Sandbox, SetupFailed

PACKAGES = "$(echo .venv/lib/*/site-packages)"
FILES = {"requirements.txt": "a\n", "src/shop/price.txt": "1\n", "notes/todo.txt": "none\n"}


@contextmanager
def opened(project, setup):
    with (
        Repository(project.folder) as repository,
        Sandbox(repository, setup=setup, timeout=60, say=project.said.append) as sandbox,
    ):
        yield sandbox


def at(project, name="main"):
    return project.git("rev-parse", name).strip()


def output(sandbox, commit, command):
    return sandbox.evidence(commit, "tree", {"check": command}).checks[0].output.strip()


def set_ups(project):
    return sum(line.startswith(("setup: passed", "setup: failed")) for line in project.said)


@pytest.mark.parametrize(
    ("setup", "change", "command", "expected", "count"),
    [
        ("cat requirements.txt", {"src/shop/price.txt": "2\n"}, "cat src/shop/*", "2", 1),
        ("git status -uno", {"src/shop/price.txt": "2\n"}, "cat src/shop/*", "2", 1),
        ("true", {"src/new/x.txt": "2\n"}, "git status -s; git show HEAD:src/new/x.txt", "2", 1),
        ("true", {"requirements.txt": "b\n"}, "cat requirements.txt", "b", 2),
        ("true", {"uv.lock": "b\n"}, "cat uv.lock", "b", 2),
        ("cp -r src built", {"src/shop/price.txt": "2\n"}, "cat built/shop/*", "2", 2),
        ("cp -r src built", {"src/shop/tax.txt": "2\n"}, "cat built/shop/tax.txt", "2", 2),
        ("cp -r src built", {"notes/todo.txt": "2\n"}, "cat notes/*", "2", 1),
        ("ln src/shop/price.txt built", {"src/shop/price.txt": "2\n"}, "cat built", "2", 2),
        ("echo 3 > notes/todo.txt", {"notes/todo.txt": "2\n"}, "cat notes/*", "3", 2),
    ],
)
def test_a_set_up_is_reused_unless_what_it_used_changed(
    project, setup, change, command, expected, count
):
    project.commit(FILES)
    project.branch("work", change)

    with opened(project, setup) as sandbox:
        output(sandbox, at(project), "rm -r src")
        assert output(sandbox, at(project, "work"), command) == expected

    assert set_ups(project) == count


@pytest.mark.parametrize(("setup", "count"), [("true", 1), ("cp -r src built", 2)])
def test_a_removed_file_is_gone_from_the_copy_and_from_what_was_built(project, setup, count):
    project.commit(FILES)
    project.branch("work", {}, remove="src")

    with opened(project, f"{setup} || true") as sandbox:
        assert output(sandbox, at(project), "ls src") == "shop"
        assert output(sandbox, at(project, "work"), "ls") == "notes\nrequirements.txt"

    assert set_ups(project) == count


def test_without_access_times_all_counts_as_read(unsandboxed, monkeypatch):
    monkeypatch.setattr("crewgate.sandbox.reads._keeps_access_times", lambda _: False)
    unsandboxed.commit(FILES)
    unsandboxed.branch("work", {"notes/todo.txt": "2\n"})

    with opened(unsandboxed, "true") as sandbox:
        for name in ("main", "work", "main"):
            output(sandbox, at(unsandboxed, name), "true")

    assert set_ups(unsandboxed) == 2


def test_candidates_cost_no_set_up_and_reach_installed_copies(project):
    project.commit(FILES)
    changes = {"src/shop/price.txt": "2\n", "src/shop/tax.txt": "3\n", "requirements.txt": None}

    with opened(project, f"cp -r src/shop {PACKAGES}; cp requirements.txt seen") as sandbox:
        with sandbox.copy_of(at(project), changes) as copy:
            (copy.home / "note").write_text("4\n")
            copy.variables["LAST"] = "5"
            _, said = copy.run(f"cat {PACKAGES}/shop/* seen ~/note; echo $LAST", 60)
            assert said.split() == ["2", "3", "a", "4", "5"]
            assert copy.newer_than_setup == {"requirements.txt"}
        with sandbox.copy_of(at(project)) as copy:
            assert copy.run(f"cat {PACKAGES}/shop/*; ls ~; echo $LAST", 60)[1].split() == ["1"]

    assert set_ups(project) == 1


def test_installed_packages_are_compiled_once(project):
    with opened(project, f"echo 'A = 1' > {PACKAGES}/lib.py") as box, box.copy_of(at(project)) as c:
        assert list(c.copy.glob(".venv/lib/*/site-packages/__pycache__/lib.*.pyc"))


@pytest.mark.parametrize("setup", [None, "true"])
def test_threads_and_nested_copies_keep_apart_and_leave_nothing(
    project, setup, tmp_path, monkeypatch
):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    head, times = at(project), set()

    def tried(text):
        with sandbox.copy_of(head, {"mine": text}) as copy:
            result = sandbox.result(head, "base", "date +%N; test -e mine")
            assert not result.passed
            times.add(result.output)
            return copy.run("cat mine", 60)[1].strip()

    with opened(project, setup) as sandbox, ThreadPoolExecutor(3) as pool:
        assert list(pool.map(tried, "abc")) == ["a", "b", "c"]

    assert len(times) == 1
    assert set_ups(project) == bool(setup)
    assert not any(scratch.iterdir())


def test_a_failed_set_up_is_tried_again_only_for_evidence(project):
    with opened(project, "echo no index; exit 4") as sandbox:
        for _ in range(2):
            with pytest.raises(SetupFailed, match="no index") as raised:
                sandbox.copy_of(at(project)).__enter__()
        assert (raised.value.result.exit_code, set_ups(project)) == (4, 1)
        assert sandbox.evidence(at(project), "tree", {"a": "true"}).checks == []
        assert set_ups(project) == 2


def test_changes_stay_inside_the_copy(project, tmp_path):
    (outside := tmp_path / "outside").mkdir()
    with opened(project, f"ln -s {outside} link") as sandbox:
        with sandbox.copy_of(at(project), {"link/file": "text"}) as copy:
            assert (copy.copy / "link/file").read_text() == "text"
        for path in ("../file", f"{outside}/file", ".git/config"):
            with pytest.raises(CrewgateError, match="not a path inside the repository"):
                sandbox.copy_of(at(project), {path: "text"}).__enter__()

    assert not any(outside.iterdir())


@pytest.mark.real
@pytest.mark.parametrize(("setup", "count"), [("pip install -e .", 1), ("pip install .", 2)])
def test_pip_never_leaves_stale_code(sandboxed, setup, count):
    source, manifest = "src/shop/__init__.py", '[project]\nname = "shop"\nversion = "1"\n'
    sandboxed.commit({"pyproject.toml": manifest, source: "A = 1\n", "tests/test_a.py": ""})
    sandboxed.branch("work", {source: "A = 2\n", "tests/test_b.py": ""})
    command = "python -c 'import shop; print(shop.A)'"

    with opened(sandboxed, setup) as sandbox:
        assert output(sandbox, at(sandboxed), command) == "1"
        with sandbox.copy_of(at(sandboxed), {source: "A = 3\n"}) as copy:
            assert copy.run(command, 60)[1].strip() == "3"
        assert output(sandbox, at(sandboxed, "work"), command) == "2"

    assert set_ups(sandboxed) == count
