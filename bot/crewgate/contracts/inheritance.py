"""`extends`: the policy of another repository, pinned to a commit."""

from collections.abc import Sequence
from typing import Protocol, runtime_checkable

from msgspec import structs

from crewgate.base.documents import Document
from crewgate.base.errors import ConfigError
from crewgate.contracts.models import Extends, Settings
from crewgate.records.change import Snapshot
from crewgate.records.pinned import PinnedPolicy

# Adding to these would widen who decides, or state two orders for one project.
_REPLACED = ("approvers", "layers")


class NotFetched(ConfigError):
    """The policy extends one that is not at hand."""


@runtime_checkable
class _Fetching(Protocol):
    def fetch_policy(self, url: str, commit: str) -> PinnedPolicy: ...


def inherited(
    extends: Extends, document: Document, tree: Snapshot, copies: Sequence[PinnedPolicy] | None
) -> tuple[PinnedPolicy, dict[str, bytes]]:
    """The copy and its files. With `copies`, nothing is fetched."""
    line = document.line(["pmo", "extends"])
    try:
        if copies is None and isinstance(tree, _Fetching):
            copies = [tree.fetch_policy(extends.url, extends.commit)]
        for copy in copies or ():
            if copy.commit == extends.commit:
                return copy, copy.files()
    except ValueError as error:
        raise ConfigError(document.path, line, f"{extends} cannot be extended: {error}") from None
    raise NotFetched(document.path, line, f"there is no copy of {extends}")


def merged(parent: Settings, own: Settings, document: Document) -> Settings:
    """Lists add up, mappings merge by key, and a value that `document` states wins."""
    stated = (document.value or {}).get("pmo") or {}
    changes = {}
    for field in structs.fields(own):
        if stated.get(field.encode_name) is None:
            continue
        theirs, ours = getattr(parent, field.name), getattr(own, field.name)
        if isinstance(ours, dict):
            ours = theirs | ours
        elif isinstance(ours, list) and field.name not in _REPLACED:
            ours = theirs + ours
        changes[field.name] = ours
    return structs.replace(parent, **changes)
