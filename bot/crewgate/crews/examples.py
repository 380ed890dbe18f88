"""The Python examples in a story, each as a script that fails while the story is not done."""

import ast
import doctest
import re
import shlex
import textwrap
from collections.abc import Callable, Iterator
from contextlib import suppress

from crewgate.base.text import one_line

_FENCED = re.compile(r"^( *)(`{3,}|~{3,}) *([\w+-]*)[^\n]*\n(.*?)^ *\2[`~]*[ \t]*$", re.S | re.M)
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


def examples_in(story: str, warn: Callable[[str], None] = lambda _: None) -> list[str]:
    """The story's examples, as scripts. Each also gets the imports of those before it."""
    scripts: list[str] = []
    imports: list[str] = []
    for language, block in _blocks(story.replace("\xa0", " ")):
        is_session = bool(_PROMPT.search(block))
        try:
            code = "\n".join(_session(block)) if is_session else block
            statements = list(_statements(code))
        except (SyntaxError, ValueError, RecursionError) as error:
            if is_session or (language.startswith("py") and "Traceback" not in block):
                warn(f"An example in the story is not valid Python: {one_line(str(error), 200)}")
            continue
        own = [each for each in statements if each.startswith(("import ", "from "))]
        earlier = [each for each in imports if each not in own]
        if len(own) < len(statements) and "(" in code:
            scripts.append("\n".join([*earlier, *statements]))
        imports = earlier + own
    return scripts


def _blocks(story: str) -> Iterator[tuple[str, str]]:
    for fence in _FENCED.finditer(story):
        if (language := fence[3].lower()) in _LANGUAGES:
            yield language, textwrap.dedent(fence[4])
    if _PROMPT.search(prose := _FENCED.sub("", story)):
        yield "", prose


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
    """Turns a `>>>` session into a script that asserts the results shown."""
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
            yield assertion_that(ast.parse(code, mode="eval").body, want)


def _statements(code: str) -> Iterator[str]:
    """A call with a comment such as `# expected: 3` becomes an assertion."""
    lines = code.split("\n")
    for node in ast.parse(code).body:
        said = _EXPECTED.search(lines[(node.end_lineno or 1) - 1])
        if said and isinstance(node, ast.Expr) and (want := _leading_literal(said[1])):
            value = node.value
            if isinstance(value, ast.Call) and ast.unparse(value.func) == "print" and value.args:
                value = value.args[0]
            yield assertion_that(value, want)
        else:
            yield ast.unparse(node)


def assertion_that(value: ast.expr, want: str) -> str:
    """An assertion that `value` is what an interactive session would show as `want`."""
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
