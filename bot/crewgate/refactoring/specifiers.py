"""Which file a JavaScript or TypeScript import names."""

import json
import posixpath
import re
from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

from crewgate.analysis.javascript.aliases import is_relative
from crewgate.refactoring.edits import Texts

_SUFFIXES = (".ts", ".tsx", ".js", ".jsx", ".mts", ".mjs", ".cts", ".cjs", ".json", ".d.ts")
_NOT_JSON = re.compile(r'("(?:\\.|[^"\\])*")|//[^\n]*|/\*.*?\*/|,(?=\s*[}\]])|\ufeff', re.DOTALL)
_MOST_EXTENDED = 5  # settings files, each on top of the next


class Alias(NamedTuple):
    """A specifier that starts with `prefix` goes on in `folder`."""

    prefix: str
    folder: str


class Resolved(NamedTuple):
    path: str
    written: str  # the path as the specifier has it, perhaps with no ending
    alias: Alias | None
    via_manifest: bool  # it names a folder, whose `package.json` names the file


def joined(*pieces: str) -> str:
    return posixpath.normpath(posixpath.join(*pieces))


class Specifiers:
    def __init__(self, texts: Texts) -> None:
        self._paths = set(texts)
        self._texts = texts
        self.manifests = sorted(
            path for path in texts if posixpath.basename(path) == "package.json"
        )
        self.settings = cache(self._settings)
        self._aliases = cache(lambda folder: list(self._find_aliases(folder)))

    def resolve(self, importer: str, specifier: str) -> Resolved | None:
        folder = posixpath.dirname(importer)
        places: list[tuple[str, Alias | None]] = [(joined(folder, specifier), None)]
        if not is_relative(specifier):
            places = [
                (joined(alias.folder, specifier[len(alias.prefix) :].lstrip("/")), alias)
                for alias in self._aliases(folder)
                if f"{specifier}/".startswith(alias.prefix)
            ]
        for written, alias in places:
            is_folder = specifier.endswith(("/", "."))
            for path in self._candidates(written, is_folder):
                if path in self._paths:
                    has_main = "main" in self.settings(joined(written, "package.json"))
                    return Resolved(path, written, alias, has_main)
        return None

    def nearest(self, folder: str, *names: str) -> str | None:
        while True:
            for name in names:
                if (path := posixpath.join(folder, name)) in self._paths:
                    return path
            if not folder:
                return None
            folder = posixpath.dirname(folder)

    def _candidates(self, written: str, is_folder: bool) -> Iterator[str]:
        if not is_folder:
            yield written
            yield from (written + suffix for suffix in _SUFFIXES)
            # TypeScript imports a file by the name that it has once compiled.
            for source in (r".\1ts\2", r".\1tsx", r".d.\1ts"):
                yield re.sub(r"\.([cm]?)js(x?)$", source, written)
        main = self.settings(joined(written, "package.json")).get("main")
        for stem in (main, f"{main}/index", "index") if isinstance(main, str) else ("index",):
            yield from (joined(written, stem) + suffix for suffix in ("", *_SUFFIXES))

    def _settings(self, path: str | None) -> dict[str, Any]:
        try:
            text = self._texts.get(path, "") if path in self._paths and path else ""
            return _table(json.loads(_NOT_JSON.sub(lambda match: match[1] or "", text)))
        except ValueError:
            return {}

    def _find_aliases(self, folder: str) -> Iterator[Alias]:
        path = self.nearest(folder, "tsconfig.json", "jsconfig.json")
        for _ in range(_MOST_EXTENDED):
            settings, home = self.settings(path), posixpath.dirname(path or "")
            options = _table(settings.get("compilerOptions"))
            base = joined(home, str(options.get("baseUrl", "")))
            for pattern, targets in _table(options.get("paths")).items():
                for target in targets if isinstance(targets, list) else ():
                    yield Alias(
                        pattern.removesuffix("*"), joined(base, str(target).removesuffix("*"))
                    )
            if "baseUrl" in options:
                yield Alias("", base)
            path = joined(home, str(settings.get("extends")).removesuffix(".json") + ".json")
        manifest = self.nearest(folder, "package.json")
        package = posixpath.dirname(manifest or "")
        for prefix in ("@/", "~/"):  # by convention
            yield from (Alias(prefix, joined(package, inner)) for inner in ("src", "."))
        for path in self.manifests:
            if name := self.settings(path).get("name"):
                yield Alias(f"{name}/", joined(posixpath.dirname(path)))


def _table(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}
