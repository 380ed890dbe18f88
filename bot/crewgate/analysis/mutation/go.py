"""What Go asks of probes and mutants: each must compile, with every name still in use."""

import re

from ast_grep_py import SgNode

from crewgate.analysis.files.nodes import end_of, field_text, parent_of, parts, squeeze
from crewgate.analysis.files.source import Source

_FUNCTIONS = ("function_declaration", "method_declaration", "func_literal")
_HAS_FAILED = re.compile(r"\w*[eE]rr\w* != nil")
_ZERO = re.compile(r'nil|0|""|false|[\w.]+\{\}')
_NUMBER = re.compile(r"u?int\d*|float\d+|byte|rune")
# The tests' own process may clear its variables, and runs its tests side by side.
_REPORTER = """
var NAMESeen [1 << 16]uint32
var NAMEReport = crewgateOs.Getenv("CREWGATE_PROBES")

func NAME(number int) {
	if crewgateAtomic.CompareAndSwapUint32(&NAMESeen[number%len(NAMESeen)], 0, 1) {
		flags := crewgateOs.O_WRONLY | crewgateOs.O_CREATE | crewgateOs.O_APPEND
		if report, err := crewgateOs.OpenFile(NAMEReport, flags, 0600); err == nil {
			_, _ = report.WriteString(crewgateText.Itoa(number) + "\\n")
			_ = report.Close()
		}
	}
}
"""
_IMPORTS = '; import (crewgateOs "os"; crewgateText "strconv"; crewgateAtomic "sync/atomic")'


def with_reporter(probed: str, number: int) -> str:
    """`number` keeps the names apart from those in the package's other files."""
    name = f"crewgateProbe{number}"
    text = probed.replace("crewgateProbe(", f"{name}(")
    clause = Source("probed.go", text.encode()).root.find(kind="package_clause")
    at = end_of(clause) if clause else 0
    return text[:at] + _IMPORTS + text[at:] + _REPORTER.replace("NAME", name)


def checks_for_an_error(node: SgNode) -> bool:
    condition = field_text(node, "condition")
    return node.kind() == "if_statement" and bool(_HAS_FAILED.fullmatch(squeeze(condition)))


def passes_an_error_on(node: SgNode) -> bool:
    """As other languages do with no code at all."""
    is_go = parent_of(node).kind() == "statement_list"
    if not (is_go and node.kind() == "return_statement" and parts(node)):
        return False
    guard = parent_of(parent_of(parent_of(node)))
    is_its_branch = guard.field("consequence") == parent_of(parent_of(node))
    error = field_text(guard, "condition").partition(" ")[0]
    last = parts(parts(node)[0])[-1].text()
    return checks_for_an_error(guard) and is_its_branch and error in re.findall(r"\w+", last)


def results_of(statement: SgNode) -> list[tuple[SgNode, list[str]]]:
    """Each value of a `return`, with its type. A call may stand for several."""
    function = next((each for each in statement.ancestors() if each.kind() in _FUNCTIONS), None)
    result = function and function.field("result")
    values = [value for listed in parts(statement) for value in parts(listed)]
    if not (result and values):
        return []
    types = [result.text()]
    if result.kind() == "parameter_list":
        types = [
            field_text(declared, "type")
            for declared in parts(result)
            for _ in range(max(len(parts(declared)) - 1, 1))
        ]
    if len(values) != len(types):
        return [(values[0], types)]
    return [(value, [kind]) for value, kind in zip(values, types, strict=True)]


def returns_an_error(statement: SgNode) -> bool:
    """The values beside it then mean nothing."""
    results = results_of(statement) if statement.kind() == "return_statement" else []
    return any(types == ["error"] and value.text() != "nil" for value, types in results)


def other_result(statement: SgNode) -> tuple[SgNode, str, str] | None:
    """The first value of a `return` that says something, code for another, and how that reads."""
    has_failed = returns_an_error(statement)
    for value, types in results_of(statement):
        text = value.text()
        if types == ["bool"] and not (has_failed and text == "false"):
            other = {"true": "false", "false": "true"}.get(text, f"!({text})")
            return value, other, other
        if not _ZERO.fullmatch(text):
            zeros = ", ".join(f"_ {kind}" for kind in types)
            code = f"func({', '.join(types)}) ({zeros}) {{ return }}({text})"
            return value, code, ", ".join(map(_zero_of, types))
    return None


def _zero_of(kind: str) -> str:
    if kind.startswith(("*", "[]", "map[", "func(", "chan ")) or kind in ("error", "any"):
        return "nil"
    plain = {"string": '""', "bool": "false"}.get(kind)
    return plain or ("0" if _NUMBER.fullmatch(kind) else f"*new({kind})")
