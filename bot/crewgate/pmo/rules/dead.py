"""DEAD-RULE: a contract that is not read, or a rule that misses the files that it is meant for."""

import posixpath
from collections import defaultdict
from collections.abc import Iterator
from itertools import product

from msgspec import structs

from crewgate.analysis import is_code, language_of
from crewgate.analysis.files.languages import suffix_of
from crewgate.analysis.files.roles import is_entry_point
from crewgate.analysis.files.source import folders_above
from crewgate.contracts.globs import Globs, from_root
from crewgate.contracts.loader import SETTINGS_FILES
from crewgate.contracts.policy import LAYER, Module, is_contract_path
from crewgate.contracts.slips import is_slip, nearly_matching
from crewgate.contracts.unread import unread_files
from crewgate.pmo.case import Case
from crewgate.pmo.findings import built_in
from crewgate.pmo.rules.bans import Bans
from crewgate.records.base import Status
from crewgate.records.change import FileChange
from crewgate.records.verdict import Finding


def dead_rules(case: Case) -> Iterator[Finding]:
    folders = {folder for file in case.files for folder in folders_above(file.path)}
    for path, cause, remedy in unread_files(case.change.after, folders):
        message = f"{path} holds rules that are not applied: {cause}"
        status = Status(case.policy.settings.unchecked)
        yield built_in("DEAD-RULE", status, message, remedy, path=path)
    # A human sees a change to a contract in any case.
    changed = set() if case.is_whole_tree else {file.path for file in case.files}
    has_code = any(is_code(file.path) for file in case.files)
    deleted = {file.path for file in case.files if not file.new}
    for module, paths in case.touched:
        if module.file not in changed and not module.paths_are_default and deleted & {*paths}:
            yield from _emptied(case, module, set(paths))
    if changed.isdisjoint(SETTINGS_FILES):
        yield from _misspelt_settings(case)
    yield from _renamed_targets(case, changed)
    for module in case.policy.modules:
        if module.file in changed:
            continue
        if module.name.startswith(LAYER):
            yield from _missing_layer(case, module) if has_code else ()
        elif is_contract_path(module.file) and (module.rules or module.interfaces):
            # An inherited contract is written for many repositories, and need not fit this one.
            yield from _misspelt(case, module)


def _emptied(case: Case, module: Module, inside: set[str]) -> Iterator[Finding]:
    """The paths whose last file the change takes away."""
    gone = [file for file in case.files if file.path in inside and not file.new]
    left = module.paths.files_in(case.change.after)
    added = [file for file in case.files if not file.old and file.path not in inside]
    for pattern in module.paths.included:
        globs = Globs([pattern])
        lost = [file for file in gone if file.path in globs]
        if not lost or any(path in globs for path in left):
            continue
        message = f"{pattern}, of {module.name} in {module.file}, no longer matches any file"
        if successor := _successor(lost, added, is_last=not left):
            # Files that leave a contract which only names their owner escape no rule.
            escapes = module.rules or module.interfaces or module.approvers or module.approvals
            status = Status.ESCALADE if escapes else Status.RESERVE
            message = f"{message}, and does not cover {successor}"
        elif not left and (module.rules or module.interfaces):
            status = Status.RESERVE
        else:
            continue
        action = f"give {module.name} its new paths in {module.file}, or remove it there"
        yield built_in("DEAD-RULE", status, message, action, module=module.name, about=pattern)


def _successor(lost: list[FileChange], added: list[FileChange], is_last: bool) -> str | None:
    """An added file that seems to take the place of a lost one."""
    names, contents = {posixpath.basename(file.path) for file in lost}, {file.old for file in lost}
    moved = (
        file for file in added if file.new in contents or posixpath.basename(file.path) in names
    )
    suffixes = {suffix_of(file.path) for file in lost} if is_last else set()
    rewritten = (file for file in added if suffix_of(file.path) in suffixes)
    file = next(moved, None) or next(rewritten, None)
    return file.path if file else None


def _renamed_targets(case: Case, changed: set[str]) -> Iterator[Finding]:
    """What an `imports` check forbids moves, and may then be imported under its new name."""
    code = [file for file in case.files if language_of(file.path)]
    gone = [file for file in code if not file.new and not is_entry_point(file.path)]
    added = [file for file in code if not file.old]
    if not (gone and added):
        return
    for module in case.policy.modules:
        is_stated = module.file not in changed and not module.name.startswith(LAYER)
        for rule in module.rules if is_stated else ():
            if not (rule.check and rule.check.imports):
                continue
            bans, lost = Bans(case.before, rule.check.imports), defaultdict(list)
            for file in gone:
                if (part := bans.named_part(file.path)) and not case.change.after.entry(part):
                    lost[part].append(file)
            for part, files in lost.items():
                free = [file for file in added if not bans.named_part(file.path)]
                if successor := _successor(files, free, is_last=False):
                    message = f"{rule.id} forbids imports of {part}, which moves to {successor}"
                    action = f"give the rule the new name at {module.file}:{rule.line}"
                    about = f"{module.name}/{rule.id}: {part}"
                    yield built_in(
                        "DEAD-RULE", Status.ESCALADE, message, action, path=successor, about=about
                    )


def _missing_layer(case: Case, module: Module) -> Iterator[Finding]:
    trees = (case.change.after, case.change.before)
    if any(module.paths.is_in(tree) for tree in trees):
        return
    name = module.name.removeprefix(LAYER)
    yield built_in(
        "DEAD-RULE",
        Status(case.policy.settings.unchecked),
        f"the layer {name} names no contract, and no single folder or file",
        f"give its path from the repository's root at {module.file}:{module.line}, or remove it",
        about=module.name,
    )


def _misspelt(case: Case, module: Module) -> Iterator[Finding]:
    place = f"{module.file}:{module.line}"
    if not module.paths.included:
        message = f"the paths of {module.name} only exclude, and so match no file"
        action = f"start the paths at {place} with '**'"
        status = Status(case.policy.settings.unchecked)
        yield built_in("DEAD-RULE", status, message, action, module=module.name)
    for finding in _near_misses(case, module.paths, module.name, place):
        yield structs.replace(finding, module=module.name)


def _misspelt_settings(case: Case) -> Iterator[Finding]:
    """A slip in any other path of the policy makes it stricter, and is soon noticed."""
    settings = case.policy.settings
    for key, patterns in settings.guarded_paths.items():
        yield from _near_misses(case, Globs(patterns), key, "contracts/pmo.yaml")
    agents = {
        agent for file in case.files if settings.agents for agent in case.agents_of(file.path)
    }
    for written, agent in product(settings.agents, sorted(agents - settings.agents.keys())):
        is_known_otherwise = settings.agents[written].authors or settings.agents[written].branches
        if not is_known_otherwise and is_slip(written.casefold(), agent.casefold()):
            yield built_in(
                "DEAD-RULE",
                Status(settings.unchecked),
                f"the policy limits the agent {written}, and this work is by {agent}",
                "correct the name under `agents` in contracts/pmo.yaml",
                about=written,
            )


def _near_misses(case: Case, globs: Globs, owner: str, place: str) -> Iterator[Finding]:
    """A path that matches nothing, and would match a changed file but for a slip."""
    trees = (case.change.after, case.change.before)
    for pattern in globs.included:
        if trees[0].entry(from_root(pattern).removesuffix("/**")):  # as for most, so it is quick
            continue
        outside = [file.path for file in case.files if file.path not in globs]
        near = nearly_matching(pattern, outside)
        if near and not any(map(Globs([pattern]).is_in, trees)):
            yield built_in(
                "DEAD-RULE",
                Status(case.policy.settings.unchecked),
                f"{pattern}, of {owner}, matches no file, not even {near[0]}: "
                "a path starts at the repository's root, and its case and spelling count",
                f"correct the path at {place}",
                about=pattern,
            )
