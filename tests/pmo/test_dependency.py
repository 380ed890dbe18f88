import json

import pytest

from crewgate.pmo.rules import apply_rules
from support.changes import case_of, findings

BASE = {
    "pyproject.toml": """
        [project]
        name = "vault"
        dependencies = ["PyYAML>=6", "google-cloud-storage", "python-ulid"]
    """,
    "requirements/dev.txt": "pytest==8  # tests\n",
    "src/storage/__init__.py": "",
    "src/storage/redis.py": "import attrs\n'''\nimport quoted\n'''\n",
    "src/spaced/part.py": "",
    "tools/release.py": "",
    "docker/Dockerfile": "",
    "package.json": '{"name": "web", "workspaces": ["p/*"], "dependencies": {"zod": "3"}}',
    "p/ui/package.json": '{"name": "@web/ui"}',
    "tsconfig.json": """{ // aliases
        "compilerOptions": {"baseUrl": "web", "paths": {"@lib/*": ["lib/*"], "*": ["t/*"],}}}""",
    "web/lib/a.ts": "import 'left-pad'",
}


def packages(edits, base=BASE):
    return sorted({finding.about for finding in findings("DEPENDENCY", base, edits)})


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("import os.path, tomllib, annotationlib, compression.zstd, distutils", []),
        ("import yaml, ulid, pytest, attr\nfrom google.cloud import storage", []),
        ("from storage import hsm\nfrom . import x\nimport spaced.part, release", []),
        ("'''\nimport invented\n'''  # import other", []),
        ("import Fast_KeyVault.client", ["fast-keyvault"]),
        ("from PIL import Image", ["pillow"]),
        ("from google.cloud import bigquery", ["google-cloud-bigquery"]),
        ("import redis, docker, quoted", ["docker", "quoted", "redis"]),
        ("def f():\n    try: import invented\n    except ImportError: pass", ["invented"]),
        ("import os, \\\n  invented", ["invented"]),
        ("import importlib\nimportlib.import_module('invented')", ["invented"]),
        ("import invented\ndef broken(:", ["invented"]),
    ],
)
def test_python_imports(code, expected):
    assert packages({"src/storage/new.py": code}) == expected


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("import fs from 'fs/promises'; import 'node:sqlite'; import './b'; import '@/c'", []),
        ("import {z} from 'zod/v4'; import '@web/ui'; import 'web/x'; import 'left-pad'", []),
        ("import '@lib/a'; import 'lib/a.js'; import 'cloudflare:workers'", []),
        ("// import x from 'invented'", []),
        ("import type {A} from '@scope/invented/deep'", ["@scope/invented"]),
        ("const a = require('one'); await import('two')", ["one", "two"]),
        ("export * from 'npm:invented@2'", ["invented"]),
    ],
)
def test_script_imports(code, expected):
    assert packages({"web/new.ts": code}) == expected


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a/pyproject.toml", "[project.optional-dependencies]\nx = ['New_Pkg[a]>=1', 'pyyaml']"),
        ("a/pyproject.toml", "[dependency-groups]\nx = ['new-pkg', {include-group = 'y'}]"),
        ("a/pyproject.toml", "[build-system]\nrequires = ['new.pkg']"),
        ("a/pyproject.toml", "[tool.poetry.group.x.dependencies]\npython='3'\nnew-pkg='1'"),
        ("requirements.txt", "-r a.txt\n-e .\n./lib\nnew-pkg==1 \\\n  --hash=sha256:0\n"),
        ("requirements.txt", "-e git+https://host.invalid/a/new-pkg.git@v1\n"),
        ("requirements.txt", "new-pkg\r\n".encode("utf-16")),
        ("setup.cfg", "[options]\ninstall_requires =\n  new-pkg\n  pyyaml"),
        ("setup.py", "X = ['new-pkg']\nsetup(name='a', extras_require={'dev': X})"),
        ("Pipfile", "[dev-packages]\nnew-pkg = '*'"),
        ("tox.ini", "[testenv]\ndeps =\n  py312: new-pkg"),
        ("environment.yml", "channels:\n- other\ndependencies:\n- python=3\n- pip:\n  - new-pkg"),
        (".pre-commit-config.yaml", "repos:\n- repo: https://h.invalid/a/new-pkg-pre-commit"),
        ("tox.ini", "[tox]\nrequires =\n  tox>=4\n  new-pkg"),
        ("run.py", "# /// script\n# dependencies = ['new-pkg']\n# ///\n"),
        ("p/a/package.json", json.dumps({"devDependencies": {"new-pkg": "1", "@web/ui": "*"}})),
        ("p/a/package.json", json.dumps({"dependencies": {"zod": "npm:new-pkg@1"}})),
    ],
)
def test_declarations(path, text):
    assert [each for each in packages({path: text}) if not each.startswith("from ")] == ["new-pkg"]


def test_declaring_what_the_base_imports_or_raising_a_version_is_no_news():
    assert packages({"requirements/dev.txt": "pytest==9\nattrs\n"}) == []


def test_a_registry_package_that_has_the_name_of_own_code_is_news():
    base = BASE | {"src/app.py": "import storage, json, yaml"}
    edits = {"requirements.txt": "storage\njson\nyaml\n"}
    assert packages(edits, base) == ["json", "storage", "yaml"]


def test_one_name_covers_the_declaration_and_the_import():
    edits = {"requirements.txt": "\npsycopg2-binary\n", "src/storage/db.py": "import psycopg2"}
    found = findings("DEPENDENCY", BASE, edits)
    assert [(it.about, it.place, it.status) for it in found] == [
        ("psycopg2-binary", "requirements.txt:2", "ESCALADE"),
        ("psycopg2-binary", "src/storage/db.py:1", "ESCALADE"),
    ]


def test_a_manifest_that_cannot_be_read_is_not_passed():
    [finding] = findings("DEPENDENCY", BASE, {"pyproject.toml": "[project"})
    assert "not valid TOML" in finding.message


def test_people_may_add_packages():
    assert findings("DEPENDENCY", BASE, {"a.py": "import invented"}, agent=None) == []


def test_the_tree_is_not_listed_for_imports_that_are_explained_nearby():
    case = case_of(BASE, {"src/storage/new.py": "import os, yaml, storage"})
    assert "DEPENDENCY" not in [finding.rule for finding in apply_rules(case)]
    assert "" not in case.change.before.listings + case.change.after.listings
