"""The user's environment works, and what it tests is the judged commit."""

import os
import subprocess

import pytest

GOOD, BROKEN = "def total(): return 2\n", "def total(): return 3\n"
TEST = "from shop.cart import total\nassert total() == 2, 'wrong total'\n"
FINDER = """
import sys
from importlib.util import spec_from_file_location

class Finder:
    @classmethod
    def find_spec(cls, name, path=None, target=None):
        return spec_from_file_location(name, {!r}) if name == "shop" else None

sys.meta_path.append(Finder)
"""


def make_shop(project, root):
    """`main` is checked out and works. `broken` does not."""
    files = {f"{root}/shop/__init__.py": "", f"{root}/shop/cart.py": GOOD, "tests/run.py": TEST}
    project.commit(files)
    project.branch("broken", {f"{root}/shop/cart.py": BROKEN})
    project.branch("deleted", {}, remove=f"{root}/shop")


def assert_judges_the_copy(project, command):
    good = project.check(command)
    assert good.passed, good.output
    assert "wrong total" in project.check(command, at="broken").output


def install(project, packages, style):
    if style == "pth":
        (packages / "shop.pth").write_text(f"{project.folder}/lib\n")
    else:
        finder = FINDER.format(f"{project.folder}/lib/shop/__init__.py")
        (packages / "shop_finder.py").write_text(finder)
        (packages / "shop.pth").write_text("import shop_finder\n")


@pytest.mark.parametrize("style", ["pth", "finder"])
@pytest.mark.parametrize("python", ["python", "PYTHONPATH=. .venv/bin/python -I"])
def test_an_editable_checkout_does_not_hide_a_broken_commit(project, style, python):
    make_shop(project, "lib")
    install(project, project.make_venv(), style)
    assert_judges_the_copy(project, f"{python} tests/run.py")
    assert not project.check(f"{python} tests/run.py", at="deleted").passed


@pytest.mark.parametrize("variable", ["VIRTUAL_ENV", "PATH"])
def test_an_environment_outside_the_checkout(project, tmp_path, monkeypatch, variable):
    make_shop(project, "lib")
    install(project, project.make_venv(tmp_path / "env"), "finder")
    value = {"VIRTUAL_ENV": f"{tmp_path}/env", "PATH": f"{tmp_path}/env/bin:{os.environ['PATH']}"}
    monkeypatch.setenv(variable, value[variable])
    assert_judges_the_copy(project, "python tests/run.py")


@pytest.mark.parametrize("root", ["src", "."])
def test_the_copy_beats_an_installed_release(project, root):
    make_shop(project, root)
    packages = project.make_venv()
    project.write({f"{packages}/shop/__init__.py": "", f"{packages}/shop/cart.py": GOOD})
    assert_judges_the_copy(project, "python tests/run.py")


@pytest.mark.real
def test_a_real_editable_install_by_setuptools_run_by_the_real_pytest(project):
    settings = '[project]\nname="shop"\nversion="1"\n[tool.setuptools]\npackages=["shop"]\n'
    project.commit({"pyproject.toml": settings + 'package-dir={shop="lib/shop"}\n'})
    project.commit({"tests/test_cart.py": "def test_total():\n    import run\n"})
    make_shop(project, "lib")
    script = "python3 -m venv .venv && .venv/bin/pip install -q --no-compile pytest -e ."
    subprocess.run(script, shell=True, cwd=project.folder, check=True)
    assert list(project.folder.glob(".venv/lib/*/site-packages/__editable__*finder.py"))
    assert_judges_the_copy(project, "PYTHONPATH= pytest -q")


def test_setup_gets_a_fresh_environment(project):
    packages = project.make_venv()
    (packages / "users_own.py").touch()
    where = "import sysconfig; print(sysconfig.get_path('purelib'))"
    evidence = project.evidence(
        "python -c 'import added'",
        "python -c 'import users_own'",
        setup=f'touch "$(python -c "{where}")/added.py"',
    )
    assert [check.passed for check in evidence.checks] == [True, False]
    assert not (packages / "added.py").exists()


@pytest.mark.parametrize("setup", [None, "true"])
def test_a_committed_venv_link_is_not_followed(project, tmp_path, setup):
    (outside := tmp_path / "outside").mkdir()
    project.git("switch", "-c", "linked")
    (project.folder / ".venv").symlink_to(outside)
    project.git("add", "--force", ".venv")
    project.commit({})
    project.git("switch", "main")
    project.make_venv()
    assert project.check(".venv/bin/python -V", at="linked", setup=setup).passed
    assert list(outside.iterdir()) == []


@pytest.mark.real
@pytest.mark.usefixtures("node")
def test_node_modules_are_lent_and_workspaces_lead_into_the_copy(project):
    test = "require('equal')(require('@shop/cart'), 2)"
    project.commit({"package.json": "{}", "cart/index.js": "module.exports = 2", "test.js": test})
    project.branch("broken", {"cart/index.js": "module.exports = 3"})
    project.write(
        {
            "node_modules/equal/index.js": "module.exports = (a, b) => "
            "require('assert').equal(a, b, 'wrong total')",
            "node_modules/equal/cli.js": "#!/usr/bin/env node\nrequire(process.cwd() + '/test.js')",
        }
    )
    modules = project.folder / "node_modules"
    (modules / "equal/cli.js").chmod(0o755)
    for link, target in ((".bin/runner", "../equal/cli.js"), ("@shop/cart", "../../cart")):
        (modules / link).parent.mkdir()
        (modules / link).symlink_to(target)
    assert_judges_the_copy(project, "mkdir node_modules/.cache && runner")
    assert not (modules / ".cache").exists()
