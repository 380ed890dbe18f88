import ast
import re
from pathlib import Path

import msgspec
import pytest

from crewgate import analysis
from crewgate.analysis import Facts, Unchecked
from crewgate.analysis.code.catalogue import Catalogue
from crewgate.analysis.files.languages import pack_named
from crewgate.analysis.files.source import code_named

FOLDER = Path(analysis.__file__).parent
PACKS = [pack_named(file.stem) for file in sorted(FOLDER.glob("packs/*.toml"))]
each_pack = pytest.mark.parametrize("pack", PACKS, ids=lambda pack: pack.name)


def texts_in(value):
    if isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from texts_in(inner)
    elif isinstance(value, str):
        yield value


@each_pack
def test_all_the_code_that_a_pack_names_exists(pack):
    texts = texts_in(msgspec.to_builtins(pack))
    named = [text for text in texts if re.fullmatch(r"\w+\.\w+:\w+", text)]

    assert named
    assert all(callable(code_named(each)) for each in named)


@each_pack
def test_each_fact_of_an_empty_file_is_given_or_unchecked(pack):
    file = Facts(f"a.{pack.suffixes.split()[0]}", b"")
    sections = {"imports": "names", "functions": "functions", "special_cases": "cases"}
    sections |= {"declarations": "signatures", "handlers": "handlers", "suite": "tests"}

    for fact, section in sections.items():
        if getattr(pack, section) is None:
            with pytest.raises(Unchecked):
                getattr(file, fact)
        else:
            assert not any(getattr(file, fact))


def test_no_two_packs_take_one_suffix():
    suffixes = [suffix for pack in PACKS for suffix in pack.suffixes.split()]

    assert len(suffixes) == len(set(suffixes))


def test_no_code_names_csharp():
    code = [file.read_text() for file in FOLDER.parent.rglob("*.py") if "starter" not in file.parts]

    assert not [text for text in code if re.search(r"csharp|\"\.cs\"", text)]


def test_a_rule_sees_no_syntax_tree_and_names_no_language():
    languages = {*analysis.languages(), *(f".{pack.suffixes.split()[0]}" for pack in PACKS)}
    for file in FOLDER.with_name("pmo").rglob("*.py"):
        nodes = list(ast.walk(ast.parse(file.read_bytes())))
        texts = {node.value for node in nodes if isinstance(node, ast.Constant)}
        imported = {node.name for node in nodes if isinstance(node, ast.alias)}

        assert not languages & texts, file
        assert not imported & {"Source", "SgNode", "source_at"}, file


@pytest.mark.parametrize("pack", [pack for pack in PACKS if pack.names], ids=lambda pack: pack.name)
def test_every_section_of_a_catalogue_is_a_capability_or_a_directive(pack):
    lines = re.findall(r"(?m)^\[(.*)\]", pack.names.core + pack.names.capabilities)
    headings = [line.split() for line in lines]
    named = {word for words in headings if words[0] not in ("is", "holds") for word in words}

    assert bool(named) == bool(pack.names.capabilities)
    assert named <= {*analysis.CAPABILITIES, "followed"}


def test_a_whole_module_spares_its_exceptions_constants_and_listed_names():
    catalogue = Catalogue("[network]\nweb: * !quote  # a comment\n    !Headers\n")
    names = ["web", "web.a.get", "web.quote", "web.Headers.get", "web.WebError", "web.MAX_SIZE"]

    assert [name for name in names if catalogue.inherited(name)] == ["web", "web.a.get"]
