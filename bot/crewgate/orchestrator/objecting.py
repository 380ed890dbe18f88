"""Gathers objections to the synthesis: the advisory agents', and the orchestrator's own."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from crewgate.agents.forms import NoAnswer
from crewgate.orchestrator.controls import objects_to_sound_code
from crewgate.orchestrator.counsel import ORCHESTRATOR, Counsel
from crewgate.orchestrator.forms import MOST_OBJECTIONS, Citation, Clashes, Objections
from crewgate.orchestrator.listing import Listing, pages
from crewgate.orchestrator.messages import safe
from crewgate.records.dossier import Delivery, Objection


@dataclass(frozen=True)
class Hearing:
    counsel: Counsel
    listings: dict[str, Listing]
    writers: dict[str, Delivery]  # by path
    say: Callable[[str], None]

    def objections_of(self, reviewer: str) -> Iterator[Objection]:
        """It sees the story and the change, and no other reviewer's word."""
        self.say(f"{reviewer} reviews the synthesis")
        for page in pages(self.listings.values(), self.counsel.room(reviewer)):
            try:
                form = self.counsel.ask(reviewer, Objections, listing=page)
            except NoAnswer as fault:
                self.say(f"warning: {reviewer} gave no usable review ({fault})")
                continue
            for cited in [] if form.is_correct else form.objections[:MOST_OBJECTIONS]:
                yield self._objection(reviewer, cited, cited.why)

    def clashes(self, assumptions: Sequence[tuple[str, str]]) -> Iterator[Objection]:
        """Where one agent's code belies what another took for granted, on the latter's behalf."""
        assumers = {agent for agent, _ in assumptions}
        others = [
            each for path, each in self.listings.items() if assumers - {self.writers[path].agent}
        ]
        if not others:
            return
        self.say("The orchestrator compares the deliveries with the assumptions")
        for page in pages(others, self.counsel.room(ORCHESTRATOR)):
            try:
                form = self.counsel.ask(
                    ORCHESTRATOR, Clashes, listing=page, assumptions=assumptions
                )
            except NoAnswer as fault:
                self.say(f"warning: the orchestrator gave no usable comparison ({fault})")
                continue
            for clash in [] if form.assumptions_hold else form.clashes[:MOST_OBJECTIONS]:
                if 0 < clash.assumption <= len(assumptions):
                    agent, assumed = assumptions[clash.assumption - 1]
                    text = f"It assumed: {assumed}\nThe orchestrator finds: {clash.why}"
                    yield self._objection(agent, clash, text)

    def weighed(self, speaker: str, raised: Iterable[Objection]) -> list[Objection]:
        """The objections of a model that also objects to sound code are only put on record."""
        objections = list(raised)
        if all(each.outcome != "open" for each in objections):
            return objections
        if not objects_to_sound_code(self.counsel, speaker):
            return objections
        self.say(f"warning: {speaker} objects to sound code too, so its objections are set aside")
        aside = {"outcome": "discounted"}
        return [o.model_copy(update=aside) if o.outcome == "open" else o for o in objections]

    def _objection(self, agent: str, cited: Citation, text: str) -> Objection:
        objection = Objection(
            agent=agent,
            path=safe(cited.path),
            line=cited.line,
            code=safe(cited.code),
            text=safe(text),
            outcome="unfounded",
        )
        listing = self.listings.get(cited.path)
        line = listing.find(cited.line, cited.code) if listing else None
        if not (listing and line and cited.why.strip()) or self.writers[cited.path].agent == agent:
            return objection
        writer = self.writers[cited.path]
        found = {"line": line, "code": safe(listing.added[line]), "outcome": "open"}
        return objection.model_copy(update={**found, "owner": writer.agent, "task": writer.task})
