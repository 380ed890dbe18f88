"""`crewgate extension`."""

import shutil
import subprocess
import sysconfig
from pathlib import Path

from crewgate.base.errors import CrewgateError
from crewgate.base.files import scratch_folder
from crewgate.base.text import one_line, plain_output
from crewgate.cli.options import (
    Parser,
)
from crewgate.cli.output import say
from crewgate.starter.extension import pack_extension

_EDITORS = ("code", "codium", "code-insiders", "code-server")


def add_to(parent: Parser) -> None:
    parser = parent.command("extension", command)
    parser.option("--editor", "PROGRAM", f"Default: the first found of {', '.join(_EDITORS)}.")
    parser.option("--output", "FILE", "Write the .vsix file, and install nothing.", type=Path)


def command(editor: str | None, output: Path | None) -> None:
    """Install the dashboard in VS Code."""
    if output and editor:
        raise CrewgateError("--output does not go with --editor: choose one")
    if output:
        pack_extension(output)
        say(f"Wrote {output}. In VS Code, run “Extensions: Install from VSIX…” on it.")
        return
    program = next(filter(None, map(shutil.which, [editor] if editor else _EDITORS)), None)
    if program is None:
        raise CrewgateError(
            f"{editor or 'code'} is not on PATH: name your editor's program with --editor, "
            "or write the package with --output crewgate.vsix"
        )
    with scratch_folder() as scratch:
        package = scratch / "crewgate.vsix"
        pack_extension(package, installed_from=sysconfig.get_path("scripts"))
        install = [program, "--install-extension", str(package), "--force"]
        done = subprocess.run(install, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    if done.returncode:
        cause = one_line(plain_output(done.stdout)[-600:])
        raise CrewgateError(f"{program} did not install the extension: {cause}")
    say(f"Installed with {program}. Reload its window if it is open.")
