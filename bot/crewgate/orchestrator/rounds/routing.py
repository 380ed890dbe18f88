"""Sends each finding back to the task that can mend it."""

import posixpath
import re
from collections import Counter

from crewgate.analysis.files.roles import is_test_code
from crewgate.orchestrator.planning.plan import upstream
from crewgate.orchestrator.team.assignments import provers_of, summary_of
from crewgate.orchestrator.team.context import Run
from crewgate.orchestrator.team.renames import unfinished_renames
from crewgate.pmo.rules.dossier import awaited_task
from crewgate.pmo.rules.proof import asks_for_better_tests
from crewgate.pmo.rules.story import criterion_of
from crewgate.records.base import Status
from crewgate.records.dossier import BY_PROGRAM, COMMAND_NOT_FOUND, SETUP, CheckResult, PlannedTask
from crewgate.records.plan import criteria_of
from crewgate.records.verdict import Finding, Verdict

_MANIFEST = re.compile(r"\.(toml|cfg|lock|mod|sum)$|(^|/)(setup\.py|package.*\.json|requirements)")
_DEFINITION = re.compile(r"^(?:export |async |pub )*(?:def|class|function|func|fn) +(\w+)", re.M)


class Routing:
    def __init__(self, run: Run) -> None:
        self.journal = journal = run.journal
        self.plan = journal.tasks
        self.policy = run.policy
        self.story = run.config.story
        self.seal = run.seal
        base, synthesis = map(run.seal.visible, (journal.base, journal.synthesis))
        self.tree = run.tree(synthesis)
        self.renames = unfinished_renames(run.repository, base, synthesis)

    def tasks_for(self, verdict: Verdict) -> dict[str, list[str]]:
        """The next round's tasks with their feedback. Empty if no agent can mend anything."""
        evidence = verdict.dossier.evidence
        results = filter(None, [evidence.setup, *evidence.checks] if evidence else [])
        failures = {result.name: result for result in results if not result.passed}
        todo: dict[str, list[str]] = {}
        for finding in verdict.findings:
            if finding.status is Status.NON_CONFORME and (task := awaited_task(finding)):
                todo.setdefault(task, [])  # the answer becomes part of the task itself
            elif finding.status is Status.NON_CONFORME:
                failure = failures.get(finding.about or "") if not finding.path else None
                failure = failure and self._as_agents_see(failure, verdict, finding)
                tasks = self._to_blame(failure) if failure else self._owners(finding)
                for task in tasks:
                    todo.setdefault(task, []).append(_feedback(finding, failure))
            elif asks_for_better_tests(finding):
                # Only for who wrote tests: a fix that came without any is not put at risk.
                for task in self._owners(finding):
                    if any(map(is_test_code, self.journal.files_of(task))):
                        todo.setdefault(task, []).append(_feedback(finding, None))
            for task in self._named_by_a_human(finding):
                if (feedback := _feedback(finding, None)) not in todo.setdefault(task, []):
                    todo[task].append(feedback)
        for done in (task for task in self.plan if task.assigned_by == BY_PROGRAM):
            last = self.journal.task_of(done.agent) or done.task
            if done.task in todo and last != done.task:
                todo[last] = list(dict.fromkeys([*todo.pop(done.task), *todo.get(last, ())]))
        for planned in self.plan if todo else ():
            # A report on work that is redone would be out of date, and so would having no part.
            latest = self.journal.latest(planned.task)
            follows = planned.advisory or (latest and latest.left_out)
            is_stale = follows and not upstream(self.plan, planned.task).isdisjoint(todo)
            if is_stale or not self.journal.is_finished(planned.task):
                todo.setdefault(planned.task, [])
        return todo

    def _as_agents_see(
        self, failure: CheckResult, verdict: Verdict, finding: Finding
    ) -> CheckResult:
        """Without the sealed tests, and without what already fails on the base."""
        evidence = verdict.dossier.evidence
        before = evidence and evidence.before_change(failure.name)
        is_acceptance = (
            verdict.dossier.story and failure.command in verdict.dossier.story.acceptance
        )
        if not before or before.passed or is_acceptance or finding.decision:
            before = None
        return self.seal.as_agents_see(failure, self.journal.synthesis, before)

    def _named_by_a_human(self, finding: Finding) -> list[str]:
        """The tasks of the agents that an answer names, besides the one that asked."""
        words = re.findall(r"\w[\w.-]*\w", finding.decision.reason) if finding.decision else ()
        named = {word.casefold() for word in words} - {(finding.agent or "").casefold()}
        return [task for agent, task in self._last_tasks.items() if agent.casefold() in named]

    def _behind(self, number: int, finding: Finding) -> list[str]:
        """Who builds a criterion, and who must name its test."""
        plan = self.journal.story_plan
        criterion = criteria_of(plan, self.story.title, self.story.bullets)[number - 1]
        provers = provers_of(criterion, plan, self.policy, self.tree.files())
        agents = {finding.agent, criterion.agent, *provers}
        if finding.decision and not criterion.agent:  # nobody was given it, so it may be anyone's
            agents |= {task.agent for task in self._writers if not task.dependencies}
        return [task for agent, task in self._last_tasks.items() if agent in agents]

    def _owners(self, finding: Finding) -> list[str]:
        if number := criterion_of(finding):
            return self._behind(number, finding)
        if finding.rule == "INCOMPLETE" and finding.about:
            return [task.task for task in self.plan if task.task == finding.about]
        if finding.rule == "STILL-USED" and (behind := self._behind_a_rename(finding.message)):
            return behind
        if finding.agent is None and finding.decision is None:
            return []  # caused by a person's commit or by the machine
        agent = finding.agent or (finding.path and self.policy.owner_of(finding.path))
        agent = None if agent == "orchestrator" else agent  # its question concerns every task
        tasks = [t for t in self.plan if (self.journal.author_of(t.task) or t.agent) == agent]
        if not agent:
            tasks = [t for t in self._writers if not finding.module or finding.module in t.modules]
        if finding.rule == "CONFLICT":
            held = (conflict for conflict in self.journal.conflicts if conflict.kind != "input")
            asked = {each.task for each in held if each.positions[0].text in finding.message}
            if about := [task.task for task in self.plan if task.task in asked]:
                return about
        wrote_it = [task for task in tasks if finding.path in self.journal.files_of(task.task)]
        delivered = [task for task in tasks if self.journal.files_of(task.task)]
        return [task.task for task in wrote_it[-1:] or delivered or tasks]

    def _to_blame(self, failure: CheckResult) -> list[str]:
        """The tasks whose work the output names; else all that wrote code."""
        if behind := self._behind_a_rename(failure.output):
            return behind
        files = {task.task: self.journal.files_of(task.task) for task in self._writers}
        said = f"{failure.command}\n{failure.output}"
        named = {task for task, paths in files.items() if any(_names(said, p) for p in paths)}
        if failure.name == SETUP:
            named |= {task for task, paths in files.items() if any(map(_MANIFEST.search, paths))}
        elif failure.exit_code != COMMAND_NOT_FOUND:
            named |= self._owners_of_code_in(failure.output)
            named |= {task for task, paths in files.items() if self._defines(paths, said)}
            if all(all(map(is_test_code, files[task])) for task in named):
                # A new test that fails may well be right about the code under it.
                named |= {needed for task in named for needed in upstream(self.plan, task)}
            named = named or {task for task, paths in files.items() if paths} or set(files)
        return [task for task in files if task in named]

    def _behind_a_rename(self, output: str) -> list[str]:
        """Those who still use an old name that the output holds. The rename itself is no fault."""
        words = set(re.findall(r"\w+", output))
        owners = {
            self.policy.owner_of(path)
            for rename in self.renames
            for path, _ in rename.places
            if rename.old in words and _names(output, path)
        }
        return [task for agent, task in self._last_tasks.items() if agent in owners]

    def tasks_for_renames(self) -> dict[str, list[str]]:
        """The tasks that ran before a rename in this round, and must follow it now."""
        todo: dict[str, list[str]] = {}
        journal = self.journal
        turns = Counter(each.task for each in journal.deliveries if each.round == journal.round)
        for rename in self.renames:
            writers = [each for each in journal.merged if rename.path in each.files]
            if not writers or writers[-1].round != journal.round:
                continue
            for agent, task in self._last_tasks.items():
                was_told = turns[task] and writers[-1].task in upstream(self.plan, task)
                is_free = turns[task] < 2 and journal.is_finished(task)
                if is_free and not was_told and agent in rename.owners(self.policy):
                    todo[task] = [f"The rename of `{rename.old}` is not finished in your files."]
        return todo

    @property
    def _last_tasks(self) -> dict[str, str]:
        return {self.journal.author_of(t.task) or t.agent: t.task for t in self._writers}

    def _owners_of_code_in(self, output: str) -> set[str]:
        """For files that no task changed. An old test is a requirement, and nobody's to mend."""
        delivered = {path for delivery in self.journal.deliveries for path in delivery.files}
        paths = {word.removeprefix("./") for word in re.findall(r"[\w./-]+\.\w+", output)}
        owners = {
            self.policy.owner_of(path)
            for path in paths - delivered
            if not is_test_code(path) and not _MANIFEST.search(path) and self.tree.entry(path)
        }
        first_tasks = {task.agent: task.task for task in reversed(self._writers)}
        return {task for agent, task in first_tasks.items() if agent in owners}

    def _defines(self, paths: list[str], output: str) -> bool:
        entries = (self.tree.entry(path) for path in paths if not is_test_code(path))
        texts = (self.tree.read(e).decode(errors="replace") for e in entries if e and e.is_file)
        symbols = {symbol for text in texts for symbol in _DEFINITION.findall(text)}
        return not symbols.isdisjoint(re.findall(r"\b(?:test_)?(\w+)", output))

    @property
    def _writers(self) -> list[PlannedTask]:
        return [task for task in self.plan if not task.advisory]


def _names(output: str, path: str) -> bool:
    name = posixpath.basename(path)
    return path in output or bool(re.search(rf"(?<![\w/.-]){re.escape(name)}\b", output))


def _feedback(finding: Finding, failure: CheckResult | None) -> str:
    place = f" at {finding.place}" if finding.place else ""
    lines = [f"{finding.rule}{place} ({finding.rule_text}): {finding.message}."]
    if failure:
        lines = [f"`{failure.command}` {failure.outcome}:", summary_of(failure.output)]
    if finding.decision or not failure:
        lines.append(f"{'A human answered' if finding.decision else 'To do'}: ")
        lines[-1] += finding.required_action
    return "\n".join(lines)
