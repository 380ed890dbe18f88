"""What a name stands for, across files. Each language adds its own syntax."""

import re
from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from enum import Enum
from typing import ClassVar, NamedTuple

from ast_grep_py import SgNode

from crewgate.analysis.files.languages import language_of
from crewgate.analysis.files.nodes import end_of, line_of, parent_of, start_of
from crewgate.refactoring.edits import Splice, Texts

_MOST_STEPS = 40  # from a name to its value


@dataclass(frozen=True)
class Code:
    """A node in a file."""

    path: str
    node: SgNode

    @property
    def text(self) -> str:
        return self.node.text()

    @property
    def kind(self) -> str:
        return str(self.node.kind())

    @property
    def parent(self) -> "Code":
        return Code(self.path, parent_of(self.node))

    @property
    def place(self) -> tuple[str, int]:
        return self.path, line_of(self.node)

    def at(self, node: SgNode | None) -> "Code | None":
        return Code(self.path, node) if node else None

    def field(self, name: str) -> "Code | None":
        return self.at(self.node.field(name))

    def becomes(self, text: str) -> Splice:
        return Splice(self.path, start_of(self.node), end_of(self.node), text)


@dataclass(frozen=True)
class Namespace:
    path: str  # in Python without its ending, as a package may be a bare folder


class Outside(Enum):
    FOREIGN = "of the language, or of another project"


FOREIGN = Outside.FOREIGN
Meaning = Code | Namespace | Outside | None  # None: it cannot be told


class Access(NamedTuple):
    """A name that is a member of something."""

    owner: Meaning
    defines: bool = False
    is_called: bool = False


class Codebase(ABC):
    """The files of one language. They are parsed as they are, so that offsets hold."""

    languages: ClassVar[Collection[str]]
    owner_kinds: ClassVar[Collection[str]]  # of nodes that have members
    built_in_members: ClassVar[Collection[str]]

    def __init__(self, texts: Texts, renamed: Mapping[str, str] | None = None) -> None:
        """A name that is not found is looked for again under what it was `renamed` to."""
        self.texts = texts
        self.paths = sorted(path for path in texts if language_of(path) in self.languages)
        self._renamed = renamed or {}
        self._roots: dict[str, SgNode] = {}
        self._values: dict[Code, Meaning] = {}
        self._depth = 0

    @abstractmethod
    def parse(self, path: str, text: str) -> SgNode: ...

    @abstractmethod
    def is_valid_name(self, name: str) -> bool: ...

    @abstractmethod
    def named(self, path: str, name: str) -> list[Code]:
        """The identifiers that are spelt so."""

    @abstractmethod
    def definitions(self, path: str, name: str) -> list[Code]:
        """The identifiers that define a name of the file's top level, there and in its typings."""

    @abstractmethod
    def origin(self, name: Code) -> Meaning:
        """One step from an identifier towards its definition, where it stands still."""

    @abstractmethod
    def evaluate(self, code: Code) -> Meaning:
        """One step from an expression or a type towards its value."""

    @abstractmethod
    def access(self, name: Code) -> Access | None: ...

    @abstractmethod
    def own_members(self, owner: Code, name: str) -> list[Code]: ...

    @abstractmethod
    def bases(self, owner: Code) -> list[Code]: ...

    @abstractmethod
    def is_method(self, definition: Code) -> bool: ...

    @abstractmethod
    def is_taken(self, use: Code, new: str) -> bool:
        """Whether a variable that took the new name here would be confused with another."""

    @abstractmethod
    def respelt(self, use: Code, new: str) -> str:
        """What replaces the identifier."""

    def root(self, path: str) -> SgNode:
        if path not in self._roots:
            self._roots[path] = self.parse(path, re.sub(r"\r(?!\n)", "\n", self.texts[path]))
        return self._roots[path]

    def mentioning(self, word: str) -> list[str]:
        pattern = re.compile(rf"(?<!\w){re.escape(word)}(?!\w)")
        return [
            path
            for path in self.paths
            if word in (text := self.texts.get(path, "")) and pattern.search(text)
        ]

    def spellings(self, name: str) -> list[str]:
        return [name, self._renamed[name]] if name in self._renamed else [name]

    def trail(self, name: Code) -> list[Code]:
        """The identifier, and those that it stands for in turn, until one has another name."""
        found = [name]
        while isinstance(step := self.origin(last := found[-1]), Code) and step not in found:
            # An alias, as in `import new as old`, keeps the old name alive.
            is_alias = step.text != last.text and step.place == last.place
            if is_alias or step.text not in self.spellings(name.text):
                break
            found.append(step)
        return found

    def value(self, code: Meaning) -> Meaning:
        """The module, class or function. An instance is not told from its class."""
        if not isinstance(code, Code) or code.kind in self.owner_kinds:
            return code
        if code not in self._values and self._depth < _MOST_STEPS:
            self._values[code] = None  # which ends a cycle
            self._depth += 1
            self._values[code] = self.value(self.evaluate(code))
            self._depth -= 1
        return self._values.get(code)

    def lineage(self, owner: Code) -> list[Code]:
        """The class, then those of the tree that it inherits from."""
        found = [owner]
        for each in found:
            for base in map(self.value, self.bases(each)):
                if isinstance(base, Code) and base not in found:
                    found.append(base)
        return found

    def member(self, owner: Code, name: str) -> Code | None:
        for spelling in self.spellings(name):
            for each in self.lineage(owner):
                if members := self.own_members(each, spelling):
                    return members[0]
        return None


def agreed(meanings: list[Meaning]) -> Meaning:
    """The one meaning that all of them have."""
    return meanings[0] if len(set(meanings)) == 1 else None
