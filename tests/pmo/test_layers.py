import pytest

from crewgate.base.errors import ConfigError
from support.changes import case_of, findings

FILES = {f"src/shop/{name}__init__.py": "" for name in ("", "web/", "jobs/", "core/", "db/")}
FILES["contracts/web.yaml"] = "code_contract: {module: site, paths: ['src/shop/web/**']}"


def policy(layers):
    return FILES | {"contracts/pmo.yaml": f"pmo:\n  layers: {layers}"}


def broken(layers, edits, base=None):
    found = findings("LAYERS", policy(layers) | (base or {}), edits, agent=None)
    return [(each.place, each.status) for each in found]


@pytest.mark.parametrize(
    "layers",
    [
        "[shop.web, shop.core, shop.db]",
        "[web, core, db]",
        "[site, src/shop/core, 'src/shop/db/**']",
        "web, core, db",
        "web > core > db",
        "{order: [web, core, db]}",
        "[{order: [web, core]}, {order: [jobs, db]}]",
    ],
)
def test_a_layer_imports_only_those_below_it(layers):
    edits = {"src/shop/core/a.py": "import shop.db\nfrom .. import web\nfrom . import b"}

    assert broken(layers, edits) == [("src/shop/core/a.py:2", "NON_CONFORME")]


@pytest.mark.parametrize("layers", ["[web | jobs, core]", "[[web, jobs], core]"])
def test_layers_of_one_level_are_independent(layers):
    edits = {"src/shop/web/a.py": "import shop.core\nimport shop.jobs"}

    assert broken(layers, edits) == [("src/shop/web/a.py:2", "NON_CONFORME")]


def test_an_order_takes_a_status_exceptions_and_chains():
    layers = "{order: [web, db], indirect: true, status: reserve, except: src/shop/db/old.py}"
    edits = dict.fromkeys(["src/shop/db/a.py", "src/shop/db/old.py"], "import shop.core")

    assert broken(layers, edits, {"src/shop/core/__init__.py": "import shop.web"}) == [
        ("src/shop/db/a.py:1", "RESERVE")
    ]


def test_files_and_scripts_can_be_layers():
    base = {"src/shop/views.py": "", "src/shop/models.py": "", "ui/a.ts": "", "store/a.ts": ""}

    assert broken("[views, models]", {"src/shop/models.py": "from . import views"}, base)
    assert broken("[ui, store]", {"store/a.ts": "import '../ui/a'"}, base)


def test_a_layer_that_is_nowhere_is_reported_and_the_others_hold():
    base, edits = policy("[web, cor, src/shop/bd, db]"), {"src/shop/db/a.py": "import shop.web"}

    assert [each.about for each in findings("DEAD-RULE", base, edits)] == [
        "layer:cor",
        "layer:src/shop/bd",
    ]
    assert len(findings("LAYERS", base, edits)) == 1


def test_a_renamed_layer_goes_to_a_human():
    edits = {"src/shop/db/__init__.py": None, "src/shop/sql/__init__.py": ""}

    assert [it.status for it in findings("DEAD-RULE", policy("[web, db]"), edits)] == ["ESCALADE"]


@pytest.mark.parametrize(
    ("layers", "words"),
    [
        ("[web]", "at least two layers"),
        ("[web, db, web]", "web is listed twice"),
        ("[shop, shop.db]", "shop.db lies inside shop"),
    ],
)
def test_a_faulty_order_is_refused(layers, words):
    with pytest.raises(ConfigError, match=f"pmo.yaml:2: .*{words}"):
        case_of(policy(layers), {})
