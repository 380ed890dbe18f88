"""Results and errors that are only a little wrong. They tell an exact test from a loose one."""

from collections.abc import Iterator

from ast_grep_py import SgNode

from crewgate.analysis.files.nodes import parts
from crewgate.analysis.mutation import go
from crewgate.analysis.mutation.grammars import GO, PYTHON, Grammar
from crewgate.analysis.mutation.mutants import TEXT, Mutant, is_arrow_value, replaced
from crewgate.analysis.mutation.statements import CALLS

# Three ways to miss, for each kind of value `v`. Each goes another way, or another distance.
_PYTHON = {
    "int": ("v + 1", "v - 1", "v * 2"),
    "float": ("v * 1.00001", "v * 0.999", "v * 1.05"),
    "str": ("v + '?'", "'?' + v", "v.swapcase()"),
    "(list, tuple)": ("v + v[-1:]", "v[:-1]", "v[::-1]"),
    "dict": ("{**v, '?': 0}", "dict([*v.items()][:-1])", "dict([*v.items()][1:])"),
}
_SCRIPT = {
    "Number.isInteger(v)": _PYTHON["int"],
    "typeof v === 'number'": _PYTHON["float"],
    "typeof v === 'string'": ("v + '?'", "'?' + v", "v.toUpperCase()"),
    "Array.isArray(v)": ("[...v, ...v.slice(-1)]", "v.slice(0, -1)", "[...v].reverse()"),
    "v && v.constructor === Object": (
        "{ ...v, '?': 0 }",
        "Object.fromEntries(Object.entries(v).slice(0, -1))",
        "Object.fromEntries(Object.entries(v).slice(1))",
    ),
}
_GO = {
    "int": _PYTHON["int"],
    "uint": _PYTHON["int"],
    "float": _PYTHON["float"],
    "string": ('v + "?"', '"?" + v'),
}


def near_misses(node: SgNode, grammar: Grammar) -> Iterator[Mutant]:
    """Of a statement."""
    is_return = node.kind() == "return_statement" and bool(parts(node))
    if node.kind() in ("raise_statement", "throw_statement"):
        yield from _other_errors(node, grammar)
    elif grammar is GO and is_return and go.returns_an_error(node):
        yield from _other_texts(node)
    elif grammar is GO and is_return:
        for value, types in go.results_of(node):
            for way in _GO.get(", ".join(types).rstrip("0123456789"), ()):
                yield _a_little_off(value, f"func(v {types[0]}) {types[0]} {{ return {way} }}")
    elif is_return or is_arrow_value(node):
        value = parts(node)[0] if is_return else node
        if value.text() not in (*grammar.swaps, grammar.nothing):
            yield from (_a_little_off(value, _function(grammar, way)) for way in range(3))


def _function(grammar: Grammar, way: int) -> str:
    if grammar is PYTHON:
        cases = (f"{ways[way]} if isinstance(v, {kind}) else " for kind, ways in _PYTHON.items())
        return f"(lambda v: v if v is True or v is False else {''.join(cases)}v)"
    return f"((v) => {''.join(f'{test} ? {ways[way]} : ' for test, ways in _SCRIPT.items())}v)"


def _a_little_off(value: SgNode, function: str) -> Mutant:
    return replaced(value, f"{function}(({value.text()}))")._replace(new=f"≈ {value.text()}")


def _other_errors(statement: SgNode, grammar: Grammar) -> Iterator[Mutant]:
    general = "Exception" if grammar is PYTHON else "Error"
    for error in parts(statement)[:1]:
        kind = parts(error)[0] if error.kind() in CALLS else error
        if kind.text() != general:
            yield replaced(kind, general)
    yield from _other_texts(statement)


def _other_texts(statement: SgNode) -> Iterator[Mutant]:
    waiting = [statement]
    while waiting:
        node = waiting.pop(0)
        if node.kind() in TEXT:
            yield replaced(node, '"?"')
            return
        waiting += parts(node)
