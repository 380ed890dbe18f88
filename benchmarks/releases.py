"""Source releases from the registries that pip and npm use, kept in the benchmarks' cache."""

import io
import re
import subprocess
import sys
import tarfile
import tempfile
from contextlib import suppress
from functools import cache
from html import unescape
from pathlib import Path
from urllib.parse import urljoin

import httpx
import rig

NPM = "npm:"  # before a project's name; any other is Python's
_LINK = re.compile(r'href="([^"#]*-(\d+(?:\.\d+)+)\.tar\.gz)[#"]')


def versions(project: str) -> list[str]:
    """The final releases that have a source archive, oldest first."""
    return sorted(_archives(project), key=lambda version: list(map(int, version.split("."))))


def source(project: str, version: str) -> Path:
    """The unpacked archive. Nothing in it is run."""
    folder = rig.CACHE / "releases" / re.sub("[:/]", "-", f"{project}-{version}")
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        data = _archive(project, version)
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            with tarfile.open(fileobj=io.BytesIO(data)) as archive:
                archive.extractall(scratch, filter="data")
            with suppress(OSError):  # another process was first
                next(each for each in Path(scratch).iterdir() if each.is_dir()).rename(folder)
    return folder


def _archive(project: str, version: str) -> bytes:
    if not project.startswith(NPM):
        return _get(_archives(project)[version]).content
    with tempfile.TemporaryDirectory() as scratch:
        pack = ["npm", "pack", "--silent", f"{project.removeprefix(NPM)}@{version}"]
        subprocess.run(pack, cwd=scratch, check=True, stdout=subprocess.DEVNULL)
        return next(Path(scratch).iterdir()).read_bytes()


@cache
def _archives(project: str) -> dict[str, str]:
    page = _get(f"{_index().rstrip('/')}/{project}/")
    links = _LINK.findall(page.text)
    return {version: urljoin(str(page.url), unescape(link)) for link, version in links}


@cache
def _index() -> str:
    """pip's help shows the index that its settings lead to."""
    text = subprocess.check_output([sys.executable, "-m", "pip", "download", "--help"], text=True)
    return re.search(r"--index-url.*?\(default\s+(\S+)\)", text, re.DOTALL)[1]


def _get(url: str) -> httpx.Response:
    return httpx.get(url, follow_redirects=True, timeout=180).raise_for_status()
