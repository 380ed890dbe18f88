"""Which of a variable's bindings can still hold where it is read."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from ast_grep_py import SgNode

from crewgate.analysis.nodes import ancestors, start_of


@dataclass(frozen=True, slots=True)
class Binding:
    node: SgNode  # the name being bound
    position: int  # where it takes effect
    region: SgNode | None  # the block that cannot go on without running it, if there is one
    is_remote: bool = False  # made by another function, which may run at any time


def reaching(
    bindings: Sequence[Binding], reader: SgNode, loop_kinds: Collection[str]
) -> tuple[list[Binding], bool]:
    """The bindings that a read in their own scope may see, and whether one surely has run."""
    position = start_of(reader)
    around = ancestors(reader)
    enclosing = set(around)
    earlier = [binding for binding in bindings if binding.position <= position]
    sure = [binding.position for binding in earlier if binding.region in enclosing]
    since = max(sure, default=-1)
    # A loop brings later bindings back round, unless it repeats the sure one first.
    spans = [node.range() for node in around if node.kind() in loop_kinds]
    until = max([position, *(span.end.index for span in spans if span.start.index >= since)])
    found = [it for it in bindings if it.is_remote or since <= it.position <= until]
    return found, bool(sure)
