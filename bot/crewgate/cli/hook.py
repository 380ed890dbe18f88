"""`crewgate hook`: what `.pre-commit-hooks.yaml` and the coding agents' hooks run."""

import json
import sys
from enum import StrEnum

from crewgate.cli import output
from crewgate.cli.options import Format, Parser, one_of


class Stage(StrEnum):
    COMMIT = "pre-commit"
    PUSH = "pre-push"
    CLAUDE = "claude"
    CURSOR = "cursor"
    COPILOT = "copilot"
    CODEX = "codex"
    GEMINI = "gemini"
    OPENCODE = "opencode"


def add_to(parent: Parser) -> None:
    parser = parent.command("hook", command)
    parser.argument("stage", metavar="|".join(Stage), type=one_of(Stage))
    parser.option("--base", "REF", "Where the change would land. Default: main.")
    parser.option("--agent", "ID", "Treat the whole change as this agent's.")
    parser.formats(Format.TEXT)


def command(stage: Stage, base: str | None, agent: str | None, form: Format) -> None:
    """Judge what is about to be committed or pushed. Only NON_CONFORME stops it, with exit 1.

    Given a coding agent, it answers that agent's JSON event on standard input: see `init --hooks`.
    """
    # Each half imports what it needs, as an agent's hook runs around every tool.
    if stage in (Stage.COMMIT, Stage.PUSH):
        from crewgate.cli.git_hook import judge_and_exit

        judge_and_exit(stage is Stage.PUSH, base, agent, form)
    from crewgate.cli.agent_hook import answer

    output.write(json.dumps(answer(stage.value, sys.stdin.buffer.read(), base, agent)) + "\n")
