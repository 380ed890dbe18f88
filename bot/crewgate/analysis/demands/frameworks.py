"""What the calls of test frameworks do. A pack's `does = "x y"` names the method `_do_x_y`."""

from __future__ import annotations

import re
from functools import partial

from crewgate.analysis.demands import folding
from crewgate.analysis.demands.declarations import Declarations
from crewgate.analysis.demands.definitions import meaning
from crewgate.analysis.demands.expressions import forced
from crewgate.analysis.demands.folding import UNKNOWN
from crewgate.analysis.demands.matchers import condition_of, words_in
from crewgate.analysis.demands.objects import (
    SELF,
    Catching,
    Expectation,
    Function,
    Keyword,
    Leave,
    TableRow,
    is_handle,
    keyword,
    positional,
)
from crewgate.analysis.demands.terms import Term, Value, name, plain, term

_RAISING = re.compile(r"throw|raise|reject|panic")
_ONLY_EXPLAINS = ("as", "describedAs", "withFailMessage", "withMessage", "withContext")


class Frameworks(Declarations):
    def by_framework(self, callee: Term, arguments: list[Value]) -> Value:
        if callee.op == "if":  # as in `(isSlow ? it.skip : it)(...)`
            condition, one, other = callee.parts
            if "skip" in one.path:
                condition, one = term(folding.negated(condition)), other
            return self.provided(condition, partial(self.apply, one, arguments))
        path = callee.path.replace(".extend()", "")
        if (
            path.endswith(("parametrize", "expand"))
            and meaning(self.rules.marks, f"{path} ") == "table"
        ):
            return self.mark(path, arguments)
        shape = f"{path} {''.join(f'{_shape(each)} ' for each in arguments[:4])}"
        if (does := self.meanings.get(shape)) is None:
            does = self.meanings[shape] = meaning(self.rules.calls, shape).replace(" ", "_")
        return getattr(self, f"_do_{does}")(callee, arguments) if does else UNKNOWN

    def _do_assert(self, callee: Term, arguments: list[Value]) -> Value:
        title = callee.path.rpartition(".")[2]
        given = [each for each in arguments if not is_handle(each)]
        words = words_in((title,))
        if _RAISING.search(title.lower()) and given:
            self._raises(given[0], given[1:], "not" in words or "no" in words)
        elif given:
            is_routine = bool(re.match(r"NoErr|NilError", title))
            words = ["nil"] if is_routine else words
            is_plain = title in ("assert", "assert!", "expect!", "XCTAssert", "refute")
            self.require(condition_of(words, given[:1] if is_plain else given), is_routine)
        return Term("call", callee, *given) if "instance" in words or title == "Single" else None

    def _do_assert_on(self, callee: Term, arguments: list[Value]) -> Value:
        """A method of the subject. Cypress gives the matcher as a string."""
        subject, words = callee.parts[0], [callee.value]
        if words[0] in ("should", "and") and isinstance(next(iter(arguments), None), str):
            words, arguments = [arguments[0]], arguments[1:]
        self.match(Expectation(plain(subject), tuple(words)), arguments)
        return subject

    def _do_assert_elsewhere(self, callee: Term, arguments: list[Value]) -> Value:
        result = Term("call", callee, *arguments)
        self.require(Term("helper", result))
        return result

    def _do_expect(self, callee: Term, arguments: list[Value]) -> Value:
        given = positional(arguments)
        if callee.path == "is_expected":
            given = [self.apply(self.member(self._frame.self or SELF, "subject"), [])]
        if callee.path == "Assert.That" and given:
            self.match(Expectation(given[0], ("should",)), given[1:2])
        return Expectation(given[0] if given else None)

    def _do_expect_on(self, callee: Term, arguments: list[Value]) -> Value:
        return Expectation(plain(callee.parts[0]))

    def match(self, expectation: Expectation, arguments: list[Value]) -> None:
        subject, names = expectation
        if names[-1:] and names[-1] in _ONLY_EXPLAINS:
            return
        first = next(iter(arguments), None)
        takes_matcher = re.fullmatch(r"(?i)to|should|(?:to|should)?_?not(?:_to)?", "".join(names))
        if takes_matcher and type(first) is Term and first.op in ("call", "name", "member"):
            # As in `expect(x).to eq(1)`.
            names = (*names, first.path)
            arguments = [plain(each) for each in first.parts[1:]] if first.op == "call" else []
        elif takes_matcher and type(first) is Term and name("be") in _operands(first):
            sides = [subject if each == name("be") else each for each in _operands(first)]
            condition = folding.binary(first.op, *sides)  # `be > 0`
            self.require(folding.negated(condition) if "not" in names[0] else condition)
            return
        words = words_in(names)
        if _RAISING.search("".join(words)) and "rejects" not in words:
            self._raises(subject, arguments, "not" in words)
        else:
            words = [each for each in words if each != "resolves"]
            self.require(condition_of(words, [subject, *arguments]))

    def _raises(self, subject: Value, given: list[Value], is_negated: bool) -> None:
        compute = partial(self.apply, subject, []) if isinstance(subject, Function) else None
        if is_negated:
            self.require(
                Term("not", self.thrown(self.attempt(compute or (lambda: subject))[0], []))
            )
            return
        types = [each for each in positional(given)[:1] if not term(each).is_data]
        pattern = next((each for each in given if term(each).is_data), None)
        self.within(Catching(types, pattern, True), lambda _: compute() if compute else subject)

    def _do_expect_error(self, callee: Term, arguments: list[Value]) -> Value:
        given = [*positional(arguments), *filter(None, [keyword(arguments, "throws")])]
        pattern = keyword(arguments, "match")
        if callee.path.endswith(("Regex", "Regexp", "Message")) and len(given) > 1:
            pattern = given.pop(1)
        has_own = any(isinstance(each, Function) for each in given)
        position = next((n for n, e in enumerate(given) if isinstance(e, Function)), 1)
        kinds = [e for n, e in enumerate(given) if n != position and not isinstance(e, str)]
        manager = Catching(kinds[:1], pattern, True)
        if "warn" in callee.path.lower():
            manager = manager._replace(types=[Term("warning", *manager.types)])
        if not has_own and (len(given) < 2 or not self.rules.explicit_self):
            return manager
        rest = given[position + 1 :] if self.rules.explicit_self else []
        return self.within(manager, lambda _: self.apply(given[position], rest))

    def _do_suppress(self, callee: Term, arguments: list[Value]) -> Value:
        return Catching(arguments, None, False)

    def _do_fail(self, callee: Term, arguments: list[Value]) -> Value:
        if callee.path != "AssertionError" or self._is_raising:
            self.fail()
            return None
        return UNKNOWN

    def _do_unwrap(self, callee: Term, arguments: list[Value]) -> Value:
        subject = callee.parts[0] if callee.op == "member" else next(iter(arguments), None)
        self.require(Term("succeeds", subject), is_routine=True)
        return subject

    def _do_import(self, callee: Term, arguments: list[Value]) -> Value:
        self.modules.add("module")  # so that its members go by their own names
        return name("module")

    def _do_row(self, callee: Term, arguments: list[Value]) -> Value:
        return TableRow(positional(arguments), keyword(arguments, "marks"))

    def _do_await(self, callee: Term, arguments: list[Value]) -> Value:
        results = list(map(forced, positional(arguments)))
        return results[0] if len(results) == 1 or "wait_for" in callee.path else results

    def _do_mock(self, callee: Term, arguments: list[Value]) -> Value:
        self.mock([callee, *positional(arguments)[: 2 if "mock" not in callee.path[-5:] else 1]])
        return UNKNOWN

    def mock(self, targets: list[Value]) -> None:
        """Of a dotted path, a file's path, or the name of an attribute."""
        data = (
            each
            for target in targets
            if not isinstance(target, Function)
            for each in term(target).walk()
        )
        texts = [each.value for each in data if each.op == "constant" and type(each.value) is str]
        for text in texts[:1]:
            self.run.mocks |= {re.split(r"[./]", re.sub(r"\.[cm]?[jt]sx?$", "", text))[-1]}

    def _do_run(self, callee: Term, arguments: list[Value]) -> None:
        """As bats has it."""
        result = (
            Term("call", name(str(term(arguments[0]).value)), *arguments[1:]) if arguments else None
        )
        for title in ("status", "output", "lines", "stderr"):
            self.run.write(self._frame.names, title, Term("member", result, value=title))
        self.run.steps.append(Term("call", SELF, result))

    def _do_return(self, callee: Term, arguments: list[Value]) -> None:
        raise Leave("return")

    def _do_pass(self, callee: Term, arguments: list[Value]) -> Value:
        """It only runs the functions that it is given."""
        self._attempt_each([each for each in arguments if isinstance(each, Function)])
        return Term("call", callee) if callee.path.endswith(("Dir", "Context", "Name")) else None

    def _attempt_each(self, functions: list[Function]) -> None:
        for function in functions:
            self.apply(function, [])

    def _do_nothing(self, callee: Term, arguments: list[Value]) -> None:
        return None


def _shape(argument: Value) -> str:
    if isinstance(argument, Keyword):
        return f"{argument.title}="
    if isinstance(argument, bool | int):
        return str(argument).lower()
    if isinstance(argument, str) or (type(argument) is Term and argument.op == "text"):
        return "text"
    return "fn" if isinstance(argument, Function) else "t" if is_handle(argument) else "_"


def _operands(whole: Term) -> list[Term]:
    return [each.parts[0] if each.path == "be()" else each for each in whole.parts[:2]]
