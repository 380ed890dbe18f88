"""The ledger keeps of a command's output only what explains a failure."""

import json
import sys

TEST = """
def test_total():
    print("plum " + "tree")
    assert 1 + 1 == 3
"""


def stored(repo):
    return repo.git("grep", "-h", "", "pmo/verdicts")


def test_only_the_reason_of_a_failure_is_stored(repo, monkeypatch):
    monkeypatch.setenv("PIP_INDEX_URL", "https://index.invalid/k3v9q2x7m4/simple/")
    checks = {
        "passes": "echo quince | tr q Q",
        "noisy": "seq 7000 7099; echo 'error: no rule'; seq 100; cat ~/index; false",
        "tests": f"{sys.executable} -m pytest -q -p no:cacheprovider",
    }
    policy = {"setup": "echo $PIP_INDEX_URL | tee ~/index", "checks": checks}
    repo.commit({"contracts/pmo.yaml": json.dumps({"pmo": policy})})
    repo.change({"test_a.py": TEST})

    assert repo.judge("--record").status == "NON_CONFORME"

    for kept in (
        "error: no rule",
        "assert (1 + 1) == 3",
        "FAILED test_a.py::test_total",
        "$PIP_INDEX_URL",
    ):
        assert kept in stored(repo)
    for dropped in ("Quince", "7050", "plum tree", "k3v9q2x7m4"):
        assert f"{dropped}\n" not in stored(repo)
    assert "k3v9q2x7m4" not in stored(repo)
    assert repo.crewgate("verify").code == 0


def test_evidence_from_a_file_says_so(repo, tmp_path):
    repo.commit({"contracts/pmo.yaml": "pmo: {checks: {tests: 'true'}}"})
    repo.change({"a.txt": "a"})
    (file := tmp_path / "ci.json").write_text(repo.judge().out)

    out = repo.judge("--evidence", str(file), "--format", "text").out

    assert "1 check read from the file ci.json, not run (tests)" in out
    assert "Evidence, read from the file ci.json" in out
