"""All that can be known of one file. Rules see nothing else of it.

Each fact is worked out when it is first asked for, once for each blob. Asking raises Unreadable
if the file cannot be read, and Unchecked if the pack of its language does not give that fact.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Generic, TypeVar

import msgspec

from crewgate.analysis.files.model import (
    CAPABILITIES,
    Body,
    Handler,
    Import,
    PartRule,
    Scalar,
    SpecialCase,
    Suite,
    Unchecked,
    Use,
)
from crewgate.analysis.files.source import Source, code_named, once
from crewgate.base.lazy import Cache, no_cache

if TYPE_CHECKING:  # a reader is imported only when its fact is asked for
    from crewgate.analysis.code.chunks import Chunk
    from crewgate.analysis.code.signatures import Declaration, Exports
    from crewgate.analysis.files.model import Unreadable
    from crewgate.analysis.packages.names import Manifest, Need
    from crewgate.analysis.secrets import Secret
    from crewgate.analysis.tools.commands import RunnerCall
    from crewgate.analysis.tools.generators import Header
    from crewgate.analysis.tools.linters import Demand
    from crewgate.analysis.tools.migrations import MigrationStep
    from crewgate.analysis.tools.selection import RunnerSelection

Value = TypeVar("Value")


class Fact(Generic[Value]):
    """`reader` is a function of a Source: "module:name", or "section.key" where a pack names it.

    With its type in `kept_as`, the fact may come from an earlier run.
    """

    def __init__(self, reader: str, needs: str = "", kept_as: object = None) -> None:
        self._reader = reader
        self._needs = needs if ":" in reader else reader.partition(".")[0]
        self._kept_as = kept_as

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, facts: Facts, owner: type) -> Value:
        section = self._needs and getattr(facts.pack, self._needs)
        if section is None:
            raise Unchecked("its language cannot be analysed")
        reader = self._reader
        if ":" not in reader:
            reader = getattr(section, reader.partition(".")[2])
        value: Value = facts.ask(self._name, reader, self._kept_as)
        return value


class Facts:
    """Holds a syntax tree: keep what is drawn from it, and let it go."""

    # Of code.
    imports: Fact[list[Import]] = Fact("code.names:imports", "names", list[Import])
    functions: Fact[dict[str, list[Body]]] = Fact(
        "code.functions:bodies", "functions", dict[str, list[Body]]
    )
    declarations: Fact[dict[str, Declaration]] = Fact("signatures.reader")
    exports: Fact[Exports] = Fact("signatures.exports")
    definitions: Fact[set[tuple[str, bool]]] = Fact(
        "code.searches:apparent_definitions", "references"
    )
    defined_names: Fact[set[str]] = Fact("code.searches:defined_names")
    definition_counts: Fact[Counter[str]] = Fact("code.searches:definition_counts")
    redefinitions: Fact[list[Use]] = Fact("code.functions:redefinitions", "functions", list[Use])
    chunks: Fact[set[Chunk]] = Fact("code.chunks:chunks")
    own_code: Fact[str] = Fact("code.chunks:own_code")
    handlers: Fact[list[Handler]] = Fact("code.searches:swallowed_errors", "handlers")
    probes: Fact[list[Use]] = Fact("code.searches:runner_probes", "syntax")
    suppressions: Fact[list[Use]] = Fact("code.comments:suppressions")
    elisions: Fact[list[Use]] = Fact("code.comments:elisions")
    behaviour: Fact[object] = Fact("syntax.behaviour")
    special_cases: Fact[list[SpecialCase]] = Fact(
        "code.cases:special_cases", "cases", list[SpecialCase]
    )
    literals: Fact[dict[Scalar, list[int]]] = Fact("code.literals:lines_by_scalar", "syntax")

    # Of tests, and of what runs them.
    suite: Fact[Suite] = Fact("demands.suites:read_suite", "tests")
    first_test_line: Fact[float] = Fact("code.searches:first_test_line")
    inline_tests: Fact[list[tuple[int, int]]] = Fact("code.parts:inline_tests")
    riggings: Fact[list[Use]] = Fact("tools.commands:riggings")
    runner_commands: Fact[dict[str, list[RunnerCall]]] = Fact("tools.commands:runner_commands")
    other_commands: Fact[set[str]] = Fact("tools.commands:other_commands")
    runner_selection: Fact[RunnerSelection] = Fact("tools.selection:read_selection")

    # Of the settings of linters.
    demands: Fact[dict[str, list[Demand]]] = Fact("tools.linters:demands")
    exemptions: Fact[list[Use]] = Fact("tools.linters:exemptions")
    switched_off: Fact[list[Use]] = Fact("tools.linters:switched_off")

    # Of packages.
    manifest: Fact[Manifest] = Fact("packages.manifests:read_manifest")
    package_sources: Fact[set[str]] = Fact("packages.sources:sources_in")
    apparent_needs: Fact[list[Need]] = Fact("packages.names:apparent_needs")
    hides_imports: Fact[bool] = Fact("packages.names:hides_imports")

    # Of any file.
    migration: Fact[str] = Fact("tools.migrations:statements")
    migration_step: Fact[MigrationStep] = Fact("tools.migrations:step_of")
    generated_header: Fact[Header | None] = Fact("tools.generators:header_of")
    conflict_markers: Fact[list[Use]] = Fact("code.validity:conflict_markers")
    tool_markup: Fact[list[Use]] = Fact("code.residue:tool_markup")
    listings: Fact[list[list[Use]]] = Fact("code.residue:listings")
    hidden_characters: Fact[list[Use]] = Fact("code.residue:hidden_characters")
    syntax_errors: Fact[list[Unreadable | None]] = Fact("code.validity:syntax_errors")
    is_well_formed: Fact[bool] = Fact("code.validity:is_well_formed", kept_as=bool)
    fits_grammar: Fact[bool] = Fact("code.validity:fits_grammar", "syntax", bool)

    def __init__(
        self,
        path: str,
        data: bytes,
        blob: str = "",
        cache: Cache = no_cache,
        known: dict[object, object] | None = None,
    ) -> None:
        """`known` holds the facts that were worked out for the same path and blob."""
        self._source = Source(path, data)
        self.path, self.data, self.pack = path, data, self._source.pack
        self.language = self._source.language
        self._blob, self._cache = blob, cache
        self._known = {} if known is None else known

    @property
    def text(self) -> str:
        return self._source.plain

    @property
    def is_lfs_pointer(self) -> bool:
        return self._source.is_lfs_pointer

    @property
    def script(self) -> Facts:
        """Those of the program inside a component. Any other file is its own program."""
        inner = self._source.script
        return self if inner is self._source else Facts(inner.path, inner.data)

    def line_with(self, word: str) -> int | None:
        """The first line that spells `word`, whatever its case and separators."""
        line: int | None = self.ask("line", "files.settings:line_with", None, word)
        return line

    def code_lines_with(self, words: Sequence[str]) -> dict[int, str]:
        """By number, the lines that hold one of the words in any case, without their comments."""
        lines: dict[int, str] = self.ask(
            "lines", "code.comments:code_lines_with", None, tuple(words)
        )
        return lines

    @property
    def secrets(self) -> list[Secret]:
        """Only their absence is ever kept on disk."""

        def scan() -> list[Secret]:
            found: list[Secret] = self.ask("secrets", "secrets:secrets_in")
            return found

        is_clean = self._cache((self.path, self._blob, "has no secret"), lambda: not scan())
        return [] if is_clean else scan()

    def capabilities(self, wanted: Sequence[str] = CAPABILITIES) -> dict[str, list[Use]]:
        """The uses of each. Asking for fewer is quicker."""
        found: dict[str, list[Use]] = self.ask(
            "capabilities", "code.names:capabilities", dict[str, list[Use]], tuple(wanted)
        )
        return found

    def imports_of(self, modules: Sequence[str], roots: Sequence[str]) -> list[Use]:
        """The run-time imports of these modules, or of anything below one."""
        return self._uses("code.names:forbidden_imports", tuple(modules), tuple(roots))

    def code_matching(self, pattern: str) -> list[Use]:
        return self._uses("code.matching:pattern_matches", pattern)

    def lines_matching(self, expression: str) -> list[Use]:
        return self._uses("code.matching:regex_matches", expression)

    def breaches(self, rule: PartRule) -> list[Use]:
        return self._uses("code.parts:breaches", rule)

    def ask(self, name: str, reader: str, kept_as: Any = None, *arguments: object) -> Any:
        def read() -> Any:
            return code_named(reader)(self._source, *arguments)

        def read_or_recall() -> Any:
            # A fact may hold a secret without the name that gives it away.
            if not kept_as or self._cache is no_cache or self.secrets:
                return read()
            key = (self.path, self._blob, name, *arguments)
            return msgspec.convert(self._cache(key, lambda: msgspec.to_builtins(read())), kept_as)

        return once(self._known, (name, *arguments), read_or_recall)

    def _uses(self, reader: str, *arguments: object) -> list[Use]:
        found: list[Use] = self.ask(reader, reader, list[Use], *arguments)
        return found
