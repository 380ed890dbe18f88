"""What a plan will need a human for: DEPENDENCY and INTERFACE, asked before the work.

A decision on one of these findings also holds for the finding that the work then raises.
"""

import re
from collections.abc import Iterator
from contextlib import suppress

from crewgate.analysis import Facts, Unreadable
from crewgate.analysis.inventory import Inventory
from crewgate.analysis.packages.names import as_registered
from crewgate.base.text import one_line
from crewgate.contracts.policy import PUBLIC, Module
from crewgate.pmo.case import Case
from crewgate.pmo.findings import built_in
from crewgate.records.base import Status
from crewgate.records.plan import Package, PlannedBreak
from crewgate.records.verdict import Finding


def questions_on_the_plan(case: Case) -> Iterator[Finding]:
    if (plan := case.dossier.story_plan) is None:
        return
    for package in plan.packages:
        if name := _new_name(case, package):
            yield built_in(
                "DEPENDENCY",
                Status.ESCALADE,
                f"the plan needs {name}, a package that the base does not declare",
                f"check that {name} exists, is the package meant and is wanted, then approve it; "
                "or reject it, so that the story is planned without",
                path=package.manifest,
                agent=case.policy.owner_of(package.manifest),
                about=name,
            )
    for broken in plan.all_breaks:
        subject = broken.name or broken.path
        for module in case.policy.modules_at(broken.path):
            if _is_guarded(broken, module):
                yield built_in(
                    "INTERFACE",
                    Status.ESCALADE,
                    f"the plan breaks {subject}: {one_line(broken.change, 500)}",
                    f"approve the change to {subject} if its callers and implementers can follow; "
                    f"or reject it, to have {subject} kept as it was",
                    path=broken.path,
                    agent=module.owner,
                    module=module.name,
                    about=broken.about,
                )


def _new_name(case: Case, package: Package) -> str | None:
    """As DEPENDENCY spells it. None if the base declares it."""
    name = package.name
    with suppress(Unreadable):
        file = case.before.file(package.manifest) or Facts(package.manifest, b"")
        ecosystem = file.manifest.ecosystem
        name = as_registered(name, ecosystem)
        if Inventory(case.before).declares({name}, ecosystem):
            return None
    return one_line(name, 214)


def _is_guarded(broken: PlannedBreak, module: Module) -> bool:
    parts = (broken.name or "").split(".")
    if PUBLIC in module.interfaces:
        return not parts[-1].startswith("_") or parts[-1].endswith("__")
    listed = (re.findall(r"[\w$]+", interface) for interface in module.interfaces)
    return any(words[-1] in parts for words in listed if words)
