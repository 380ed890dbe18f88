"""A verdict as Markdown: status, reason and required action first."""

import jinja2

from crewgate.base.text import counted, shorten
from crewgate.records.base import to_yaml
from crewgate.records.cost import with_total
from crewgate.records.verdict import Verdict
from crewgate.reports import escaping

_FINDINGS_SHOWN = 50


def environment(package: str) -> jinja2.Environment:
    """For `package`'s templates. Every `{{ value }}` is escaped, so none can be forgotten."""
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(package),
        finalize=escaping.text,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    templates.filters.update(
        text=escaping.text,
        code=escaping.code,
        block=escaping.block,
        counted=counted,
        shorten=shorten,
        with_total=with_total,
    )
    return templates


def to_markdown(verdict: Verdict) -> str:
    canonical = to_yaml({"pmo_verdict": verdict.pmo_verdict.document()})
    template = environment("crewgate.reports").get_template("verdict.md.j2")
    return template.render(verdict=verdict, canonical=canonical, shown=_FINDINGS_SHOWN)
