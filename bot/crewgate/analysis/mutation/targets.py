"""What a change gives its tests to prove."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count
from typing import NamedTuple

from crewgate.analysis.facts import Unreadable
from crewgate.analysis.mutation.grammars import GRAMMARS, Grammar
from crewgate.analysis.mutation.mutants import Mutant, mutants_of
from crewgate.analysis.mutation.probes import Insertion, probe_for, with_probes
from crewgate.analysis.mutation.removals import put_back
from crewgate.analysis.mutation.statements import Statement, changed, statements_of
from crewgate.analysis.renamings import OldNames
from crewgate.analysis.source import Source


class Target(NamedTuple):
    """A changed statement."""

    number: int  # of its probe
    line: int
    probe: Insertion | None
    mutants: list[Mutant]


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
        return self._quiet(with_probes(self.text, (it.probe for it in self.targets if it.probe)))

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
            new.path, problem="lines are measured in Python, JavaScript and TypeScript"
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
        brought, kept = changed(earlier, statements), {it.code for it in statements}
        replaced = "\n".join(it.code for it in earlier if it.code not in kept)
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
