from crewgate.agents.repair.ranking import Index, is_indexed, rank
from crewgate.sandbox.tracing import Trace, frames_in

FILES = {
    "src/shop/pay.py": (
        "def pay(n):\n    return rounded(n) + fee(n)\n\n"
        "def rounded(n):\n    return int(n)\n\n"
        "def fee(n):\n    return 5\n\n"
        "def refund(n):\n    return -n\n"
    ),
    "web/cart.ts": (
        "export const total = (c: Cart) => c.sum();\n"
        "export class Cart {\n  sum(): number {\n    return 0;\n  }\n}\n"
    ),
}
INDEX = Index(FILES)


def names(*arguments):
    return [each.function.name for each in rank(INDEX, *arguments)]


def test_callers_and_callees_in_both_languages():
    [pay], [total], [summing] = map(INDEX.functions_called, ("pay", "total", "sum"))
    assert [each.name for each in INDEX.callees(pay)] == ["rounded", "fee"]
    assert INDEX.callers(summing) == [total]


def test_a_named_function_leads_to_what_it_calls():
    assert names("`total` is wrong")[:2] == ["total", "Cart.sum"]


def test_a_pasted_traceback_from_another_machine_is_read_innermost_first():
    story = (
        'File "/home/a/.venv/site-packages/shop/pay.py", line 2, in x\n'
        'File "/home/a/.venv/site-packages/shop/pay.py", line 8, in y\n'
    )
    assert frames_in(story, FILES) == [("src/shop/pay.py", 8), ("src/shop/pay.py", 2)]
    assert names(story)[0] == "fee"


def test_a_node_stack_starts_with_the_innermost():
    stack = "Error\n    at Cart.sum (web/cart.ts:4:5)\n    at total (web/cart.ts:1:30)"
    assert frames_in(stack, FILES) == [("web/cart.ts", 4), ("web/cart.ts", 1)]


def test_what_only_the_failing_example_runs_comes_first():
    passing = [{"src/shop/pay.py": [2, 5, 11]}] * 5
    trace = Trace({"src/shop/pay.py": [2, 5, 8]}, passing)
    ranked = names("Too much money, and no refund", "", trace)
    assert (ranked[0], ranked[-1]) == ("fee", "refund")


def test_tests_are_not_searched():
    paths = [
        "a/latest.py",
        "tests/a.py",
        "test_a.py",
        "a.spec.ts",
        "a.d.ts",
        "a.go",
        "a/contest.ts",
    ]
    assert list(filter(is_indexed, paths)) == ["a/latest.py", "a/contest.ts"]
