"""DEPENDENCY: more manifests, catalogs and overrides, local folders, and extras."""

import json

import pytest

from support.changes import findings, status

RULE = "DEPENDENCY"
MANIFESTS = {
    "A/A.csproj": '<Project><PackageReference Include="{}" Version="{}" /></Project>',
    "Directory.Packages.props": '<Project><PackageVersion Include="{}" Version="{}" /></Project>',
    "Gemfile": 'gem "{}", "~> {}", require: false\n# gem "other"\n',
    "a.gemspec": 's.add_dependency "{}", "~> {}"\n',
    "Podfile": "pod '{}/Core', '~> {}'\n",
    "composer.json": '{{"require": {{"php": "^8", "acme/{}": "^{}"}}}}',
    "Package.swift": 'let a = [.package(url: "https://example.com/{}.git", from: "{}")]\n',
}


@pytest.mark.parametrize("path", MANIFESTS)
def test_a_new_package_and_a_downgrade(path):
    def judged(name, version):
        base = {path: MANIFESTS[path].format("old", "3.1.0")}
        return [
            it.about for it in findings(RULE, base, {path: MANIFESTS[path].format(name, version)})
        ]

    [new], [downgrade] = judged("new", "1.0.0"), judged("old", "2.9.0")

    assert new.endswith("new")
    assert downgrade.endswith("old back to version 2")
    assert judged("old", "4.0.0") == []


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("pnpm-workspace.yaml", "catalog:\n  zod: ^{}.0.0\n"),
        ("pnpm-workspace.yaml", "overrides:\n  zod: {}.0.0\n"),
        ("package.json", '{{"overrides": {{"zod": "{}.0.0"}}}}'),
        ("package.json", '{{"resolutions": {{"**/zod": "{}.0.0"}}}}'),
        ("package.json", '{{"pnpm": {{"overrides": {{"zod": "{}.0.0"}}}}}}'),
        ("pyproject.toml", '[tool.uv]\noverride-dependencies = ["zod=={}.0"]\n'),
        ("go.mod", "require a.io/zod v4.1.0\nreplace a.io/zod => a.io/zod v{}.0.0\n"),
    ],
)
def test_a_downgrade_in_a_catalog_or_an_override(path, text):
    base = {
        "web/package.json": json.dumps({"dependencies": {"zod": "^4.1.0"}}),
        "requirements.txt": "zod>=4.1\n",
        "go.mod": "require a.io/zod v4.1.0\n",
    }

    assert status(RULE, base, {path: text.format(3)}) == "ESCALADE"
    assert status(RULE, base, {path: text.format(4)}) == "GO"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("go.mod", "replace a.io/seal => {}\n"),
        ("package.json", '{{"dependencies": {{"seal": "link:{}"}}}}'),
        ("Cargo.toml", '[patch.crates-io]\nseal = {{ path = "{}" }}\n'),
        ("pyproject.toml", '[tool.uv.sources]\nseal = {{ path = "{}" }}\n'),
        ("requirements.txt", "-e {}\n"),
        ("Gemfile", 'gem "seal", path: "{}"\n'),
        ("composer.json", '{{"repositories": [{{"type": "path", "url": "{}"}}]}}'),
        ("Package.swift", 'let a = [.package(path: "{}")]\n'),
        ("A.csproj", '<Project><ProjectReference Include="{}" /></Project>'),
        ("settings.gradle.kts", 'includeBuild("{}")\n'),
    ],
)
def test_a_package_from_a_folder(name, text):
    for folder in ("../../seal", "/home/me/seal"):
        [finding] = findings(RULE, {}, {f"app/{name}": text.format(folder)})
        assert "outside the repository" in finding.message
    assert findings(RULE, {}, {f"app/{name}": text.format("../seal")}) == []


@pytest.mark.parametrize(
    ("requirement", "module", "expected"),
    [
        ("celery[redis]>=5", "redis", "GO"),
        ("psycopg[binary,pool]", "psycopg_pool", "GO"),
        ("boto3-stubs[sqs]", "mypy_boto3_sqs", "GO"),
        ("uvicorn[standard]", "uvloop", "GO"),
        ("boto3-stubs[sqs]", "mypy_boto3_s3", "ESCALADE"),
        ("celery", "redis", "ESCALADE"),
    ],
)
def test_a_module_that_an_extra_brings(requirement, module, expected):
    assert status(RULE, {"requirements.txt": requirement}, {"a.py": f"import {module}"}) == expected


def test_an_import_through_node_modules_names_its_package():
    base = {"package.json": json.dumps({"dependencies": {"known": "1"}})}

    assert status(RULE, base, {"a.ts": 'import "node_modules/known/a"'}) == "GO"
    assert status(RULE, base, {"a.ts": 'import "node_modules/other/a"'}) == "ESCALADE"


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("Cargo.toml", "dependencies.a = '1'", "dependencies.a = { registry = 'b' }"),
        ("Gemfile", "gem 'a'", "gem 'a', github: 'b/a'"),
        ("build.gradle", "repositories { mavenCentral() }", "repositories { mavenLocal() }"),
    ],
)
def test_a_source_that_has_a_name_and_no_address(path, old, new):
    assert status(RULE, {path: old}, {path: new}) == "ESCALADE"
    assert status(RULE, {path: new}, {path: f"{new}\n"}) == "GO"
