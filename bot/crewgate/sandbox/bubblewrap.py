"""Builds bubblewrap's command line, and finds out whether it works here."""

import os
import shutil
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path

from crewgate.base.text import one_line, plain_output
from crewgate.sandbox.process import run_process
from crewgate.sandbox.visible import SYSTEM, private_settings

_PROBE_SECONDS = 20
_ISOLATION = (
    *("--unshare-all", "--die-with-parent", "--new-session"),
    *("--cap-drop", "ALL"),  # root would else be free to mount things writable again
    *("--proc", "/proc", "--dev", "/dev"),
)


def bubblewrap_problem() -> str | None:
    """Why bubblewrap cannot be used here, with the fix. None if it can."""
    if sys.platform != "linux":
        return "bubblewrap needs Linux"
    if not shutil.which("bwrap"):
        return "bwrap is not on PATH: install the package bubblewrap (apt, dnf or conda-forge)"
    try:
        command = [*sandbox_arguments({}, {}, []), "/bin/sh", "-c", ":"]
        done = run_process(command, Path("/"), {}, _PROBE_SECONDS)
        if done.exit_code == 0:
            return None
        cause = plain_output(done.output) or "no answer"
    except OSError as error:
        cause = str(error)
    return (
        f"bwrap cannot start a sandbox ({one_line(cause, 200)}): allow it to create user "
        "namespaces, in AppArmor, in sysctl or in the container's security options"
    )


def sandbox_arguments(
    writable: Mapping[Path, Path],
    readable: Mapping[Path, Path],
    hidden: Iterable[Path],
    network: bool = False,
) -> list[str]:
    """What goes before a command. Both mappings go from a place inside to its source outside."""
    mounts: dict[Path, list[str | Path]] = {Path("/tmp"): ["--tmpfs"]}
    for place in (*hidden, *private_settings()):
        is_shown = any(up in SYSTEM or up in readable for up in place.parents)
        if is_shown and place.exists() and not any(map(place.is_relative_to, writable)):
            mounts[place] = ["--tmpfs"] if place.is_dir() else ["--ro-bind", os.devnull]
    covers = {*mounts, *writable}
    shown = {**{folder: folder for folder in SYSTEM}, **readable}
    for place, source in sorted(shown.items()):
        # What a mount above already shows is left alone: bubblewrap cannot mount on a link.
        above = next((up for up in place.parents if up in mounts or up in writable), None)
        if os.access(source, os.F_OK) and (above is None or above in covers):
            mounts[place] = ["--ro-bind", source]
            covers.discard(place)
    mounts |= {place: ["--bind", source] for place, source in writable.items()}
    # Sorted, a folder is mounted before what is inside it.
    flags = [str(word) for place in sorted(mounts) for word in (*mounts[place], place)]
    program = str(Path(shutil.which("bwrap") or "bwrap").absolute())
    return [
        program,
        *_ISOLATION,
        *(["--share-net"] if network else []),
        *flags,
        "--remount-ro",
        "/",
    ]


def hiding_arguments(hidden: Iterable[Path], readable: Iterable[Path], folder: Path) -> list[str]:
    """What goes before a command that runs in `folder`, and keeps the rest of the machine.

    The `hidden` folders look empty, but for `folder` and those that are `readable`.
    """
    mounts: dict[Path, list[str | Path]] = {path: ["--tmpfs"] for path in hidden if path.is_dir()}
    folders = (path for path in readable if path.is_dir() and not path.is_symlink())
    mounts |= {path: ["--ro-bind", path] for path in folders}
    mounts[folder] = ["--bind", folder]
    flags = [str(word) for place in sorted(mounts) for word in (*mounts[place], place)]
    # Other processes' folders in /proc would lead around the mounts.
    alone = ("--unshare-pid", "--proc", "/proc", "--cap-drop", "ALL", "--die-with-parent")
    return ["bwrap", "--dev-bind", "/", "/", *alone, *flags, "--chdir", str(folder)]
