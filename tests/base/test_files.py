"""No file outside Git's objects is ever cut."""

import ast
import resource
import subprocess
import sys
from pathlib import Path

import crewgate
from crewgate.base.files import write_file

SOURCE = Path(crewgate.__file__).parent
# They write only throwaway copies and scratch folders, or a file that a runner gave them.
THROWAWAY = (
    *("sandbox/", "repository/copies.py", "repository/merges.py", "repository/signing.py"),
    *("forge/actions/runner.py", "gate/turns/session.py"),
)


def test_a_file_keeps_its_mode_and_a_link_its_target(tmp_path):
    (real := tmp_path / "real").write_text("old")
    real.chmod(0o600)
    (link := tmp_path / "link").symlink_to(real)

    write_file(link, "new")

    assert (link.is_symlink(), real.read_text(), real.stat().st_mode & 0o777) == (
        True,
        "new",
        0o600,
    )
    assert sorted(tmp_path.iterdir()) == [link, real]


def test_an_init_that_cannot_write_changes_nothing(repo):
    settings = '{"env": {"LONG": "%s"}}' % ("x" * 9000)
    repo.commit({".claude/settings.json": settings, "app.py": ""})

    done = subprocess.run(
        [sys.executable, "-B", "-m", "crewgate", "init", "--gate", "--hooks"],
        cwd=repo.folder,
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (8000, 8000)),
    )

    assert (done.returncode, "File too large" in done.stderr) == (2, True)
    assert repo.git("status", "--porcelain") == ""


def test_every_lasting_file_is_written_by_the_one_function():
    def writes(node):
        is_write = isinstance(node, ast.Attribute) and node.attr in ("write_text", "write_bytes")
        return is_write and not ast.unparse(node.value).endswith("repository")

    writers = {
        file.relative_to(SOURCE).as_posix()
        for file in SOURCE.rglob("*.py")
        if any(map(writes, ast.walk(ast.parse(file.read_bytes()))))
    }

    assert [name for name in writers if not name.startswith(THROWAWAY)] == []
