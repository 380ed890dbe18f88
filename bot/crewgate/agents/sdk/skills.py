"""Chooses which of an agent's skills to call, and turns a text into that skill's input."""

import inspect
import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from pydantic import ValidationError

from crewgate.agents.sdk.context import Ctx
from crewgate.agents.sdk.errors import AgentConfigError, AgentError
from crewgate.agents.sdk.manifest import AgentManifest, Skill
from crewgate.base.text import one_line, suggestion


def skill_for(manifest: AgentManifest, wanted: str | None) -> Skill | None:
    """The skill to call, or None for the @on_message method. Raises AgentConfigError."""
    skills = manifest.skills
    if wanted is not None and wanted not in skills:
        fix = suggestion(wanted, skills) if skills else "it has none, so name none"
        raise AgentConfigError(f"{manifest.name} has no skill '{one_line(wanted, 60)}'; {fix}")
    if wanted is not None:
        return skills[wanted]
    if manifest.on_message or not skills:
        return None
    if len(skills) > 1:
        raise AgentConfigError(
            f"{manifest.name} has several skills; name one of {', '.join(skills)}"
        )
    return next(iter(skills.values()))


async def use_skill(
    skill: Skill, instance: object, message: str, named: Mapping[str, Any], ctx: Ctx
) -> str:
    try:
        values = dict(skill.input.model_validate(_input_of(skill, message, named)))
    except ValidationError as error:
        faults = "; ".join(f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors())
        keys = ", ".join(skill.input.model_fields) or "no key"
        raise AgentError(f"bad input for {skill.id} ({faults}); it takes {keys}") from None
    if "ctx" in inspect.signature(skill.method).parameters:
        values["ctx"] = ctx
    answer = await skill.method(instance, **values)
    if answer is None or isinstance(answer, str):
        return answer or ""
    return json.dumps(answer, indent=2, ensure_ascii=False, default=str)


def _input_of(skill: Skill, message: str, named: Mapping[str, Any]) -> dict[str, Any]:
    """A JSON object is the whole input. Other text fills the one parameter that is left."""
    with suppress(ValueError):
        if isinstance(whole := json.loads(message), dict):
            return whole
    fields = skill.input.model_fields
    given = {key: value for key, value in named.items() if key in fields}
    left = [key for key, field in fields.items() if field.is_required() and key not in given]
    return given | dict.fromkeys(left, message) if len(left) == 1 else given
