"""What a sandboxed command may read of this machine."""

import os
import stat
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from crewgate.errors import CrewgateError
from crewgate.sandbox.environment import listed_paths, toolchain_homes
from crewgate.text import one_line

READ_VARIABLE = "CREWGATE_SANDBOX_READ"
SYSTEM = tuple(
    Path("/", name)
    for name in ("usr", "bin", "sbin", "lib", "lib32", "lib64", "libx32", "etc", "opt", "nix/store")
)
# A prefix is never shown whole: ~/.cargo, for one, also holds a registry's token.
_TOOLCHAIN_PARTS = (
    *("bin", "lib", "lib64", "libexec", "include", "share", "ssl", "conf", "pyvenv.cfg"),
    *("versions", "version", "plugins", "pyenv.d", "rbenv.d", "Cellar", "opt"),
)
_GO_PARTS = ("go.env", "VERSION", "pkg", "src")


def toolchains(program_folders: Iterable[Path]) -> set[Path]:
    """The folders, the folders that their links lead to, and the libraries of them all."""
    found = {Path(home) for home in toolchain_homes().values()}
    waiting, seen = list(program_folders), set()
    while waiting:
        folder = waiting.pop()
        if folder in seen or _is_system(folder) or not os.access(folder, os.R_OK | os.X_OK):
            continue
        seen.add(folder)
        if folder.is_dir() and not Path.home().is_relative_to(folder):
            found |= {folder, *_libraries(folder)}
            links = (program for program in folder.iterdir() if program.is_symlink())
            targets = (Path(os.path.normpath(folder / link.readlink())) for link in links)
            waiting += (target.parent for target in targets)
    return found


def asked_for() -> list[Path]:
    names = filter(None, os.environ.get(READ_VARIABLE, "").split(os.pathsep))
    for name in names:
        if not (Path(name).is_absolute() and Path(name).exists()):
            raise CrewgateError(
                f"{READ_VARIABLE} lists '{one_line(name)}', which is not the absolute path "
                "of anything: correct it, or take it out"
            )
    return listed_paths(READ_VARIABLE)


def download_files(variables: Mapping[str, str]) -> set[Path]:
    """The certificates and local indexes that `variables` name, and the resolver's settings."""
    words = (word for value in variables.values() for word in (value, *value.split()))
    paths = {Path(word.removeprefix("file://")) for word in words}
    paths.add(Path("/etc/resolv.conf").resolve())
    return {path for path in paths if path.is_absolute() and not Path.home().is_relative_to(path)}


def private_settings(folder: Path = Path("/etc")) -> Iterator[Path]:
    """What root may read there and others may not, such as keys and password hashes."""
    with os.scandir(folder) as entries:
        for entry in entries:
            if not entry.stat(follow_symlinks=False).st_mode & stat.S_IROTH:
                yield Path(entry)
            elif entry.is_dir(follow_symlinks=False):
                yield from private_settings(Path(entry))


def _libraries(folder: Path) -> list[Path]:
    prefix = folder.parent
    if folder.name not in ("bin", "shims") or Path.home().is_relative_to(prefix):
        return []
    if prefix == Path.home() / ".local":
        return [prefix / "lib"]
    parts = _TOOLCHAIN_PARTS + (_GO_PARTS if (prefix / "go.env").exists() else ())
    return [prefix / part for part in parts]


def _is_system(path: Path) -> bool:
    return not path.is_relative_to(Path.home()) and any(map(path.is_relative_to, SYSTEM))
