"""DEPENDENCY beyond plain Python and npm packages."""

import json

import pytest

from support.changes import findings

POM = """<project xmlns="urn:pom"><groupId>own</groupId><artifactId>app</artifactId>
<properties><v>{}</v></properties><dependencies><dependency><groupId>a.b</groupId>
<artifactId>{}</artifactId><version>${{v}}</version></dependency></dependencies></project>"""
# Each takes a version and a name.
MANIFESTS = [
    ("Cargo.toml", "[target.'cfg(unix)'.dev-dependencies]\nx = {{version='{}', package='{}'}}"),
    ("Cargo.toml", "[workspace.dependencies]\n{1} = '{0}'"),
    ("go.mod", "module m\nrequire (\n\th.invalid/{1} v{0}\n)\n"),
    ("pom.xml", POM),
    ("app/build.gradle", "dependencies {{ testImplementation 'a.b:{1}:{0}' }}"),
    ("build.gradle", "api group: 'a.b', name: '{1}', version: '{0}'"),
    ("build.gradle.kts", 'plugins {{ id("a.{1}") version "{0}" }}'),
    (
        "gradle/libs.versions.toml",
        "[versions]\nv = '{}'\n[libraries]\nx = {{module = 'a.b:{}', version.ref = 'v'}}",
    ),
    ("package.json", '{{"dependencies": {{"{1}": "^{0}"}}}}'),
    ("requirements.txt", "{1}[a]=={0} ; python_version < '4'"),
    ("pyproject.toml", "[tool.poetry.dependencies]\n{1} = '^{0}'"),
    ("Pipfile", "[packages]\n{1} = '=={0}'"),
]


def packages(base, edits):
    return [finding.about for finding in findings("DEPENDENCY", base, edits)]


def npm(*names):
    return json.dumps({"dependencies": dict.fromkeys(names, "1")})


@pytest.mark.parametrize(("path", "form"), MANIFESTS, ids=[path for path, _ in MANIFESTS])
def test_each_manifest(path, form):
    def change_to(version, name):
        return packages({path: form.format("5.1.0", "old")}, {path: form.format(version, name)})

    [added], [lowered] = change_to("5.1.0", "new"), change_to("3.0.0", "old")
    assert added.endswith("new")
    assert lowered.endswith("old back to version 3")
    assert change_to("5.0.0", "old") == change_to("10.0.0", "old") == []


@pytest.mark.parametrize(
    ("old", "new", "is_lower"),
    [
        (">=2.1", "<2", True),
        (">=2,<3", ">=1.4,<2.0", True),
        ("~=2.1", "==1.*", True),
        (">=2", ">=1", False),
        (">=2", "<2.5", False),
        ("", "==1", False),
        ("==2", "", False),
        ("==2", "!=1", False),
    ],
)
def test_a_downgrade_leaves_no_version_that_was_allowed(old, new, is_lower):
    found = packages({"requirements.txt": f"a{old}"}, {"requirements.txt": f"a{new}"})
    assert bool(found) == is_lower


@pytest.mark.parametrize(
    "edits",
    [
        {"a/Cargo.toml": "[dependencies]\nb = {path = '../b'}\nserde_json.workspace = true"},
        {"a/Cargo.toml": "[dependencies]\nserde-json = '1'"},
        {"go.mod": "require h.invalid/a/v2 v2.0.0\nrequire h.invalid/b v1.0.0 // indirect"},
        {"go.mod": "replace h.invalid/c => ./c\nrequire h.invalid/c v0.0.0"},
        {"build.gradle": "api project(':a:b')\n// api 'a.b:c:1'\nurl 'host:8080'"},
    ],
)
def test_what_is_no_new_package(edits):
    base = {
        "Cargo.toml": "[workspace.dependencies]\nserde_json = '1'",
        "go.mod": "require h.invalid/a v1.0.0 // indirect",
    }
    assert packages(base, edits) == []


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("A.vue", '<p>import "a"</p>\n<script generic="T extends A<B>">import "new"</script>'),
        ("A.svelte", "<!-- <script>import 'a'</script> -->\n<script>import 'new'</script>"),
        ("A.astro", "---\nimport 'new'; import 'astro:content'\n---\n<p>from 'a'</p>"),
    ],
)
def test_imports_in_components(path, text):
    [finding] = findings("DEPENDENCY", {}, {path: text})
    assert (finding.about, finding.path, finding.line) == ("new", path, 2)
    assert packages({path: text}, {"b.ts": "import 'new'"}) == []


@pytest.mark.parametrize(
    ("module", "path", "text"),
    [
        ("@theme/Layout", "package.json", npm("@docusaurus/core")),
        ("@docusaurus/Link", "package.json", npm("@docusaurus/core")),
        ("server-only", "package.json", npm("next")),
        ("@ui/a", "vite.config.ts", "alias: {\n'@ui': path.resolve(__dirname, 'ui'),\n}"),
        ("ui/a", "vite.config.js", "alias: [{ find: 'ui', replacement: '/src/ui' }]"),
        ("ui", "webpack.config.js", "config.resolve.alias['ui'] = join(root, 'ui')"),
        ("ui/a", "jest.config.js", "moduleNameMapper: {'^ui/(.*)$': '<rootDir>/ui/$1'}"),
        ("ui/a", ".babelrc", '{"alias": {"ui": "./ui"}}'),
    ],
)
def test_virtual_modules_and_aliases(module, path, text):
    edits = {"src/a.ts": f"import '{module}'"}
    assert packages({path: text}, edits) == []
    assert packages({}, edits) != []


def test_other_keys_of_a_bundlers_settings_are_no_aliases():
    settings = "alias: {\n  a: 'other-package',\n},\nroot: './src',"
    edits = {"a.ts": "import 'a'; import 'root'"}
    assert packages({"vite.config.ts": settings}, edits) == ["a", "root"]


@pytest.mark.parametrize(
    ("declared", "code", "expected"),
    [
        ("acme-billing", "from acme.billing.cards import charge", []),
        ("acme.billing", "from acme import billing", []),
        ("acme-billing", "import acme.invented", ["acme"]),
        ("databricks-sdk", "import databricks.sdk", []),
        ("pinecone-client", "import pinecone", []),
        ("scikit-optimize", "import skopt", []),
        ("pytest-django", "import django", ["django"]),
    ],
)
def test_distributions_with_another_name(declared, code, expected):
    assert packages({"requirements.txt": declared}, {"a.py": code}) == expected
