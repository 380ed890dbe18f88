"""The facts of one tree: those of each file, and those that take more than one."""

from collections.abc import Iterator, Sequence

from crewgate.analysis.code.modules import Modules
from crewgate.analysis.facts import Facts
from crewgate.analysis.files.languages import pack_named, pack_of
from crewgate.analysis.files.model import Removal, Use
from crewgate.analysis.files.packs import Pack
from crewgate.analysis.files.source import blob_at, code_named
from crewgate.base.lazy import Cache
from crewgate.records.change import Entry, Snapshot

Known = dict[tuple[str, str], dict[object, object]]  # facts, by path and blob


class ProjectFacts:
    def __init__(self, tree: Snapshot, cache: Cache, known: Known) -> None:
        self.tree = tree
        self._cache = cache
        self._known = known
        self._modules: dict[str, Modules] = {}

    def file(self, path: str) -> Facts | None:
        return self.version(path, self.tree.entry(path))

    def version(self, path: str, entry: Entry | None) -> Facts | None:
        """The same, for whoever has the entry at hand."""
        blob = blob_at(self.tree, path, entry)
        if blob is None:
            return None
        known = self._known.setdefault((path, blob.oid), {})
        return Facts(path, self.tree.read(blob), blob.oid, self._cache, known)

    def modules(self, pack: Pack) -> Modules:
        """Where the imports of that language lead."""
        if pack.family not in self._modules:
            self._modules[pack.family] = code_named(pack.modules.reader)(self.tree, pack)
        return self._modules[pack.family]

    def uses_of_removed(
        self, before: "ProjectFacts", removals: Sequence[Removal]
    ) -> Iterator[tuple[Removal, str, Use]]:
        """Each with the path of the file that still has the use."""
        for family in dict.fromkeys(pack_of(each.path).family for each in removals):
            pack = pack_named(family)
            own = [each for each in removals if pack_of(each.path).family == family]
            assert pack.references
            reader = code_named(pack.references.reader)
            yield from reader(before.modules(pack), self.modules(pack), own).broken()
