"""What a language's pack may say. Each section gives some facts, and all are optional.

Kinds are those of the language's ast-grep grammar. Code in `analysis/` is named "module:name".
"""

from typing import Any, Literal

from msgspec import field

from crewgate.base.structs import Frozen

Rule = dict[str, Any]  # of ast-grep
NEVER = "(?!)"


class Rewrite(Frozen):
    """Turns valid syntax that the grammar lacks into the nearest that it has, on the same lines."""

    old: str = NEVER
    new: str = ""
    code: str = ""  # in place of the two: a function from text to text
    not_in: str = ""  # a grammar that needs it not


class Syntax(Frozen):
    """The language has a grammar."""

    comments: list[str]
    strings: list[str]
    numbers: list[str]
    calls: list[str]
    variables: list[str]
    wrappers: list[str] = field(default_factory=lambda: ["parenthesized_expression"])
    may_be_empty: list[str] = []  # any other empty node stands for something missing
    rewrites: list[Rewrite] = []  # tried in turn on a file that fails to parse
    is_behind: bool = False  # the grammar refuses much valid code, which is then unchecked
    # If so, it is broken only when one of these starts more often than it ends, or less.
    pairs: list[tuple[str, str]] = field(default_factory=lambda: [("[{]", "[}]"), ("[(]", "[)]")])
    call_context: str = ""  # code around CALL, if a call is not read as one on its own
    carriage_return_ends_line: bool = True
    declares_encoding: bool = False
    checker: str = ""  # code that finds the errors that the grammar forgives
    behaviour: str = "code.comments:lines_of_code"  # the same whatever the comments say


class NameRules(Frozen):
    """Imports and capabilities."""

    reader: str = "code.names:QualifiedNames"
    capabilities: str = ""  # `code/catalogue.py` gives the format. With none, they are unchecked
    core: str = ""  # the part of the catalogue that finding imports needs
    imports: list[str] = []
    only: Rule = {}  # which of those are imports
    # Its groups: `module`, and perhaps `alias`, `members` (with commas), `opens` for all its names,
    # and `relative` for a path from the file's folder.
    import_text: str = NEVER
    not_code: list[str] = []  # besides comments, strings and imports
    implicit: list[str] = []  # namespaces that are open without an import
    separator: str = "."
    names_follow_files: bool = False  # `KeyStore::Slot` is in `key_store/slot`
    has_free_functions: bool = False  # a bare call may be to a function of an open module


class ModuleRules(Frozen):
    """How modules lie in files, and come from a registry."""

    reader: str = "code.modules:Modules"
    file_ending: str = "$"  # what a path has beyond its module's name
    source_root: str = "(?:.*/)?src/"
    entry_point: str = ""  # the stem of the file that stands for its folder
    folder_is_scope: bool = False  # the files of a folder share their names
    ecosystem: Literal["python", "node"] | None = None  # whose packages an import may name
    standard: str = ""  # the modules that need no package


class FunctionRules(Frozen):
    """Functions, and whether each does work."""

    kinds: list[str]
    classes: list[str] = []  # kinds that one scope may not define twice under one name
    named_by: list[str] = []  # what gives a name to a function that has none
    marks: list[str] = []  # decorators, annotations or attributes
    empty_by_design: str = NEVER  # a mark
    unless: Rule | None = None  # others that may be empty
    has_overloads: bool = False
    variant_marks: str = NEVER  # those that tell namesakes apart
    ends_with_result: Literal["never", "if typed", "always"] = "never"  # without a `return`
    may_lack_a_body: bool = False  # an empty function has none
    empty_values: str = NEVER  # besides literals
    not_implemented: str = NEVER
    errors: str = NEVER  # what is returned to say that something is not implemented


class TestPattern(Frozen):
    """A function is a test if it fits all of these."""

    name: str = ""
    marked: str = ""  # the name of one of its marks
    not_marked: str = NEVER
    holds: str = ""  # its text
    not_holds: str = NEVER
    in_file: str = ""


class Meaning(Frozen):
    """What a framework's call or mark does: see `frameworks.py` and `running.py` in `demands/`."""

    # The start of `callee argument argument `, as in `Assert.Throws fn `. A call's argument is
    # `fn`, `text`, `t` for a handle, `key=`, a number, `true`, `false` or `_`.
    start: str = field(name="is")
    does: str


class TestRules(Frozen):
    """Tests, and what they demand."""

    forms: dict[str, str]  # see `demands/forms.toml`
    calls: list[Meaning]  # the first that fits counts
    marks: list[Meaning] = []
    hooks: str = ""  # code that finds what rigs the runner
    collected: list[TestPattern] = []  # besides the tests that calls declare
    collected_classes: str = ""  # those with no base
    set_up: str = NEVER  # the name or the mark of a function that runs before each test
    tear_down: str = NEVER
    inline: str = NEVER  # in a source file that holds its own tests
    inline_start: str = ""  # they go from there to the file's end
    inline_marks: str = NEVER  # on an item that is only there for tests
    separator: str = "."
    file_marks: str = NEVER  # its group is a mark of all the file's tests
    comment_marks: str = NEVER  # its groups are a mark and its argument
    expected_output: str = NEVER  # its group is what the test that holds it must print
    handles: dict[str, str] = {}  # the name that `calls` give to a parameter of each type
    routine: str = NEVER  # a variable whose check only guards a step that sets the scene
    failures: str = "^(?:AssertionError|Exception|BaseException)$"  # what catches a failed check
    support: list[str] = []  # files that serve all tests in their folder and below
    respelling: str = ""  # code that turns a framework's own syntax into the language's
    shares_folder: bool = False  # a test sees the names of the other files in its folder
    is_typed: bool = False  # only `true` is true
    explicit_self: bool = False  # a method's first parameter
    implicit_self: bool = False  # a bare name may be a member
    calls_wait: bool = True  # an asynchronous function starts without `await`
    calls_back: bool = True  # a function that is handed to unknown code can be taken to run
    ends_with_result: bool = False  # without a `return`
    names_are_calls: bool = False  # a method needs no brackets
    statements_assert: bool = False  # a condition that stands alone fails the test


class CaseRules(Frozen):
    """Where a function may give a fixed result for a fixed input."""

    branches: list[str]
    arms: list[str]
    lookups: list[str] = []
    pairs: list[str] = []


class HandlerRules(Frozen):
    """Handlers that discard every error. They need no grammar."""

    starts: list[str]  # of any match
    pattern: str  # <gap> is space and comments, <constant> a literal, <idle> a block of those
    before_result: str = ""  # what must come before a match that has the group `result`


class LineSearch(Frozen):
    words: list[str]  # in lower case. A line must hold one
    pattern: str


class SignatureRules(Frozen):
    reader: str
    exports: str


class ReferenceRules(Frozen):
    """Uses of names that a change removes."""

    reader: str = "code.references:MemberReferences"
    definition: str  # a line whose groups hold the names that it defines
    shared: str = ""  # how such a line starts, if other files can use the names
    built_in: str = ""  # names that need no definition
    brings_names: str = NEVER  # in a file that may inherit or import any name


class Pack(Frozen):
    name: str = ""  # that of its file
    suffixes: str = ""
    interpreters: str = NEVER  # the program of a `#!` line
    family: str = ""  # whose files can use each other's definitions. Default: its own
    grammar: str = ""  # default: its name
    grammars: dict[str, str] = {}  # by suffix, where it is another
    fallback_grammar: str = ""
    script: str = ""  # code that takes a program out of the file
    test_files: str = NEVER  # the paths of tests, and of what supports them
    collected: str = ""  # those that the usual runners take. Default: all

    syntax: Syntax | None = None
    names: NameRules | None = None
    modules: ModuleRules = ModuleRules()
    functions: FunctionRules | None = None
    tests: TestRules | None = None
    cases: CaseRules | None = None
    handlers: HandlerRules | None = None
    suppressions: list[LineSearch] = []  # besides the comments of `code/comments.py`
    probes: list[LineSearch] = []  # code that asks whether it is under test: see `code/searches.py`
    signatures: SignatureRules | None = None
    references: ReferenceRules | None = None
