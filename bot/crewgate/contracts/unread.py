"""Finds contracts and settings that lie where the policy is not read from."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from crewgate.analysis.files.roles import is_test_code
from crewgate.base.lazy import lazy_regex
from crewgate.records.change import Snapshot

_FOLDERS = ("contracts", "Contracts", "CONTRACTS", "contract", "Contract", ".contracts", "contrats")
_LOOSE_SETTINGS = ("pmo.yaml", "pmo.yml", ".github/pmo.yaml", ".github/pmo.yml")
# Not `.bak` or `.disabled`, which put a file aside on purpose.
_NAME = lazy_regex(
    r"(?!readme)(?P<stem>[^.]+?)(?:\.(?:ya?ml|yalm|json[c5]?|txt))*[ .]*", re.IGNORECASE
)
_TOP_KEY = lazy_regex(
    rb'^(?:\xef\xbb\xbf|\xff\xfe|\xfe\xff)?(?:\{\s*)?"?(code_contract|pmo)"?\s*:'
    rb'|"(code_contract)"\s*:',
    re.MULTILINE,
)
_SHOWCASE = lazy_regex(
    r"(?:^|/)(?:docs?|examples?|samples?|demos?|templates?|vendor|node_modules)/", re.IGNORECASE
)


class Unread(NamedTuple):
    path: str
    cause: str
    remedy: str


def is_system_file(path: str) -> bool:
    """What macOS and Emacs leave beside a file, under its own suffix."""
    return posixpath.basename(path).startswith(("._", ".#"))


def unread_files(tree: Snapshot, folders: Iterable[str]) -> Iterator[Unread]:
    """Those of the repository's root, and of each of `folders` as a project of its own."""
    paths = list(_LOOSE_SETTINGS)
    for parent in sorted({"", *folders}):
        if not (_SHOWCASE.search(f"{parent}/") or is_test_code(f"{parent}/_")):
            places = (posixpath.join(parent, name) for name in _FOLDERS)
            paths += (path for place in places if tree.entry(place) for path in tree.files(place))
    for path in dict.fromkeys(paths):
        is_read = path.startswith("contracts/") and path.lower().endswith((".yaml", ".yml"))
        if not (is_read or is_system_file(path)) and (found := _unread(tree, path)):
            yield found


def _unread(tree: Snapshot, path: str) -> Unread | None:
    name = _NAME.fullmatch(re.sub(r"\.(?=.*\.ya?ml)", "-", posixpath.basename(path)))
    entry = tree.entry(path) if name else None
    if not (name and entry and entry.is_file):
        return None
    key = _TOP_KEY.search(tree.read(entry).replace(b"\0", b""))  # UTF-16 too
    if key is None:
        return None
    target = "contracts/pmo.yaml" if key[1] == b"pmo" else f"contracts/{name['stem']}.yaml"
    if path.startswith("contracts/"):
        return Unread(path, "its name does not end in .yaml or .yml", f"rename it to {target}")
    cause = "only the folder contracts/ at the repository's root is read"
    return Unread(path, cause, f"move it to {target}, with its paths starting at the root")
