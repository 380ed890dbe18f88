"""Whether a file is whole: it parses, and has no conflict markers."""

import json
import re
from collections.abc import Callable

from crewgate.analysis.code.comments import outside_code_blocks
from crewgate.analysis.files.languages import suffix_of
from crewgate.analysis.files.model import Unchecked, Unreadable, Use
from crewgate.analysis.files.settings import read_toml, without_json_comments
from crewgate.analysis.files.source import MAX_SOURCE_BYTES, Source, code_named

Parser = Callable[[Source], object]  # raises Unreadable
_ALLOWS_COMMENTS = (
    r"(?:^|/)(?:\.(?:vscode|devcontainer|zed)/.*|(?:[jt]sconfig|appsettings|launchSettings)[^/]*"
    r"|\.(?:\w+rc|devcontainer|markdownlint)\.json|(?:deno|turbo|nx|biome|tslint|typedoc|rush"
    r"|cspell|renovate|wrangler|pyrightconfig|api-extractor|language-configuration)\.json)$"
)
_TEMPLATE_TAG = rb"(?<!\$)\{\{|\{%|<%"
_XML_SUFFIXES = ("xml", "svg", "xsd", "xsl", "xaml", "plist", "resx", "csproj", "props", "targets")
_MAX_YAML_DEPTH = 1000  # the parser's time grows with the square of the depth
# `=======` alone is no marker: it underlines headings.
_MARKER = r"(?:<{7}|>{7}) [^\s<>].*"


def syntax_errors(source: Source) -> list[Unreadable | None]:
    """What each parser of such files finds, the strictest first."""
    return [_error(parse, source) for parse in _parsers(source)]


def is_well_formed(source: Source) -> bool:
    """To the strictest parser. A file that is too large, or is in Git LFS, is not looked at."""
    if len(source.data) > MAX_SOURCE_BYTES or source.is_lfs_pointer:
        return True
    return not any(_error(parse, source) for parse in _parsers(source)[:1])


def fits_grammar(source: Source) -> bool:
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
    if source.language or source.pack.script:
        return [_checked]
    if suffix in ("json", "jsonc", "ipynb", "webmanifest"):
        is_lenient = suffix == "jsonc" or re.search(_ALLOWS_COMMENTS, source.path)
        return [_json_with_comments] if is_lenient else [_json, _json_with_comments]
    if suffix in ("yaml", "yml"):
        return [_yaml]
    if suffix in _XML_SUFFIXES:
        return [_xml]
    return [lambda toml: read_toml(toml.text)] if suffix == "toml" else []


def _grammar(source: Source) -> object:
    return source.script.root


def _checked(source: Source) -> None:
    checker = source.script.syntax.checker
    try:
        if not (checker and code_named(checker)(source)):
            _grammar(source)
    except Unchecked as error:
        if code_named("files.syntax:has_unpaired_tokens")(source.text, source.pack):
            raise Unreadable("a bracket or a block lacks its other end", error.line) from None


def _json(source: Source) -> None:
    _load_json(source.text)


def _json_with_comments(source: Source) -> None:
    _load_json(without_json_comments(source.text))


def _load_json(text: str) -> None:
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


def conflict_markers(source: Source) -> list[Use]:
    """Git's, and those of a SEARCH/REPLACE block. Markdown may show them in a code block."""
    if b"<<<<<<< " not in source.data and b">>>>>>> " not in source.data:
        return []
    lines = source.plain.split("\n")
    return [
        Use("marker", number, line.rstrip())
        for number, line in outside_code_blocks(source.path, lines)
        if line.startswith(("<", ">")) and re.fullmatch(_MARKER, line)
    ]
