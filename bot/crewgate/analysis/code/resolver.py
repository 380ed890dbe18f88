"""Works out what an expression stands for, on demand. Each language adds its own syntax."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from typing import ClassVar

from ast_grep_py import SgNode
from msgspec import Struct

from crewgate.analysis.code.catalogue import Catalogue
from crewgate.analysis.code.values import NOTHING, UNKNOWN, Defined, Held, Values, only, union
from crewgate.analysis.files.model import Unreadable
from crewgate.analysis.files.nodes import ancestors, line_of, start_of

# Counted here, so that the outcome does not depend on the interpreter's stack or speed.
MAX_DEPTH = 60
MAX_STEPS = 500_000


class Resolver(ABC):
    # For each kind of node that forms chains (a.b().c), the field that the chain continues in.
    chained_fields: ClassVar[Mapping[str, str]]

    def __init__(self, catalogue: Catalogue) -> None:
        self.catalogue = catalogue
        # Expressions that import a module, with the names they may import. None: computed.
        self.loads: dict[SgNode, list[str | None]] = {}
        self._settled: dict[SgNode, Values] = {}
        self._provisional: dict[SgNode, Values] = {}
        self._open: set[SgNode] = set()
        self._met_cycle = False
        self._steps = 0

    @abstractmethod
    def evaluate(self, node: SgNode) -> Values:
        """The values of an expression, or those that a binding gives to its name."""

    @abstractmethod
    def defined_member(self, definition: SgNode, name: str) -> Values: ...

    @abstractmethod
    def defined_result(self, definition: SgNode) -> Values: ...

    def values(self, node: SgNode | None) -> Values:
        if node is None:
            return NOTHING
        self._steps += 1
        if self._steps > MAX_STEPS:
            raise Unreadable("its names are too entangled to resolve", line_of(node))
        known = self._known(node)
        if known is not None:
            return known
        # Innermost link first, so that a long chain takes no depth.
        for link in reversed(self._chain(node)):
            found = self._evaluate_once(link)
        if not self._open:
            # What was worked out inside a cycle lacks the values that were still open.
            self._settled.update({node: found} if self._met_cycle else self._provisional)
            self._provisional.clear()
            self._met_cycle = False
        return found

    def values_of_any(self, bindings: list[SgNode]) -> Values:
        """Inside one of the bindings, only those before it: `a = a.b` many times takes no depth."""
        if self._open.isdisjoint(bindings):
            return union(map(self.values, bindings))
        return union(self._known(binding) or NOTHING for binding in bindings)

    def named(self, name: str) -> Values:
        name = self.catalogue.aliases.get(name, name)
        if name in self.catalogue.collections:
            return only(Held(self.catalogue.collections[name]))
        return only(name) if self.catalogue.follows(name) else UNKNOWN

    def dotted(self, name: str) -> Values:
        first, *rest = name.split(".")
        found = self.named(first)
        for part in rest:
            found = self.member(found, part)
        return found

    def member(self, owners: Values, name: str) -> Values:
        return union(
            self.named(f"{owner}.{name}")
            if isinstance(owner, str)
            else self.defined_member(owner.node, name)
            if isinstance(owner, Defined)
            else UNKNOWN
            for owner in owners
        )

    def result(self, callees: Values) -> Values:
        return union(
            self.named(f"{callee}()")
            if isinstance(callee, str)
            else self.defined_result(callee.node)
            if isinstance(callee, Defined)
            else UNKNOWN
            for callee in callees
        )

    def _known(self, node: SgNode) -> Values | None:
        if node in self._open:
            self._met_cycle = True
            return NOTHING
        known = self._settled.get(node)
        return self._provisional.get(node) if known is None else known

    def _chain(self, node: SgNode) -> list[SgNode]:
        chain = [node]
        while field := self.chained_fields.get(chain[-1].kind()):
            inner = chain[-1].field(field)
            if inner is None or self._known(inner) is not None:
                break
            chain.append(inner)
        return chain

    def _evaluate_once(self, node: SgNode) -> Values:
        if len(self._open) >= MAX_DEPTH:
            raise Unreadable("it is nested too deeply", line_of(node))
        self._open.add(node)
        try:
            found = self._provisional[node] = self.evaluate(node)
        finally:
            self._open.remove(node)
        return found


class Binding(Struct, frozen=True):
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
    found = [
        binding for binding in bindings if binding.is_remote or since <= binding.position <= until
    ]
    return found, bool(sure)
