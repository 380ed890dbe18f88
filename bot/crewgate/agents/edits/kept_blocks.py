"""Keeps a reply's matching SEARCH blocks while the model corrects those that did not match."""

from collections.abc import Callable
from dataclasses import replace
from difflib import SequenceMatcher

from crewgate.agents.reply.actions import Answer, Edit, Mismatch, Refused, Replace

Changes = dict[str, str | None]
_COMPARED = 2000  # characters


class KeptBlocks:
    """The edits kept so far. None is applied until every mismatched block has been corrected."""

    def __init__(self) -> None:
        self.clear()

    def clear(self) -> None:
        self._first = Answer()
        self.right: list[Edit] = []
        self.wrong: list[Replace] = []

    def checked(self, answer: Answer, accept: Callable[[], Changes]) -> Changes:
        """The changes from `accept`, once no block is missing. Raises Refused.

        `answer` is the result of `joined`.
        """
        missing = self.wrong
        self.clear()
        try:
            changes = accept()
        except Mismatch as mismatch:
            if mismatch.right:
                self._first, self.right = answer, mismatch.right
                self.wrong = [*missing, *mismatch.wrong]
            raise
        except Refused:
            if not missing:  # with blocks missing, a file that does not parse is expected
                raise
        else:
            if not missing:
                return changes
        self._first, self.right, self.wrong = answer, answer.edits, missing
        raise Refused("A SEARCH/REPLACE block is still missing.")

    def joined(self, answer: Answer) -> Answer:
        """The kept edits, followed by those of `answer`. Uncorrected blocks stay in `wrong`."""
        if not self.right:
            return answer
        for edit in answer.edits:
            if edit not in self.right:
                self.wrong = _unanswered(self.wrong, edit)
        kept = [old for old in self.right if not any(_replaces(new, old) for new in answer.edits)]
        return replace(answer.after(self._first), edits=[*kept, *answer.edits])


def _replaces(new: Edit, old: Edit) -> bool:
    if not _is_same_file(new, old) or not isinstance(new, Replace):
        return _is_same_file(new, old)
    if not isinstance(old, Replace):
        return False
    ours, theirs = (f"\n{_bare(each.search)}\n" for each in (new, old))
    if new.line and old.line and new.line != old.line and ours == theirs:
        return False  # two hunks for identical text at different lines
    return ours == theirs or (bool(theirs.strip()) and theirs in ours)


def _unanswered(wrong: list[Replace], edit: Edit) -> list[Replace]:
    if not isinstance(edit, Replace):
        return [each for each in wrong if not _is_same_file(edit, each)]

    def likeness(block: Replace) -> tuple[bool, float]:
        ours, theirs = ((each.search + each.replacement)[:_COMPARED] for each in (edit, block))
        return _is_same_file(edit, block), SequenceMatcher(None, ours, theirs).ratio()

    def is_included(block: Replace) -> bool:
        text = _bare(block.replacement)
        return _is_same_file(edit, block) and bool(text) and text in _bare(edit.replacement)

    nearest = max(wrong, key=likeness, default=None)
    return [each for each in wrong if each is not nearest and not is_included(each)]


def _is_same_file(one: Edit, other: Edit) -> bool:
    return one.path.removeprefix("./") == other.path.removeprefix("./")


def _bare(text: str) -> str:
    return "\n".join(line.strip() for line in text.strip().split("\n"))
