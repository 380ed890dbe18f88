"""The overview and the audit report, each as one page that loads nothing and runs nothing."""

import re
from typing import Any

import jinja2
import msgspec
from markupsafe import Markup, escape

from crewgate import __version__
from crewgate.base.text import counted, printable
from crewgate.records.cost import Cost
from crewgate.records.verdict import Basis

_UNITS = {"day": 86_400, "hour": 3600, "minute": 60}
_DAY = re.compile(r"\b\d{4}-\d\d-\d\d\b")


def to_html(document: dict[str, Any], project: str) -> str:
    """`document` is what `crewgate status --format json` prints, with or without a workflow."""
    return _render("overview" if "totals" in document else "workflow", document, project)


def audit_to_html(document: dict[str, Any], project: str) -> str:
    """`document` is what `crewgate report --format json` prints."""
    return _render("audit", document, project)


def _render(page: str, document: dict[str, Any], project: str) -> str:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("crewgate.reports"),
        autoescape=True,
        finalize=_shown,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    templates.filters |= {
        "counted": counted,
        "dated": _dated,
        "duration": _duration,
        "all_of": lambda rows, key: [item for row in rows for item in row[key]],
        "basis": lambda fields: msgspec.convert(fields, Basis).describe(),
        "cost_cells": lambda fields: msgspec.convert(fields, Cost).cells,
    }
    template = templates.get_template(f"{page}.html.j2")
    return template.render(document, project=project, version=__version__)


def _dated(text: object) -> Markup:
    """A browser would break a line at a date's hyphens."""
    return Markup(_DAY.sub(r"<time>\g<0></time>", str(escape(_shown(text)))))


def _duration(seconds: float) -> str:
    unit = next((name for name, length in _UNITS.items() if seconds >= 2 * length), None)
    return counted(round(seconds / _UNITS[unit] if unit else seconds), unit or "second")


def _shown(value: object) -> object:
    if hasattr(value, "__html__"):
        return value  # what a macro made, from values that came through here
    return "" if value is None else printable(str(value))
