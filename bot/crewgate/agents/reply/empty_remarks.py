"""Recognises remarks that say nothing, such as "QUESTION: None"."""

import re

_NEGATIONS = frozenset(
    ["no", "none", "nothing", "not", "na", "nil", "null", "nope", "aucun", "aucune", "rien"]
)
_FILLER_WORDS = """
    i we there is are was were have has had do does any a an the this that at for from to of in on
    so as my me our it time moment point stage now far yet here currently present right further
    other more additional open outstanding remaining specific particular really else question
    questions assumption assumptions clarification clarifications concerns ask asked add raise made
    make need needs needed required necessary applicable remain remains human input decision task
    story change pour le l instant
"""
_FILLER = _NEGATIONS | frozenset(_FILLER_WORDS.split())
_CLAUSE_END = re.compile(r"[.,;:!(\u2013\u2014]| - | (?:as|since|because) ")
_ASKS = re.compile(
    r"\b(?:but|however|except|although|though|unless|apart|besides|other than|only|should|shall"
    r"|which|whether|please|confirm|decide|choose|must|unclear|unsure|assum\w+|if|or|mais|sauf)\b"
)
# The prompt's own placeholders, which a model may copy.
_ECHO = re.compile(r"<.*>|(?:and )?what (?:only a human can decide|you took for granted)[^?]*")


def says_nothing(text: str) -> bool:
    """False when in doubt, since a lost question costs more than a needless one."""
    text = re.sub(r"\bn[/.]a\b", "na", text.strip().lower()).replace("n't", " not")
    if _ECHO.fullmatch(text) or not re.search(r"\w", text):
        return True
    first, *rest = _CLAUSE_END.split(re.sub(r"^\W+", "", text), maxsplit=1)
    words = set(re.findall(r"\w+", first))
    if "?" in text or not words <= _FILLER or words.isdisjoint(_NEGATIONS):
        return False
    return not _ASKS.search("".join(rest))
