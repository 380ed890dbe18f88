"""Whether a source or data file still parses."""

import re
from collections.abc import Callable

from crewgate.analysis.components import COMPONENT_SUFFIXES, script_of
from crewgate.analysis.facts import Unreadable
from crewgate.analysis.languages import suffix_of
from crewgate.analysis.settings import read_toml, without_json_comments
from crewgate.analysis.source import MAX_SOURCE_BYTES, Source

Parser = Callable[[Source], object]  # raises Unreadable

_ALLOWS_COMMENTS = (
    r"(?:^|/)(?:\.(?:vscode|devcontainer|zed)/.*|(?:[jt]sconfig|appsettings|launchSettings)[^/]*"
    r"|\.(?:\w+rc|devcontainer|markdownlint)\.json|(?:deno|turbo|nx|biome|tslint|typedoc|rush"
    r"|cspell|renovate|wrangler|pyrightconfig|api-extractor|language-configuration)\.json)$"
)
_TEMPLATE_TAG = rb"(?<!\$)\{\{|\{%|<%"
_XML_SUFFIXES = ("xml", "svg", "xsd", "xsl", "xaml", "plist", "resx", "csproj", "props", "targets")
_MAX_YAML_DEPTH = 1000  # the parser's time grows with the square of the depth


def new_syntax_error(old: Source, new: Source) -> Unreadable | None:
    """Why `new` does not parse, if `old` did."""
    if len(new.data) > MAX_SOURCE_BYTES or new.is_lfs_pointer:
        return None
    parsers = _parsers(new)
    if not parsers or new.cached(["parses"], lambda: _error(parsers[0], new) is None):
        return None
    for parse in parsers:
        error = _error(parse, new)
        if error is None:
            return None
        if _error(parse, old) is None:
            return error
    return None


def parses(source: Source) -> bool:
    return _error(_grammar, source) is None


def _error(parse: Parser, source: Source) -> Unreadable | None:
    try:
        parse(source)
    except Unreadable as error:
        return Unreadable(error.reason, error.line)  # without the traceback, which holds the tree
    return None


def _parsers(source: Source) -> list[Parser]:
    """The strictest first."""
    suffix = suffix_of(source.path)
    if source.language == "python":
        return [_python]
    if source.language or source.path.endswith(COMPONENT_SUFFIXES):
        return [_grammar]
    if suffix in ("json", "jsonc", "ipynb", "webmanifest"):
        is_lenient = suffix == "jsonc" or re.search(_ALLOWS_COMMENTS, source.path)
        return [_json_with_comments] if is_lenient else [_json, _json_with_comments]
    if suffix in ("yaml", "yml"):
        return [_yaml]
    if suffix in _XML_SUFFIXES:
        return [_xml]
    return [lambda it: read_toml(it.text)] if suffix == "toml" else []


def _grammar(source: Source) -> object:
    return script_of(source).root


def _python(source: Source) -> None:
    """The grammar forgives bad indentation, and the interpreter may be older than the project's."""
    from crewgate.analysis.python_ast import parsed

    try:
        parsed(source.text)
    except SyntaxError as error:
        if isinstance(error, IndentationError) or error.msg.startswith("expected 'except'"):
            raise Unreadable("it has a syntax error", error.lineno) from None
        _grammar(source)


def _json(source: Source) -> None:
    _load_json(source.text)


def _json_with_comments(source: Source) -> None:
    _load_json(without_json_comments(source.text))


def _load_json(text: str) -> None:
    import json

    try:
        json.loads(text, parse_int=str)
    except (ValueError, RecursionError) as error:
        raise Unreadable("it is not valid JSON", getattr(error, "lineno", None)) from None


def _yaml(source: Source) -> None:
    import yaml

    depth = 0
    try:
        for event in yaml.parse(source.data, getattr(yaml, "CSafeLoader", yaml.SafeLoader)):
            depth += isinstance(event, yaml.CollectionStartEvent)
            depth -= isinstance(event, yaml.CollectionEndEvent)
            if depth > _MAX_YAML_DEPTH:
                raise Unreadable("it is nested too deeply")
    except yaml.YAMLError as error:
        if not re.search(_TEMPLATE_TAG, source.data):
            mark = getattr(error, "problem_mark", None)
            raise Unreadable("it is not valid YAML", mark and mark.line + 1) from None


def _xml(source: Source) -> None:
    from xml.parsers import expat

    parser = expat.ParserCreate()
    parser.DefaultHandler = lambda _: None  # so that entities are not expanded
    try:
        parser.Parse(source.data, True)
    except (expat.ExpatError, ValueError, LookupError) as error:
        if not (re.search(_TEMPLATE_TAG, source.data) or source.data.startswith(b"---")):
            raise Unreadable("it is not valid XML", getattr(error, "lineno", None)) from None
