"""The search for a fix: many cheap samples in a few functions, which tests choose between."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain, repeat
from pathlib import Path

from crewgate.agents.repair.candidates import Candidate, Candidates
from crewgate.agents.repair.requests import Asker
from crewgate.agents.repair.sites import Site, sites_for
from crewgate.agents.reply.actions import Refused
from crewgate.agents.task.assignment import Assignment, Bench, Changes, Repair, Work
from crewgate.agents.task.conversation import Conversation
from crewgate.agents.task.workspace import Workspace
from crewgate.base.text import counted, one_line
from crewgate.llm.model import CHARACTERS_A_TOKEN, Halted, Model, OnTokens, PromptTooLong
from crewgate.records.dossier import Outcome
from crewgate.records.search import Search

# Each visit asks for the whole function once, then for this many small edits, by its rank.
_EDITS_BY_RANK = (8, 5, 4, 3, 3)
# Functions tried in each pass; each new prompt costs as much as several edits.
_SITES_BY_VISIT = (1, 3, 4, 5)
_SITES_FOR_PATTERNS = 3
_FUNCTION_SECONDS = 10  # the longest that writing a whole function may take
_QUICK_WRITER = 30  # tokens a second
_UNMEASURED_FUNCTION = 1000  # characters, until the server's speed is known
_SAMPLES_AFTER_A_SURVIVOR = 3
_SAMPLES_AFTER_A_DOUBTFUL_ONE = 12
_SMALLEST_CHANGES = 8  # tokens; a fix this small ends the search at once


def search(job: Assignment, model: Model, worktree: Path, audit: Path, on_tokens: OnTokens) -> Work:
    """Searches for a fix, and writes it to the worktree if one passes. Raises ModelUnavailable."""
    assert job.repair
    conversation = Conversation(job, model, audit, on_tokens)
    workspace = Workspace(worktree, job.files, job.perimeter)
    stop = ""
    with job.repair.bench() as bench:
        searcher = _Searcher(Asker(conversation, workspace, job.repair.failure), job.repair, bench)
        try:
            searcher.run(sites_for(conversation, workspace, job.repair))
        except Halted as halt:
            stop = f"{halt}; "
        except PromptTooLong:
            stop = f"the story does not fit the context of {model.name}; "
    best, tried = searcher.candidates.best, [site.place for site in searcher.visited]
    record = Search(
        places=tried,
        fixed=best.site.function.name if best else None,
        by_pattern=(best and best.by_pattern) or None,
    )
    if best:
        note = f"the bug was in {record.fixed}, in {best.site.function.path}"
        outcome, files = Outcome.DELIVERED, workspace.land(best.changes)
    else:
        places = "; ".join(place.summary for place in tried) or "no function"
        note = f"not fixed: {stop}{counted(searcher.drawn, 'sample')} tried, in {places}"
        outcome, files = Outcome.FAILED, []
    conversation.record(f"Outcome: {outcome}", note)
    tokens = conversation.prompt_tokens, conversation.reply_tokens
    return Work(
        outcome, files, note, (), (), *tokens, search=record, diagnosis=note if best else ""
    )


class _Searcher:
    def __init__(self, asker: Asker, repair: Repair, bench: Bench) -> None:
        self._asker = asker
        self._repair = repair
        self.candidates = Candidates(bench, asker.workspace)
        self.visited: list[Site] = []
        self.drawn = 0

    def run(self, sites: Sequence[Site]) -> None:
        for site in sites[:_SITES_FOR_PATTERNS]:
            self.candidates.try_patterns(site)
            if site.patterns:
                self._enter(site)
            if self.candidates.best:
                self._say("a common pattern passes the example and the checks")
                return
        last = self._repair.samples
        for site, way, draw in self._requests(sites) if sites else ():
            self._enter(site)
            try:
                result = self.candidates.try_out(site, draw())
            except Refused as refusal:
                self._asker.conversation.record("Refused", str(refusal))
                result = "unusable"
            self.drawn += 1
            site.results[result] += 1
            self._asker.conversation.record(f"Sample {self.drawn}, {way}", result)
            if result == "passes" and (best := self.candidates.best):
                self._say(f"sample {self.drawn} passes the example and the checks")
                last = self._last_sample(best, last)
            if self.drawn >= last:
                return

    def _enter(self, site: Site) -> None:
        if not any(site is each for each in self.visited):
            self.visited.append(site)
            function, why = site.function, ", ".join(site.suspect.reasons)
            self._say(f"looks in {function.name} at {function.path}:{function.first} ({why})")

    def _last_sample(self, best: Candidate, last: int) -> int:
        """The sample at which to stop. A few more may find a smaller or more general fix."""
        if best.doubts:
            return min(last, self.drawn + _SAMPLES_AFTER_A_DOUBTFUL_ONE)
        is_minimal = best.size <= _SMALLEST_CHANGES
        return min(last, self.drawn + (0 if is_minimal else _SAMPLES_AFTER_A_SURVIVOR))

    def _requests(self, sites: Sequence[Site]) -> Iterator[tuple[Site, str, Callable[[], Changes]]]:
        """Visits the functions in turn, until one has a candidate that passes."""
        for width in chain(_SITES_BY_VISIT, repeat(len(sites))):
            for site, edits in zip(sites[:width], _EDITS_BY_RANK, strict=False):
                best = self.candidates.best
                if not best or best.site is site:
                    yield from ((site, way, draw) for way, draw in self._visit(site, edits))

    def _visit(self, site: Site, edits: int) -> Iterator[tuple[str, Callable[[], Changes]]]:
        """The requests for one function.

        From the second visit on, the model explains the bug first.
        """
        asker, is_first = self._asker, not site.results

        def edit() -> Changes:
            return asker.completed(site, *site.next_edit_start())

        if is_first and self._is_affordable(site):
            yield "function", partial(asker.function, site, True)
        elif not is_first:
            whole = partial(asker.function, site, True)
            yield (
                "explained",
                partial(asker.explained, site, whole if self._is_affordable(site) else edit),
            )
        for _ in range(edits):
            miss, site.near_miss = site.near_miss, ""
            if miss and self._is_affordable(site):
                yield "corrected", partial(asker.function, site, False, miss)
                site.near_miss = ""
            start, is_new = site.next_edit_start()
            way = f"explained {start.kind}" if site.explanation else start.kind
            yield way, partial(asker.completed, site, start, is_new)
        if site.miss and not is_first and self._is_affordable(site):
            yield "corrected", partial(asker.function, site, False, site.miss)

    def _is_affordable(self, site: Site) -> bool:
        size, speed = len(site.listing.text), self._asker.conversation.model.speed
        if speed is None:
            return size <= _UNMEASURED_FUNCTION and site.listing.is_whole
        if not site.listing.is_whole:  # this needs a diff, which slow and so small models get wrong
            return speed.writes >= _QUICK_WRITER
        return size / CHARACTERS_A_TOKEN / speed.writes <= _FUNCTION_SECONDS

    def _say(self, text: str) -> None:
        self._repair.say(f"{self._asker.conversation.assignment.agent}: {one_line(text, 300)}")
