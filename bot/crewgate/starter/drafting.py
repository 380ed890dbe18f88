"""Drafts the files that a repository lacks to be governed."""

import math
from collections.abc import Iterator
from itertools import chain, count

import jinja2
import yaml

from crewgate.base.text import one_line
from crewgate.contracts.loader import SETTINGS_FILES, load_policy
from crewgate.crews.loader import crew_paths, shipped_crew_path
from crewgate.forge.workflows import workflows_for
from crewgate.records.change import Snapshot
from crewgate.records.names import as_name
from crewgate.starter.areas import share_out
from crewgate.starter.commands import commands_for
from crewgate.starter.habits import habits_of
from crewgate.starter.layout import Layout
from crewgate.starter.manifests import Project

CREW = "crews/delivery.yaml"
STORY_TEMPLATE = "stories/US-1.md.example"


def draft_files(
    tree: Snapshot, source: str | None = None, gate: bool = False, origin: str | None = None
) -> dict[str, str]:
    """The text of each file that `tree` lacks, by path. The same tree gives the same files.

    `source` is where the forge's workflows install crewgate from. Without one they need a
    wheel, which `start` adds. With `gate`, only the policy and the workflows are drafted.
    `origin` is the remote's address, which tells the forge.
    """
    layout = Layout.of(tree)
    files = {} if gate else dict(sorted(_contracts(tree, layout)))
    example = "make test"
    if not any(map(tree.entry, SETTINGS_FILES)):
        commands = commands_for(Project(tree, layout))
        files[SETTINGS_FILES[0]] = _render("pmo.yaml", commands=commands, has_crew=not gate)
        example = next(iter(commands.checks.values()), example)
    if not gate:
        # A second crew would stop `run` from taking the only one.
        if not crew_paths(tree):
            files[CREW] = shipped_crew_path("delivery").read_text(encoding="utf-8")
        files[STORY_TEMPLATE] = _render("story.md", example=example)
    files |= workflows_for(tree, source, not gate, origin).missing_from(tree)
    return {path: text for path, text in files.items() if not tree.entry(path)}


def _contracts(tree: Snapshot, layout: Layout) -> Iterator[tuple[str, str]]:
    policy = load_policy(tree)
    # Without case, as many disks ignore it.
    used = {"pmo", *(module.name.lower() for module in policy.modules)}
    used |= {
        path.lower().removeprefix("contracts/").removesuffix(".yaml")
        for path in tree.files("contracts")
    }
    for area in share_out(layout, policy):
        stem = as_name(f"{area.name} module").removesuffix("-module")[:50]
        names = chain([stem], (f"{stem}-{number}" for number in count(2)))
        name = next(name for name in names if name.lower() not in used)
        used.add(name.lower())
        habits = habits_of(tree, area.files) if area.is_source else None
        yield (
            f"contracts/{name}.yaml",
            _render("contract.yaml", name=name, area=area, habits=habits),
        )


def _render(template: str, **values: object) -> str:
    return _TEMPLATES.get_template(f"{template}.j2").render(values)


def _quoted(text: str) -> str:
    return yaml.safe_dump(text, default_style='"', allow_unicode=True, width=math.inf).rstrip("\n")


_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("crewgate.starter"),
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    keep_trailing_newline=True,
)
_TEMPLATES.filters.update(quoted=_quoted, comment=one_line)
