"""Turns a CrewAI config folder into the files of a crew."""

import json
import posixpath
from pathlib import Path
from typing import Any

from pydantic.alias_generators import to_snake

from crewgate.crews.advice import is_cloud_model
from crewgate.crews.checking import Warn
from crewgate.crews.factory import crew_document
from crewgate.crews.files import DiskFiles
from crewgate.crews.layouts import GROUPS, CrewFileNotFoundError, CrewSource, yaml_file
from crewgate.crews.loader import parse_crew
from crewgate.crews.models import Agent, Task
from crewgate.records.base import to_yaml

_ANY_OUTPUT = "What the description asks for"


def import_crewai(folder: Path, name: str, warn: Warn) -> dict[str, str]:
    """The text of each file, by its name. What has no meaning here is left out, with a warning."""
    source = _read(folder, name)
    for group, model in (("agents", Agent), ("tasks", Task)):
        members = source.value[group]
        for member, keys in members.items() if isinstance(members, dict) else ():
            if isinstance(keys, dict):
                _translate(keys, [group, member], source, warn)
                for key in [key for key in keys if to_snake(key) not in model.model_fields]:
                    del keys[key]
                    problem = f"'{key}' has no effect in crewgate, and is left out"
                    warn(str(source.error([group, member, key], problem)))
    document = crew_document(parse_crew(source, DiskFiles(), warn, strict_tools=False))
    groups = {f"{group}.yaml": to_yaml(document.pop(group)) for group in GROUPS}
    return {"crew.yaml": to_yaml(document), **groups}


def _read(folder: Path, name: str) -> CrewSource:
    place, names = folder.as_posix(), DiskFiles().names(str(folder)) or []
    source = CrewSource(place, json.dumps({"name": name, "goal": "Deliver the story"}), name)
    for group in GROUPS:
        if (path := yaml_file(place, names, group)) is None:
            problem = "there is no such file; name the folder that holds agents.yaml and tasks.yaml"
            raise CrewFileNotFoundError(posixpath.join(place, f"{group}.yaml"), None, problem)
        source.add((group,), path, Path(path).read_bytes())
    return source


def _translate(keys: dict[str, Any], location: list[str], source: CrewSource, warn: Warn) -> None:
    if isinstance(model := keys.get("llm"), str):
        provider, _, local = model.strip().partition("/")
        if provider in ("ollama", "ollama_chat"):
            keys["llm"] = local
        elif (local or is_cloud_model(provider)) and not provider.startswith("openai:"):
            del keys["llm"]
            problem = f"{model.strip()} is a cloud provider's model, and is left out"
            fix = "name an Ollama model as the agent's `llm`, or pass --model"
            warn(str(source.error([*location, "llm"], f"{problem}; {fix}")))
    if isinstance(keys.get("context"), list):
        keys["dependencies"] = keys.pop("context")
    if isinstance(keys.get("output_file"), str):
        keys["deliverable"] = {"path": keys.pop("output_file")}
    if location[0] == "tasks" and not str(keys.get("expected_output") or "").strip():
        keys["expected_output"] = _ANY_OUTPUT
        problem = f"the task expects no output, so it gets '{_ANY_OUTPUT}'"
        warn(str(source.error([*location, "expected_output"], problem)))
