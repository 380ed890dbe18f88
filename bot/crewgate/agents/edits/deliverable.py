"""Checks that a task wrote its deliverable, in the required format."""

import json
from collections.abc import Mapping
from typing import Any

import yaml

from crewgate.agents.reply.actions import Answer, Refused, Write
from crewgate.agents.reply.parser import without_thinking
from crewgate.agents.task.assignment import Output
from crewgate.agents.task.workspace import Workspace
from crewgate.base.text import one_line
from crewgate.llm.model import Reply


def read_json(reply: Reply, output: Output) -> Answer:
    text = without_thinking(reply.text).strip()
    if text.startswith("```") and text.endswith("```"):
        text = text.partition("\n")[2].rstrip("`").strip()
    return Answer(edits=[Write(output.path, text + "\n")])


def require_output(output: Output, changes: Mapping[str, str | None], workspace: Workspace) -> None:
    """Raises Refused."""
    text = changes.get(output.path, workspace.text(output.path))
    if text is None:
        raise Refused(f"The task must deliver {output.path}. Write that file.")
    try:
        if output.format == "yaml":
            list(yaml.parse(text, Loader=yaml.SafeLoader))
        value = json.loads(text) if output.format == "json" else None
    except (ValueError, RecursionError, yaml.YAMLError) as error:
        problem = one_line(str(error), 200)
        raise Refused(f"{output.path} is not {output.format}: {problem}.") from None
    if output.schema is not None and (misfit := _misfit(value, output.schema)):
        raise Refused(f"{output.path} does not fit the schema: {one_line(misfit, 300)}.")
    if output.check:
        output.check(text)


def _misfit(value: object, schema: Mapping[str, Any]) -> str | None:
    import jsonschema
    from referencing import Registry
    from referencing.exceptions import Unresolvable

    # With an empty registry, no `$ref` is ever fetched.
    validator = jsonschema.Draft202012Validator(dict(schema), registry=Registry())
    try:
        error = jsonschema.exceptions.best_match(validator.iter_errors(value))
    except Unresolvable as fault:
        return f"the schema refers to {fault.ref}, which it does not hold"
    return f"at {error.json_path}, {error.message}" if error else None
