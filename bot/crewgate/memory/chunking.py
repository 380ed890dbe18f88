"""Cuts a document into passages of a bounded size, each with its line numbers."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

BYTES_A_TOKEN = 3  # on the low side, so that a limit in tokens holds under any usual tokeniser

_HEADING, _PARAGRAPH, _SENTENCE = r"\n(?=#{1,6} )", r"\n[ \t]*\n", r"[.!?]\s"
_LINE, _WORD = r"\n", r"\s"
STRATEGIES = {  # where a passage may end, by order of preference
    "recursive": (_PARAGRAPH, _LINE, _SENTENCE, _WORD),
    "markdown": (_HEADING, _PARAGRAPH, _LINE, _SENTENCE, _WORD),
    "paragraph": (_PARAGRAPH, _SENTENCE, _WORD),
    "sentence": (_SENTENCE, _WORD),
    "fixed": (_WORD,),
}


@dataclass(frozen=True)
class ChunkSettings:
    strategy: str = "recursive"
    max_tokens: int = 512
    overlap: int = 64


@dataclass(frozen=True)
class Passage:
    path: str
    first_line: int
    text: str

    @property
    def citation(self) -> str:
        last_line = self.first_line + self.text.count("\n")
        return f"{self.path}:{self.first_line}-{last_line}"


def tokens_in(text: str) -> int:
    return -(-len(text.encode(errors="replace")) // BYTES_A_TOKEN)


def start_of(text: str, tokens: int) -> str:
    """As much of `text` as `tokens` hold."""
    size = max(tokens, 0) * BYTES_A_TOKEN
    return text[:size].encode(errors="replace")[:size].decode(errors="ignore")


def passages(path: str, text: str, chunking: ChunkSettings) -> Iterator[Passage]:
    text, start, line = text.replace("\r\n", "\n"), 0, 1
    size = chunking.max_tokens * BYTES_A_TOKEN
    while start < len(text):
        piece = start_of(text[start : start + size], chunking.max_tokens) or text[start]
        step = len(piece)
        if start + len(piece) < len(text):
            piece = piece[: _end(piece, chunking.strategy)]
            step = _step(piece, chunking.overlap)
        if body := piece.lstrip("\n").rstrip():
            yield Passage(path, line + len(piece) - len(piece.lstrip("\n")), body)
        start, line = start + step, line + piece.count("\n", 0, step)


def _end(piece: str, strategy: str) -> int:
    for boundary in STRATEGIES[strategy]:
        ends = [match.end() for match in re.finditer(boundary, piece)]
        if ends and ends[-1] > len(piece) // 4:
            return ends[-1]
    return len(piece)


def _step(piece: str, overlap: int) -> int:
    """Where the next passage starts: on a line or a word, and at least half-way on."""
    earliest = max(len(piece) - overlap * BYTES_A_TOKEN, len(piece) // 2, 1)
    for boundary in ("\n", " "):
        if (found := piece.find(boundary, earliest - 1, len(piece.rstrip()))) >= 0:
            return found + 1
    return len(piece)
