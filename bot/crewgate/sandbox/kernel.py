"""Confines a command with what the system has built in: Landlock on Linux, Seatbelt on macOS.

Neither can mount or hide anything. They allow a list of paths, and refuse the rest.
"""

import ctypes
import os
import struct
import subprocess
import sys
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import partial
from pathlib import Path

from crewgate.base.text import one_line
from crewgate.sandbox.visible import SYSTEM, private_settings

_PROBE_SECONDS = 20
_CAPABILITIES_VERSION = 0x20080522  # _LINUX_CAPABILITY_VERSION_3
# Other terminals and the disks are devices too, so /dev is not allowed whole.
_DEVICES = [Path("/dev", name) for name in ("null", "zero", "full", "random", "urandom", "shm")]
_LINUX_READS = [Path("/proc"), Path("/sys/devices/system/cpu")]
_MACOS_READS = [
    *map(Path, ("/System", "/Library/Developer", "/Library/Frameworks", "/Library/Java")),
    *map(Path, ("/Applications/Xcode.app", "/private/var/db/timezone", "/private/var/select")),
]
_MACOS_RULES = ("(allow file-read-metadata)", "(allow ipc-posix-sem*)")


def kernel_problem() -> str | None:
    """Why the system cannot confine a command. None if one was seen to run, and to be confined."""
    try:
        import nono_py

        if not nono_py.is_supported():
            return one_line(nono_py.support_info().details, 200)
        if sys.platform == "linux" and not nono_py.detect_abi().has_truncate:
            return "before Linux 6.2, Landlock lets a command empty any of your files"
        done = subprocess.run(
            ["/bin/sh", "-c", "/bin/ls /usr/bin/env && ! /bin/ls ~"],
            env={"HOME": str(Path.home())},
            capture_output=True,
            timeout=_PROBE_SECONDS,
            preexec_fn=restriction([], [], [Path.home()]),
        )
    except (ImportError, OSError, RuntimeError, subprocess.SubprocessError) as error:
        return one_line(str(error), 200)
    return "a trial command was not confined, or did not run" if done.returncode else None


def restriction(
    writable: Iterable[Path],
    readable: Iterable[Path],
    hidden: Iterable[Path],
    network: bool = False,
) -> Callable[[], None]:
    """What a new process calls before it starts the command. `readable` wins over `hidden`."""
    import nono_py

    allowed, is_linux = nono_py.CapabilitySet(), sys.platform == "linux"
    private = {place.resolve() for place in (*hidden, *private_settings())}
    system = {folder.resolve() for folder in SYSTEM} | {
        *(_LINUX_READS if is_linux else _MACOS_READS)
    }
    shown = [part for folder in system for part in _parts(folder, private)]
    for folder in map(Path.resolve, readable):
        shown += _parts(folder, private - {folder})
    modes = dict.fromkeys(shown, nono_py.AccessMode.READ)
    modes |= dict.fromkeys([*_DEVICES, *writable], nono_py.AccessMode.READ_WRITE)
    for place, mode in modes.items():
        if os.access(place, os.F_OK):
            (allowed.allow_path if place.is_dir() else allowed.allow_file)(str(place), mode)
    for rule in () if is_linux else _MACOS_RULES:
        allowed.platform_rule(rule)
    if not network:
        allowed.block_network()
    if not is_linux:
        return partial(nono_py.apply, allowed)
    libc = ctypes.CDLL(None, use_errno=True)

    def confine() -> None:
        nono_py.apply_seccomp(allowed)  # Landlock alone would leave UDP open
        # With its capabilities, root reads other processes' variables in spite of Landlock.
        header, none = struct.pack("Ii", _CAPABILITIES_VERSION, 0), bytes(24)
        if libc.capset(header, none):
            raise OSError(ctypes.get_errno(), "cannot drop capabilities")

    return confine


def _parts(place: Path, private: Collection[Path]) -> Iterator[Path]:
    """The largest files and folders in `place` that hold nothing private."""
    within = [each for each in private if each.is_relative_to(place)]
    if not within:
        yield place
    elif place not in within and os.access(place, os.R_OK):
        for child in place.iterdir():
            if not child.is_symlink():  # it would allow its target
                yield from _parts(child, within)
