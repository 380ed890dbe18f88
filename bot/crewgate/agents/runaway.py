"""Spots a model that will never stop by itself."""

_MAX_BLANK = 600
_WINDOW = 2000
_MAX_PERIOD = 400


def runaway(text: str) -> str | None:
    """What is wrong with the end of a reply that is still coming, if anything."""
    if len(text) >= _MAX_BLANK and text[-_MAX_BLANK:].isspace():
        return "it ran into endless whitespace"
    tail = text[-_WINDOW:]
    # A text that overlaps itself at a short offset is one piece, repeated.
    if len(tail) == _WINDOW and tail.find(tail[:-_MAX_PERIOD], 1) != -1:
        return "it kept repeating itself"
    return None
