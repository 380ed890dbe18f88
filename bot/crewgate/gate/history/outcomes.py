"""From a change's verdicts and decisions to how it landed, and what happened since."""

from collections.abc import Iterable, Iterator

from crewgate.base.text import listed, one_line
from crewgate.gate.cases import today
from crewgate.gate.history.answer import LandedChange, LandingOutcome, LaterEvent
from crewgate.gate.history.covers import Cover, CoveredArrival, in_effect
from crewgate.gate.history.records import Stored, day_of
from crewgate.gate.history.standing import bears_on, in_force, why_lapsed
from crewgate.gate.history.timing import How, Timeline, Timing
from crewgate.gate.signatures import check_signatures
from crewgate.records.decision import Choice, Decision
from crewgate.records.verdict import Verdict
from crewgate.repository.git import Repository
from crewgate.repository.ledger import Ledger

_UNTIMED = "Nothing records when it landed"


class Outcomes:
    def __init__(
        self, repository: Repository, timeline: Timeline, verdicts: Iterable[Stored[Verdict]]
    ) -> None:
        """Only the signatures of these verdicts' workflows are checked."""
        self._timeline = timeline
        paths: dict[Ledger, set[str]] = {}
        for workflow in {stored.workflow for stored in verdicts}:
            paths.setdefault(workflow.ledger, set()).update(
                [stored.path for stored in workflow.verdicts],
                [stored.path for stored in workflow.decisions],
            )
        self._signatures = {
            ledger: check_signatures(repository, ledger, own) for ledger, own in paths.items()
        }

    def of(self, covered: CoveredArrival, how: How | None) -> LandedChange:
        """`how` is what its shape alone tells."""
        arrival, merged, covers = covered
        late = [cover for cover in covers if cover.when is Timing.AFTER]
        possible = in_effect([cover for cover in covers if cover.when is not Timing.AFTER])
        cover = in_effect([each for each in covers if each.when is Timing.BEFORE]) or possible
        copies = (each.moment.how for each in late if each.moment.how != "fast-forward")
        how = cover.moment.how if cover else how or next(copies, None)
        moment = self._timeline.moment(arrival.after, how, merged)
        is_earlier = cover and cover.when is Timing.BEFORE and how == "fast-forward"
        change = LandedChange(
            before=arrival.before,
            commit=arrival.after,
            commits=list(arrival.commits),
            date=day_of(max(moment.time, cover.stored.time if cover and is_earlier else 0)),
            is_date_exact=moment.is_exact,
            how=how,
            cause="It was judged only afterwards" if late else "No recorded verdict covers it",
            workflow=late[-1].stored.workflow.name if late else None,
        )
        if cover and possible:
            self._judge(change, cover, possible)
        last = in_effect(late)
        change.later_status = last.stored.record.status if last else None
        change.holds &= not last or last.passes
        change.since = sorted(self._since(change, covers), key=lambda event: event.date)
        return change

    def rest_on(
        self, change: LandedChange, stored: Stored[Verdict], decisions: list[Stored[Decision]]
    ) -> None:
        workflow = stored.workflow
        rulings = in_force(stored.record, [each.record for each in decisions], change.date)
        change.verdict, change.workflow = stored, workflow.name
        change.decisions = [each for each in decisions if each.record.pmo_decision in rulings]
        change.signatures = self._signatures[workflow.ledger]
        # A verdict takes decisions and evidence from its workflow's earlier records.
        earlier = [each.path for each in workflow.verdicts if each.position <= stored.position]
        change.basis = sorted([*earlier, *(each.path for each in decisions)])

    def _judge(self, change: LandedChange, cover: Cover, possible: Cover) -> None:
        """`possible` is the verdict in effect if every record of unknown timing came first."""
        stored, verdict = cover.stored, cover.stored.record
        timings = {each: self._timing(each, cover) for each in stored.workflow.decisions}
        earlier = [each for each, when in timings.items() if when is Timing.BEFORE]
        self.rest_on(change, stored, earlier)
        change.unjudged_commits, change.is_covered = cover.unseen, cover.is_exact

        def counted(*kinds: Timing) -> list[Decision]:
            # As for the judge, only an approval needs its signature.
            unsigned = change.signatures.missing.keys() - change.basis
            return [
                each.record
                for each, when in timings.items()
                if when in kinds
                if each.path not in unsigned
                or each.record.pmo_decision.choice is not Choice.APPROVE
            ]

        doubt = None
        if verdict.waived:
            last_day = max(self._timeline.last_day(cover.moment), change.date)
            doubt = why_lapsed(verdict, counted(Timing.BEFORE, Timing.UNKNOWN), last_day)
        if cover.when is Timing.UNKNOWN:
            found = LandingOutcome.UNKNOWN, f"{_UNTIMED}, so its verdict may have come later"
        elif cover.passes != possible.passes:
            other = possible.stored.record.status
            found = LandingOutcome.UNKNOWN, f"{_UNTIMED}, so its later {other} may have come first"
        elif not cover.passes:
            found = LandingOutcome.AGAINST, f"Its verdict was {verdict.status} when it landed"
        elif lapse := why_lapsed(verdict, counted(Timing.BEFORE), change.date):
            found = LandingOutcome.AGAINST, f"{lapse}, before it landed"
        elif change.missing_signatures:
            found = LandingOutcome.UNSIGNED, f"No signer signed {listed(change.missing_signatures)}"
        elif cover.unseen:
            names = listed([commit[:10] for commit in cover.unseen])
            found = LandingOutcome.PARTLY, f"Its verdict did not see what came with {names}"
        elif not cover.has_rules:
            found = LandingOutcome.PARTLY, "Its verdict applied other rules than the branch had"
        elif stored.workflow.damaged:
            found = LandingOutcome.UNKNOWN, f"{listed(stored.workflow.damaged)} cannot be read"
        elif doubt:
            found = LandingOutcome.UNKNOWN, f"{doubt}. {_UNTIMED}"
        else:
            change.outcome, change.cause = LandingOutcome.AS_JUDGED, None
            change.holds = not why_lapsed(verdict, counted(*Timing), today())
            return
        change.outcome, change.cause = found

    def _timing(self, decision: Stored[Decision], cover: Cover) -> Timing:
        if decision.position < cover.stored.position and cover.when is not Timing.AFTER:
            return Timing.BEFORE
        return self._timeline.when(decision, cover.moment)

    def _since(self, change: LandedChange, covers: list[Cover]) -> Iterator[LaterEvent]:
        decisions = {
            decision: None
            for cover in covers
            for decision in cover.stored.workflow.decisions
            if bears_on(decision.record, cover.stored.record.findings + cover.stored.record.waived)
            if self._timeline.when(decision, cover.moment) is Timing.AFTER
            if decision not in change.decisions
        }
        events = []
        for stored in decisions:
            ruling = stored.record.pmo_decision
            events.append(
                (stored.age, ruling.date, ruling.choice.value, ruling.describe(), stored.path)
            )
        status = change.verdict.record.status if change.verdict else None
        for late in (cover.stored for cover in covers if cover.when is Timing.AFTER):
            if late.record.status is not status:
                status, day = late.record.status, late.record.date
                text = f"judged {status} as {late.workflow.name} on {day}"
                events.append((late.age, day, "verdict", text, late.path))
        for _, day, kind, text, path in sorted(events):
            yield LaterEvent(date=day, kind=kind, text=one_line(text), record=path)
        for stored in change.decisions:
            ruling = stored.record.pmo_decision
            if ruling.until and ruling.until < today() and ruling.choice is Choice.APPROVE:
                text = f"the waiver that {ruling.by} gave ended on {ruling.until}"
                yield LaterEvent(
                    date=ruling.until, kind="waiver ended", text=text, record=stored.path
                )
