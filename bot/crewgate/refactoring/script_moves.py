"""The edits that JavaScript's and TypeScript's imports need when a file moves."""

import posixpath
import re
from collections.abc import Iterator

from crewgate.analysis.files.languages import suffix_of
from crewgate.analysis.files.nodes import field_text, is_field, parent_of, start_of
from crewgate.analysis.javascript.aliases import is_relative
from crewgate.refactoring.edits import CannotRefactor, Splice
from crewgate.refactoring.javascript import COMPONENTS, ScriptCodebase
from crewgate.refactoring.specifiers import Resolved, joined

_LOADERS = r"import|require(?:\.resolve)?|(?:jest|vi)\.\w+|import\.meta\.resolve"
_IN_COMMENTS = (
    r"""(?:[{<|]\s*(?:typeof )?import\(|@import .* from |<reference path=)["']([^"'\n]+)"""
)
_ENDING = r"(?:\.d)?\.(?:[cm]?[jt]sx?|json)$"


def script_edits(codebase: ScriptCodebase, old: str, new: str) -> Iterator[Splice]:
    name = posixpath.basename(old).partition(".")[0]
    components = (path for path in codebase.texts if suffix_of(path) in COMPONENTS)
    for path in (*codebase.paths, *components):
        if path == old or name == "index" or name in codebase.texts.get(path, ""):
            for start, specifier in _specifiers(codebase, path):
                found = codebase.specifiers.resolve(path, specifier)
                spelt = _respelt(specifier, found, path, old, new)
                if spelt != specifier:
                    yield Splice(path, start, start + len(specifier), spelt)
    yield from _entry_points(codebase, old, new)


def _specifiers(codebase: ScriptCodebase, path: str) -> Iterator[tuple[int, str]]:
    root = codebase.root(path)
    for string in root.find_all(any=[{"kind": "string"}, {"kind": "template_string"}]):
        parent, text = parent_of(string), string.text()[1:-1]
        call, before = parent_of(parent), string.prev()
        is_first = parent.kind() == "arguments" and before and before.kind() == "("
        is_beside = re.match(r"new URL\(.*import\.meta\.url", call.text()) if is_first else None
        is_loaded = is_first and re.fullmatch(_LOADERS, field_text(call, "function"))
        if is_loaded or is_beside or is_field(parent, "source", string):
            yield start_of(string) + 1, text.partition("?")[0]
    for comment in root.find_all(kind="comment"):
        for match in re.finditer(_IN_COMMENTS, comment.text()):
            yield start_of(comment) + match.start(1), match[1]


def _respelt(specifier: str, found: Resolved | None, importer: str, old: str, new: str) -> str:
    folder = posixpath.dirname(new if importer == old else importer)
    if found and found.path == old:
        written = _in_the_manner(found, new)
        if written is None:
            return specifier
        if alias := found.alias:
            inner = posixpath.relpath(written, alias.folder)
            if found.written == alias.folder:
                raise CannotRefactor(
                    f"The project's settings call {old} `{specifier}`. Move it by editing."
                )
            if not inner.startswith("."):
                return alias.prefix + inner
        return _relative(written, folder)
    if importer == old and is_relative(specifier) and folder != posixpath.dirname(old):
        written = joined(posixpath.dirname(old), specifier)
        return _relative(written, folder) + ("/" if specifier.endswith("/") else "")
    return specifier


def _in_the_manner(found: Resolved, new: str) -> str | None:
    """The new path, with an ending and an `index` if the old one was written with them."""
    stem, new_stem = re.sub(_ENDING, "", found.path), re.sub(_ENDING, "", new)
    if found.written == found.path:
        is_compiled = suffix_of(new).startswith("ts") and suffix_of(found.path).startswith("js")
        return f"{new_stem}.js" if is_compiled else new
    if found.written.startswith(f"{stem}."):
        return new_stem + found.written.removeprefix(stem)
    if found.written == stem:
        return new_stem
    if found.via_manifest:
        return None
    return re.sub(r"(?:^|/)index$", "", new_stem) or "."


def _relative(path: str, folder: str) -> str:
    relative = posixpath.relpath(path, folder or ".")
    if relative.rpartition("/")[2] in (".", "..") and path != ".":
        relative += "/"  # or a file of the folder's name would come first
    return relative if is_relative(relative) else f"./{relative}"


def _entry_points(codebase: ScriptCodebase, old: str, new: str) -> Iterator[Splice]:
    """A package is imported through the files that its `package.json` names."""
    manifest = codebase.specifiers.nearest(posixpath.dirname(old), "package.json")
    if manifest is None or manifest == old:
        return
    settings, folder = codebase.specifiers.settings(manifest), posixpath.dirname(manifest)
    keys = ("main", "module", "types", "typings", "browser", "bin", "exports", "imports", "files")
    entries = repr([settings.get(key) for key in keys])
    for match in re.finditer(r'"([^"\n]*)"(\s*:)?', codebase.texts[manifest]):
        stem = joined(folder, match[1])
        if not match[2] and repr(match[1]) in entries and old in (stem, f"{stem}.js"):
            spelt = _relative(new, folder)
            yield Splice(
                manifest,
                *match.span(1),
                spelt if is_relative(match[1]) else spelt.removeprefix("./"),
            )
