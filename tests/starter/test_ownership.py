"""Who owns what under the drafted contracts, and what they forbid."""

import pytest

from crewgate.contracts.loader import load_policy
from crewgate.contracts.phrases import bound_capability
from crewgate.repository.git import Repository
from crewgate.repository.snapshots import CommitSnapshot, WorkTreeSnapshot
from crewgate.starter import draft_files, start
from crewgate.starter.habits import PHRASES


def govern(repo, files):
    repo.write(files if isinstance(files, dict) else dict.fromkeys(files, ""))
    with Repository(repo.folder) as repository:
        start(repository)
        assert start(repository).written == []
        return load_policy(WorkTreeSnapshot(repository))


def owners(policy, path):
    return [module.owner for module in policy.modules if path in module.paths]


def forbidden(policy, path):
    modules = [module for module in policy.modules if path in module.paths]
    return {rule.check.capability for module in modules for rule in module.rules}


# A '+' marks a file that a later story adds.
LAYOUTS = {
    "src": {
        "backend": "src/shop/__init__.py pyproject.toml uv.lock scripts/x.sh +src/shop/new.py",
        "tests": "tests/test_a.py tests/app/Dockerfile src/shop/test_b.py +src/shop/tests/data.txt",
        "docs": "CHANGES.rst README.md docs/conf.py examples/a/app.py examples/a/Dockerfile",
        "cloud": "Dockerfile compose.yaml infra/main.tf",
        None: "LICENSE AGENTS.md .github/workflows/ci.yml +stories/a.md +reports/US-1/docs/a.md",
    },
    "flat": {
        "backend": "shop/__init__.py shop/test/__init__.py setup.py cli.py +more.py static/a.css",
        "tests": "test/test_a.py conftest.py shop/tests.py +test_more.py",
        "docs": "+CHANGELOG.md +README.md +docs/index.md",
        "cloud": "+Dockerfile",
        None: "env/pyvenv.cfg env/lib/a.py vendor/a.py",
    },
    "workspaces": {
        "backend": "package.json pnpm-lock.yaml packages/a/package.json packages/a/src/index.ts "
        "packages/a/vite.config.ts packages/a/scripts/x.js +packages/b/src/index.ts",
        "tests": "packages/a/src/index.test.ts packages/a/test/x.ts +packages/a/__tests__/y.ts",
        "docs": "packages/a/CHANGELOG.md packages/a/examples/x.ts .changeset/a.md",
        "cloud": "packages/a/Dockerfile",
    },
    "go": {"backend": "go.mod go.sum main.go cmd/a/main.go", "tests": "cmd/a/main_test.go"},
    "rust": {"backend": "Cargo.toml Cargo.lock src/lib.rs", "tests": "+tests/a.rs"},
    "java": {"backend": "pom.xml src/main/java/com/example/A.java", "tests": "src/test/B.java"},
    "csharp": {"backend": "A.sln A/A.csproj A/B.cs", "tests": "A.Tests/A.Tests.csproj"},
    "empty": {"backend": "+src/a.py", "tests": "+tests/test_a.py", "docs": "+README.md"},
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_file_gets_its_one_owner(repo, layout):
    wanted = {path: owner for owner, paths in LAYOUTS[layout].items() for path in paths.split()}
    policy = govern(repo, [path for path in wanted if not path.startswith("+")])
    found = {path: owners(policy, path.removeprefix("+")) for path in wanted}
    assert found == {path: [owner] if owner else [] for path, owner in wanted.items()}


ODD_NAMES = [
    *("my app", "[id]", "a: b #c", "!x", "*", "{a,b}", "a, b", "q\"uo'te", "back\\slash", "é€"),
    *("line\nbreak", " edge ", "\x1b[31m", "\udcff", "pmo", "no", "?", "$(x)", "a" * 200, "€"),
]


def test_odd_folder_names_stay_valid(repo):
    policy = govern(repo, [f"{name}/code.py" for name in ODD_NAMES])
    for name in ODD_NAMES:
        assert set(owners(policy, f"{name}/code.py")) == {"backend"}, name
        assert len(set(owners(policy, f"{name}/test_code.py"))) == 1, name
    assert owners(policy, "other/code.py") == []


def test_every_phrase_is_bound_to_its_capability():
    assert all(bound_capability(text, True) == name for name, text in PHRASES.items())


def test_a_module_is_forbidden_only_what_it_does_not_do(repo):
    files = {
        "src/store/__init__.py": "import os\nopen(os.environ['FILE'])\n",
        "src/store/test_it.py": "import subprocess\nsubprocess.run(['ls'])\n",
        "src/pure/__init__.py": "",
        "web/api.ts": "fetch('/a')\n",
        "scripts/a.py": "",
        "examples/a.py": "",
        "setup.py": "",
    }
    policy = govern(repo, files)
    assert forbidden(policy, "src/pure/a.py") == set(PHRASES)
    assert forbidden(policy, "src/store/a.py") == set(PHRASES) - {"filesystem", "environment"}
    assert forbidden(policy, "web/a.ts") == set(PHRASES) - {"network"}
    for path in ("src/store/test_it.py", "scripts/a.py", "examples/a.py", "setup.py"):
        assert forbidden(policy, path) == set()


@pytest.mark.parametrize("obstacle", ["shop/broken.py", "shop/native.c"])
def test_nothing_is_forbidden_to_code_that_cannot_be_read(repo, obstacle):
    policy = govern(repo, {"shop/__init__.py": "", obstacle: "def ("})
    assert forbidden(policy, "shop/__init__.py") == set()
    assert obstacle in (repo.folder / "contracts/shop.yaml").read_text()


def test_the_big_parts_of_a_big_package_stand_alone(repo):
    files = {f"shop/big/m{number}.py": "" for number in range(60)}
    policy = govern(repo, files | {"shop/__init__.py": "", "shop/small/a.py": "open('f')"})
    assert "filesystem" in forbidden(policy, "shop/big/m1.py")
    assert "filesystem" not in forbidden(policy, "shop/__init__.py")


@pytest.mark.parametrize("paths", ["paths:", "paths: [src/shop/vault]", "paths: ['./**/vault/']"])
def test_existing_contracts_keep_their_paths(repo, paths):
    files = ["src/shop/__init__.py", "src/shop/vault/a.py", "src/shop/vault/test_a.py"]
    contract = f"code_contract:\n  module: vault\n  owner: keeper\n  {paths}\n"
    policy = govern(repo, dict.fromkeys(files, "") | {"contracts/shop.yaml": contract})
    assert [owners(policy, path) for path in files] == [["backend"], ["keeper"], ["keeper"]]
    assert (repo.folder / "contracts/shop.yaml").read_text() == contract


def test_a_past_commit_can_be_drafted_for(repo):
    past = repo.commit({"shop/__init__.py": ""})
    repo.commit({"shop/__init__.py": "open('file')\n"})
    with Repository(repo.folder) as repository:
        then, now = (
            draft_files(CommitSnapshot(repository, commit))["contracts/shop.yaml"]
            for commit in (past, repository.commit("HEAD"))
        )
    assert PHRASES["filesystem"] in then
    assert PHRASES["filesystem"] not in now
    assert repo.git("status", "--porcelain") == ""


def test_a_workspaces_package_of_benchmarks_is_not_held_to_the_products_habits(repo):
    files = {f"packages/{name}/package.json": "{}" for name in ("core", "bench")}
    files |= {f"packages/{name}/index.ts": "export {}" for name in ("core", "bench")}
    policy = govern(repo, files | {"package.json": '{"workspaces": ["packages/*"]}'})
    assert "filesystem" in forbidden(policy, "packages/core/index.ts")
    assert forbidden(policy, "packages/bench/index.ts") == set()
    assert owners(policy, "packages/bench/index.ts") == ["backend"]
