"""`crewgate rules`."""

from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

from crewgate.base.text import counted, one_line
from crewgate.cli.options import Format, Parser, add_model_options
from crewgate.cli.output import say, show, table
from crewgate.contracts.loader import load_policy
from crewgate.llm.model import Connection, Model, Tuning
from crewgate.repository.git import Repository
from crewgate.repository.snapshots import WorkTreeSnapshot
from crewgate.starter.prose.drafting import WrittenRules, draft_rules
from crewgate.starter.writing import add_file


def add_to(parent: Parser) -> None:
    parser = parent.command("rules", command)
    add_model_options(parser, Connection.timeout, "For the sentences that crewgate cannot read")
    parser.formats(Format.TEXT)


def command(
    model: str | None, timeout: float, context: int | None, allow_remote: bool, form: Format
) -> None:
    """Draft rules from AGENTS.md and the like, and list the sentences that have none."""
    with Repository(Path.cwd()) as repository, ExitStack() as cleanup:
        connection = Connection(allow_remote, timeout, context)
        rules = write_rules(repository, _connect(model, connection, cleanup) if model else None)
    lines = list(describe(rules)) or ["AGENTS.md and the like give no order that lacks a rule."]
    if rules.unchecked:
        rows = [(one_line(each.source), one_line(each.text, 100)) for each in rules.unchecked]
        lines += ["", "No rule was drafted for:", *table(rows, "  ")]
    show(rules.document(), lines, form)


def write_rules(repository: Repository, model: Model | None = None) -> WrittenRules:
    tree = WorkTreeSnapshot(repository)
    rules = draft_rules(repository, tree, load_policy(tree), model, say)
    if rules.checked:
        add_file(repository, rules.draft.path, rules.draft.text())
    return rules


def describe(rules: WrittenRules) -> Iterator[str]:
    draft, total = rules.draft, len(rules.checked) + len(rules.unchecked)
    if total:
        share = f"{len(rules.checked)} of your {counted(total, 'written rule')} can be enforced"
        yield f"{share}, by {draft.path}:" if rules.checked else f"{share} as they are."
    rows = []
    for entry in draft.entries:
        refused = f"would have refused {len(draft.refused_by(entry))} of {draft.past.landings}"
        state = refused + (", so it is off" if entry.get("status") == "OFF" else "")
        row = (entry["id"], one_line(entry["source"]), one_line(entry["text"], 70))
        rows.append((*row, state) if draft.past.landings else row)
    yield from table(rows, "  ")


def _connect(name: str, connection: Connection, cleanup: ExitStack) -> Model:
    # The clients are slow to import, and most drafts need none.
    from crewgate.cli.progress import PlainProgress
    from crewgate.llm.servers import Servers

    return Servers(connection, PlainProgress(), cleanup).model(name, None, Tuning())
