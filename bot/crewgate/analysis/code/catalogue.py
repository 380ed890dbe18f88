"""The APIs behind each capability, as the `capabilities` of a pack list them.

Under a `[section]`, a line is `owners: members`, and indented lines carry it on. Every owner has
every member; `()` is the result of a call. The member `*` is the owner and all below it, and
`!name` takes a name out of that. A line with no colon lists whole names.

    [filesystem network]    these names use those capabilities
    [is NAME]               these names are other spellings of NAME
    [holds NAME]            these names are collections of NAME
    [followed]              these names matter to resolution itself
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from functools import cache

from crewgate.analysis.files.model import CAPABILITIES
from crewgate.base.lazy import lazy_regex

# By convention: exceptions, constants and metadata, which do nothing.
_INERT = lazy_regex(
    r"\w*(?:Error|Exception|Warning)s?|error|errors|exceptions?|exc|constants|types|typing"
    r"|[A-Z][A-Z0-9]*_[A-Z0-9_]*|[A-Z]{5,}|__(?:version|name|file|doc|path|all)__|version"
    r"|(?:Status|Method)[A-Z]\w*"
)


class Catalogue:
    def __init__(self, text: str, wanted: Collection[str] = CAPABILITIES, core: str = "") -> None:
        """Names that have no `wanted` capability are left out, and so not followed."""
        self.aliases: dict[str, str] = {}
        self.collections: dict[str, str] = {}
        self._exact: dict[str, set[str]] = defaultdict(set)
        self._whole: dict[str, set[str]] = defaultdict(set)
        self._excepted: dict[str, set[str]] = defaultdict(set)
        self._stems: set[str] = set()
        self._members: dict[str, set[str]] = defaultdict(set)
        for section, name in (*_entries(core, CAPABILITIES), *_entries(text, wanted)):
            self.add(section, name)

    def add(self, section: list[str], name: str) -> None:
        if "!" in name:
            self._excepted[name.replace("!", "")].update(section)
            return
        if name.endswith(".*"):
            name = name[:-2]
            self._whole[name].update(section)
        elif section[0] == "is":
            self.aliases[name] = section[1]
        elif section[0] == "holds":
            self.collections[name] = section[1]
        elif section[0] != "followed":
            self._exact[name].update(section)
        while name and name not in self._stems:
            self._stems.add(name)
            owner, _, member = name.rpartition(".")
            self._members[owner].add(member.removesuffix("()"))
            name = name[:-2] if name.endswith("()") else owner

    def lists(self, name: str) -> bool:
        """Whether the name is an entry, or the start of one."""
        return name in self._stems

    def follows(self, name: str) -> bool:
        """Whether the name can lead to a capability."""
        return name in self._stems or bool(self.inherited(name))

    def ways_in(self, name: str) -> set[str] | None:
        """The members that code has to name to get anywhere from here. None: it needs none."""
        leads_on = name in self.aliases or f"{name}()" in self._stems or name not in self._members
        return None if leads_on or self.exact(name) or self.inherited(name) else self._members[name]

    def exact(self, name: str) -> Iterable[str]:
        """The capabilities that list this very name."""
        return self._exact.get(name, ())

    def inherited(self, name: str) -> set[str]:
        """The capabilities that the name has by lying in a module listed with `*`."""
        if "()" in name:
            return set()
        if name.partition(".")[0] not in self._stems:
            return set()
        found: set[str] = set()
        prefix = ""
        for part in name.split("."):
            prefix = f"{prefix}.{part}" if prefix else part
            if found and _INERT.fullmatch(part):
                return set()
            found.update(self._whole.get(prefix, ()))
            found.difference_update(self._excepted.get(prefix, ()))
        return found


catalogue_of = cache(Catalogue)


def _entries(text: str, wanted: Collection[str]) -> Iterator[tuple[list[str], str]]:
    section: list[str] = []
    for line in re.sub(r"\n +", " ", re.sub(r"#.*", "", text)).splitlines():
        if line.startswith("["):
            section = line.strip("[] ").split()
            continue
        if all(word in CAPABILITIES and word not in wanted for word in section):
            continue
        owners, _, members = line.partition(": ")
        for owner in owners.split():
            for member in members.split() or [""]:
                yield section, f"{owner}.{member}" if member else owner
