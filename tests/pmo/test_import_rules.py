"""The `imports` check: its spellings, aliases and workspaces, and chains."""

import json

import pytest

from support.changes import findings

PYTHON = {"src/storage/__init__.py": "", "src/storage/hsm.py": "", "src/api/__init__.py": ""}
GO = {"app/go.mod": "module y", "app/db/conn.go": "package db"}
HSM = "from storage.hsm import slot"


def contract(imports, paths="src/api", more="", rule=""):
    text = f"code_contract:\n  module: m\n  paths: {paths}\n  forbidden:\n    - id: R\n"
    text += f"      text: T\n      {rule}\n      check:\n        imports: {imports}\n        {more}"
    return {"contracts/m.yaml": text}


def places(base, edits):
    return [each.place for each in findings("R", base, edits, agent=None)]


@pytest.mark.parametrize(
    "code",
    [HSM, "from src.storage.hsm import slot", "from ..storage import hsm", "import storage.hsm"],
)
@pytest.mark.parametrize(
    "imports",
    [
        "storage.disk, storage.hsm",
        "storage.disk storage.hsm",
        "[storage.*]",
        "[storage.**]",
        "['*.hsm']",
        "[storage.h*]",
        "[“storage.hsm”]",
        "src.storage.hsm",
        "src/storage/hsm.py",
        "./src/storage/",
        "src/storage/**",
        "src/storage/__init__.py",
        r"src\storage\hsm.py",
    ],
)
def test_every_spelling_meets_every_other(imports, code):
    edits = {"src/api/a.py": f"import storage_tools, hsm_names\n{code}"}

    assert places(PYTHON | contract(imports), edits) == ["src/api/a.py:2"]


def test_a_folder_is_not_the_standard_module_of_its_name():
    base = {"src/logging/__init__.py": ""} | contract("src/logging")

    assert places(base, {"src/api/a.py": "import logging\nimport src.logging"}) == [
        "src/api/a.py:2"
    ]


@pytest.mark.parametrize(
    ("imports", "path", "code", "others"),
    [
        ("libs/db/src/db/models.py", "app/a.py", "import db.models", {}),
        ("libs/db", "app/a.py", "import db", {"libs/db/__init__.py": ""}),
        ("'@aws-sdk/*'", "app/a.ts", "import s3 from '@aws-sdk/client-s3'", {}),
        ("'@aws-sdk/client-*'", "app/a.ts", "import s3 from '@aws-sdk/client-s3'", {}),
        ("app/db/conn.go", "app/a.go", 'package a; import "y/db"', GO),
        ("db", "app/a.go", 'package a; import "y/db"', GO),
        ("x.io/y/db/...", "app/a.go", 'package a; import "x.io/y/db/sql"', {}),
        ("src/main/java/com/x/Db.java", "app/A.java", "import com.x.Db;", {}),
        ("com.x.*", "app/A.java", "import com.x.Db;", {}),
        ("app/src/db/mod.rs", "app/src/a.rs", "use crate::db::Pool;", {}),
        ("crates/x-db", "app/src/a.rs", "use x_db::Pool;", {"crates/x-db/Cargo.toml": ""}),
        ("src/Shop.Data", "app/A.cs", "using Shop.Data;", {}),
    ],
)
def test_paths_and_wildcards_in_each_language(imports, path, code, others):
    assert places(contract(imports, "app") | others, {path: code}) == [f"{path}:1"]


def tsconfig(**options):
    return json.dumps({"compilerOptions": options})


DB = {"packages/db/src/index.ts": "", "packages/db/src/client.ts": ""}
PACKAGE = {"packages/db/package.json": '{"name": "@x/db", "main": "dist/index.js"}'}
WORKSPACE = PACKAGE | {"package.json": '{"workspaces": ["packages/*"]}'}
ALIAS = {"tsconfig.json": tsconfig(paths={"@db/*": ["./packages/db/src/*"]})}


@pytest.mark.parametrize(
    ("imports", "specifier", "settings"),
    [
        ("packages/db", "@db/client", ALIAS),
        ("packages/db", "@db/generated", ALIAS),
        ("'@db/client'", "../packages/db/src/client.js", ALIAS),
        ("'@db/*'", "../packages/db/src/client", ALIAS),
        ("packages/db", "db/src/client", {"tsconfig.json": tsconfig(baseUrl="packages")}),
        (
            "packages/db",
            "@db/client",
            {"base.json": ALIAS["tsconfig.json"], "app/tsconfig.json": '{"extends": "../base",}'},
        ),
        (
            "packages/db",
            "@db/client",
            {
                "tsconfig.app.json": ALIAS["tsconfig.json"],
                "tsconfig.json": '{"references": [{"path": "./tsconfig.app.json"}]} // vite',
            },
        ),
        ("packages/db", "#db", {"package.json": '{"imports": {"#db": "./packages/db/src"}}'}),
        ("packages/db", "@x/db", WORKSPACE),
        ("packages/db/src/client.ts", "@x/db/client", WORKSPACE),
        ("'@x/db'", "../packages/db/src/client", WORKSPACE),
        ("packages/db", "@x/db", PACKAGE | {"pnpm-workspace.yaml": "packages: [packages/*]"}),
        (
            "packages/db/src/client",
            "@x/db/sql",
            WORKSPACE
            | {
                "packages/db/package.json": json.dumps(
                    {"name": "@x/db", "exports": {"./sql": {"import": "./dist/client.js"}}}
                )
            },
        ),
        (
            "packages/db",
            "store",
            {"app/package.json": '{"dependencies": {"store": "file:../packages/db"}}'},
        ),
    ],
)
def test_aliases_and_workspaces(imports, specifier, settings):
    code = f"import a from 'react'\nimport type {{ T }} from '{specifier}'\nimport '{specifier}'"

    assert places(DB | settings | contract(imports, "app"), {"app/a.ts": code}) == ["app/a.ts:3"]


@pytest.mark.parametrize(
    "settings",
    [
        {"tsconfig.json": tsconfig(paths={"*": ["packages/db/*"]})},
        {"tsconfig.json": tsconfig(baseUrl="packages/db")},
        {"tsconfig.json": '{"extends": ["./a", "./a"]}', "a.json": '{"extends": "./tsconfig"}'},
        {"tsconfig.json": '{"compilerOptions": {"paths": {"*": 3}}, "references": 1}'},
        {"tsconfig.json": "{broken"},
    ],
)
def test_a_third_party_package_is_no_alias(settings):
    assert places(DB | settings | contract("packages/db", "app"), {"app/a.ts": "import 'a'"}) == []


INDIRECT = PYTHON | contract("storage.hsm", more="indirect: true")
CHAIN = {"src/one/__init__.py": "from . import two", "src/one/two.py": f"import one\n{HSM}"}


def test_a_chain_is_printed():
    [finding] = findings("R", INDIRECT | CHAIN, {"src/api/a.py": "\nimport one"})

    assert finding.place == "src/api/a.py:2"
    assert finding.message.endswith(
        "src/api/a.py:2 -> src/one/__init__.py:1 -> src/one/two.py:2 -> storage.hsm"
    )


@pytest.mark.parametrize(
    ("base", "edits", "found"),
    [
        ({}, {"src/api/a.py": HSM}, ["src/api/a.py:1"]),
        (
            {"src/api/a.py": "import one", "src/api/b.py": "import one", "src/one/two.py": ""},
            {"src/one/two.py": HSM},
            ["src/one/two.py:1"],
        ),
        ({"src/one/two.py": ""}, {"src/one/two.py": HSM}, []),
        ({"src/api/a.py": "import one"}, {"src/api/a.py": "A = 1\nimport one"}, []),
        ({"src/api/a.py": "import one"}, {"src/api/a.py": None, "src/api/b.py": "import one"}, []),
        ({"src/api/a.py": "import one"}, {"src/api/b.py": "import one"}, ["src/api/b.py:1"]),
        ({"src/one/two.py": f"if TYPE_CHECKING:\n  {HSM}"}, {"src/api/a.py": "import one"}, []),
        (
            {"libs/kit/kit/__init__.py": HSM},
            {"src/api/a.py": "from kit import slot"},
            ["src/api/a.py:1"],
        ),
        (
            contract("storage.hsm", more="indirect: true", rule="except: src/one/two.py"),
            {"src/api/a.py": "import one"},
            [],
        ),
        (contract("storage.hsm"), {"src/api/a.py": "import one"}, []),
    ],
)
def test_only_a_chain_that_the_change_completes_counts(base, edits, found):
    assert places(INDIRECT | CHAIN | base, edits) == found


@pytest.mark.parametrize(
    ("imports", "base", "path", "code"),
    [
        (
            "pg",
            WORKSPACE | DB | {"packages/db/src/index.ts": "export * from 'pg'"},
            "app/a.ts",
            "import '@x/db'",
        ),
        (
            "database/sql",
            {"go.mod": "module x.io/y", "kit/a.go": 'package kit; import "database/sql"'},
            "app/a.go",
            'package a; import "x.io/y/kit"',
        ),
    ],
)
def test_chains_in_other_languages(imports, base, path, code):
    assert places(base | contract(imports, "app", "indirect: true"), {path: code}) == [f"{path}:1"]


@pytest.mark.parametrize(
    ("edits", "words"),
    [
        ({"src/api/a.py": "import one"}, "unchecked beyond src/one/two.py"),
        ({"src/api/A.java": "import a.B;"}, "not followed in its language"),
    ],
)
def test_a_chain_that_cannot_be_followed_says_so(edits, words):
    [finding] = findings("R", INDIRECT | CHAIN | {"src/one/two.py": "def ("}, edits)

    assert finding.status == "RESERVE"
    assert words in finding.message
