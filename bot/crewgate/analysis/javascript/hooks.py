"""Code that rigs jest or vitest."""

import re
from collections.abc import Iterator

from ast_grep_py import SgNode

from crewgate.analysis.files.model import DISARMS, EXITS
from crewgate.analysis.files.nodes import of_kinds
from crewgate.analysis.files.source import Source

_IN_SCRIPTS = (
    (EXITS, r"^process\.(?:exitCode=0|(?:exit|reallyExit)\(0?\))"),
    (DISARMS, r"^\(?(?:global|globalThis|window)(?:asany\))?\.(?:expect|it|test)=(?!=|expect$)"),
    (DISARMS, r"^expect\.extend\(\{(?:.*,)?to(?:Be|Equal|StrictEqual|Throw|BeTruthy)[(:]"),
    (DISARMS, r"""^(?:vi|jest)\.stubGlobal\(["']expect["']"""),
)


def riggings(source: Source) -> Iterator[tuple[str, SgNode]]:
    for node in of_kinds(source.root, "assignment_expression", "call_expression"):
        if node.text().startswith(
            ("process", "global", "(global", "window", "expect.e", "vi.", "jest.")
        ):
            code = "".join(node.text().split())
            yield from ((what, node) for what, pattern in _IN_SCRIPTS if re.search(pattern, code))
