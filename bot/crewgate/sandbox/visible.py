"""What a sandboxed command may read of this machine."""

import os
import stat
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from crewgate.base.errors import CrewgateError
from crewgate.base.text import one_line
from crewgate.sandbox.environment import listed_paths, toolchain_homes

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


def toolchains(program_folders: Iterable[Path]) -> tuple[set[Path], set[Path]]:
    """What the programs in these folders need; and what lies among them that must stay hidden.

    A link shows its target alone, unless that is in an installation, such as one of pipx's.
    """
    shown = {Path(home) for home in toolchain_homes().values()}
    private: set[Path] = set()
    waiting, seen = list(program_folders), set()
    while waiting:
        place = waiting.pop()
        if place in seen or _is_system(place) or not os.access(place, os.R_OK | os.X_OK):
            continue
        seen.add(place)
        if Path.home().is_relative_to(place):
            continue
        shown.add(place)
        entries = list(place.iterdir()) if place.is_dir() else [place]
        if place.is_dir():
            shown.update(_libraries(place))
            private.update(filter(_is_private, entries))
        for link in (entry for entry in entries if entry.is_symlink() and entry.is_file()):
            target = Path(os.path.normpath(link.parent / link.readlink()))
            waiting.append(target.parent if _is_installed(target) else target)
    return shown, private


def _is_installed(program: Path) -> bool:
    prefix = program.parent.parent
    has_libraries = any((prefix / part).exists() for part in ("lib", "libexec", "go.env"))
    return program.parent.name == "bin" and has_libraries


def _is_private(entry: Path) -> bool:
    """Among programs: a file such as `.env`, or one that only its owner may read."""
    mode = entry.lstat().st_mode
    is_program = stat.S_ISLNK(mode) or (stat.S_ISREG(mode) and mode & stat.S_IXUSR)
    return not is_program and (entry.name.startswith(".") or not mode & stat.S_IROTH)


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
