"""Rewrites of valid TypeScript that the grammar lacks. None moves a line."""

import re

_LONGEST_TYPE = 5000  # characters


def call_signatures(text: str) -> str:
    """A signature `<T>(x: T): T` with no semicolon before it is taken for type arguments.

    `new` parts the two. It is an error before `<` in an expression, so it cannot split a call.
    """
    lines, previous = text.split("\n"), ""
    for index, line in enumerate(lines):
        code = line.strip()
        if code.startswith("<") and re.search(r"""[\w\])}"'`]$|[^=]>$|^>$""", previous[-2:]):
            lines[index] = line.replace("<", "new <", 1)
        if code and not code.startswith(("//", "/*", "*")):
            previous = code.partition(" //")[0].rstrip()
    return "\n".join(lines)


def template_type_arguments(text: str) -> str:
    """Drop the type of sql<{ id: number }>`...`."""
    pieces, position = [], 0
    for end in re.finditer(r"(?<!=)>(?=`)", text):
        start = _opening_bracket(text, end.start(), max(position, end.start() - _LONGEST_TYPE))
        if start and re.match(r"[\w$)]", text[start - 1]):
            # The type's lines go into the template, which must follow its tag at once.
            pieces += [text[position:start], "`", "\n" * text.count("\n", start, end.end())]
            position = end.end() + 1
    return "".join([*pieces, text[position:]])


def _opening_bracket(text: str, closing: int, limit: int) -> int | None:
    """The `<` of type arguments. Text that could be markup or a call has none."""
    depth = 0
    for index in range(closing, limit - 1, -1):
        pair = text[index - 1 : index + 1]
        if text[index] == "`" or pair in ("</", "/>") or re.fullmatch(r"[\w$]\(", pair):
            return None
        depth += (text[index] == ">" and pair != "=>") - (text[index] == "<")
        if depth == 0:
            return index
    return None
