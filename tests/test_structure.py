"""Rules on crewgate's own source that its contracts cannot state."""

import ast
from collections import Counter, defaultdict
from graphlib import TopologicalSorter
from itertools import accumulate, islice
from pathlib import Path

import pytest

import crewgate
from crewgate.base.lazy import load
from crewgate.records.rules import BUILT_IN_RULES

SOURCE = Path(crewgate.__file__).parent


@pytest.fixture(scope="module")
def modules():
    def name_of(file):
        parts = file.relative_to(SOURCE.parent).with_suffix("").parts
        return ".".join(parts).removesuffix(".__init__")

    return {name_of(file): ast.parse(file.read_bytes()) for file in SOURCE.rglob("*.py")}


def test_no_modules_import_each_other(modules):
    def imported(tree):
        for node in ast.walk(tree):
            for alias in node.names if isinstance(node, ast.ImportFrom) else ():
                whole = f"{node.module}.{alias.name}"
                yield whole if whole in modules else node.module

    # The top package names the library's exports, which it loads only on use.
    graph = {name: set(imported(tree)) for name, tree in modules.items() if name != "crewgate"}

    assert set(TopologicalSorter(graph).static_order()) >= graph.keys()


def test_no_folders_import_each_other(modules):
    """At each depth, the folders and files of one parent form no ring."""
    graph = defaultdict(set)
    for name, tree in modules.items():
        imports = (node.module for node in ast.walk(tree) if isinstance(node, ast.ImportFrom))
        for other in filter(modules.__contains__, imports) if name != "crewgate" else ():
            pairs = zip(_prefixes(name), _prefixes(other), strict=False)
            for ours, theirs in islice((pair for pair in pairs if pair[0] != pair[1]), 1):
                graph[ours].add(theirs)

    assert set(TopologicalSorter(graph).static_order()) >= graph.keys()


def _prefixes(name):
    return accumulate(name.split("."), "{}.{}".format)


def test_no_public_class_name_is_used_twice(modules):
    classes = (node for tree in modules.values() for node in tree.body)
    names = Counter(node.name for node in classes if isinstance(node, ast.ClassDef))

    assert [name for name, count in names.items() if count > 1 and name[0] != "_"] == []


def test_only_the_journal_changes_itself(modules):
    writers = {
        name
        for name, tree in modules.items()
        for node in ast.walk(tree)
        if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store)
        if ast.unparse(node.value).endswith("journal")
    }

    assert writers == set()


def test_all_that_the_registries_name_exists():
    assert all(callable(load("crewgate.pmo.rules", row.code)) for row in BUILT_IN_RULES.values())
