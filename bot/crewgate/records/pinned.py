"""A copy of another repository's `contracts/` that proves which commit it is from.

It holds Git's own objects, from the commit down to each file. They are found by their hashes,
so an edited copy lacks one. A verdict carries the copy, and so replays with no network.
"""

import base64
import hashlib
import zlib
from collections.abc import Callable, Iterator

from crewgate.records.base import Record

MAX_BYTES = 500_000

# From an object's kind and id to its content.
ReadObject = Callable[[str, str], bytes]


class PinnedPolicy(Record):
    url: str
    commit: str
    objects: str  # each as Git hashes it, one after the other, compressed and in base64

    def files(self) -> dict[str, bytes]:
        """Raises ValueError if the copy is not that of its commit."""
        try:
            data = zlib.decompressobj().decompress(base64.b64decode(self.objects), MAX_BYTES)
            objects = dict(_split(data, object_format(self.commit)))
            return dict(_policy_files(lambda _, oid: objects[oid], self.commit))
        except (KeyError, ValueError, zlib.error, RecursionError):
            raise ValueError(f"the copy of {self.url} is not that of {self.commit[:10]}") from None


def object_format(commit: str) -> str:
    return "sha1" if len(commit) == 40 else "sha256"


def copy_policy(url: str, commit: str, read: ReadObject) -> PinnedPolicy:
    """Raises ValueError if it cannot be copied whole."""
    objects = bytearray()

    def kept(kind: str, oid: str) -> bytes:
        content = read(kind, oid)
        objects.extend(f"{kind} {len(content)}\0".encode() + content)
        if len(objects) > MAX_BYTES:
            raise ValueError(f"its contracts/ is over the limit of {MAX_BYTES:,} bytes")
        return content

    if not dict(_policy_files(kept, commit)):
        raise ValueError("it has no YAML file in contracts/")
    packed = base64.b64encode(zlib.compress(objects, 9)).decode()
    return PinnedPolicy(url=url, commit=commit, objects=packed)


def _split(data: bytes, algorithm: str) -> Iterator[tuple[str, bytes]]:
    start = 0
    while start < len(data):
        body = data.index(b"\0", start) + 1
        end = body + abs(int(data[start : body - 1].partition(b" ")[2]))
        yield hashlib.new(algorithm, data[start:end]).hexdigest(), data[body:end]
        start = end


def _policy_files(read: ReadObject, commit: str) -> Iterator[tuple[str, bytes]]:
    root = read("commit", commit).partition(b"\n")[0].removeprefix(b"tree ").decode()
    return _files_below(read, root, "")


def _files_below(read: ReadObject, tree: str, folder: str) -> Iterator[tuple[str, bytes]]:
    data, start = read("tree", tree), 0
    while start < len(data):
        end = data.index(b"\0", start)
        mode, _, name = data[start:end].decode(errors="replace").partition(" ")
        start = end + 1 + len(tree) // 2
        path, oid = folder + name, data[end + 1 : start].hex()
        if mode == "40000" and (folder or name == "contracts"):
            yield from _files_below(read, oid, f"{path}/")
        elif folder and name.lower().endswith((".yaml", ".yml")):
            if not mode.startswith("100"):
                raise ValueError(f"its {path} must be a plain file, not a link")
            yield path, read("blob", oid)
