"""The Python examples in a story, each as a script that fails while the story is not done."""

import ast
import doctest
import re
import shlex
import textwrap
from collections.abc import Iterator
from contextlib import suppress

_FENCED = re.compile(r"^( *)(`{3,}|~{3,}) *([\w+-]*)[^\n]*\n(.*?)^ *\2[`~]* *$", re.S | re.M)
_LANGUAGES = ("", "python", "python3", "py", "pycon", "text", "console")
_PROMPT = re.compile(r"^\s*>>> ", re.MULTILINE)
_EXPECTED = re.compile(r"#.*?\b(?:expected|should (?:be|return|give|print))\b:? *(.+)", re.I)
_EXCEPTION = re.compile(r"(?:\w+\.)*(\w+)")
_RAISES = """\
try:
{code}
except Exception as error:
    assert type(error).__name__ == {name!r}, f"got {{error!r}}"
else:
    raise AssertionError({missing!r})"""
_PRINTS = """\
import contextlib, io
with contextlib.redirect_stdout(io.StringIO()) as printed:
{code}
assert printed.getvalue().strip() == {text!r}"""


def examples_in(story: str) -> list[str]:
    """A later example also gets the imports of those before it."""
    story = story.replace("\xa0", " ")
    blocks = [each[4] for each in _FENCED.finditer(story) if each[3].lower() in _LANGUAGES]
    if _PROMPT.search(prose := _FENCED.sub("", story)):
        blocks.append(prose)
    scripts: list[str] = []
    imports: list[str] = []
    for block in map(textwrap.dedent, blocks):
        with suppress(SyntaxError, ValueError, RecursionError):
            code = "\n".join(_session(block)) if _PROMPT.search(block) else block
            statements = list(_statements(code))
            own = [each for each in statements if each.startswith(("import ", "from "))]
            earlier = [each for each in imports if each not in own]
            if len(own) < len(statements) and "(" in code:
                scripts.append("\n".join([*earlier, *statements]))
            imports = earlier + own
    return scripts


def command_for(script: str) -> str:
    return f"python3 -c {shlex.quote(showing_values(script))}"


def script_of(command: str) -> str | None:
    """The Python code that a command such as `python -c "…"` runs."""
    with suppress(ValueError, SyntaxError):
        program, option, code = shlex.split(command)
        if re.fullmatch(r"python[\d.]*", program) and option == "-c":
            return ast.unparse(ast.parse(code))
    return None


def showing_values(script: str) -> str:
    """The same script, whose failed comparisons say which value they got."""
    tree = ast.parse(script)
    for node in ast.walk(tree):
        if isinstance(node, ast.Assert) and isinstance(node.test, ast.Compare) and not node.msg:
            node.test.left = ast.NamedExpr(ast.Name("got"), node.test.left)
            node.msg = ast.parse('f"got {got!r}"', mode="eval").body
    return ast.unparse(tree)


def _session(text: str) -> Iterator[str]:
    """What follows a prompt is the result that the story expects."""
    for step in doctest.DocTestParser().get_examples(text):
        code, want = step.source.rstrip(), step.want.strip()
        indented = textwrap.indent(code, "    ")
        if step.exc_msg and (raised := _EXCEPTION.match(step.exc_msg)):
            yield _RAISES.format(code=indented, name=raised[1], missing=f"got no {raised[1]}")
        elif not want or _EXPECTED.search(code):
            yield code
        elif code.startswith("print("):
            yield _PRINTS.format(code=indented, text=want)
        else:
            yield _equals(ast.parse(code, mode="eval").body, want)


def _statements(code: str) -> Iterator[str]:
    """A call with a comment such as `# expected: 3` becomes an assertion."""
    lines = code.split("\n")
    for node in ast.parse(code).body:
        said = _EXPECTED.search(lines[(node.end_lineno or 1) - 1])
        if said and isinstance(node, ast.Expr) and (want := _leading_literal(said[1])):
            value = node.value
            if isinstance(value, ast.Call) and ast.unparse(value.func) == "print" and value.args:
                value = value.args[0]
            yield _equals(value, want)
        else:
            yield ast.unparse(node)


def _equals(value: ast.expr, want: str) -> str:
    if _is_literal(want):
        expected = ast.parse(want, mode="eval").body
        is_singleton = want in ("None", "True", "False")
        test = ast.Compare(value, [ast.Is() if is_singleton else ast.Eq()], [expected])
        return f"assert {ast.unparse(test)}"
    return f"assert repr({ast.unparse(value)}) == {want!r}"


def _leading_literal(text: str) -> str | None:
    starts = (text[: end.start()] for end in re.finditer(r"[,;.]? +(?=[a-z(])|\.?\s*$", text))
    return next(filter(_is_literal, starts), None)


def _is_literal(text: str) -> bool:
    try:
        ast.literal_eval(text)
    except (SyntaxError, ValueError, TypeError):
        return False
    return True
