"""Repositories that run crewgate in the process of the test."""

import contextlib
import io

from crewgate.cli import run_command
from support.repos import Repo, Result


class QuickRepo(Repo):
    """Runs the command in this process, which spares each call the start of Python."""

    def crewgate(self, *arguments):
        out, err = io.TextIOWrapper(io.BytesIO(), encoding="utf-8"), io.StringIO()
        with (
            contextlib.chdir(self.folder),
            contextlib.redirect_stdout(out),
            contextlib.redirect_stderr(err),
        ):
            code = run_command(list(arguments))
        out.seek(0)
        return Result(code, out.read(), err.getvalue())

    def ask(self, *arguments):
        return self.crewgate(*arguments, "--format", "json")

    def clone(self, name="clone"):
        folder = self.folder.with_name(name)
        self.git("clone", "-q", "--no-local", "--branch", "main", ".", str(folder))
        return QuickRepo(folder)
