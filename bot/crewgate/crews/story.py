"""A story: Markdown, with optional front matter."""

import difflib
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from markdown_it import MarkdownIt
from msgspec import structs

from crewgate.base.documents import MAX_BYTES, Document
from crewgate.base.errors import ConfigError
from crewgate.base.structs import Section, Text
from crewgate.base.text import digest, one_line
from crewgate.contracts.globs import Glob
from crewgate.crews.examples import command_for, examples_in
from crewgate.records.dossier import Delivery, StoryReference
from crewgate.records.names import checked_name

_MAX_BULLET = 1000
# As word processors and web pages write the mark of an item.
_PASTED_MARK = re.compile(r"^([ \t]*)[-*+\u2013\u2022\u25e6\u25aa][ \t\xa0]+", re.MULTILINE)
_OPENING = re.compile(
    r"(?P<above>(?:\s|(?><!--[\s\S]*?-->)|(?:#|//|\[\S+\]: #).*+)*?)^ {0,3}---[ \t\xa0]*\n",
    re.MULTILINE,
)
_CLOSING = re.compile(r"^ {0,3}(?:---|\.\.\.)[ \t\xa0]*$", re.MULTILINE)
_COMMENT = re.compile(r"<!--.*?-->", re.DOTALL)
_TOOL_COMMENT = re.compile(r"^\s*(?:# *[a-z][\w-]*:|//|\[\S+\]: #).*", re.MULTILINE)
_FENCED = re.compile(r"^(```|~~~).*?^\1", re.MULTILINE | re.DOTALL)
_STRAY_KEY = re.compile(r"^acceptance:\s", re.MULTILINE)
_BUG_LABEL = re.compile(r"^\W*(?:bug|fix|hotfix)(?![a-z])", re.IGNORECASE | re.MULTILINE)
_REQUEST = re.compile(
    r"\A\W*(?:add|allow|create|document|feat|feature|implement|introduce|refactor|rename|support)\b"
    r"|\bas an? [^.\n]*\bI (?:want|need)\b",
    re.IGNORECASE,
)
_SYMPTOM = re.compile(
    r"\b(?:bug|regression|traceback|crash\w*|fail(?:s|ed)?|raises|throws|wrong\w*|incorrect\w*"
    r"|broken|breaks|instead|expected|unexpected\w*|lost|loses|ignores|ignored|I get|should"
    r"|cannot|can't|does not|doesn't|but|rather than|actual|got)\b|\wError\b",
    re.IGNORECASE,
)


class FrontMatter(Section):
    id: Text | None = None
    title: Text | None = None
    crew: Text | None = None
    inputs: dict[Text, str] = {}
    acceptance: list[Text] = []
    paths: list[Glob] = []
    bug: bool | None = None


FRONT_KEYS = FrontMatter.__struct_fields__


@dataclass(frozen=True)
class Story:
    id: str
    title: str
    path: str
    text: str
    crew: str | None
    inputs: dict[str, str]
    acceptance: list[str]
    bug: bool | None = None  # if None, the story's words decide
    paths: tuple[str, ...] = ()  # none: the agents' whole perimeters

    @property
    def is_bug_report(self) -> bool:
        if self.bug is not None or self.is_called_a_bug:
            return self.is_called_a_bug
        return not _REQUEST.search(f"{self.title}\n{self.text}") and (
            bool(_SYMPTOM.search(self.text)) or not self.acceptance
        )

    @property
    def is_called_a_bug(self) -> bool:
        """By its author, and not by a guess from its words."""
        is_labelled = bool(_BUG_LABEL.search(f"{self.id}\n{self.title}"))
        return is_labelled if self.bug is None else self.bug

    @property
    def bullets(self) -> list[str]:
        """The outermost items of its lists. Those of a bug's report describe, and ask nothing."""
        if self.is_called_a_bug:
            return []
        tokens = MarkdownIt().parse(_PASTED_MARK.sub(r"\1- ", _COMMENT.sub("", self.text)))
        items: list[list[str]] = []
        depth = 0
        for token in tokens:
            if token.type.startswith("list_item"):
                items += [[]] if depth == 0 else []
                depth += token.nesting
            elif depth and token.type == "inline":
                items[-1].append(token.content)
        texts = (one_line(" ".join(item), _MAX_BULLET) for item in items)
        return list(filter(None, texts))

    @property
    def reference(self) -> StoryReference:
        parts = (self.title, self.text, self.crew, self.inputs, self.acceptance)
        optional = [part for part in (self.bug, self.paths or None) if part is not None]
        return StoryReference(
            title=self.title,
            path=self.path,
            digest=digest(*parts, *optional),
            acceptance=self.acceptance,
            paths=list(self.paths) or None,
            bullets=self.bullets or None,
        )

    def failed_examples(self, deliveries: Iterable[Delivery]) -> list[str]:
        """The scripts of the examples that a task saw fail."""
        shown = {n for each in deliveries if each.search for n in each.search.examples}
        examples = examples_in(self.text) if shown else []
        return [script for number, script in enumerate(examples) if number in shown]

    def reference_after(self, deliveries: Sequence[Delivery]) -> StoryReference:
        """The story's reference.

        Once work is delivered, failed examples count as acceptance commands.
        """
        if not any(each.files for each in deliveries):
            return self.reference
        commands = map(command_for, self.failed_examples(deliveries))
        return structs.replace(self.reference, acceptance=[*self.acceptance, *commands])


def load_story(file: Path, root: Path, warn: Callable[[str], None]) -> Story:
    """Reads a story. Its recorded path is relative to `root`, or just its name if outside it."""
    place = file.resolve()
    path = place.relative_to(root).as_posix() if place.is_relative_to(root) else file.name
    return parse_story(path, file.read_bytes(), warn)


def parse_story(path: str, data: bytes, warn: Callable[[str], None]) -> Story:
    document, body = _split(path, _decode(path, data))
    if _STRAY_KEY.search(_FENCED.sub("", _COMMENT.sub("", body))):
        warn(
            f"{path}: 'acceptance' has no effect where it stands; put it in the front matter, "
            "between two lines '---' at the top of the file"
        )
    _drop_foreign_keys(document, warn)
    front = document.validate(FrontMatter)

    body = body.strip()
    lines = [line.strip("# \t") for line in _COMMENT.sub("", body).split("\n")]
    first_words = next(filter(str.strip, lines), None)
    if first_words is None:
        raise ConfigError(path, None, "the story is empty: say what should be built")
    try:
        workflow = checked_name(front.id or PurePosixPath(path).stem, "story id")
    except ValueError as error:
        raise document.error(["id"], f"{error}; set `id` in the front matter") from None
    title = one_line(front.title or first_words, 100)
    given = (front.crew, front.inputs, front.acceptance, front.bug, tuple(front.paths))
    return Story(workflow, title, path, body, *given)


def _split(path: str, text: str) -> tuple[Document, str]:
    """The front matter, and the rest."""
    opening = _OPENING.match(text)
    closing = opening and _CLOSING.search(text, opening.end())
    front = text[opening.end() : closing.start()] if opening and closing else ""
    # Below a comment or a heading, '---' may be just a horizontal rule.
    if opening is None or (opening["above"].strip() and not _is_front_matter(front)):
        return Document(path, ""), text
    first_line = opening[0].count("\n") + 1
    if closing is None:
        raise ConfigError(path, first_line - 1, "end the front matter with a line '---'")
    above = _TOOL_COMMENT.sub("", opening["above"])
    return Document(path, front, first_line), above + text[closing.end() :]


def _is_front_matter(block: str) -> bool:
    starts_with_a_key = re.match(r"(?:\s|#.*)*+[\w-]+:\s", block)
    own_key = re.search(rf"^ *(?:{'|'.join(FRONT_KEYS)}):\s", block, re.MULTILINE)
    return bool(starts_with_a_key and own_key)


def _decode(path: str, data: bytes) -> str:
    if len(data) > MAX_BYTES:
        raise ConfigError(path, None, f"the file is over the limit of {MAX_BYTES:,} bytes")
    not_text = ConfigError(path, None, "this is not UTF-8 text; save it as UTF-8")
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise not_text from None
    if "\0" in text:
        raise not_text
    return re.sub(r"\r\n?", "\n", text)


def _drop_foreign_keys(document: Document, warn: Callable[[str], None]) -> None:
    """Drops keys that other tools add. One that resembles ours is kept, and refused as a typo."""
    given = document.value if isinstance(document.value, dict) else {}
    for key in list(given):
        near = difflib.get_close_matches(key.lower(), FRONT_KEYS, n=1, cutoff=0.7)
        # Other tools use `path` and `patch` too.
        if not near or (near == ["paths"] and key != "paths"):
            del given[key]
            hint = "; did you mean 'paths'?" if near else ""
            warn(str(document.error([key], f"'{key}' has no effect{hint}")))
