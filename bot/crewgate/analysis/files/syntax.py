"""Text to a syntax tree without errors, or Unreadable."""

import re
from collections.abc import Collection, Iterator

from ast_grep_py import Rule, SgNode, SgRoot

from crewgate.analysis.files.model import Unchecked, Unreadable
from crewgate.analysis.files.nodes import line_of
from crewgate.analysis.files.packs import Pack, Rewrite
from crewgate.analysis.files.source import code_named

# The parser marks what it skips as ERROR, and makes up what is missing as an empty node.
_FAULTS: list[Rule] = [{"kind": "ERROR"}, {"regex": r"\A\z"}]


def parse(text: str, pack: Pack, suffix: str) -> SgNode:
    assert pack.syntax
    furthest = 1
    for grammar in filter(None, (pack.grammars.get(suffix, pack.grammar), pack.fallback_grammar)):
        rewrites = [each for each in pack.syntax.rewrites if each.not_in != grammar]
        for spelling in _spellings(text, rewrites):
            root = SgRoot(spelling, grammar).root()
            fault = first_fault(root, pack.syntax.may_be_empty)
            if fault is None:
                return root
            furthest = max(furthest, line_of(fault))
    if pack.syntax.is_behind:
        raise Unchecked("it has a syntax error, or syntax that crewgate's grammar lacks", furthest)
    raise Unreadable("it has a syntax error", furthest)


def first_fault(root: SgNode, may_be_empty: Collection[str] = ()) -> SgNode | None:
    faults = [
        node
        for node in root.find_all(any=_FAULTS)
        if (node != root or node.kind() == "ERROR") and node.kind() not in may_be_empty
    ]
    if not faults:
        return None
    # An error that swallows the whole file says less than one inside it.
    return faults[1] if faults[0] == root and len(faults) > 1 else faults[0]


def has_unpaired_tokens(text: str, pack: Pack) -> bool:
    """Whether a block is surely left open, or closed twice, in code that the grammar refuses.

    The parser may take a string for code after a fault, and the bare text has the strings' own
    brackets. So both must say so.
    """
    assert pack.syntax
    text = re.sub(r"(?ms)^[ \t]*#(?:else|elif|elseif)\b.*?^[ \t]*#endif\b", "", text)
    tokens = SgRoot(text, pack.grammar).root().find_all(regex=r"\A.{1,4}\z")
    parsed = " ".join(each.text() for each in tokens if each.is_leaf() and not each.is_named())
    return any(
        all(len(re.findall(start, code)) != len(re.findall(end, code)) for code in (text, parsed))
        for start, end in pack.syntax.pairs
    )


def without_html(text: str) -> str:
    """What lies outside PHP's tags ends a statement, and is no code."""
    outside = r"(?s)\?>.*?(?:<\?(?:php|=)|\Z)"
    return re.sub(outside, lambda html: ";" + "\n" * html[0].count("\n"), text)


def join_quoted_names(text: str) -> str:
    """A function's name in backticks becomes one word."""
    return re.sub(r"(?<=func )`([^`\n]+)`", lambda name: re.sub(r"\W", "_", f"_{name[1]}"), text)


def _spellings(text: str, rewrites: list[Rewrite]) -> Iterator[str]:
    """The text as it is, and after each rewrite that changes it."""
    yield text
    for rewrite in rewrites:
        if rewrite.code:
            rewritten = code_named(rewrite.code)(text)
        else:
            rewritten = re.sub(rewrite.old, rewrite.new, text, flags=re.MULTILINE)
        if rewritten != text:
            text = rewritten
            yield text
