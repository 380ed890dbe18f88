"""`layers`: each layer becomes a module that may not import those above it or beside it."""

import posixpath
import re
from collections.abc import Mapping, Sequence
from itertools import permutations

from crewgate.analysis.files.languages import language_of
from crewgate.analysis.files.roles import is_test_code
from crewgate.base.documents import Document
from crewgate.contracts.globs import Globs, from_root, literal_glob
from crewgate.contracts.models import Check, LayerOrder, each_module
from crewgate.contracts.policy import LAYER, Module, Rule
from crewgate.records.base import Status
from crewgate.records.change import Snapshot


def layer_modules(
    orders: Sequence[LayerOrder], contracts: Mapping[str, Module], tree: Snapshot, source: Document
) -> list[Module]:
    """A layer that is nowhere in the tree has no paths, which the judge reports."""
    line = source.line(["pmo", "layers"])
    paths: dict[str, Globs] = {}
    rules: dict[str, list[Rule]] = {}
    for each in orders:
        names = [name for level in each.order for name in level]
        paths |= {name: _paths(name, contracts, tree) for name in names}
        for name, other in permutations(names, 2):
            if any(sample in paths[other] for sample in paths[name].samples().values()):
                problem = f"the layer {name} lies inside {other}; list layers that do not overlap"
                raise source.error(["pmo", "layers"], problem)
        for depth, level in enumerate(each.order):
            not_below = [name for above in each.order[: depth + 1] for name in above]
            for name in level:
                barred = [other for other in not_below if other != name]
                targets = [pattern for other in barred for pattern in paths[other].included]
                own = rules.setdefault(name, [])
                if targets:
                    own.append(_rule(each, name, targets, len(own), line))
    return [
        Module(
            name=LAYER + name,
            owner=None,
            paths=paths[name],
            paths_are_default=False,
            interfaces=(),
            rules=tuple(rules[name]),
            file=source.path,
            line=line,
        )
        for name in paths
    ]


def _rule(order: LayerOrder, name: str, targets: list[str], earlier: int, line: int) -> Rule:
    stated = " > ".join(" | ".join(level) for level in order.order)
    modules = [re.sub(r"\\(.)", r"\1", target) for target in targets]
    return Rule(
        id=f"LAYERS-{earlier + 1}" if earlier else "LAYERS",
        text=f"Imports of a layer above or beside {name}, in the order {stated}",
        forbidden=True,
        check=Check(imports=each_module(modules), indirect=order.indirect),
        excepted=Globs(order.except_),
        status=Status(order.status),
        line=line,
    )


def _paths(name: str, contracts: Mapping[str, Module], tree: Snapshot) -> Globs:
    """A contract's module, a path, or what an import calls a package or a file."""
    if name in contracts:
        return contracts[name].paths
    if "/" in name or tree.entry(name):
        return Globs([from_root(name)])
    path = name.removesuffix(".*").replace(".", "/")
    near = (f"{root}{path}{end}" for root in ("", "src/") for end in ("", ".py"))
    if found := next(filter(tree.entry, near), None):
        return Globs([literal_glob(found)])
    ending = re.compile(rf"(?:.*?/)??{re.escape(path)}(?=/)")
    code = [file for file in tree.files() if language_of(file) and not is_test_code(file)]
    folders = {match[0] for file in code if (match := ending.match(file))}
    files = {file for file in code if posixpath.splitext(file)[0].endswith(f"/{path}")}
    places = folders or files
    return Globs(map(literal_glob, places) if len(places) == 1 else [])
