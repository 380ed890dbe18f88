"""Where the imports of one language lead, in one tree. A language may know more than this."""

import posixpath
import re
from collections.abc import Iterator
from functools import cache

from crewgate.analysis.files.languages import pack_of
from crewgate.analysis.files.model import Import
from crewgate.analysis.files.packs import Pack
from crewgate.analysis.files.roles import is_test_code
from crewgate.analysis.files.source import folders_above
from crewgate.records.change import Snapshot


class Modules:
    finds_files = False
    has_aliases = False  # only `names` can tell what an import stands for
    before_a_name = ""  # a pattern for what an import may have before the name in a contract

    def __init__(self, tree: Snapshot, pack: Pack) -> None:
        self.tree = tree
        self.pack = pack
        self.roots = cache(self._roots)

    def names(self, importer: str, imported: Import) -> list[str]:
        """All that a contract may call what is imported: each module, then its members."""
        return [imported.module]

    def files(self, importer: str, imported: Import) -> list[str]:
        """The repository's own files that it imports."""
        return []

    def spellings(self, name: str, folder: str) -> Iterator[str]:
        """How code in `folder` may write the module that a contract names, perhaps by its path."""
        name = self.without_ending(name)
        yield name
        if root := re.match(self.pack.modules.source_root, f"{name}/"):
            yield name[root.end() :] or name

    def is_own_near(self, importer: str, module: str) -> bool:
        """Whether the module is the repository's, by the folders above the importer alone."""
        return False

    def is_own(self, module: str) -> bool:
        """The same, for any importer. It lists the whole tree."""
        return False

    def sharing_names_with(self, path: str) -> list[str]:
        """The files that declare their names together with this one."""
        return self.files_in(posixpath.dirname(path)) if self.pack.modules.folder_is_scope else []

    def files_in(self, folder: str) -> list[str]:
        """Those of this language, less its tests."""
        paths = (path for path in self.tree.files(folder) if posixpath.dirname(path) == folder)
        own = (path for path in paths if pack_of(path).family == self.pack.family)
        return [path for path in own if not is_test_code(posixpath.basename(path))]

    def without_ending(self, path: str) -> str:
        return re.sub(self.pack.modules.file_ending, "", path, count=1)

    def is_file(self, path: str) -> bool:
        entry = None if path.startswith("/") else self.tree.entry(path)
        return entry is not None and not entry.is_folder

    def _roots(self, folder: str) -> list[str]:
        """The folders that absolute imports start from: the repository, and each `src/` above."""
        above = folders_above(f"{folder}/_")
        return sorted({"", "src", *(each for each in above if posixpath.basename(each) == "src")})
