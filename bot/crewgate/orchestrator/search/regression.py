"""After a search has fixed a bug, turns the example that showed it into a test, with no model."""

import ast
import posixpath
import re
import shlex
from collections import Counter
from collections.abc import Sequence

from crewgate.contracts.policy import Perimeter
from crewgate.crews.examples import script_of
from crewgate.crews.story import Story
from crewgate.orchestrator.context import Run
from crewgate.records.change import Entry, Snapshot
from crewgate.records.dossier import Delivery, Outcome, PlannedTask
from crewgate.sandbox import Sandbox, SetupFailed

_TEST_FILE = re.compile(r"(?:^|/)test_\w+\.py$")


def regression_test(run: Run, task: PlannedTask) -> Delivery | None:
    """The delivery of a `fromExample` task, or None if a model must write the test."""
    journal, story, fix = run.journal, run.config.story, run.journal.fix
    details = run.crew.tasks[task.task]
    is_due = details.from_example and fix and fix.task in task.dependencies
    if not is_due or task.advisory or journal.todo[task.task] or journal.files_of(task.task):
        return None
    done = task.ended(journal.round, Outcome.NOTHING_TO_DO)
    if not (scripts := _scripts(story, journal.deliveries)):
        return done.model_copy(update={"note": "a test that shows the bug is there already"})
    start, perimeter = journal.synthesis, run.perimeter(task.agent)
    path = _path(story.id, run.tree(start), perimeter)
    text = _text(story.id, scripts)
    if path is None or not _passes(run.sandbox, journal.base, start, path, text):
        return None
    note = "the story's example, as a test"
    done = done.model_copy(update={"outcome": Outcome.DELIVERED, "note": note, "files": [path]})
    blob = run.repository.text("hash-object", "-w", "--stdin", stdin=text.encode())
    entry = Entry("100644", blob)
    tree = run.repository.write_tree(start, {path: entry})
    return done.model_copy(update={"commit": run.synthesis.commit(tree, start, [done])})


def _scripts(story: Story, deliveries: Sequence[Delivery]) -> list[str]:
    accepted = filter(None, map(script_of, story.acceptance))
    return [*story.failed_examples(deliveries), *accepted]


def _path(workflow: str, tree: Snapshot, perimeter: Perimeter) -> str | None:
    """A new file in the folder that holds most of the agent's tests."""
    own = (path for path in tree.files() if _TEST_FILE.search(path) and path in perimeter)
    folders = Counter(map(posixpath.dirname, own))
    paths = (posixpath.join(each, f"{_name(workflow)}.py") for each, _ in folders.most_common())
    return next((path for path in paths if path in perimeter and not tree.entry(path)), None)


def _text(workflow: str, scripts: Sequence[str]) -> str:
    imports: dict[str, None] = {}
    tests = []
    for number, script in enumerate(scripts, 1):
        statements = ast.parse(script).body
        tops = [each for each in statements if isinstance(each, ast.Import | ast.ImportFrom)]
        imports |= dict.fromkeys(map(ast.unparse, tops))
        name = _name(workflow) + (f"_{number}" if len(scripts) > 1 else "")
        test = ast.parse(f"def {name}(): pass").body[0]
        assert isinstance(test, ast.FunctionDef)
        test.body = [each for each in statements if each not in tops] or test.body
        tests.append(ast.unparse(test))
    return "\n\n\n".join(filter(None, ["\n".join(imports), *tests])) + "\n"


def _passes(sandbox: Sandbox, base: str, commit: str, path: str, text: str) -> bool:
    try:
        with sandbox.copy_of(commit, {path: text}, setup_of=base) as copy:
            command = f"python3 -m pytest -q {shlex.quote(f'./{path}')}"
            return copy.run(command, sandbox.timeout)[0] == 0
    except SetupFailed:
        return False


def _name(workflow: str) -> str:
    return "test_" + re.sub(r"\W", "_", workflow, flags=re.ASCII).lower()
