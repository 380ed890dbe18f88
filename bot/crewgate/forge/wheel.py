"""Packs the running crewgate as a wheel, for `init` to commit: crewgate is not on PyPI."""

import base64
import hashlib
from collections.abc import Iterator
from importlib import metadata
from io import BytesIO
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from crewgate import __version__

WHEEL = f"crewgate-{__version__}-py3-none-any.whl"
_INFO = f"crewgate-{__version__}.dist-info"
_PACKAGE = Path(__file__).parents[1]
_TAGS = "Wheel-Version: 1.0\nGenerator: crewgate\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
_SCRIPTS = "[console_scripts]\ncrewgate = crewgate.cli:main\n"
_HEADERS = ("License-Expression", "Requires-Python", "Requires-Dist", "Provides-Extra")


def pack_wheel() -> bytes:
    """The same source gives the same bytes."""
    installed = metadata.distribution("crewgate")
    headers = [("Metadata-Version", "2.4"), ("Name", "crewgate"), ("Version", __version__)]
    headers += [(key, value) for key in _HEADERS for value in installed.metadata.get_all(key, ())]
    texts = {
        "METADATA": "".join(f"{key}: {value}\n" for key, value in headers),
        "WHEEL": _TAGS,
        "entry_points.txt": _SCRIPTS,
        "licenses/LICENSE": installed.read_text("licenses/LICENSE") or "",
    }
    files = {name: file.read_bytes() for name, file in sorted(_package_files())}
    files |= {f"{_INFO}/{name}": text.encode() for name, text in texts.items()}
    rows = [f"{name},sha256={_hash(content)},{len(content)}\n" for name, content in files.items()]
    files[f"{_INFO}/RECORD"] = "".join([*rows, f"{_INFO}/RECORD,,\n"]).encode()
    packed = BytesIO()
    with ZipFile(packed, "w") as archive:
        for name, content in files.items():
            entry = ZipInfo(name)  # with no date
            entry.external_attr = 0o100644 << 16
            archive.writestr(entry, content, ZIP_DEFLATED)
    return packed.getvalue()


def _package_files() -> Iterator[tuple[str, Path]]:
    folders = {"crewgate": _PACKAGE}
    if not (_PACKAGE / "crews/shipped").is_dir():  # a checkout has them at its top
        folders["crewgate/crews/shipped"] = _PACKAGE.parents[1] / "crews"
    for name, folder in folders.items():
        for file in folder.rglob("*"):
            if file.is_file() and file.suffix != ".pyc" and not file.name.startswith("."):
                yield f"{name}/{file.relative_to(folder).as_posix()}", file


def _hash(content: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(content).digest()).decode().rstrip("=")
