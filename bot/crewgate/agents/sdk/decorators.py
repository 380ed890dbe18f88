"""@agent, @orchestrated, @skill and @on_message. Each checks what it is given, at load."""

import inspect
import re
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from crewgate.agents.sdk.errors import AgentConfigError
from crewgate.agents.sdk.manifest import HOOK, AgentManifest, Method, Skill, accepts, name_of
from crewgate.base.errors import CrewgateError
from crewgate.tools.definition import Tool, input_model

C = TypeVar("C", bound=type)
M = TypeVar("M", bound=Method)

_ID = re.compile(r"[\w-]+(\.[\w-]+)*", re.ASCII)
_ORCHESTRATED, _SKILL, _ON_MESSAGE = "__orchestrated__", "__skill__", "__on_message__"


def agent(
    *,
    name: str,
    version: str,
    description: str,
    tools_required: Iterable[str | Tool] = (),
    datasources: Iterable[str] = (),
    tools_requiring_approval: Iterable[str | Tool] = (),
) -> Callable[[C], C]:
    """Declare a class as an agent. A tool is a registered name, or a function under `@tool`."""
    for key, text in {"name": name, "version": version, "description": description}.items():
        _require_text(f"@agent's {key}", text)
    tools = _listed("tools_required", tools_required, (str, Tool))
    guarded = _listed("tools_requiring_approval", tools_requiring_approval, (str, Tool))
    sources = _listed("datasources", datasources, (str,))
    if odd := [each for each in sources if not _ID.fullmatch(each)]:
        raise AgentConfigError(f"'{odd[0]}' names no datasource: give its file's bare name")
    guarded_names = frozenset(map(name_of, guarded))
    if strays := sorted(guarded_names.difference(map(name_of, tools))):
        raise AgentConfigError(f"{strays[0]} needs approval, and is not in tools_required: add it")

    def declare(cls: C) -> C:
        _require_class("@agent", cls)
        if not accepts(cls):
            raise AgentConfigError(
                f"{cls.__name__}.__init__ may take no argument: crewgate calls it"
            )
        prompt = getattr(cls, _ORCHESTRATED, {}).get("system_prompt")
        skills, on_message = _handlers(cls)
        _check_entry(cls, prompt is not None, bool(skills or on_message))
        identity = (cls, name, version, description)
        manifest = AgentManifest(
            *identity, tools, sources, guarded_names, prompt, skills, on_message
        )
        cls.__crewgate_manifest__ = manifest  # type: ignore[attr-defined]
        return cls

    return declare


def orchestrated(*, system_prompt: str) -> Callable[[C], C]:
    """Let crewgate plan each task from `system_prompt`, and carry the plan out."""
    _require_text("@orchestrated's system_prompt", system_prompt)

    def mark(cls: C) -> C:
        _require_class("@orchestrated", cls)
        setattr(cls, _ORCHESTRATED, {"system_prompt": system_prompt})
        return cls

    return mark


def skill(id: str, description: str = "") -> Callable[[M], M]:
    """An entry point whose input is its parameters, besides `self` and `ctx`."""
    if not (isinstance(id, str) and _ID.fullmatch(id)):
        raise AgentConfigError('@skill takes a dotted id, as in @skill("notes.write")')

    def mark(method: M) -> M:
        _require_async(f'@skill("{id}")', method)
        setattr(method, _SKILL, (id, description or inspect.getdoc(method) or ""))
        return method

    return mark


def on_message(method: M) -> M:
    """The entry point for free text."""
    _require_async("@on_message", method)
    if not accepts(method, "self", "message", "history", "ctx"):
        raise AgentConfigError(f"{method.__qualname__} must take (self, message, history, ctx)")
    setattr(method, _ON_MESSAGE, True)
    return method


def _handlers(cls: type) -> tuple[dict[str, Skill], Method | None]:
    methods = [method for _, method in inspect.getmembers_static(cls, inspect.isfunction)]
    skills: dict[str, Skill] = {}
    for method in (each for each in methods if hasattr(each, _SKILL)):
        id, description = getattr(method, _SKILL)
        if id in skills:
            raise AgentConfigError(f"{cls.__name__} has two skills named {id}: rename one")
        try:
            skills[id] = Skill(id, description, method, input_model(method, ("self", "ctx")))
        except CrewgateError as error:
            raise AgentConfigError(f"the skill {id}: {error}") from None
    listeners = [method for method in methods if hasattr(method, _ON_MESSAGE)]
    if len(listeners) > 1:
        raise AgentConfigError(f"{cls.__name__} may have only one @on_message")
    return skills, next(iter(listeners), None)


def _check_entry(cls: type, is_orchestrated: bool, has_handlers: bool) -> None:
    if is_orchestrated and has_handlers:
        raise AgentConfigError(
            f"{cls.__name__}: @orchestrated is mutually exclusive with @skill and @on_message "
            "(mutuellement exclusif); remove it, or them"
        )
    if not (is_orchestrated or has_handlers):
        raise AgentConfigError(
            f"{cls.__name__} has no handler: give it a @skill or an @on_message, "
            "or put @orchestrated below @agent"
        )
    hook: Any = inspect.getattr_static(cls, HOOK, None)
    forms = (("self", "step_results"), ("self", "step_results", "ctx"))
    if inspect.isfunction(hook) and not any(accepts(hook, *form) for form in forms):
        raise AgentConfigError(
            f"{cls.__name__}.{HOOK} must take (self, step_results), and ctx or not"
        )


def _listed(key: str, given: object, kinds: tuple[type, ...]) -> tuple[Any, ...]:
    items = tuple(given) if isinstance(given, Iterable) and not isinstance(given, str) else None
    if items is None or not all(isinstance(item, kinds) for item in items):
        raise AgentConfigError(f'{key} must be a list of names, as in {key}=["one", "two"]')
    return items


def _require_text(what: str, given: object) -> None:
    if not (isinstance(given, str) and given.strip()):
        raise AgentConfigError(f"{what} must be a non-empty string")


def _require_class(decorator: str, target: object) -> None:
    if not inspect.isclass(target):
        raise AgentConfigError(f"{decorator} goes on a class, not on a {type(target).__name__}")


def _require_async(decorator: str, target: object) -> None:
    if not inspect.iscoroutinefunction(target):
        raise AgentConfigError(f"{decorator} goes on an `async def` method")
