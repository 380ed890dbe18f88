"""Rust's crates."""

import posixpath
import re
from collections.abc import Iterator

from crewgate.analysis.code.modules import Modules


class RustModules(Modules):
    def spellings(self, name: str, folder: str) -> Iterator[str]:
        name = self.without_ending(name)
        yield name
        if root := re.match(self.pack.modules.source_root, f"{name}/"):
            is_own = f"{folder}/".startswith(root[0])
            crate = "crate" if is_own else _crate_in(root[0].removesuffix("src/"))
            yield f"{crate}/{name[root.end() :]}".rstrip("/") or name
        elif "/" in name and self.tree.entry(f"{name}/Cargo.toml"):
            yield _crate_in(name)


def _crate_in(folder: str) -> str:
    return posixpath.basename(folder.rstrip("/")).replace("-", "_")
