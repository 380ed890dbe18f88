"""What a change gives its tests to prove, and the probes that tell which of it they run."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count
from typing import NamedTuple

from ast_grep_py import SgNode

from crewgate.analysis.code.renamings import OldNames
from crewgate.analysis.files.model import Unreadable
from crewgate.analysis.files.nodes import end_of, field_text, parent_of, parts, start_of
from crewgate.analysis.files.source import Source
from crewgate.analysis.mutation import go
from crewgate.analysis.mutation.grammars import GO, GRAMMARS, Grammar
from crewgate.analysis.mutation.mutants import Mutant, is_arrow_value, mutants_of, put_back
from crewgate.analysis.mutation.near_misses import near_misses
from crewgate.analysis.mutation.statements import Statement, changed, statements_of

_SCRIPT_LISTS = ("program", "statement_block", "switch_case", "switch_default")
_SCRIPT_STATEMENTS = ("statement", "lexical_declaration", "variable_declaration")
_PYTHON_HEADERS = ("condition", "right", "subject")


class Insertion(NamedTuple):
    """Text to put around a span of the source."""

    start: int
    end: int
    before: str
    after: str


class Target(NamedTuple):
    """A changed statement."""

    number: int  # of its probe
    line: int
    probe: Insertion | None
    mutants: list[Mutant]
    function: str = ""  # the name of the nearest one around it


@dataclass
class TargetFile:
    path: str
    text: str = ""
    grammar: Grammar | None = None
    targets: list[Target] = field(default_factory=list)
    problem: str | None = None  # why its lines cannot be measured
    changes_code: bool = True  # and not just comments, layout or what is exempt
    brought: list[Statement] = field(default_factory=list)
    # The old and new statements of each that lost some.
    kept_functions: list[tuple[Sequence[Statement], Sequence[Statement]]] = field(
        default_factory=list
    )

    def probed(self) -> str:
        text = with_probes(self.text, (target.probe for target in self.targets if target.probe))
        if self.grammar is GO:
            return go.with_reporter(text, self.targets[0].number)
        return self._quiet(text)

    def mutated(self, mutant: Mutant) -> str:
        return self._quiet(mutant.applied_to(self.text))

    def _quiet(self, text: str) -> str:
        assert self.grammar
        first, end, rest = text.partition("\n") if text.startswith("#!") else ("", "", text)
        return first + end + self.grammar.quiet.format(rest)


def targets_in(
    pairs: Sequence[tuple[Source | None, Source]], gone: Sequence[Source]
) -> list[TargetFile]:
    """For the old and new version of each source file. Code may have moved between them."""
    names = OldNames([*pairs, *((old, None) for old in gone)])
    elsewhere: dict[str, list[Sequence[Statement]]] = {}
    for source in (*(old for old, _ in pairs if old), *gone):
        for holder, statements in _readable(source, names).items():
            elsewhere.setdefault(holder, []).append(statements)
    numbers = count()
    files = [_file(old, new, names, elsewhere, numbers) for old, new in pairs]
    brought = [statement for file in files for statement in file.brought]
    for file in files:
        for earlier, statements in file.kept_functions if file.grammar else ():
            for beside, mutant in put_back(earlier, statements, file.text, brought):
                assert file.grammar
                probe = probe_for(beside.node, file.grammar, number := next(numbers))
                file.targets.append(Target(number, beside.line, probe, [mutant]))
        file.targets.sort(key=lambda target: target.line)
    return files


def all_targets(sources: Iterable[Source]) -> list[TargetFile]:
    """Every statement that a probe can follow, with its near misses among its mutants."""
    names, numbers, files = OldNames(), count(), []
    for source in sources:
        grammar = GRAMMARS[source.language or ""]
        files.append(file := TargetFile(source.path, source.text, grammar))
        for statements in _readable(source, names).values():
            for statement, number in zip(statements, numbers, strict=False):
                if probe := probe_for(statement.node, grammar, number):
                    near = near_misses(statement.node, grammar)
                    mutants = [*near, *mutants_of(statement, grammar, "")]
                    function = _function_around(statement.node)
                    file.targets.append(Target(number, statement.line, probe, mutants, function))
    return [file for file in files if file.targets]


def _function_around(node: SgNode) -> str:
    """One with no name has that of the variable or the property that holds it."""
    for each in node.ancestors():
        if each.field("parameters") or each.field("parameter"):
            names = (field_text(parent_of(each), field) for field in ("name", "left", "key"))
            if name := field_text(each, "name") or next(filter(None, names), ""):
                return name.rpartition(".")[2]
    return ""


def _file(
    old: Source | None,
    new: Source,
    names: OldNames,
    elsewhere: dict[str, list[Sequence[Statement]]],
    numbers: Iterator[int],
) -> TargetFile:
    grammar = GRAMMARS.get(new.language or "")
    if grammar is None:
        return TargetFile(
            new.path, problem="lines are measured in Python, JavaScript, TypeScript and Go"
        )
    try:
        after = statements_of(new, names)
    except Unreadable as error:
        return TargetFile(new.path, problem=error.reason)
    before = _readable(old, names) if old else {}
    file = TargetFile(new.path, new.text, grammar, changes_code=bool(before.keys() - after.keys()))
    for holder, statements in after.items():
        versions = [before[holder]] if holder in before else elsewhere.get(holder, [()])
        earlier = min(versions, key=lambda version: len(changed(version, statements)))
        brought, kept = changed(earlier, statements), {statement.code for statement in statements}
        replaced = "\n".join(statement.code for statement in earlier if statement.code not in kept)
        file.changes_code |= bool(brought or replaced)
        file.brought += brought
        file.kept_functions += [(earlier, statements)] if replaced else []
        for statement in brought:
            number = next(numbers)
            probe = probe_for(statement.node, grammar, number)
            mutants = mutants_of(statement, grammar, replaced)
            if probe or mutants:
                file.targets.append(Target(number, statement.line, probe, mutants))
    return file


def _readable(source: Source, names: OldNames) -> dict[str, Sequence[Statement]]:
    with suppress(Unreadable):
        if source.language in GRAMMARS:
            return dict(statements_of(source, names))
    return {}


def probe_for(node: SgNode, grammar: Grammar, number: int) -> Insertion | None:
    """None for what only holds other statements, such as `def` and `try`."""
    call = grammar.probe.format(number)
    if grammar.family == "python":
        if header := _header_of(node):
            return _wrapped(header, f"({call}, (", "))[1]")
        is_simple = node.kind().endswith("statement") and node.field("body") is None
        return _wrapped(node, f"{call}; ", "") if is_simple else None
    if grammar is GO:
        is_listed = parent_of(node).kind() == "statement_list"
        return _wrapped(node, f"{call}; ", "") if is_listed else None
    if is_arrow_value(node):
        return _wrapped(node, f"({call}, ", ")")
    only_declares = node.kind() == "export_statement" and not _has_own_value(node)
    if only_declares or node.kind() == "try_statement":
        return None
    if (
        not node.kind().endswith(_SCRIPT_STATEMENTS)
        or parent_of(node).kind() == "labeled_statement"
    ):
        return None
    if parent_of(node).kind() in _SCRIPT_LISTS:
        return _wrapped(node, f"{call}; ", "")
    return _wrapped(node, f"{{ {call}; ", " }")


def with_probes(source: str, probes: Iterable[Insertion]) -> str:
    # At one position, what closes comes first, the innermost first; what opens, the outermost.
    insertions = sorted(
        row
        for probe in probes
        for row in (
            (probe.end, 0, -probe.start, probe.after),
            (probe.start, 1, -probe.end, probe.before),
        )
    )
    pieces, position = [], 0
    for at, _, _, text in insertions:
        pieces += [source[position:at], text]
        position = at
    return "".join([*pieces, source[position:]])


def _header_of(node: SgNode) -> SgNode | None:
    if node.kind() == "with_statement" and (item := node.find(kind="with_item")):
        value = parts(item)[0]
        return parts(value)[0] if value.kind() == "as_pattern" else value
    return next(filter(None, map(node.field, _PYTHON_HEADERS)), None)


def _has_own_value(export: SgNode) -> bool:
    declaration = export.field("declaration")
    return declaration is not None and declaration.kind().endswith(_SCRIPT_STATEMENTS)


def _wrapped(node: SgNode, before: str, after: str) -> Insertion:
    return Insertion(start_of(node), end_of(node), before, after)
