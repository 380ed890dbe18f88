"""Puts a model's version of a function into its file, with the imports and helpers it needs."""

import re
import sys
import textwrap
from collections.abc import Sequence

from crewgate.agents.repair.listing import Listing
from crewgate.agents.reply.actions import Refused
from crewgate.analysis.code.symbols import Symbol, symbols_in

_IMPORT = re.compile(r"^(?:from [\w.]+ )?import [^(\\{\n]*(?:\{.*)?$", re.MULTILINE)
_IMPORT_START = re.compile(r"(?:from (?!__future__)\S+ )?import ")
_NAME = re.compile(r"(?<![\w.$])[^\W\d][\w$]*")
_MODULE_USE = re.compile(r"(?<![\w.$'\"])([a-z]\w*)\.[^\W\d]")


def with_code(file: str, listing: Listing, code: str) -> str:
    """The file with its function replaced from `code`, which may hold more. Raises Refused."""
    function, code = listing.function, textwrap.dedent(code)
    defined = symbols_in(function.path, code)
    if not defined and listing.language != "python":  # a method parses only inside a class
        defined = symbols_in(function.path, f"class Some {{\n{code}\n}}")
    versions = [each for each in defined if each.short_name == function.short_name]
    exact = [each for each in versions if each.name == function.name]
    if not (versions := exact or versions):
        raise Refused(f"The reply does not hold a valid {function.short_name}.")
    lines = listing.code_of(versions[-1].text)
    if not lines[0].startswith("@"):  # models leave decorators out
        lines[:0] = listing.lines[: listing.signature]
    return with_lines(file, listing, lines, _IMPORT.findall(code), defined)


def with_lines(
    file: str,
    listing: Listing,
    lines: Sequence[str],
    imports: Sequence[str] = (),
    helpers: Sequence[Symbol] = (),
) -> str:
    """The file with `lines` in place of the listing's, and with the imports and helpers added."""
    function = listing.function
    mark, ending = "\ufeff" * file.startswith("\ufeff"), "\r\n" if "\r\n" in file else "\n"
    rows = file.removeprefix(mark).split(ending)
    rows[function.first - 1 : function.last] = new = listing.changed_to(lines)
    known = symbols_in(function.path, file)
    top = min(each.first for each in known) - 1
    outside = "\n".join([*rows[:top], *filter(_IMPORT_START.match, rows)])
    bound = {*_NAME.findall(outside), *(each.short_name for each in known)}
    missing = set(_NAME.findall("\n".join(new))) - set(_NAME.findall(function.text)) - bound
    added = [each.text for each in helpers if each.name in missing]
    at = min(each.first for each in known if function.first in each.lines) - 1
    if added and not rows[at][:1].isspace():
        rows[at:at] = "\n\n".join([*added, ""]).split("\n")[:-1]
    needed = [each for each in imports if missing.intersection(_NAME.findall(each)[1:])]
    if listing.language == "python":
        modules = missing.intersection(_MODULE_USE.findall("\n".join(new)), sys.stdlib_module_names)
        written = set(_NAME.findall("\n".join([*needed, *filter(_is_import, new)])))
        assigned = set(re.findall(r"(\w+) *(?:=(?!=)|\bin\b)", "\n".join(new)))
        needed += [f"import {name}" for name in sorted(modules - written - assigned)]
    at = next((at for at, row in enumerate(rows[:top]) if _IMPORT_START.match(row)), top)
    rows[at:at] = [*needed, ""] if needed and at == top else needed
    return mark + ending.join(rows)


def _is_import(line: str) -> bool:
    return bool(_IMPORT_START.match(line.lstrip()))
