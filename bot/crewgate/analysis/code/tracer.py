"""Finds the uses of catalogued APIs by following them outwards from where they enter a file.

Only the names that such a value is bound to are ever resolved, so the cost follows the number of
uses and not the size of the file.
"""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import ClassVar

from ast_grep_py import SgNode

from crewgate.analysis.code.resolver import Resolver
from crewgate.analysis.code.values import Defined, Held, Value, names_in
from crewgate.analysis.files.model import Use
from crewgate.analysis.files.nodes import (
    ancestors,
    field_text,
    is_field,
    parent_of,
    start_of,
    use_at,
)


class Tracer(ABC):
    global_prefix: ClassVar[str]  # of the names that need no import
    # Nodes that have no value of their own, but pass their children's on to their parent.
    conduits: ClassVar[frozenset[str]]
    # Nodes that can name an API. Others, such as parentheses, only repeat a child's value.
    naming_kinds: ClassVar[frozenset[str]]

    def __init__(self, resolver: Resolver, occurrences: Mapping[str, Sequence[SgNode]]) -> None:
        self.resolver = resolver
        self.catalogue = resolver.catalogue
        self.occurrences = occurrences
        self._pending: list[str] = []
        self._watched: set[str] = set()
        self._visited: set[SgNode] = set()
        self._found: dict[tuple[str, SgNode], str] = {}

    @abstractmethod
    def expression_at(self, identifier: SgNode) -> SgNode | None:
        """The expression that reads this name, if the occurrence is a read."""

    @abstractmethod
    def receivers(self, node: SgNode, parent: SgNode) -> Iterable[str]:
        """The names to which `parent` hands the value of `node`."""

    @abstractmethod
    def is_continued(self, node: SgNode, parent: SgNode) -> bool:
        """Whether `parent` only picks a member of `node`, or names it for later."""

    @abstractmethod
    def is_excused(self, node: SgNode, name: str, capability: str) -> bool:
        """Whether this mention of an API does not use the capability after all."""

    @abstractmethod
    def whole_expression(self, node: SgNode) -> SgNode:
        """The call or look-up that `node` starts."""

    def watch(self, names: Iterable[str]) -> None:
        fresh = sorted(set(names) - self._watched)
        self._watched.update(fresh)
        self._pending += fresh

    def uses(self) -> dict[str, list[Use]]:
        """The uses of each capability, once every watched name is followed."""
        while self._pending:
            for identifier in self.occurrences.get(self._pending.pop(), ()):
                if expression := self.expression_at(identifier):
                    self.follow(expression)
        uses = defaultdict(list)
        for (capability, node), name in sorted(self._found.items(), key=_in_source_order):
            shown = name.removeprefix(self.global_prefix).replace("()", "")
            uses[capability].append(use_at(self.whole_expression(node), shown))
        return uses

    def follow(self, node: SgNode) -> None:
        if node in self._visited or not self.is_of_interest(node):
            return
        for parent in ancestors(node):
            if node.kind() not in self.conduits:
                if node in self._visited:
                    return
                # A method of no interest may still return something that is: `paths.values()`.
                if not self.is_of_interest(node) and not is_field(parent, "function", node):
                    return
                self._visited.add(node)
                if node.kind() in self.naming_kinds:
                    self.inspect(node, self.is_continued(node, parent))
            self.watch(self.receivers(node, parent))
            node = parent

    def inspect(self, node: SgNode, is_continued: bool = False) -> None:
        """Record the capabilities that the node's value has."""
        for name in names_in(self.resolver.values(node)):
            capabilities = set(self.catalogue.exact(name))
            if not is_continued:
                capabilities |= self.catalogue.inherited(name)
            for capability in capabilities:
                if not self.is_excused(node, name, capability):
                    self.record(capability, node, name)
        if None in self.resolver.loads.get(node, ()):
            is_keyword = field_text(node, "function") == "import"
            loaders = names_in(self.resolver.values(node.field("function")))
            self.record("dynamic-code", node, "import" if is_keyword else loaders[0])

    def record(self, capability: str, node: SgNode, name: str) -> None:
        self._found.setdefault((capability, node), name)

    def is_of_interest(self, node: SgNode) -> bool:
        return any(map(_leads_somewhere, self.resolver.values(node))) or node in self.resolver.loads


def outermost(node: SgNode, links: Mapping[str, str]) -> SgNode:
    """Climb for as long as the node is the given field of a parent of the given kind."""
    while (parent := parent_of(node)).kind() in links:
        if not is_field(parent, links[parent.kind()], node):
            break
        node = parent
    return node


def _leads_somewhere(value: Value) -> bool:
    while isinstance(value, Held):
        value = value.value
    return isinstance(value, str | Defined)


def _in_source_order(found: tuple[tuple[str, SgNode], str]) -> tuple[int, str]:
    (_, node), name = found
    return start_of(node), name
