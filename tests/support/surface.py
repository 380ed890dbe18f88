"""Lists what users can depend on, a fact a line, for whichever crewgate is imported.

A line that starts with `requires` names something that a caller must give.
"""

import inspect
import json
import re
import runpy
from pathlib import Path
from pkgutil import resolve_name

import yaml

import crewgate

ROOT = Path(crewgate.__file__).parents[2]
SCHEMAS = ("schemas/*.schema.json", "verdicts/*.schema.json")
# Names that the release's manual imports, besides those of the top package.
DOCUMENTED = (
    "crewgate.crews.layouts.MixedLayoutError",
    "crewgate.memory.memories.Memories",
    "crewgate.memory.memories.Memory",
    "crewgate.repository.snapshots.CommitSnapshot",
    "crewgate.starter.draft_files",
    "crewgate.tools.context.ToolContext",
    "crewgate.tools.definition.ToolError",
    "crewgate.tools.definition.tool",
    "crewgate.tools.fetching.fetch",
    "crewgate.tools.registry.register",
)
# Run in the fixture's repository, with `--format json`.
QUESTIONS = (
    "judge --base main --head go",
    "judge --base main --head reserve",
    "judge --base main --head broken --agent backend",
    "judge --base main --head waiting",
    "judge --base main --head approved --workflow APPROVED",
    "judge --base main --head no-such-branch",
    "status",
    "status APPROVED",
    "why landed",
    "why approved",
    "verify",
    "backtest --last 1",
    "validate",
)


def command_facts():
    script = runpy.run_path(str(Path(__file__).parents[2] / "scripts/write_commands.py"))
    for words, command in script["commands"]().items():
        yield f"{words}: exists"
        parameters = script["parameters"](command)
        arguments = [each for each in parameters if not each.option_strings]
        for each in parameters:
            [name] = each.option_strings or [f"argument {arguments.index(each) + 1}"]
            yield f"{words}: {name}"
            if "|" in (each.metavar or ""):
                yield from (
                    f"{words}: {name} {each.type(word)}" for word in each.metavar.split("|")
                )
            for variable in re.findall(r"Also read from `(\w+)`", each.help):
                yield f"{words}: ${variable}"
            if each.required:
                yield f"requires {words}: {name}"


def python_facts():
    exported = (f"crewgate.{name}" for names in crewgate._EXPORTS.values() for name in names)
    for name in (*exported, *DOCUMENTED):
        thing = resolve_name(name)
        yield f"{name}: exists"
        # crewgate builds the first three itself, and an exception takes any arguments.
        if not name.endswith(("Ctx", "ToolContext", ".Memory", "Error", "NeedHumanInput")):
            yield from _parameters(name, thing)
        for method, function in inspect.getmembers(thing, inspect.isfunction):
            if inspect.isclass(thing) and not method.startswith("_"):
                yield f"{name}.{method}: exists"
                yield from _parameters(f"{name}.{method}", function)


def _parameters(name, function):
    parameters = [p for p in inspect.signature(function).parameters.values() if p.name != "self"]
    for position, each in enumerate(parameters, 1):
        if each.kind in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY):
            yield f"{name}: {each.name}="
            if each.default is each.empty:
                yield f"requires {name}: {each.name}"
        if each.kind is each.POSITIONAL_OR_KEYWORD:
            yield f"{name}: argument {position} is {each.name}"


def mcp_facts(tools):
    """`tools` is the server's answer to `list_tools`."""
    for tool in tools:
        yield f"mcp {tool.name}: exists"
        schema = tool.input_schema
        yield from (f"mcp {tool.name}: {name}" for name in schema["properties"])
        yield from (f"requires mcp {tool.name}: {name}" for name in schema.get("required", ()))


def file_facts():
    for path in (path for pattern in SCHEMAS for path in ROOT.glob(pattern)):
        schema = json.loads(path.read_text())
        yield from (f"{path.name}: {key}" for key in _schema_keys(schema, schema, "", ()))
    for hook in yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text()):
        yield f"pre-commit: {hook['id']}"
    workflows = "".join(path.read_text() for path in ROOT.glob(".github/workflows/crewgate*.yml"))
    yield from (f"workflow: {name}" for name in re.findall(r"\b(?:vars|secrets)\.\w+", workflows))


def name_facts():
    """Environment variables and built-in rules."""
    files = [*ROOT.glob("bot/crewgate/**/*.py"), *ROOT.glob(".github/workflows/crewgate*.yml")]
    source = "".join(path.read_text() for path in files)
    yield from (f"variable: {name}" for name in re.findall(r"\bCREWGATE_\w+", source))
    schema = json.loads((ROOT / "schemas/policy.schema.json").read_text())
    statuses = schema["$defs"]["Settings"]["properties"]["statuses"]["anyOf"][0]
    yield from (f"rule: {name}" for name in statuses["properties"])


def _schema_keys(node, schema, path, seen):
    if not isinstance(node, dict):
        return
    if (ref := node.get("$ref")) and ref not in seen:
        yield from _schema_keys(schema["$defs"][ref.split("/")[-1]], schema, path, (*seen, ref))
    for key, child in node.get("properties", {}).items():
        yield f"{path}.{key}"
        if "_" not in key or not _has_camel_twin(key, node):
            yield from _schema_keys(child, schema, f"{path}.{key}", seen)
    choices = [*node.get("anyOf", ()), *node.get("oneOf", ()), *node.get("allOf", ())]
    for child in [*choices, node.get("items"), node.get("additionalProperties")]:
        yield from _schema_keys(child, schema, path, seen)


def _has_camel_twin(key, node):
    return re.sub("_(.)", lambda match: match[1].upper(), key) in node["properties"]


def answer_facts(question, result):
    yield f"crewgate {question}: exits with {result.code}"
    if result.out:
        keys = _document_keys(result.document, "")
        yield from (f"output of {question.split()[0]}: {key}" for key in keys)


def _document_keys(node, path):
    if isinstance(node, list):
        for child in node:
            yield from _document_keys(child, path)
    # A recorded verdict's keys are in its schema.
    elif isinstance(node, dict) and not path.endswith(".history"):
        for key, child in node.items():
            yield f"{path}.{key}"
            yield from _document_keys(child, f"{path}.{key}")
