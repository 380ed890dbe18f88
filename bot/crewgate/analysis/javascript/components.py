"""The scripts inside Vue, Svelte and Astro components."""

import re

from crewgate.analysis.files.source import Source

# Comments are matched so that a script inside one is passed over.
_BLOCK = (
    rb"""(?s)<!--.*?(?:-->|\Z)|<script(?=[\s>])((?:"[^"]*+"|'[^']*+'|[^<>"'])*+)>"""
    rb"(?<!/>)(.*?)(?:</script|\Z)"
)
_FRONT_MATTER = rb"(?s)(?:\xef\xbb\xbf)?\s*+---(.*?\n)---"
_NOT_A_SCRIPT = rb"""type=["'](?!module|\w+/(?:java|type)script)|lang=["'](?![jt]s|typescript)"""


def script(source: Source) -> Source:
    """As one TypeScript file, on the same lines."""
    data, suffix = source.data, ".ts"
    front = re.match(_FRONT_MATTER, data) if source.path.endswith(".astro") else None
    spans = [front.span(1)] if front else []
    for block in re.compile(_BLOCK).finditer(data, front.end() if front else 0):
        if block[2] and not re.search(_NOT_A_SCRIPT, block[1]):
            spans.append(block.span(2))
            suffix = ".tsx" if re.search(rb"""lang=["'][jt]sx""", block[1]) else suffix
    pieces, position = [], 0
    for start, end in spans:
        pieces += [b"\n" * data.count(b"\n", position, start), data[start:end], b";"]
        position = end
    return Source(source.path + suffix, b"".join(pieces))
