"""The Jinja templates that prompts are written in."""

from functools import cache

import jinja2

from crewgate.agents.reply.fences import fenced
from crewgate.analysis import language_of
from crewgate.base.text import shorten


@cache
def templates_of(package: str) -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(package),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters.update(
        fenced=fenced, shorten=shorten, language=lambda path: language_of(path) or ""
    )
    return templates


def render(template: str, **values: object) -> str:
    """Renders a template from agents/templates/."""
    return templates_of("crewgate.agents").get_template(f"{template}.j2").render(values).strip()
