"""Moves a file, and mends what imports it."""

import posixpath

from crewgate.analysis.files.languages import is_code, language_of
from crewgate.refactoring.edits import (
    CannotRefactor,
    Changes,
    Texts,
    applied,
    refusing_unreadable_code,
)
from crewgate.refactoring.javascript import ScriptCodebase
from crewgate.refactoring.python import PythonCodebase
from crewgate.refactoring.python_moves import PythonMove
from crewgate.refactoring.script_moves import script_edits


@refusing_unreadable_code()
def move_file(texts: Texts, old: str, new: str) -> Changes:
    """The file's text stays as it is, but for its own imports."""
    _check(texts, old, new)
    changes: Changes = {}
    if language_of(old) == "python":
        move = PythonMove(PythonCodebase(texts), old, new)
        edited = applied(texts, move.edits())
        changes.update(dict.fromkeys(move.new_packages(), ""))
    else:  # a script may import a file of any kind
        edited = applied(texts, script_edits(ScriptCodebase(texts), old, new))
    return {**changes, **edited, old: None, new: edited.get(old, texts[old])}


def _check(texts: Texts, old: str, new: str) -> None:
    if old not in texts:
        raise CannotRefactor(f"There is no text file {old}.")
    if new != posixpath.normpath(new) or new.split("/")[0] in ("", ".", ".."):
        raise CannotRefactor(
            f"`{new}` is not the plain path of a file, from the repository's root."
        )
    if new == old or (new in texts and texts[new].strip()):
        raise CannotRefactor(f"{new} already exists.")
    for path in texts:
        if path.startswith(f"{new}/") or (new.startswith(f"{path}/") and path != old):
            raise CannotRefactor(f"{new} cannot be a file, because of {path}. Give its whole path.")
    for codebase in (PythonCodebase, ScriptCodebase):
        if language_of(old) in codebase.languages:
            if language_of(new) not in codebase.languages:
                raise CannotRefactor(f"{new} is not in the language of {old}.")
            return
    if is_code(old):
        raise CannotRefactor(
            f"What imports {old} cannot be followed in its language. Move it by editing."
        )
