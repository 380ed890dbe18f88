"""A story: Markdown, with optional front matter."""

import difflib
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from crewgate.crews.examples import command_for, examples_in
from crewgate.documents import MAX_BYTES, Document, OneOrMore, Section, Text
from crewgate.errors import ConfigError
from crewgate.records.dossier import Delivery, StoryReference
from crewgate.records.names import checked_name
from crewgate.text import digest, one_line

_OPENING = re.compile(r"\s*^ {0,3}---[ \t\xa0]*\n", re.MULTILINE)
_CLOSING = re.compile(r"^ {0,3}(?:---|\.\.\.)[ \t\xa0]*$", re.MULTILINE)
_COMMENT = re.compile(r"<!--.*?-->", re.DOTALL)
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
    acceptance: OneOrMore[Text] = []
    bug: bool | None = None


@dataclass(frozen=True)
class Story:
    id: str
    title: str
    path: str
    text: str
    crew: str | None
    inputs: dict[str, str]
    acceptance: list[str]
    bug: bool | None = None  # none: its words decide

    @property
    def is_bug_report(self) -> bool:
        if self.bug is not None:
            return self.bug
        if _BUG_LABEL.search(f"{self.id}\n{self.title}"):
            return True
        return not _REQUEST.search(f"{self.title}\n{self.text}") and (
            bool(_SYMPTOM.search(self.text)) or not self.acceptance
        )

    @property
    def reference(self) -> StoryReference:
        parts = (self.title, self.text, self.crew, self.inputs, self.acceptance)
        content = digest(*parts) if self.bug is None else digest(*parts, self.bug)
        return StoryReference(
            title=self.title, path=self.path, digest=content, acceptance=self.acceptance
        )

    def failed_examples(self, deliveries: Iterable[Delivery]) -> list[str]:
        """The scripts of those that a task saw fail."""
        shown = {n for each in deliveries if each.search for n in each.search.examples}
        examples = examples_in(self.text) if shown else []
        return [script for number, script in enumerate(examples) if number in shown]

    def reference_after(self, deliveries: Sequence[Delivery]) -> StoryReference:
        """The examples that failed bind the work, once there is any, as acceptance commands do."""
        if not any(each.files for each in deliveries):
            return self.reference
        commands = map(command_for, self.failed_examples(deliveries))
        return self.reference.model_copy(update={"acceptance": [*self.acceptance, *commands]})


def load_story(file: Path, root: Path, warn: Callable[[str], None]) -> Story:
    """The story keeps its path from `root`, or else only its name."""
    place = file.resolve()
    path = place.relative_to(root).as_posix() if place.is_relative_to(root) else file.name
    return parse_story(path, file.read_bytes(), warn)


def parse_story(path: str, data: bytes, warn: Callable[[str], None]) -> Story:
    text = _decode(path, data)
    document, body = Document(path, ""), text
    if opening := _OPENING.match(text):
        first_line = opening[0].count("\n") + 1
        closing = _CLOSING.search(text, opening.end())
        if closing is None:
            raise ConfigError(path, first_line - 1, "end the front matter with a line '---'")
        document = Document(path, text[opening.end() : closing.start()], first_line)
        body = text[closing.end() :]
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
    return Story(workflow, title, path, body, front.crew, front.inputs, front.acceptance, front.bug)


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
    """Trackers and note tools add keys of their own. A near miss of ours stays, to be refused."""
    given = document.value if isinstance(document.value, dict) else {}
    for key in list(given):
        if not difflib.get_close_matches(key.lower(), FrontMatter.model_fields, cutoff=0.7):
            del given[key]
            warn(str(document.error([key], f"'{key}' has no effect")))
