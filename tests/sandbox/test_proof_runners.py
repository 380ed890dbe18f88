"""UNPROVEN for Go, and for runners that only write JUnit XML."""

import sys

import pytest

from support.runners import PYTEST

MODULE = {"go.mod": "module example.com/shop\n\ngo 1.21\n"}
FEE = """
    package fee

    import "strconv"

    func Late(text string) (int, error) {
        days, err := strconv.Atoi(text)
        if err != nil {
            return 0, err
        }
        BODY
        return 0, nil
    }
"""
RULES = "if days > 30 { return 5, nil }\n        if days < 0 { return days, nil }"
FEE_TEST = """
    package fee

    import "testing"

    func TestLate(t *testing.T) {
        for text, want := range map[string]int{"2": 0, "40": 5} {
            t.Run(text, func(t *testing.T) {
                if got, _ := Late(text); got != want {
                    t.Errorf("got %d", got)
                }
            })
        }
    }
"""


@pytest.mark.real
def test_go(proved, go):
    base = {**MODULE, "fee/fee.go": FEE.replace("BODY", "_ = days")}
    change = {"fee/fee.go": FEE.replace("BODY", RULES), "fee/fee_test.go": FEE_TEST}

    # The set-up compiles the standard library once for all the copies.
    verdict = proved(base, change, "go test ./...", policy={"setup": "go build testing"})

    assert verdict.dossier.evidence.proof.failing_on_base == ["fee/fee_test.go::TestLate"]
    assert [(each.line, each.message) for each in verdict.findings] == [
        (10, "no test fails when `>` becomes `>=` at fee.go:10"),
        (11, "no test fails when `<` becomes `<=` at fee.go:11"),
        (11, "no test runs this changed line"),
    ]


# pytest stands for any runner here: `-I` keeps crewgate's hook out of it.
JUNIT = PYTEST.replace(" -m ", " -I -m ") + " --junitxml=out/report.xml"
EXPIRY = "def expired(age, limit):\n    return age {} limit\n"
TESTS = "from expiry import expired\ndef test_broken():\n    assert not expired\n"


@pytest.mark.parametrize(("age", "failing"), [(3, ["test_expiry.py::test_new"]), (4, [])])
def test_junit_xml_names_the_tests_that_fail_without_the_change(proved, age, failing):
    base = {"expiry.py": EXPIRY.format(">"), "test_expiry.py": TESTS}
    new = f"def test_new():\n    assert expired({age}, 3)\n"

    verdict = proved(base, {"expiry.py": EXPIRY.format(">="), "test_expiry.py": TESTS + new}, JUNIT)

    assert verdict.dossier.evidence.proof.failing_on_base == failing
    said = [each.message for each in verdict.findings if each.rule == "UNPROVEN"]
    assert bool(said) != bool(failing)


def test_a_committed_report_says_nothing_of_the_run(proved):
    report = '<testsuite><testcase classname="run" name="edge"/></testsuite>'
    script = "$1 -c 'import expiry; assert expiry.expired(3, 3)'\n"
    change = {"expiry.py": EXPIRY.format(">="), "tests/run.sh": script, "tests/old.xml": report}

    verdict = proved({"expiry.py": EXPIRY.format(">")}, change, f"sh tests/run.sh {sys.executable}")

    assert verdict.dossier.evidence.proof.failing_on_base == ["tests"]
