"""Drafts rules from a sentence with no model. A clause counts only if all of it is understood."""

import re
from collections.abc import Iterator
from functools import cache
from importlib.resources import files

import yaml

from crewgate.starter.prose import shapes, tokens
from crewgate.starter.prose.places import Places
from crewgate.starter.prose.sentences import Sentence
from crewgate.starter.prose.trial import Entry

_SPAN = r"`[^`]+`"
# Code, which some write with no backticks: console.log, useEffect, print().
_CODE = rf"{_SPAN}|(?-i:@?\w+(?:\.[a-zA-Z_]\w+)+(?:\(\))?|\w+\(\)|[a-z]+[A-Z]\w+|@[\w-]+)"
_LABEL = re.compile(r"^(?:[^\w`.@]+|[\w /&'-]{1,30}: )+")
_ORDER = re.compile(r"(?:always )?(?:use|follow) [\w -]+$", re.IGNORECASE)
_ASIDE = re.compile(rf"({_SPAN})|(?<=\s)\((?:{_SPAN}|[^()`])*\)")
_BREAK = re.compile(
    rf"({_SPAN})|; | [-\u2013] | ?\u2014 ?| -- |[.!]$|,? (?:because|since|so that|as it|which) "
    r"|,? (?:and |but |so )?(?=never |do not |don't |avoid |always )|, (?=(?:use|prefer|no) )",
    re.IGNORECASE,
)
_NO = r"(?:never(?: ever)?|do not|don't|must not|must never|should not|should never|avoid|no)"
_USE = (
    r"(?:(?:use|using|usage of|the use of|call|calling|import|importing|add|adding|write|writing"
    r"|introduce|leave|leaving|include|rely on|access|commit|create|creating|put)(?: or \w+)? )?"
)
_FILLER = r"(?:(?:the|an?|any|new|raw|plain|direct|debug|built-in|legacy|deprecated|native) )"
_NOUN = (
    r"(?: (?:calls?|statements?|types?|keywords?|functions?|methods?|comments?|blocks?|clauses?"
    r"|library|package|module|crate|decorators?|operator|directives?|syntax|api|helper|hooks?"
    r"|usage|chains?|imports?|macros?|elements?|tags?|attributes?|directly|allowed|ever|at all))*"
)
_NAME = re.compile(r"(?!.*\b(?:in|on|for|with|when|if|to|as|at|that)\b)[\w-]+(?: [\w-]+){0,2}")
_BANS = re.compile(rf"(?:(?:you|we|please|strictly|absolutely|try to) )*{_NO} {_USE}(.+)", re.I)
_BANNED = re.compile(r"(.+) (?:is|are) (?:strictly )?(?:forbidden|banned|not allowed)", re.I)
_CONTRAST = re.compile(
    rf"(?:we )?(?:(?:use |import |call |(?=`))((?:{_SPAN}|[^:`])+?),? "
    r"(?:instead of|rather than|over|not)"
    r"|(?:prefer|favou?r) (.+?),? (?:instead of|rather than|over|to|not))"
    r" (?:using )?(.+?)( (?:for|to) [^`]+)?",
    re.IGNORECASE,
)
_HEDGE = re.compile(r"\b(?:prefer|favou?r|try to|unless|(?:where|when|if)\w* possible)\b", re.I)
_HEDGE_TAIL = re.compile(r",? (?:unless .*|(?:where|when|if)\w* possible)$", re.IGNORECASE)
_LIST_OF_BANS = re.compile(rf"(?:{_NO}|don'ts|forbidden|banned|prohibited)(?: use| do| \w+s)?:?")
_EVERYWHERE = re.compile(
    r" (?:anywhere|(?:anywhere )?in (?:new |the |this |any )?(?:code|codebase|repo\w*|project)"
    r"|in (?:typescript|python|rust|go)(?: code| files)?|for (?:logging|debugging|output))$",
    re.IGNORECASE,
)
_TESTS = {
    "only": r"in (?:unit )?(?:tests|test (?:code|files))",
    "exclude": r"in (?:production|library|non-test|application)(?: code)?(?: paths)?"
    r"|(?:outside(?: of)?|except in) tests?(?: code| files)?",
}
_IN_PATH = re.compile(rf" (in|under|inside|outside(?: of)?|except in) (?:the )?({_SPAN})$", re.I)
_FILE_VERBS = re.compile(
    rf"{_NO} (?:manually |directly |hand-)?(?P<verb>edit|modify|change|touch|update|delete|remove"
    r"|commit|create|add)\w*(?: or \w+)? (?:(?:the|any|an?|new|existing|generated) )*"
    r"(?:(?:files?|anything|code) (?:in|under|inside) (?:the )?)?(?P<names>`.+`)"
    r"(?: (?:files?|folders?|director\w+|directly|manually|by hand))*",
    re.IGNORECASE,
)
_LEAVE_IT = re.compile(
    rf"{_NO} (?:manually |hand-)?(?:edit|modify)"
    r"(?: (?:it|them|this file|directly|manually|by hand))*",
    re.IGNORECASE,
)


def known_rules(sentence: Sentence, places: Places) -> list[Entry]:
    found: list[Entry] = []
    # What stands before a colon is a label, or else the order itself.
    label, is_labelled, _ = sentence.text.partition(": ")
    head = _clauses(sentence._replace(text=label)) if is_labelled and _ORDER.match(label) else ()
    for clause in (*head, *_clauses(sentence)):
        narrowed: Entry = {"status": "RESERVE"} if _HEDGE.search(clause) else {}
        clause = _narrow(_HEDGE_TAIL.sub("", clause), places, narrowed)
        if re.fullmatch(r"\W*(?:\w+ )?test\w*(?: \w+)?", sentence.heading, re.IGNORECASE):
            narrowed.setdefault("tests", "only")
        for entry in _entries(clause, sentence, places):
            placed = _placed(entry, narrowed, places)
            if placed and placed["check"] not in [other["check"] for other in found]:
                found.append(placed)
    return found


def _clauses(sentence: Sentence) -> Iterator[str]:
    text = _LABEL.sub("", sentence.text)
    if sentence.lead and re.match(r"(?:when|if|for|in|inside)\b", sentence.lead, re.IGNORECASE):
        return  # it holds only on a condition
    above = _LABEL.sub("", (sentence.lead or sentence.heading).lower())
    is_listed = _LIST_OF_BANS.fullmatch(above) and sentence.paragraph.startswith(sentence.text)
    if (is_listed or sentence.text.startswith("❌")) and not _BANS.match(text):
        text = f"never {text}"
    # An aside that makes an exception changes the rule. Any other only explains it.
    text = re.sub(r"\(((?:except|unless) [^()]*)\)", r"\1", text)
    text = re.sub(rf" \(((?:not|never|instead of) (?:{_SPAN}|[^()`])*)\)", r", \1", text)
    text = " ".join(_ASIDE.sub(lambda found: found[1] or "", text).split())
    clauses = _BREAK.sub(lambda found: found[1] or "\n", text).split("\n")
    if re.match(r"(?:when|if|for|in|inside)\b", clauses[0], re.IGNORECASE):
        where = clauses[0].rstrip(",")
        clauses = [f"{clause} {where}" for clause in clauses[1:] if clause]
    for before, clause in zip(["", *clauses], clauses, strict=False):
        # In "handlers must never use it", the subject limits the rule.
        if not re.search(r"\b(?:must|should|can|will)$", before):
            yield re.sub(r"^always ", "", clause.strip(" ,:"), flags=re.IGNORECASE)


def _narrow(clause: str, places: Places, narrowed: Entry) -> str:
    """Moves the place that ends a clause into `narrowed`."""
    for tests, words in _TESTS.items():
        if found := re.search(rf",? (?:{words})$", clause, re.IGNORECASE):
            narrowed["tests"], clause = tests, clause[: found.start()]
    found = None if _FILE_VERBS.fullmatch(clause) else _IN_PATH.search(clause)
    if found and (glob := places.named(found[2].strip("`"))):
        narrowed["except" if found[1].lower()[0] in "oe" else "paths"] = [glob]
        clause = clause[: found.start()]
    return _EVERYWHERE.sub("", clause)


def _entries(clause: str, sentence: Sentence, places: Places) -> Iterator[Entry]:
    spans = re.findall(_SPAN, sentence.text)
    if _LEAVE_IT.fullmatch(clause) and len(spans) == 1:
        clause = f"never manually edit {spans[0]}"
    if (verbs := _FILE_VERBS.fullmatch(clause)) and (entry := _on_files(verbs, places)):
        yield entry
        return
    yield from (idiom for idiom in _idioms() if _says(idiom, "asks", clause))
    yield from shapes.limits(clause, sentence)
    yield from shapes.branch_names(sentence)
    yield from shapes.namings(clause, sentence, next(iter(places.suffixes), ""))
    if contrast := _CONTRAST.fullmatch(clause):
        wanted = re.search(_SPAN, contrast[1] or contrast[2])
        rules = _banned(contrast[3], clause, places, wanted[0].strip("`") if wanted else "")
        # With a purpose, other uses may be allowed.
        yield from (rule | {"status": "RESERVE"} if contrast[4] else rule for rule in rules)
    elif ban := _BANS.fullmatch(clause) or _BANNED.fullmatch(clause):
        yield from _banned(ban[1], clause, places, "")


def _banned(things: str, clause: str, places: Places, wanted: str) -> list[Entry]:
    """Nothing if one of the things is more than a name: its words may limit them all."""
    parted = re.sub(
        rf"({_SPAN})|,? (?:or|and|nor) |, | ?/ ?(?=`)", lambda found: found[1] or "\n", things
    )
    found: list[Entry] = []
    for thing in parted.split("\n"):
        rules = [idiom for idiom in _idioms() if _says(idiom, "bans", thing)]
        rules = [idiom for idiom in rules if _suffixes(idiom, places) != []]
        code = re.fullmatch(rf"{_FILLER}*({_CODE}){_NOUN}", thing, re.IGNORECASE)
        if code and not rules and not places.named(token := code[1].strip("`")):
            rules = tokens.ban_on(token, clause, wanted, places.suffixes)
        if not (rules or code or _NAME.fullmatch(thing)):
            return []
        found += rules
    return found


def _on_files(verbs: re.Match[str], places: Places) -> Entry | None:
    verb, listing = verbs["verb"].lower(), verbs["names"]
    if re.sub(rf"{_SPAN}|,|/|\b(?:or|and)\b", "", listing).strip():
        return None
    is_new = verb in ("commit", "create", "add")
    names = [name.strip("`") for name in re.findall(_SPAN, listing)]
    # After these verbs, `console.log` is code.
    may_be_new = is_new and all(re.match(r"[.*]|.*/|\w+\.(?:\w\w|json|lock)$", n) for n in names)
    globs = [glob for name in names if (glob := places.named(name, may_be_new))]
    if not globs:
        return None
    forbidden = ["added"] if is_new else ["deleted"]
    forbidden += [] if is_new or verb in ("delete", "remove") else ["modified"]
    example = re.sub(r"\*+", "a", globs[0])
    entry: Entry = {"check": {"files": forbidden}, "paths": globs}
    entry |= {"refuses": example, "allows": "elsewhere"}
    if not is_new:
        entry["applies_to"] = "agents"
    if re.search(r"\b(?:manually|directly|hand|generated)\b", verbs[0], re.IGNORECASE):
        entry["status"] = "ESCALADE"  # only a person can tell an edit from a tool's output
    return entry


def _placed(entry: Entry, narrowed: Entry, places: Places) -> Entry | None:
    """None if the project has no file of the kind that it is about."""
    rule = {key: value for key, value in entry.items() if key not in ("bans", "asks", "kinds")}
    if entry["check"].get("in") in ("commit", "subject", "branch") or "paths" in entry:
        return rule | {key: narrowed[key] for key in ("status",) if key in narrowed}
    within, suffixes = narrowed.get("paths", []), _suffixes(entry, places)
    paths = within or list(places.scope) if suffixes is None else places.of_kinds(suffixes, within)
    if suffixes is not None and not paths:
        return None
    return rule | narrowed | ({"paths": paths} if paths else {})


def _suffixes(entry: Entry, places: Places) -> list[str] | None:
    """Those of the project's that it is about. None if it is about every file."""
    kinds = entry.get("kinds", "").split()
    if kinds in (["code"], ["main"]):
        return places.suffixes if kinds == ["code"] else places.main_suffixes
    return [suffix for suffix in kinds if suffix in places.suffixes] if kinds else None


def _says(idiom: Entry, key: str, words: str) -> bool:
    around = (f"{_FILLER}*", _NOUN) if key == "bans" else ("", "")
    return key in idiom and bool(re.fullmatch(f"(?:{idiom[key]})".join(around), words, re.I))


@cache
def _idioms() -> list[Entry]:
    found: list[Entry] = yaml.safe_load((files(__package__) / "idioms.yaml").read_bytes())
    return found
