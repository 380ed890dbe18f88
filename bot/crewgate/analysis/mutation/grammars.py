"""What differs between Python, JavaScript and Go when a statement is probed or broken."""

from collections.abc import Mapping
from typing import NamedTuple


class Grammar(NamedTuple):
    family: str
    comment_start: str
    runners: str  # whose tests can be chosen and followed
    blocks: frozenset[str]  # kinds whose children are statements
    clauses: frozenset[str]  # kinds that continue a statement, and are read as statements
    declarations: frozenset[str]  # statements that do nothing that a test could notice
    swaps: Mapping[str, str]  # of operators and literals
    negation: str
    nothing: str
    no_statement: str  # in place of the statement `{}`
    probe: str  # an expression that reports its number, and is harmless where nothing listens
    quiet: str  # the file, with comments that keep linters and type checkers from refusing it


_OPERATORS = {
    ">=": ">",
    ">": ">=",
    "<=": "<",
    "<": "<=",
    "==": "!=",
    "!=": "==",
    "+": "-",
    "-": "+",
}

PYTHON = Grammar(
    family="python",
    comment_start="#",
    runners="pytest or unittest",
    blocks=frozenset({"module", "block"}),
    clauses=frozenset(
        {"elif_clause", "else_clause", "except_clause", "finally_clause", "function_definition"}
        | {"class_definition"}
    ),
    declarations=frozenset(
        {"import_statement", "import_from_statement", "future_import_statement", "pass_statement"}
        | {"global_statement", "nonlocal_statement", "type_alias_statement", "assert_statement"}
    ),
    swaps=_OPERATORS
    | {"is": "is not", "is not": "is", "in": "not in", "not in": "in", "and": "or", "or": "and"}
    | {"True": "False", "False": "True"},
    negation="not ({})",
    nothing="None",
    no_statement="pass",
    probe='getattr(__import__("sys"), "crewgate_probe", int)({})',
    quiet="{}\n# ruff: noqa\n# flake8: noqa\n",
)

SCRIPT = Grammar(
    family="script",
    comment_start="//",
    runners="vitest, jest, mocha or node:test",
    blocks=frozenset({"program", "statement_block", "class_body", "switch_body"}),
    clauses=frozenset(
        {"else_clause", "catch_clause", "finally_clause", "function_declaration"}
        | {"generator_function_declaration", "class_declaration", "abstract_class_declaration"}
    ),
    declarations=frozenset(
        {"import_statement", "empty_statement", "hash_bang_line", "debugger_statement"}
        | {"interface_declaration", "type_alias_declaration", "enum_declaration", "import_alias"}
        | {"ambient_declaration", "function_signature", "method_signature", "index_signature"}
        | {"abstract_method_signature", "decorator"}
    ),
    swaps=_OPERATORS
    | {"===": "!==", "!==": "===", "&&": "||", "||": "&&", "true": "false", "false": "true"},
    negation="!({})",
    nothing="undefined",
    no_statement=";",
    probe="globalThis.process?.crewgateProbe?.(globalThis, {})",
    quiet="// @ts-nocheck\n/* eslint-disable */\n{}",
)

GO = Grammar(
    family="go",
    comment_start="//",
    runners="`go test`",
    blocks=frozenset({"source_file", "block", "statement_list"}),
    clauses=frozenset(
        {"if_statement", "expression_case", "type_case", "communication_case", "default_case"}
    ),
    declarations=frozenset(
        {"package_clause", "import_declaration", "type_declaration", "empty_statement"}
    ),
    swaps=_OPERATORS | {"&&": "||", "||": "&&", "true": "false", "false": "true"},
    negation="!({})",
    nothing="nil",
    no_statement="if false {{ {} }}",
    probe="crewgateProbe({})",
    quiet="{}",
)

GRAMMARS = {"python": PYTHON, "javascript": SCRIPT, "typescript": SCRIPT, "go": GO}
