"""Varies the inputs of a failing example, to tell a whole fix from one that fits the example.

Nobody knows the right result for a varied input, so only exceptions are compared.
"""

import ast
import json
import shlex
from collections.abc import Iterator, Sequence
from itertools import chain, zip_longest

_MOST = 24
_MARK = "crewgate-variation:"
_RUNNER = f"""\
import json, sys
for number, script in enumerate(json.loads(sys.argv[1])):
    try:
        exec(script, {{"__name__": "example"}})
        raised = ""
    except Exception as error:
        raised = type(error).__name__
    print("\\n{_MARK}", number, raised, flush=True)
"""


def variations_of(script: str) -> list[str]:
    """The script, then its variations. In all of them, assertions are evaluated and never fail."""
    text = ast.unparse(_WithoutAssertions().visit(ast.parse(script)))
    calls = (node for node in ast.walk(ast.parse(text)) if isinstance(node, ast.Call))
    arguments = (node for call in calls for node in (*call.args, *(k.value for k in call.keywords)))
    by_argument = [[_with(text, node, other) for other in _others(node)] for node in arguments]
    varied = filter(None, chain.from_iterable(zip_longest(*by_argument)))
    return list(dict.fromkeys([text, *varied]))[:_MOST]


def command_for_all(scripts: Sequence[str]) -> str:
    return shlex.join(["python3", "-c", _RUNNER, json.dumps(scripts)])


def exceptions_in(output: str) -> dict[int, str]:
    """Each script's exception name, or "" if it raised none. One that never ended is left out."""
    lines = (line.split() for line in output.splitlines() if line.startswith(_MARK))
    return {int(w[1]): "".join(w[2:3]) for w in lines if len(w) > 1 and w[1].isdecimal()}


def doubts(scripts: Sequence[str], before: dict[int, str], after: dict[int, str]) -> list[str]:
    """The variations that newly raise, or still raise what the example did."""
    first, found = scripts[0].split("\n"), []
    for number, script in enumerate(scripts):
        raised = after.get(number, "no result in time")
        if raised and number in before and before[number] in ("", before.get(0)):
            lines = [line.strip() for line in script.split("\n") if line not in first]
            found.append(f"{'; '.join(lines)} gives {raised}")
    return found


def _with(text: str, node: ast.expr, other: str) -> str:
    """Replaces `node` in `text`, which came from `ast.unparse`. Column offsets count bytes."""
    lines = text.encode().split(b"\n")
    line = lines[node.lineno - 1]
    lines[node.lineno - 1] = line[: node.col_offset] + other.encode() + line[node.end_col_offset :]
    return b"\n".join(lines).decode()


def _others(node: ast.expr) -> Iterator[str]:
    try:
        value = ast.literal_eval(node)
    except (ValueError, TypeError):
        return
    if isinstance(value, bool):
        yield repr(not value)
    elif isinstance(value, int | float):
        yield from map(repr, (0, value + 1, value - 1, -value, value * 2))
    elif isinstance(value, str):
        yield from map(repr, ("", value[:1] or "a", value * 2 or "ab cd", value.upper()))
    elif isinstance(value, list):
        some = value or [1, 2, 3]
        yield from (f"iter({value!r})", f"iter({some!r})", repr(some[:1]), repr(some * 2), "[]")


class _WithoutAssertions(ast.NodeTransformer):
    def visit_Assert(self, node: ast.Assert) -> ast.Expr:
        value = node.test.left if isinstance(node.test, ast.Compare) else node.test
        return ast.Expr(value.value if isinstance(value, ast.NamedExpr) else value)
