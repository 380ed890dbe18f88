"""Finds the identifiers that mean one definition, and gives them another name."""

from collections.abc import Mapping

from crewgate.analysis.files.languages import language_of
from crewgate.analysis.files.nodes import line_of
from crewgate.refactoring.codebase import FOREIGN, Code, Codebase
from crewgate.refactoring.edits import (
    CannotRefactor,
    Changes,
    Texts,
    applied,
    refusing_unreadable_code,
)
from crewgate.refactoring.javascript import ScriptCodebase
from crewgate.refactoring.python import PythonCodebase


@refusing_unreadable_code()
def rename(texts: Texts, path: str, old: str, new: str) -> Changes:
    """`old` is `function`, `Class` or `Class.method`. `new` is the last part alone.

    A member of an object of unknown type is renamed only if no other definition could be meant.
    """
    codebase = _codebase(texts, path, {})
    owner, _, name = old.rpartition(".")
    if not codebase.is_valid_name(new) or new == name:
        raise CannotRefactor(f"`{new}` cannot be the new name of `{old}`. Give one new identifier.")
    uses = _uses(codebase, path, owner, name, name)
    for use in uses:
        holder = access.owner if owner and (access := codebase.access(use)) else None
        is_member = isinstance(holder, Code) and codebase.member(holder, new)
        if is_member or (not owner and codebase.is_taken(use, new)):
            where = f"{use.path}:{line_of(use.node)}"
            raise CannotRefactor(f"`{new}` already means something else at {where}.")
    return {**applied(texts, (use.becomes(codebase.respelt(use, new)) for use in uses))}


@refusing_unreadable_code()
def stale_uses(texts: Texts, path: str, old: str, new: str) -> list[tuple[str, int]]:
    """The files and lines where code still calls a renamed definition by its old name."""
    owner, _, name = old.rpartition(".")
    uses = _uses(_codebase(texts, path, {name: new}), path, owner, new, name)
    return sorted({use.place for use in uses})


def _codebase(texts: Texts, path: str, renamed: Mapping[str, str]) -> Codebase:
    if path not in texts:
        raise CannotRefactor(f"There is no text file {path}.")
    for kind in (PythonCodebase, ScriptCodebase):
        if language_of(path) in kind.languages:
            return kind(texts, renamed)
    raise CannotRefactor(f"{path} is not Python, JavaScript or TypeScript. Rename by editing.")


def _uses(codebase: Codebase, path: str, owner: str, name: str, spelling: str) -> list[Code]:
    """The identifiers with that `spelling` which mean the definition."""
    first, *rest = (owner or name).split(".")
    definitions = codebase.definitions(path, first)
    if not definitions:
        raise CannotRefactor(
            f"{path} does not define `{first}` at its top level. "
            "Give the file that defines it, and write a method as `Class.method`."
        )
    found = [
        each for file in codebase.mentioning(spelling) for each in codebase.named(file, spelling)
    ]
    if not owner:
        # Typings may still have the old spelling.
        definitions += [each for each in codebase.definitions(path, spelling) if each.path != path]
        return [each for each in found if any(step in definitions for step in codebase.trail(each))]
    owners = _classes(codebase, definitions)
    for part in rest:
        if part != "prototype":
            owners = _classes(
                codebase, [it for each in owners for it in codebase.own_members(each, part)]
            )
    members = [member for each in owners for member in codebase.own_members(each, name)]
    if not members:
        raise CannotRefactor(f"`{owner}` in {path} does not define `{name}`.")
    return _member_uses(codebase, owners, members[0], found)


def _classes(codebase: Codebase, names: list[Code]) -> list[Code]:
    return [value for value in map(codebase.value, names) if isinstance(value, Code)]


def _member_uses(
    codebase: Codebase, owners: list[Code], member: Code, found: list[Code]
) -> list[Code]:
    # An override shares its name with what it overrides, and so with the other overrides.
    lineage = (base for owner in owners for base in codebase.lineage(owner))
    heads = {*owners, *(base for base in lineage if codebase.own_members(base, member.text))}
    sure, unsure = [], []
    has_namesake = any(each.text in codebase.built_in_members for each in found[:1])
    for each in found:
        if (access := codebase.access(each)) is None:
            continue
        owner = access.owner
        if isinstance(owner, Code) and heads.intersection(codebase.lineage(owner)):
            sure.append(each)
        elif access.defines or owner is FOREIGN:
            has_namesake = True
        elif access.is_called or not codebase.is_method(member):
            # A class without the member may be a mixin, or pass it on to another object.
            is_open = isinstance(owner, Code) and not codebase.member(owner, each.text)
            unsure += [each] if owner is None or is_open else []
    return sure if has_namesake else [*sure, *unsure]
