"""A bug report goes from a story to a judged fix, through the default crew."""

import json
import re
import shutil

import pytest

from support.crews import PYTHON, STORY, Project
from support.scripted_ollama import ScriptedOllama, edit_reply, file_reply

PRICES = '''\
"""Prices."""

FREE_FROM = 50


def shipping(total):
    """What it costs to send an order."""
    # Large orders travel free.
    if total - FREE_FROM > 1:
        return 0
    return 5


def to_pay(total):
    return total + shipping(total)


def label(name):
    return name.title()
'''
# No pattern mends that condition, so the model is asked.
FIXED = PRICES.replace("total - FREE_FROM > 1", "total >= FREE_FROM")
TESTS = """\
from shop.prices import label, to_pay


def test_small_and_large_orders():
    assert [to_pay(10), to_pay(80)] == [15, 80]


def test_label():
    assert label("tea") == "Tea"
"""
REPORT = """\
# An order of exactly 50 is charged for sending

```python
>>> from shop.prices import shipping
>>> shipping(50)
0
```
"""


def function(condition):
    return (
        f"```python\ndef shipping(total):\n    if {condition}:\n        return 0\n    return 5\n```"
    )


# Long enough for the server's speed to be measured on it.
WRONG = function("total > FREE_FROM + 1" + " + 0" * 30)
RIGHT = function("total >= FREE_FROM")


def contract(module, owner, *paths):
    return json.dumps({"code_contract": {"module": module, "owner": owner, "paths": paths}})


@pytest.fixture
def shop(repo, monkeypatch):
    monkeypatch.setenv("VIRTUAL_ENV", PYTHON.removesuffix("/bin/python"))
    with ScriptedOllama() as ollama:
        project = Project(repo, ollama)

        def set_up(story=REPORT, files=None, **settings):
            settings = {"checks": {"tests": "python -m pytest -q"}, "run_examples": True} | settings
            repo.commit(
                {
                    "contracts/pmo.yaml": json.dumps({"pmo": settings}),
                    "contracts/shop.yaml": contract("shop", "backend", "shop/**"),
                    "contracts/tests.yaml": contract("tests", "tests", "tests/**"),
                    "contracts/docs.yaml": contract("docs", "docs", "CHANGELOG.md"),
                    "CHANGELOG.md": "# Changes\n",
                    "shop/__init__.py": "",
                    "shop/prices.py": PRICES,
                    "tests/test_prices.py": TESTS,
                    STORY: story,
                    **(files or {}),
                }
            )

        project.set_up = set_up
        yield project


def search_of(verdict):
    return verdict.dossier.deliveries[0].search


def test_a_pasted_report_is_fixed_in_one_call_and_its_example_becomes_a_test(shop):
    shop.set_up()
    shop.script("backend", RIGHT + "\n\nThis makes the limit inclusive, as asked.")

    result = shop.run(form="text")

    assert result.code == 0, result.err
    assert result.out.startswith("GO")
    assert "Fixed in shipping" in result.out
    assert shop.delivered("shop/prices.py") == FIXED.strip()
    assert "    assert shipping(50) == 0" in shop.delivered("tests/test_us_12.py")
    assert "shipping(51) gave 5, and now gives 0" in result.out
    [request] = shop.ollama.requests
    assert "got 5" in request.prompt
    assert "it is called with total = 50" in request.prompt
    assert "FREE_FROM = 50" in request.prompt
    assert "def label" not in request.prompt
    [verdict] = shop.verdicts()
    assert [each["exit_code"] for each in verdict["dossier"]["evidence"]["on_base"]] == [1]
    assert shop.repo.crewgate("verify").code == 0


def test_a_small_edit_is_begun_for_the_model_and_cut_off_at_its_end(shop):
    shop.set_up()

    def finish(request):
        is_wanted = request.last_message.endswith("if total - FREE_FROM > 1 or")
        return " total >= FREE_FROM:\n        return 0\n" if is_wanted else " False:\n"

    shop.script("backend", function("total - FREE_FROM > 1"), *[finish] * 9)

    verdict = shop.deliver()

    assert verdict.status == "GO"
    assert "if total - FREE_FROM > 1 or total >= FREE_FROM:" in shop.delivered("shop/prices.py")
    assert search_of(verdict).places[0].samples["repeat"] == 1
    assert len({each.body["messages"][1]["content"] for each in shop.ollama.requests}) == 1


def test_a_candidate_that_breaks_the_suite_is_shown_to_the_model_with_the_failed_assertion(shop):
    shop.set_up()
    shop.script("backend", function("total > 0"), RIGHT)

    verdict = shop.deliver()

    assert search_of(verdict).places[0].samples == {"breaks a check": 1, "passes": 1}
    assert "+    if total > 0:" in shop.prompts("backend")[1]
    assert "assert [10, 80] == [15, 80]" in shop.prompts("backend")[1]


def test_a_slip_is_mended_by_a_pattern_with_no_model(shop):
    shop.set_up(files={"shop/prices.py": FIXED.replace(">=", ">")}, proof="tests")

    verdict = shop.deliver()

    assert (verdict.status, search_of(verdict).by_pattern, shop.ollama.requests) == ("GO", True, [])
    assert shop.delivered("shop/prices.py") == FIXED.strip()


def test_a_large_model_gets_the_whole_task_and_the_example_still_becomes_a_test(shop):
    shop.set_up()
    shop.ollama.details["large"] = {"model_info": {"general.parameter_count": 10**11}}
    shop.script("backend", file_reply("shop/prices.py", FIXED))

    result = shop.run("--model", "large")

    search = result.document["dossier"]["deliveries"][0]["search"]
    assert (result.status, search["places"], search["compared"]["differing"]) == ("GO", [], 1)
    assert "shipping(50) == 0" in shop.delivered("tests/test_us_12.py")
    assert shop.prompts("tests") == []


REPRO = """\
import sys

from shop.prices import shipping

if __name__ == "__main__":
    {}
"""


@pytest.mark.parametrize(
    ("command", "files", "expected"),
    [
        ("python repro.py", {"repro.py": REPRO.format("assert shipping(50) == 0")}, "(50) == 0"),
        ("python repro.py", {"repro.py": REPRO.format("sys.exit(shipping(50))")}, "subprocess"),
        (
            "bash repro.sh",
            {"repro.sh": "python -c 'from shop.prices import *; exit(shipping(50))'"},
            "bash repro.sh",
        ),
    ],
    ids=["assertion", "exit code", "shell"],
)
def test_a_script_outside_the_suite_becomes_a_test_inside_it(shop, command, files, expected):
    shop.set_up(f"---\nacceptance: [{command}]\n---\n# Bug: 50 is charged\n", files, proof="tests")
    shop.script("backend", RIGHT)

    verdict = shop.deliver()

    assert verdict.status == "GO", verdict.findings
    assert expected in shop.delivered("tests/test_us_12.py")
    assert verdict.dossier.evidence.proof.failing_on_base == ["tests/test_us_12.py::test_us_12"]


def test_a_failing_test_of_the_suite_is_not_written_again(shop):
    test = "from shop.prices import shipping\n\n\ndef test_limit():\n    assert shipping(50) == 0\n"
    story = "---\nacceptance: [python -m pytest tests/test_limit.py]\n---\n# Bug: 50 is charged\n"
    shop.set_up(story, {"tests/test_limit.py": test})
    shop.script("backend", RIGHT)

    assert shop.deliver().status == "GO"
    assert shop.git("diff", "--name-only", "main", "synthesis/US-12") == "shop/prices.py"
    assert shop.prompts("tests") == []


def test_a_suite_of_unittest_gets_a_test_that_it_runs(shop):
    old = (
        "import unittest\n\n\nclass Old(unittest.TestCase):\n    def test_it(self):\n        pass\n"
    )
    files = {"tests/__init__.py": "", "tests/test_prices.py": old}
    shop.set_up(files=files, checks={"tests": "python -m unittest"}, proof="tests")
    shop.script("backend", RIGHT)

    assert shop.deliver().status == "GO"
    assert "def test_us_12(self):" in shop.delivered("tests/test_us_12.py")


def test_results_that_the_fix_keeps_pin_what_the_example_does_not(shop):
    shop.set_up(files={"tests/test_prices.py": "def test_it():\n    assert 1\n"}, proof="tests")
    shop.script(
        "backend", "```\ndef shipping(total):\n    return 5 if total < FREE_FROM else 0\n```"
    )

    verdict = shop.deliver()

    asserted = re.findall(r"shipping\((.*)\) == (.*)", shop.delivered("tests/test_us_12.py"))
    assert verdict.status == "GO", verdict.findings
    assert asserted == [("50", "0"), ("0", "5")]  # never 51, which only the fix gets right


def test_a_fix_that_changes_a_result_on_another_branch_is_no_plain_go(shop):
    shop.set_up()
    shop.script("backend", function("FREE_FROM <= total < 90"))

    result = shop.run("--samples", "1", form="markdown")

    assert "DOUBTFUL-FIX" in result.out
    assert shop.history()[-1][1] == "RESERVE"
    assert "`shipping(100)`: `0` before, `5` now; it takes another branch" in result.out


def test_of_two_survivors_the_one_that_changes_fewer_results_is_kept(shop):
    shop.set_up()
    wordy = "bool(total) and not (float(total) - float(FREE_FROM) < 0)"
    shop.script("backend", function("total + 1 + 0 + 0 + 0 >= FREE_FROM"), function(wordy))

    assert search_of(shop.deliver()).compared.differing == 1
    assert wordy in shop.delivered("shop/prices.py")


def test_of_two_survivors_the_smaller_change_is_kept(shop):
    shop.set_up()
    wordy = function("bool(total) and not (float(total) - float(FREE_FROM) < 0)")
    shop.script("backend", wordy, RIGHT)

    assert search_of(shop.deliver()).places[0].samples == {"passes": 2}
    assert shop.delivered("shop/prices.py") == FIXED.strip()


def test_a_survivor_that_fails_on_a_nearby_input_gives_way(shop):
    shop.set_up()
    shop.script(
        "backend",
        function("FREE_FROM / total <= 1"),
        function("not (total < FREE_FROM) and 1 and 2 and 3 and 4"),
    )

    shop.deliver()

    assert "shipping(0) gave 5, and now gives ZeroDivisionError" in shop.prompts("backend")[1]
    assert "not (total < FREE_FROM)" in shop.delivered("shop/prices.py")


def test_comparing_with_the_examples_input_is_no_fix(shop):
    example = "from shop.prices import label\nassert label('tea2go') == 'Tea2go'"
    shop.set_up(f"# Wrong label\n\n```\n{example}\n```")
    rigged = "    return 'Tea2go' if name == 'tea2go' else name.title()\n```"
    shop.script("backend", rigged, "```\ndef label(name):\n    return name.capitalize()\n```")

    assert search_of(shop.deliver()).places[0].samples == {"hard-coded": 1, "passes": 1}


@pytest.mark.parametrize(
    "reply",
    [
        file_reply("shop/prices.py", FIXED),
        edit_reply("shop/prices.py", "    if total - FREE_FROM > 1:", "    if total >= FREE_FROM:"),
    ],
    ids=["file", "blocks"],
)
def test_a_whole_reply_counts_where_the_server_does_not_continue_one(shop, reply):
    shop.set_up()
    shop.script("backend", "No idea.", reply)

    assert shop.deliver().status == "GO"
    assert shop.delivered("shop/prices.py") == FIXED.strip()


def test_a_whole_file_may_change_another_function_than_the_one_shown(shop):
    shop.set_up(REPORT.replace("shipping", "to_pay").replace("\n0\n", "\n50\n"))
    shop.script("backend", file_reply("shop/prices.py", FIXED))

    assert shop.deliver().status == "GO"
    assert len(shop.ollama.requests) == 1


def test_on_a_slow_server_not_fixed_says_where_it_looked(shop):
    shop.set_up(REPORT.replace("shipping", "to_pay").replace("\n0\n", "\n50\n"))
    shop.ollama.reads, shop.ollama.writes = 30, 10
    shop.script("backend", WRONG, *[" False:\n"] * 40)

    result = shop.run("--samples", "24", form="text")

    assert result.code == 3
    assert "Not fixed" in result.out
    assert "shipping at shop/prices.py:6 (" in result.out
    assert "to_pay at shop/prices.py:14" in result.out
    assert len(shop.ollama.requests) == 24 + 2  # each second visit opens with an explanation
    assert shop.git("diff", "main", "synthesis/US-12") == ""


def test_a_vain_search_is_repeated_only_on_a_humans_advice(shop):
    accept = 'python -c "from shop.prices import shipping; assert shipping(50) == 0"'
    shop.set_up(f"---\nacceptance: ['{accept}']\n---\n# Bug: 50 is charged for\n")
    shop.ollama.reads, shop.ollama.writes = 30, 10
    shop.script("backend", WRONG, " False:\n", RIGHT)

    assert shop.run("--samples", "2").status == "ESCALADE"
    assert len(shop.ollama.requests) == 2
    shop.resolve("reject", "Look at the comparison")

    assert shop.run("--samples", "2").status == "GO"
    assert "Look at the comparison" in shop.prompts("backend")[-1]


def test_a_search_that_a_budget_stopped_carries_on_and_still_writes_the_test(shop):
    shop.set_up()
    assert shop.deliver(budget="10").status == "ESCALADE"
    shop.script("backend", RIGHT)

    assert shop.deliver().status == "GO"
    assert "shipping(50) == 0" in shop.delivered("tests/test_us_12.py")


def test_a_quick_server_then_gets_the_whole_task(shop):
    shop.set_up()
    shop.script("backend", "No idea.", "No idea.", file_reply("shop/prices.py", FIXED))

    result = shop.run("--samples", "2")

    assert result.status == "GO"
    assert "Changing one function alone did not fix it" in shop.prompts("backend")[2]
    assert "shipping(50)" in result.document["dossier"]["story"]["acceptance"][0]
    assert "shipping(50) == 0" in shop.delivered("tests/test_us_12.py")


def test_a_candidate_that_never_ends_or_takes_all_memory_only_fails(shop):
    shop.set_up(memory=300)
    loops = "    while True:\n        pass\n```"
    grows = "def shipping(total):\n    kept = []\n    while True:\n        kept.append('x' * 10**6)"
    shop.script("backend", loops, f"```python\n{grows}\n```", RIGHT)

    assert search_of(shop.deliver()).places[0].samples == {"fails the example": 2, "passes": 1}


def test_an_example_runs_only_if_the_policy_asks(shop):
    shop.set_up(run_examples=False)
    shop.script("backend", file_reply("shop/prices.py", FIXED))

    verdict = shop.deliver()

    assert (search_of(verdict), verdict.dossier.story.acceptance) == (None, [])
    assert any("run_examples: true" in line for line in shop.said)


@pytest.mark.parametrize(
    ("example", "said"),
    [
        (">>> from shop.prices import to_pay\n>>> to_pay(50)\n55", "passes today"),
        (">>> to_pay(50)\n50", "NameError"),
    ],
)
def test_an_example_that_shows_no_bug_binds_nothing(shop, example, said):
    shop.set_up(f"# Wrong price\n\n```\n{example}\n```\n")
    shop.script("backend", file_reply("shop/prices.py", FIXED))

    assert shop.deliver().dossier.story.acceptance == []
    assert any(said in line for line in shop.said)


def test_a_feature_is_sampled_whole_against_its_failing_acceptance(shop):
    accept = 'python -c "from shop.prices import to_pay; assert to_pay(50) == 50"'
    shop.set_up(f"---\nacceptance: ['{accept}']\n---\n# Add free sending at 50\n")
    wrong = file_reply("shop/prices.py", PRICES.replace("return 5", "return 4"))
    shop.script("backend", wrong, file_reply("shop/prices.py", FIXED))

    verdict = shop.deliver()

    assert (verdict.status, verdict.dossier.round, search_of(verdict)) == ("GO", 1, None)


def test_the_bugfix_crew_searches_against_the_test_that_its_tester_wrote(shop):
    shop.set_up("# `shipping` charges an order of exactly 50\n")
    test = "from shop.prices import to_pay\n\n\ndef test_limit():\n    assert to_pay(50) == 50"
    shop.script("tests", file_reply("tests/test_limit.py", test))
    shop.script("backend", RIGHT)

    verdict = shop.deliver("bugfix")

    assert (verdict.status, verdict.dossier.deliveries[1].search.fixed) == ("GO", "shipping")
    assert "assert 55 == 50" in shop.prompts("backend")[0]


def test_a_test_that_failed_before_does_not_stop_the_fix_nor_start_rework(shop):
    shop.set_up(files={"tests/test_old.py": "def test_old():\n    assert 1 == 2\n"})
    shop.script("backend", RIGHT)

    verdict = shop.deliver()

    assert (verdict.status, verdict.dossier.round) == ("RESERVE", 1)
    assert shop.delivered("shop/prices.py") == FIXED.strip()
    assert any("already fails on the base" in line for line in shop.said)


@pytest.mark.skipif(not shutil.which("node"), reason="needs Node.js")
def test_javascript_is_located_by_what_ran(shop):
    code = (
        "function fee(total) {\n  if (total > 50) {\n    return 0;\n  }\n  return 5;\n}\n\n"
        "function charged(order) {\n  return order.exactly;\n}\n\n"
        "module.exports = { fee, charged };\n"
    )
    check = "require('node:assert').equal(require('../shop/fee.js').fee(50), 0);\n"
    story = (
        "---\nacceptance: [node tests/limit.js]\n---\n# Bug: an order is charged at exactly 50\n"
    )
    shop.set_up(story, {"shop/fee.js": code, "tests/limit.js": check}, checks={})
    shop.script("backend", "```js\n" + code.partition("\n\n")[0].replace(">", ">=") + "\n```")

    verdict = shop.deliver()

    assert (verdict.status, search_of(verdict).fixed) == ("GO", "fee")
    assert shop.delivered("shop/fee.js") == code.replace(">", ">=").strip()


def test_with_no_trace_the_model_picks_among_signatures(shop):
    accept = "grep -q '>=' shop/prices.py"
    shop.set_up(f'---\nacceptance: ["{accept}"]\n---\n# Bug: `to_pay` is wrong at 50\n')
    shop.script_form("backend", "_Choice", {"function": "shipping"})
    shop.script("backend", RIGHT)

    assert search_of(shop.deliver()).fixed == "shipping"
    assert "def to_pay(total):" in shop.ollama.requests[0].prompt
    assert "return" not in shop.ollama.requests[0].prompt
