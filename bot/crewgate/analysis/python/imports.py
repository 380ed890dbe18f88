"""Python's import statements."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from ast_grep_py import SgNode

from crewgate.analysis.files.model import Import
from crewgate.analysis.files.nodes import ancestors, field_text, is_field, line_of, of_kinds, parts
from crewgate.analysis.python.modules import below
from crewgate.analysis.python.scopes import name_of
from crewgate.base.lazy import lazy_regex

_STATEMENTS = ("import_statement", "import_from_statement")
_TYPE_CHECKING = lazy_regex(r"\(?(not )?(?:\w+\.)?TYPE_CHECKING\)?")
_TYPE_CHECKING_FORGED = lazy_regex(
    r"TYPE_CHECKING\s*(?::[ \w]*)?=(?!=)(?!\s*(?:False|\w+\.TYPE_CHECKING)\s*(?:#.*)?$)"
    r"|(?<!TYPE_CHECKING) as TYPE_CHECKING\b",
    re.MULTILINE,
)


class PythonImportedName(NamedTuple):
    """One name that an import statement binds."""

    statement: SgNode
    module: str
    member: str | None  # of `from module import member`
    local: SgNode  # the name that it binds, or the star
    type_only: bool

    @property
    def full_name(self) -> str:
        return self.module if self.member is None else below(self.module, self.member)

    @property
    def bound_to(self) -> str:
        """What the local name stands for: `import a.b` binds `a`."""
        if self.member is None and self.local.prev() is None:
            return self.module.partition(".")[0]
        return self.full_name


def imported_names(root: SgNode, text: str) -> list[PythonImportedName]:
    if "import" not in text:
        return []
    has_guards = "TYPE_CHECKING" in text and not _TYPE_CHECKING_FORGED.search(text)
    found = []
    for statement in _statements(root):
        type_only = has_guards and _is_guarded(statement)
        origin = statement.field("module_name")
        module = _dotted(origin) if origin else None
        for item in parts(statement)[1 if origin else 0 :]:
            name = _dotted(item.field("name") or item)
            local = item.field("alias") or item.child(0) or item
            member = name if module else None
            found.append(PythonImportedName(statement, module or name, member, local, type_only))
    return found


def _statements(root: SgNode) -> Iterator[SgNode]:
    """In order. Most of a file does not hold the word, and need not be searched."""
    for part in root.named_children():
        if part.kind() in _STATEMENTS:
            yield part
        elif "import" in part.text():
            yield from of_kinds(part, *_STATEMENTS)


def as_imports(names: list[PythonImportedName]) -> list[Import]:
    members: dict[tuple[SgNode, str, bool], list[str]] = {}
    for name in names:
        listed = members.setdefault((name.statement, name.module, name.type_only), [])
        listed += [name.member] if name.member else []
    return [
        Import(module, line_of(statement), tuple(listed), module.startswith("."), type_only)
        for (statement, module, type_only), listed in members.items()
    ]


def _dotted(node: SgNode) -> str:
    return "".join(name_of(node).replace("\\", "").split())


def _is_guarded(statement: SgNode) -> bool:
    """Whether only a type checker reaches the statement."""
    for child, parent in pairwise([statement, *ancestors(statement)]):
        if parent.kind() in ("if_statement", "elif_clause"):
            guard = _TYPE_CHECKING.fullmatch(field_text(parent, "condition"))
            if guard and is_field(parent, "consequence", child) != bool(guard[1]):
                return True
    return False
