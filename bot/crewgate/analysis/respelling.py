"""Rewrites valid syntax that the bundled grammars lack into the nearest that they have.

Only a file that fails to parse is respelt. No rewrite moves a line or drops anything that runs.
"""

import re
from collections.abc import Callable, Iterator
from functools import partial

Rewrite = Callable[[str], str]

_PYTHON_TOKEN = re.compile(
    r"""\#.*|'''(?:\\[\s\S]|[^\\])*?(?:'''|\Z)|\"\"\"(?:\\[\s\S]|[^\\])*?(?:\"\"\"|\Z)"""
    r"""|'(?:\\[\s\S]|[^\\'\n])*'?|"(?:\\[\s\S]|[^\\"\n])*"?"""
    r"""|\\\n|\n[ \t]*|= *\*?|\w+|[^ \t]|[ \t]+"""
)
_LONGEST_TYPE = 5000  # characters
_TYPE_PARAMETERS_NEXT = re.compile(r"(?:def|class|type) +\w+ *$")


def respellings(text: str, grammar: str) -> Iterator[str]:
    """The text after each rewrite that changes it, the safest first."""
    for rewrite in _REWRITES.get(grammar, ()):
        rewritten = rewrite(text)
        if rewritten != text:
            text = rewritten
            yield text


def _replacing(pattern: str, replacement: str) -> Rewrite:
    return partial(re.sub, f"(?m){pattern}", replacement)


def _python_brackets(text: str) -> str:
    """Turn type parameters' defaults into parameters, and indent lines that go on in brackets."""
    output: list[str] = []
    brackets: list[bool] = []  # for each that is open, whether it holds type parameters
    indent = ""
    for token in _PYTHON_TOKEN.findall(text):
        if token in ("(", "[", "{"):
            before = "".join(output[-4:])
            brackets.append(token == "[" and bool(_TYPE_PARAMETERS_NEXT.search(before)))
        elif token in (")", "]", "}"):
            del brackets[-1:]
        elif token[0] == "=" and brackets == [True]:
            token = ", "
        elif token[0] == "\n" and not brackets:
            indent = token[1:]
        elif token[0] == "\n" and len(token) <= len(indent):
            token = f"\n{indent} "
        elif token[0] in "'\"" and output and output[-1].lower() in ("b", "br", "rb"):
            token = re.sub(r"\\(?=[NuU])", "_", token)  # no escapes in bytes
        output.append(token)
    return "".join(output)


def _python_comments(text: str) -> str:
    """Indent each comment like the code that follows it."""
    lines, indent = text.split("\n"), ""
    for index in reversed(range(len(lines))):
        code = lines[index].lstrip()
        if code.startswith("#"):
            lines[index] = indent + code
        elif code:
            indent = lines[index].removesuffix(code)
    return "\n".join(lines)


def _call_signatures(text: str) -> str:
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


def _template_type_arguments(text: str) -> str:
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


_SPECIFIER = r"""(?:"[^"\n]*"|'[^'\n]*')"""
_ECMASCRIPT = (
    _replacing(r"\x00", " "),
    _replacing(r"\bimport +(?:defer(?= *\*)|source(?= +[\w$]+ +from\b))", "import "),
    _replacing(r"\bimport\.(?:defer|source)(?=\()", "import"),
    _replacing(rf"""(\bfrom *{_SPECIFIER}) *(?:with|assert) *\{{[\w :,"'-]*\}}""", r"\1"),
    _replacing(r"(\bfor +(?:await +)?\( *)(?:await +)?using(?= +[\w$]+ +of\b)", r"\1const"),
    _replacing(r"\baccessor +(?=[#\w$]+ *[=:;!?\n])", ""),
    _replacing(r"(?<![\w$])using(?= *[=.,;()])", "using_"),
)
_TYPESCRIPT = (
    # The comment keeps the export type-only for the reader of imports.
    _replacing(r"\bexport +type *\*", "export /*type*/ *"),
    _replacing(r"([<,]\s*|^ *)(?:in +out|in|out) +(?=[\w$]+(?: *[,>]| +=| +extends\b|$))", r"\1"),
    _replacing(r"^( +)global(?= *\{)", r"\1namespace global_"),
    _replacing(
        rf"\bimport\({_SPECIFIER}\)(?=\.(?!then|catch|finally|constructor|__)[\w$])", "imported"
    ),
    _replacing(rf"\btypeof +import\({_SPECIFIER}\)(?=\s*>)", "imported"),
    _replacing(
        r"(?<![\w$.])(abstract|accessor|any|boolean|never|number|object|readonly"
        r"|string|symbol|unique|unknown)(?=\??:)",
        r"\1_",
    ),
    _replacing(r"^( *(?:static +)?(?:abstract|accessor))(?= *[=;(]|$)", r"\1_"),
    _replacing(r"^( *)(in\w*)(?=\??:)", r"\1_\2"),
    _replacing(r"(\): *)(?:asserts +)?[\w$]+ +is\b", r"\1"),
    _call_signatures,
    _template_type_arguments,
    _replacing(r"\\[\\`]", "__"),  # escapes in template literal types
)
# In markup, an ampersand that starts no entity.
_JSX = (
    _replacing(r"""(?<=[\w"'>])&(?=[\w-]+=|["'<])""", "|"),
    _replacing(r"(?<!&)&(?![&=]|#?\w+;)", "|"),
)
_REWRITES: dict[str, tuple[Rewrite, ...]] = {
    "python": (
        _python_brackets,
        _replacing(r"^( *)lazy +(?=import |from )", r"\1"),
        _replacing(r"""((?:[=,]|\b(?:return|yield|in)) *)\*(?=[\[({"'])""", r"\1"),
        _python_comments,
    ),
    "javascript": (*_ECMASCRIPT, *_JSX),
    "typescript": (*_ECMASCRIPT, *_TYPESCRIPT),
    "tsx": (*_ECMASCRIPT, *_JSX, *_TYPESCRIPT),
    "java": (_replacing(r"^( *import) +module +(?=\w)", r"\1 "),),
    "go": (_replacing(r"(?<!\n)\Z", "\n"),),
    "rust": (
        _replacing(r"\bunsafe +(?=extern +(?:\"[\w-]+\" *)?\{)|\bsafe +(?=fn |static )", ""),
        _replacing(r"&raw +(?:const|mut) ", "&"),
        _replacing("~", "!"),  # a token that only macros take
    ),
    # Branches of #if need not be whole statements. With the directives gone, all are read.
    "csharp": (_replacing(r"^[ \t]*#(?:if|elif|else|endif|:)\b.*", ""),),
}
