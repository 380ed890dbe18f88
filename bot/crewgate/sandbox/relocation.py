"""Makes a Python process import the judged copy, whatever is installed.

This file is copied into the project's interpreter, which may be older than crewgate's, and runs
at its start. So it imports only the standard library, and little of that.
"""

from __future__ import annotations

import os
import sys
from importlib.machinery import ModuleSpec
from importlib.util import spec_from_file_location

_INSTALLED = ("site-packages", "dist-packages")


class Relocator:
    """An import finder that asks the others, and moves what they find in the checkout."""

    relocates = True

    def __init__(self, checkout: str, copy: str) -> None:
        self._checkout = checkout + os.sep
        self._kept = tuple(
            os.path.realpath(p) + os.sep for p in (copy, sys.prefix, sys.base_prefix)
        )
        self._copy = copy + os.sep

    def moved(self, path: str) -> str:
        real = os.path.realpath(path) + os.sep
        is_installed = any(f"{os.sep}{name}{os.sep}" in real for name in _INSTALLED)
        if is_installed or real.startswith(self._kept) or not real.startswith(self._checkout):
            return path
        return os.path.normpath(self._copy + real[len(self._checkout) :])

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        for finder in sys.meta_path[sys.meta_path.index(self) + 1 :]:
            find = getattr(finder, "find_spec", None)
            if find and (spec := find(name, path, target)):
                return self._moved_spec(spec)
        return None

    def _moved_spec(self, spec: ModuleSpec) -> ModuleSpec | None:
        if spec.has_location and spec.origin and (file := self.moved(spec.origin)) != spec.origin:
            if not os.access(file, os.F_OK):
                raise ModuleNotFoundError(f"No module named {spec.name!r}", name=spec.name)
            return spec_from_file_location(spec.name, file)
        if isinstance(spec.submodule_search_locations, list):
            spec.submodule_search_locations[:] = map(self.moved, spec.submodule_search_locations)
        return spec


def relocate(checkout: str, copy: str) -> None:
    if checkout != copy and not any(hasattr(finder, "relocates") for finder in sys.meta_path):
        relocator = Relocator(checkout, copy)
        sys.path[:] = map(relocator.moved, sys.path)
        sys.meta_path.insert(0, relocator)
    # After the standard library, and before any installed release of the project itself.
    source = f"{copy}/src"
    is_root = os.access(source, os.F_OK) and not os.access(f"{source}/__init__.py", os.F_OK)
    installed = (index for index, path in enumerate(sys.path) if path.endswith(_INSTALLED))
    first = next(installed, len(sys.path))
    roots = [source, copy] if is_root else [copy]
    sys.path[first:first] = [root for root in roots if root not in sys.path[:first]]
