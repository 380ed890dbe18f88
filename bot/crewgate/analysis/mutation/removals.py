"""What a change takes out of a function. Putting it back is the fault that a test must notice."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

from crewgate.analysis.mutation.exempt import CALLS
from crewgate.analysis.mutation.mutants import Mutant
from crewgate.analysis.mutation.statements import Statement
from crewgate.analysis.nodes import end_of, parts, squeeze, start_of

_REFUSES = re.compile(r"\b(?:raise|throw)\b")


def put_back(
    old: Sequence[Statement], new: Sequence[Statement], text: str, brought: Sequence[Statement]
) -> Iterator[tuple[Statement, Mutant]]:
    """Each with the statement of the new `text` that it stood beside.

    `brought` is all that is new in the change, where a guard may have moved or been rewritten.
    """
    moved = {each.code for each in brought}
    is_rewritten = any(_REFUSES.match(each.node.text()) for each in brought)
    was, now = ([each.code for each in side] for side in (old, new))
    for step, first, last, start, _ in SequenceMatcher(
        None, was, now, autojunk=False
    ).get_opcodes():
        gone = old[first:last] if step != "equal" else ()
        loses_a_refusal = not is_rewritten and any(_REFUSES.match(it.node.text()) for it in gone)
        depth = min((each.depth for each in gone), default=0)
        for statement in (each for each in gone if each.depth == depth and each.code not in moved):
            is_guard = loses_a_refusal and _REFUSES.search(statement.node.text())
            is_lost = _has_an_effect(statement) and (step == "delete" or is_guard)
            if is_lost and (found := _inserted(statement, new, start, text)):
                yield found


def _has_an_effect(statement: Statement) -> bool:
    """Unlike an assignment or a definition, which may just have been unused."""
    kind, inner = statement.node.kind(), parts(statement.node)
    if kind == "expression_statement":
        return inner[0].kind() in (*CALLS, "await", "await_expression")
    # An `if` around nothing but logging is as exempt as the logging.
    acts = re.search(r"\b(?:raise|throw|return|continue|break)\b", statement.node.text())
    return kind in ("if_statement", "raise_statement", "throw_statement") and bool(acts)


def _inserted(
    gone: Statement, new: Sequence[Statement], position: int, text: str
) -> tuple[Statement, Mutant] | None:
    code = gone.node.text()
    following = (each for each in new[position : position + 1] if each.depth == gone.depth)
    if beside := next(following, None):
        at, added = start_of(beside.node), f"{code}\n{_indent(beside, text)}"
    else:
        beside = next((each for each in reversed(new[:position]) if each.depth <= gone.depth), None)
        if beside is None or beside.depth != gone.depth:
            return None
        at, added = end_of(beside.node), f"\n{_indent(beside, text)}{code}"
    return beside, Mutant(beside.line, at, at, added, "", squeeze(code))


def _indent(statement: Statement, text: str) -> str:
    line = text[: start_of(statement.node)].rpartition("\n")[2]
    return line[: len(line) - len(line.lstrip())]
