"""Finds the files of instructions for coding agents, and cuts them into sentences."""

import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple

from crewgate.contracts.policy import Policy
from crewgate.records.change import Snapshot, follow_links
from crewgate.starter.brief import without_brief
from crewgate.starter.layout import Layout
from crewgate.starter.patterns import exactly

# The first group is the folder that the file speaks for.
_INSTRUCTIONS = re.compile(
    r"(?:(.*?)/)??(?:(?:\.claude/)?(?:AGENTS?|CLAUDE|GEMINI)\.md|\.(?:cursor|windsurf|cline)rules"
    r"|\.(?:cursor|claude|windsurf)/rules/.+\.mdc?"
    r"|\.github/(?:copilot-instructions|instructions/.+\.instructions)\.md)"
)
_FRONT_MATTER = re.compile(r"\A---\n.*?\n---\n", re.DOTALL)
_GLOBS = re.compile(r"^(?:globs|applyTo|paths):(.*(?:\n\s*- .*)*)", re.MULTILINE)
_NOT_PROSE = re.compile(r"^[ \t]*(```+|~~~+).*?(?:^[ \t]*\1|\Z)|<!--.*?-->", re.M | re.DOTALL)
_BLOCK_LINES = 20
_BULLET = re.compile(r"(\s*)(?:[-*+•]|\d+[.)])\s+(?:\[[ x]\]\s+)?")
_END = re.compile(r"`[^`]*`|(?<!\be\.g)(?<!\bi\.e)(?<!\bvs)(?<!\.\.)[.!?]( )(?=[A-Z`])")
_MARKUP = re.compile(r"(`[^`]*`)|\[([^\[\]]*)\]\([^()]*\)|\*\*|(?<!\S)\*(\w[\w ]*)\*")
_DIRECTIVE = re.compile(
    r"\b(?:never|always|must|should|avoid|prefer|do not|don't|instead of|required?|forbidden)\b"
    r"|(?:^|: |; )(?:use|no|keep|only|all|every|each|follow|write|add|put|place|name|max\w*"
    r"|limit|include|import|prefix|wrap|mark|define|document|ensure|make)\b|❌|[,(] ?(?:no|not) ",
    re.IGNORECASE,
)


class Sentence(NamedTuple):
    file: str
    line: int
    text: str
    heading: str = ""
    lead: str = ""  # the line that introduces its list
    paragraph: str = ""
    scope: tuple[str, ...] = ()  # the paths that its file speaks for; none: all
    code: str = ""  # the block that it introduces

    @property
    def source(self) -> str:
        return f"{self.file}:{self.line}"

    @property
    def is_directive(self) -> bool:
        said = f"{self.lead}: {self.text}"
        return bool(_DIRECTIVE.search(said)) and bool(self.code or not self.text.endswith(":"))


def sentences_of(tree: Snapshot) -> list[Sentence]:
    """One that several files repeat for the same paths counts once."""
    found: dict[object, Sentence] = {}
    for path in sorted(Layout.of(tree).paths, key=lambda path: (path.count("/"), path[0] == ".")):
        if _INSTRUCTIONS.fullmatch(path):
            for sentence in read_sentences(path, _text_at(tree, path)):
                found.setdefault((sentence.text, sentence.lead, sentence.scope), sentence)
    return list(found.values())


def outdated_sources(policy: Policy, tree: Snapshot) -> Iterator[str]:
    """A warning for each rule whose sentence is gone from its source. It may have moved."""
    said: dict[str, set[str]] = {}
    for module in policy.modules:
        for rule in (*module.rules, *module.rules_off):
            path = re.sub(r":\d+$", "", rule.source or "")
            if not path or "://" in path or not module.file.startswith("contracts/"):
                continue
            if path not in said:
                said[path] = {each.text for each in read_sentences(path, _text_at(tree, path))}
            if _plain(rule.text) not in said[path]:
                yield f"{module.file}:{rule.line}: {path} no longer says what {rule.id} enforces"


def read_sentences(path: str, text: str) -> Iterator[Sentence]:
    text = without_brief(re.sub(r"\r\n?", "\n", text))
    scope = _scope(path, text)
    written = text.split("\n")
    for hidden in (_FRONT_MATTER, _NOT_PROSE):
        text = hidden.sub(lambda found: "\n" * found[0].count("\n"), text)
    heading, leads = "", dict[int, str]()  # by the depth of each
    for number, depth, lines in _paragraphs(text):
        whole = _plain(" ".join(lines))
        if whole.startswith("#"):
            heading, leads = whole.strip("# "), {}
            continue
        leads = {above: lead for above, lead in leads.items() if above < depth}
        lead, start = next(reversed(leads.values()), ""), 0
        for end in [*(found.end() for found in _END.finditer(whole) if found[1]), len(whole)]:
            line = number + _line_at(lines, start)
            said = whole[start:end].strip()
            after = written[number + len(lines) - 1 :][:_BLOCK_LINES] if said[-1:] == ":" else []
            block = _NOT_PROSE.match("\n".join(after).lstrip())
            code = block[0] if block and block[1] else ""
            yield Sentence(path, line, said, heading, lead, whole, scope, code)
            start = end
        if whole.endswith(":") or (lines[0].startswith("**") and lines[-1].endswith("**")):
            leads[depth] = whole


def _paragraphs(text: str) -> Iterator[tuple[int, int, list[str]]]:
    """Each with its first line's number, and its depth in a list: -1 outside one."""
    first, depth, lines = 0, -1, list[str]()
    for number, line in enumerate([*text.split("\n"), ""], 1):
        bullet, words = _BULLET.match(line), line.strip().lstrip("> ")
        # Many files give each rule a line, with neither bullet nor full stop.
        stands_alone = lines and len(lines[-1]) < 60 and line[:1].isupper()
        is_block = words.startswith(("#", "|", "❌", "✅")) or (lines and lines[0][0] == "#")
        if lines and (bullet or not words or stands_alone or is_block):
            yield first, depth, lines
            lines = []
        if words := line[bullet.end() :].strip() if bullet else words:
            if not lines:
                first, depth = number, len(bullet[1]) if bullet else -1
            lines.append(words)


def _line_at(lines: list[str], offset: int) -> int:
    for number, line in enumerate(lines):
        offset -= len(_plain(line)) + 1
        if offset < 0:
            return number
    return len(lines) - 1


def _plain(text: str) -> str:
    """Less emphasis and links. Code keeps its backticks."""
    bare = _MARKUP.sub(lambda found: found[1] or found[2] or found[3] or "", text)
    return " ".join(bare.replace("\u2019", "'").split())


def _scope(path: str, text: str) -> tuple[str, ...]:
    named = _INSTRUCTIONS.fullmatch(path)
    folder = exactly(named[1]) if named and named[1] else ""
    front = _FRONT_MATTER.match(text)
    listed = front and "alwaysApply: true" not in front[0] and _GLOBS.search(front[0])
    written = re.findall(r"(?:[^\s,\"'\[\]{]|\{[^{}]*\})+", listed[1]) if listed else []
    globs = [glob for each in written if each != "-" for glob in _expanded(each)]
    if not globs or {"*", "**", "**/*"} & set(globs):
        return (f"{folder}/**",) if folder else ()
    anchored = (glob.lstrip("/") if "/" in glob else f"**/{glob}" for glob in globs)
    return tuple(posixpath.join(folder, glob) for glob in anchored)


def _expanded(glob: str) -> list[str]:
    """`*.{ts,tsx}` is two patterns."""
    choice = re.search(r"\{([^{}]*)\}", glob)
    if not choice:
        return [glob]
    head, tail = glob[: choice.start()], glob[choice.end() :]
    return [each for part in choice[1].split(",") for each in _expanded(head + part.strip() + tail)]


def _text_at(tree: Snapshot, path: str) -> str:
    target = follow_links(tree, path)
    entry = tree.entry(target) if target else None
    return tree.read(entry).decode("utf-8-sig", "replace") if entry and entry.is_file else ""
