"""The overview as one page that loads nothing and runs nothing."""

from typing import Any

import jinja2

from crewgate import __version__
from crewgate.records.verdict import Basis
from crewgate.text import counted, printable


def to_html(document: dict[str, Any], project: str) -> str:
    """`document` is what `crewgate status --format json` prints, with or without a workflow."""
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("crewgate.reports"),
        autoescape=True,
        finalize=_shown,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    templates.filters["counted"] = counted
    templates.filters["basis"] = lambda fields: Basis.model_validate(fields).describe()
    name = "overview.html.j2" if "totals" in document else "workflow.html.j2"
    return templates.get_template(name).render(document, project=project, version=__version__)


def _shown(value: object) -> object:
    if hasattr(value, "__html__"):
        return value  # what a macro made, from values that came through here
    return "" if value is None else printable(str(value))
