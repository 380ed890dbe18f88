"""Part of the difference between two releases, chosen line by line."""

import difflib
import re
from collections.abc import Mapping
from pathlib import Path

Patch = Mapping[str, str | None]  # each path's new text; none: it is deleted


def text_of(file: Path) -> str | None:
    return file.read_bytes().decode() if file.exists() else None


def chosen(old: str | None, new: str | None, lines: str) -> str | None:
    """`old`, with the changes that `lines` names.

    "all" gives `new`. "+3-9 -4" adds what is new in lines 3 to 9 of `new`, and removes line 4 of
    `old` if `new` lacks it.
    """
    if lines == "all":
        return new
    wanted = {
        (sign, number)
        for sign, first, last in re.findall(r"([+-])(\d+)(?:-(\d+))?", lines)
        for number in range(int(first), int(last or first) + 1)
    }
    before, after = ((text or "").splitlines(keepends=True) for text in (old, new))
    matcher = difflib.SequenceMatcher(None, before, after, autojunk=False)
    result: list[str] = []
    for tag, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        if tag == "equal":
            result += before[old_start:old_end]
        else:
            result += [before[n] for n in range(old_start, old_end) if ("-", n + 1) not in wanted]
            result += [after[n] for n in range(new_start, new_end) if ("+", n + 1) in wanted]
    return "".join(result)


def apply(patch: Patch, tree: Path) -> Path:
    for path, text in patch.items():
        if text is None:
            (tree / path).unlink(missing_ok=True)
        else:
            (tree / path).parent.mkdir(parents=True, exist_ok=True)
            (tree / path).write_bytes(text.encode())
    return tree
