"""Has every Python process of a command load a module of ours, and reads what it reports."""

from collections.abc import Iterator
from pathlib import Path

from crewgate.sandbox.workspace import SandboxCopy

_MAX_REPORT_BYTES = 100 * 2**20


def site_packages_in(root: Path) -> list[Path]:
    """Of environments such as `.venv` and `.tox/py`. A link may lead outside, and is left out."""
    found = (each for at in ("*", "*/*") for each in root.glob(f"{at}/lib/*/site-packages"))
    return sorted(folder for folder in found if folder.resolve() == folder)


def load_at_python_start(copy: SandboxCopy, module: str, source: str, call: str) -> Path:
    """`call` may run twice in a process. Returns the folder that PYTHONPATH must hold."""
    own = copy.home / ".crewgate"
    # A command may set or clear PYTHONPATH, so each environment in the copy gets the module too.
    hooks = [folder / f"{module}.pth" for folder in site_packages_in(copy.copy)]
    for hook in (*hooks, own / "sitecustomize.py"):
        file = hook.with_name(f"{module}.py")
        if not any(each.is_symlink() for each in (hook.parent, hook, file)):
            hook.parent.mkdir(exist_ok=True)
            file.write_text(source, encoding="utf-8")
            with hook.open("a", encoding="utf-8") as lines:
                lines.write(f"\nimport {module}; {module}.{call}\n")
    copy.variables["PYTHONPATH"] = str(copy.home_inside / own.name)
    return copy.home_inside / own.name


def reports_in(folder: Path, pattern: str) -> Iterator[bytes]:
    """The command wrote them, so a link among them is not followed."""
    for file in sorted(folder.glob(pattern)) if not folder.is_symlink() else ():
        if file.is_file() and not file.is_symlink() and file.stat().st_size < _MAX_REPORT_BYTES:
            yield file.read_bytes()
