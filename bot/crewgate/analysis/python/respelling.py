"""Rewrites of valid Python that the grammar lacks. None moves a line."""

import re

_TOKEN = re.compile(
    r"""\#.*|'''(?:\\[\s\S]|[^\\])*?(?:'''|\Z)|\"\"\"(?:\\[\s\S]|[^\\])*?(?:\"\"\"|\Z)"""
    r"""|'(?:\\[\s\S]|[^\\'\n])*'?|"(?:\\[\s\S]|[^\\"\n])*"?"""
    r"""|\\\n|\n[ \t]*|= *\*?|\w+|[^ \t]|[ \t]+"""
)
_TYPE_PARAMETERS_NEXT = re.compile(r"(?:def|class|type) +\w+ *$")


def brackets(text: str) -> str:
    """Turn type parameters' defaults into parameters, and indent lines that go on in brackets."""
    output: list[str] = []
    opened: list[bool] = []  # for each that is open, whether it holds type parameters
    indent = ""
    for token in _TOKEN.findall(text):
        if token in ("(", "[", "{"):
            before = "".join(output[-4:])
            opened.append(token == "[" and bool(_TYPE_PARAMETERS_NEXT.search(before)))
        elif token in (")", "]", "}"):
            del opened[-1:]
        elif token[0] == "=" and opened == [True]:
            token = ", "
        elif token[0] == "\n" and not opened:
            indent = token[1:]
        elif token[0] == "\n" and len(token) <= len(indent):
            token = f"\n{indent} "
        elif token[0] in "'\"" and output and output[-1].lower() in ("b", "br", "rb"):
            token = re.sub(r"\\(?=[NuU])", "_", token)  # no escapes in bytes
        output.append(token)
    return "".join(output)


def comments(text: str) -> str:
    """Indent each comment like the code that follows it."""
    lines, indent = text.split("\n"), ""
    for index in reversed(range(len(lines))):
        code = lines[index].lstrip()
        if code.startswith("#"):
            lines[index] = indent + code
        elif code:
            indent = lines[index].removesuffix(code)
    return "\n".join(lines)
