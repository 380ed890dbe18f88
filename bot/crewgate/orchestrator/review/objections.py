"""Gathers objections to the synthesis, and the reviews that the contracts name."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from msgspec import structs

from crewgate.agents.task.asking import NoAnswer
from crewgate.analysis.secrets import redact
from crewgate.base.text import one_line
from crewgate.orchestrator.review.reviewers import (
    ChangeListing,
    listing_of,
    objects_to_sound_code,
    pages,
)
from crewgate.orchestrator.state.commit_messages import safe
from crewgate.orchestrator.tasks.conditions import Conditions
from crewgate.orchestrator.team.context import Run
from crewgate.orchestrator.team.questions import (
    MOST_OBJECTIONS,
    ORCHESTRATOR,
    Citation,
    Clashes,
    Objections,
    ask,
    room_to_quote,
)
from crewgate.pmo import Case
from crewgate.records.dossier import Concern, Delivery, Objection, PlannedTask, Review
from crewgate.records.names import as_name, reports_folder


def collect_objections(run: Run) -> Iterator[Objection]:
    """The objections to this round's code, before any owner has answered."""
    journal = run.journal
    writers = {
        path: each
        for each in journal.merged
        for path in each.files
        if each.round == journal.round
        and not path.startswith(reports_folder(run.workflow, each.agent))
    }
    reviewers = [
        name
        for name, agent in run.crew.agents.items()
        if run.perimeter(name).is_advisory
        # Programs and Python agents review only as a task.
        and not (agent.command or agent.python_class)
        and Conditions(run).may_object(name)
    ]
    if run.crew.is_led_by_claude:
        reviewers.append(ORCHESTRATOR)
    assumptions = [(each.agent, text) for each in journal.merged for text in each.assumptions]
    if not (reviewers or assumptions):
        return
    listings = {path: found for path in writers if (found := listing_in(run, path)).added}
    review = _Review(run, listings, writers)
    for reviewer in reviewers if listings else ():
        yield from review.calibrated(reviewer, review.objections_of(reviewer))
    yield from review.calibrated(ORCHESTRATOR, review.clashes(list(dict.fromkeys(assumptions))))


def listing_in(run: Run, path: str) -> ChangeListing:
    return listing_of(path, run.tree(run.journal.base), run.tree(run.journal.synthesis))


@dataclass(frozen=True)
class _Review:
    run: Run
    listings: dict[str, ChangeListing]
    writers: dict[str, Delivery]  # by path

    def objections_of(self, reviewer: str) -> Iterator[Objection]:
        """The reviewer sees the story and the change, and no other review."""
        self.run.progress.say(f"{reviewer} reviews the synthesis")
        for page in pages(self.listings.values(), room_to_quote(self.run, reviewer)):
            try:
                form = ask(self.run, reviewer, Objections, listing=page)
            except NoAnswer as fault:
                self.run.progress.warn(f"{reviewer} gave no usable review ({fault})")
                continue
            for cited in [] if form.is_correct else form.objections[:MOST_OBJECTIONS]:
                yield self._objection(reviewer, cited, cited.why)

    def clashes(self, assumptions: Sequence[tuple[str, str]]) -> Iterator[Objection]:
        """Objections, in an agent's name, to others' code that contradicts its assumption."""
        assumers = {agent for agent, _ in assumptions}
        others = [
            each for path, each in self.listings.items() if assumers - {self.writers[path].agent}
        ]
        if not others:
            return
        self.run.progress.say("The orchestrator compares the deliveries with the assumptions")
        for page in pages(others, room_to_quote(self.run, ORCHESTRATOR)):
            try:
                form = ask(self.run, ORCHESTRATOR, Clashes, listing=page, assumptions=assumptions)
            except NoAnswer as fault:
                self.run.progress.warn(f"the orchestrator gave no usable comparison ({fault})")
                continue
            for clash in [] if form.assumptions_hold else form.clashes[:MOST_OBJECTIONS]:
                if 0 < clash.assumption <= len(assumptions):
                    agent, assumed = assumptions[clash.assumption - 1]
                    text = f"It assumed: {assumed}\nThe orchestrator finds: {clash.why}"
                    yield self._objection(agent, clash, text)

    def calibrated(self, speaker: str, raised: Iterable[Objection]) -> list[Objection]:
        """Discounts the objections if the speaker's model also objects to correct code."""
        objections = list(raised)
        if all(objection.outcome != "open" for objection in objections):
            return objections
        if not objects_to_sound_code(self.run, speaker):
            return objections
        self.run.progress.warn(
            f"{speaker} objects to sound code too, so its objections are set aside"
        )
        aside = {"outcome": "discounted"}
        return [structs.replace(o, **aside) if o.outcome == "open" else o for o in objections]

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
        return structs.replace(objection, **found, owner=writer.agent, task=writer.task)


def collect_reviews(run: Run, case: Case) -> Iterator[Review]:
    for module, rule, paths in case.rules_in_play():
        reviewer = rule.check.review if rule.check else None
        if reviewer is None or reviewer not in run.crew.agents:
            continue
        task = PlannedTask(
            task=as_name(f"review-{module.name}-{rule.id}"),
            agent=reviewer,
            description=(
                f'Does the change to {", ".join(paths[:20])} break the rule "{rule.text}"? '
                "For each changed line that does, write one line: PATH:LINE: why. "
                "If none does, write: No concern."
            ),
            advisory=True,
        )
        run.progress.say(f"{reviewer} reviews {module.name} against {rule.id}")
        if (report := run.agents.report_on_synthesis(task)[1]) is not None:
            concerns = list(_cited(report, paths))
            yield Review(agent=reviewer, module=module.name, rule=rule.id, concerns=concerns)


def _cited(report: str, paths: list[str]) -> Iterator[Concern]:
    for line in report.splitlines():
        for path in paths:
            if cited := re.search(rf"{re.escape(path)}`?(?::|,? line )(\d{{1,9}})", line):
                yield Concern(path=path, line=int(cited[1]), text=one_line(redact(line), 1000))
