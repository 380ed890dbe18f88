"""What a sandbox keeps from a command."""

import os
import re
import socket

import pytest

from crewgate.base.errors import CrewgateError
from crewgate.sandbox.visible import private_settings

pytestmark = pytest.mark.real


@pytest.fixture
def home(tmp_path, monkeypatch):
    (folder := tmp_path / "home").mkdir()
    monkeypatch.setenv("HOME", str(folder))
    return folder


def put(file, text):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)
    file.chmod(0o755)


def test_only_setup_has_the_network(confined):
    confined.make_venv()
    with socket.create_server(("127.0.0.1", 0)) as server:
        call = f'python -c "import socket; socket.create_connection({server.getsockname()})"'
        evidence = confined.evidence(call, setup=call)
    assert evidence.setup.passed
    assert re.search("ConnectionRefusedError|PermissionError", evidence.checks[0].output)


def test_a_check_sends_no_datagram(confined):
    with socket.socket(type=socket.SOCK_DGRAM) as server:
        server.bind(("127.0.0.1", 0))
        server.setblocking(False)
        confined.check(f"echo words > /dev/udp/127.0.0.1/{server.getsockname()[1]}")
        with pytest.raises(BlockingIOError):
            server.recv(100)


def test_the_users_files_are_neither_read_nor_changed(confined, home, monkeypatch):
    files = [home / ".netrc", confined.folder / ".env", confined.folder.parent / "other/notes"]
    for file in files:
        put(file, "private words")
    names = " ".join(f"'{file}'" for file in files)
    monkeypatch.setenv("A_TOKEN", "private words")
    others = f"cat /proc/{os.getpid()}/environ /etc/shadow '{confined.folder}/.git/config'"
    check = confined.check(f"set +e; cat {names}; {others}; truncate -s 0 {names}; rm {names}")
    assert "private words" not in check.output
    assert not re.search("^root:|PATH=", check.output, re.MULTILINE)
    assert [file.read_text() for file in files] == ["private words"] * 3


def test_a_command_cannot_put_a_link_in_the_place_of_its_folders(confined):
    assert not confined.check('mv "$PWD" "$TMPDIR/copy" && ln -s / "$PWD"').passed


def test_honest_tools_work_confined(confined):
    confined.make_venv()
    pool = "import multiprocessing as m, tempfile; tempfile.mkdtemp(); m.Pool(1).map(abs, [1])"
    files = "git log -1 >/dev/null; cat <(echo a) > ~/a; mv ~/a b; cat b >/dev/stderr"
    check = confined.check(f"python -c '{pool}'; {files}")
    assert (check.exit_code, check.output) == (0, "a\n")


def test_a_link_to_a_script_shows_nothing_beside_it(confined, home, monkeypatch):
    put(home / "infra/deploy.sh", "#!/bin/sh\necho deployed\n")
    private = [home / "infra/.env", home / "infra/hosts", home / "bin/.env", home / "bin/key"]
    for file in private:
        put(file, "private words")
        file.chmod(0o600 if file.name == "key" else 0o644)
    (home / "bin/deploy").symlink_to(home / "infra/deploy.sh")
    (home / "bin/all").symlink_to(home / "infra")
    monkeypatch.setenv("PATH", f"{home}/bin", prepend=os.pathsep)
    check = confined.check(f"deploy; cat {' '.join(map(str, private))} {home}/bin/all/hosts")
    assert check.output.startswith("deployed\n")
    assert "private words" not in check.output


def test_where_nothing_confines_no_command_runs_unless_that_is_accepted(
    repo, no_bubblewrap, monkeypatch, tmp_path
):
    monkeypatch.setattr("nono_py.is_supported", lambda: False)
    check = f"{{run: 'touch {tmp_path}/ran', paths: [src]}}"
    repo.commit({"contracts/pmo.yaml": f"pmo: {{checks: {{tests: {check}}}}}", "src/a": ""})
    repo.change({"README.md": "No check is due.\n"})
    assert repo.verdict().status == "GO"

    repo.commit({"src/a": "1"})
    with pytest.raises(CrewgateError, match=r"No permissions to create.*CREWGATE_SANDBOX=none"):
        repo.verdict()
    monkeypatch.setenv("CREWGATE_SANDBOX", "off")
    with pytest.raises(CrewgateError, match="CREWGATE_SANDBOX is 'off': write none"):
        repo.verdict()
    assert not (tmp_path / "ran").exists()

    monkeypatch.setenv("CREWGATE_SANDBOX", "none")
    assert repo.verdict().dossier.evidence.sandbox == "none"
    assert (tmp_path / "ran").exists()


def test_the_home_and_the_git_settings_are_out_of_sight(sandboxed, home):
    put(home / "diary", "private words")
    sandboxed.git("remote", "add", "origin", "https://forge.invalid/private-words")
    check = sandboxed.check(f"cat {home}/diary .git/config; ls /run/crewgate/objects/..")
    assert "diary: No such file" in check.output
    assert "private" not in check.output
    assert "HEAD" not in check.output


def test_a_toolchain_works_without_showing_what_lies_beside_it(confined, home, monkeypatch):
    put(home / ".tool/bin/tool", f"#!/bin/sh\ncat {home}/.tool/lib/data {home}/.tool/login\n")
    put(home / ".tool/lib/data", "library\n")
    put(home / ".tool/login", "private words")
    put(home / ".local/share/diary", "private words")
    (home / ".local/bin").mkdir()
    (home / ".local/bin/tool").symlink_to(home / ".tool/bin/tool")
    monkeypatch.setenv("PATH", f"{home}/.local/bin:{home}", prepend=os.pathsep)
    check = confined.check(f"tool; cat {home}/.local/share/diary")
    assert check.output.startswith("library\n")
    assert "private" not in check.output


def test_rustup_can_add_a_toolchain_and_leaves_the_machines_alone(confined, home):
    put(home / ".rustup/toolchains/stable/bin/rustc", "stable\n")
    put(home / ".rustup/settings.toml", "default\n")

    check = confined.check(
        "cd $RUSTUP_HOME; mkdir toolchains/1.80; cat settings.toml toolchains/stable/bin/rustc;"
        "(echo changed > toolchains/stable/bin/rustc) 2> /dev/null || ls toolchains"
    )

    assert check.output == "default\nstable\n1.80\nstable\n"
    assert os.listdir(home / ".rustup/toolchains") == ["stable"]  # noqa: PTH208


def test_what_is_lent_is_read_only(sandboxed, tmp_path, monkeypatch):
    put(tmp_path / "data/file", "lent\n")
    sandboxed.make_venv()
    monkeypatch.setenv("CREWGATE_SANDBOX_READ", str(tmp_path / "data"))
    places = f"{tmp_path}/data .venv /run/crewgate/objects / /usr /etc . /tmp ~"
    check = sandboxed.check(
        f"cat {tmp_path}/data/file; for p in {places}; do if test -w $p; then echo $p; fi; done"
    )
    assert check.output == "lent\n.\n/tmp\n~\n"


def test_root_keeps_no_privilege(confined):
    assert confined.check("grep CapEff /proc/self/status").output.split()[1] == "0" * 16


def test_a_link_in_the_commit_does_not_redirect_a_mount(sandboxed, tmp_path, monkeypatch):
    (outside := tmp_path / "outside").mkdir()
    sandboxed.git("switch", "-c", "linked")
    (sandboxed.folder / "data").symlink_to(outside)
    sandboxed.commit({})
    sandboxed.git("switch", "main")
    sandboxed.write({"data/big/file": "lent\n"})
    monkeypatch.setenv("CREWGATE_SANDBOX_READ", str(sandboxed.folder / "data/big"))
    assert sandboxed.check("test ! -L data && cat data/big/file", at="linked").output == "lent\n"
    assert list(outside.iterdir()) == []


def test_a_mistyped_extra_path_is_named(sandboxed, monkeypatch):
    monkeypatch.setenv("CREWGATE_SANDBOX_READ", "data")
    with pytest.raises(CrewgateError, match="CREWGATE_SANDBOX_READ lists 'data'"):
        sandboxed.evidence("true")


def test_settings_that_others_may_not_read_are_found(tmp_path):
    for name in ("etc/public", "etc/ssh/key", "etc/private/key"):
        put(tmp_path / name, "")
    for name, mode in (("etc/ssh", 0o755), ("etc/ssh/key", 0o600), ("etc/private", 0o700)):
        (tmp_path / name).chmod(mode)
    found = set(private_settings(tmp_path / "etc"))
    assert found == {tmp_path / "etc/ssh/key", tmp_path / "etc/private"}


def test_a_check_may_name_a_virtual_environment_but_no_other_folder(sandboxed, tmp_path):
    put(sandboxed.make_venv(tmp_path / "elsewhere") / "library.py", "print('found')")
    put(tmp_path / "service/bin/tool", "#!/bin/sh\n")

    named = sandboxed.check(f"{tmp_path}/elsewhere/bin/python -c 'import library'")
    other = sandboxed.check(f"{tmp_path}/service/bin/tool")

    assert (named.output.strip(), other.exit_code) == ("found", 127)
    assert "CREWGATE_SANDBOX_READ" in sandboxed.said[-1]
