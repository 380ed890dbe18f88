# What projects often forbid or ask for in words, with a rule for each.
#   bans: the words for the forbidden thing, as in "Never use ..." or "... instead of ..."
#   asks: a whole clause that asks for it
#   kinds: the suffixes of the files that it is about; "code" is any source, "main" that of the main languages
# The other keys are those of a contract's rule. Several entries may share their words.

- bans: &any '(?:type )?`?(?::? ?|as )any`?(?: casts?| typing)?'
  kinds: &typescript ts tsx mts cts
  check: {pattern: any, language: typescript}
  refuses: "function f(a: any) {}"
  allows: "function f(a: unknown) {} // any value"
- bans: *any
  kinds: py
  check: {in: code, regex: '(?:[:\[|]|->)\s*(?:\w+\.)?Any\b|\[[^\]]*,\s*Any\b'}
  refuses: "def f(a: Any): ..."
  allows: "def f(a: AnyStr): ..."
- bans: (?:typescript )?`?enum`?s?
  kinds: *typescript
  check: {in: code, regex: '\benum\s+\w+\s*\{'}
  refuses: "enum Side { Left }"
  allows: "const schema = z.enum(['left']);"
- bans: '(?:the )?non-null assertions?(?: operators?)?|`!` (?:non-null )?assertions?'
  kinds: *typescript
  check: {pattern: $X!, language: typescript}
  refuses: "const a = b!.c;"
  allows: "const a = !b && c != d;"
- bans: '(?:`as` )?(?:type )?(?:assertions|casts|casting)(?: with `as`)?|`as`'
  kinds: *typescript
  check: {in: code, regex: '^(?!\s*(?:import|export\s*(?:type\s*)?[{*]|(?:type )?\w+ as \w+,?$)).*\sas\s+(?!const\b)[\w{(\[]'}
  refuses: "const a = b as User;"
  allows: "import * as b from 'b';\nconst a = [b] as const;"
- bans: default exports?|`export default`
  asks: '(?:use |prefer )?(?:only )?named exports(?: only)?'
  kinds: &script ts tsx mts cts js jsx mjs cjs
  except: ["**/*.config.*"]
  check: {in: code, regex: '\bexport\s+default\b'}
  refuses: "export default function f() {}"
  allows: "export const defaults = {};"
- bans: barrel (?:files|exports|re-exports)|(?:wildcard|star) (?:re-)?exports
  kinds: *script
  check: {in: code, regex: '^export\s+\*'}
  refuses: "export * from './a';"
  allows: "export const a = 2 * 3;"
- bans: '(?:the )?`?var`?(?: keyword| declarations)?'
  kinds: *script
  check: {in: code, regex: '(?<![\w.$-])var\s+[\w$\[{]'}
  refuses: "var a = 1;"
  allows: "const variant = 1;"
- bans: 'commonjs(?: syntax| modules)?|`?require(?:\(\))?`?'
  asks: '(?:use )?(?:esm|es modules?)(?: syntax| only)?'
  kinds: ts tsx mts js jsx mjs
  check: {in: code, regex: '(?<![\w.$])require\s*\(|\bmodule\.exports\b'}
  refuses: "const a = require('a');"
  allows: "import { required } from 'a';"
- bans: (?:dynamic|inline) imports?|`(?:await )?import\(\)`
  kinds: *script
  check: {in: code, regex: '(?<![\w.$])import\s*\('}
  refuses: "const a = await import('a');"
  allows: "import a from 'a';"
- bans: (?:in-?line|local|lazy|function-level) imports?|imports? (?:inside|within|in) (?:of )?functions
  asks: '(?:keep |put |place )?(?:all )?imports (?:(?:must|should) )?(?:be |go )?at the top(?: of (?:the |each )?(?:file|module)s?)?'
  kinds: py
  check: {in: function, regex: '^\s+(?:import [\w.]+(?: as \w+)?(?:, [\w.]+)*\s*(?:#|$)|from [\w.]+ import )'}
  refuses: "def f():\n    import os"
  allows: "import os\ndef f():\n    return os"
- bans: &relative relative (?:imports?|import paths)
  asks: &absolute '(?:use |prefer )?absolute imports(?: only)?'
  kinds: py
  check: {in: code, regex: '^\s*from\s+\.'}
  refuses: "from .a import b"
  allows: "from a.b import c"
- bans: *relative
  asks: *absolute
  kinds: *script
  check: {in: code_and_strings, regex: '\b(?:from|import)\s*\(?[''"]\.\.?/'}
  refuses: "import a from '../a';"
  allows: "import a from '@/a';"
- bans: (?:wildcard|star|glob|`\*`) imports?|`(?:from \S+ )?import \*`
  kinds: py java kt rs
  check: {in: code, regex: '^\s*(?:from\s+\S+\s+import\s+|import\s+(?:static\s+)?[\w.]+\.|use\s+(?!super::)[\w:]+::)\*'}
  refuses: "from a import *"
  allows: "from a import b"
- bans: (?:react )?class(?:-based)? components?
  asks: '(?:use |prefer )?(?:only )?function(?:al)? (?:react )?components(?: only| with hooks)?'
  kinds: tsx jsx
  check: {in: code, regex: '\bextends\s+(?:React\.)?(?:Pure)?Component\b'}
  refuses: "class A extends React.Component {}"
  allows: "class A extends ComponentError {}"
- bans: (?:javascript |es6 )?class(?:es| syntax)
  kinds: *script
  check: {in: code, regex: '^\s*(?:export\s+(?:default\s+)?)?(?:abstract\s+)?class\s+\w+'}
  refuses: "export class A {}"
  allows: "const className = 'a';"
- bans: inline (?:styles?|css|styling)
  kinds: tsx jsx vue svelte html
  check: {regex: '\sstyle=["''{]'}
  refuses: "const a = <p style={{ color: 'red' }} />;"
  allows: "const a = <p className={styles.red} />;"
- bans: 'nested ternar(?:y|ies)(?: operators| expressions)?'
  kinds: *typescript
  check: {pattern: "$A ? $B : $C ? $D : $E", language: typescript}
  refuses: "const a = b ? 1 : c ? 2 : 3;"
  allows: "const a = b ? c?.d : 3;"
- bans: (?:raw )?promise chain(?:s|ing)|\.then\(\)
  kinds: *script
  check: {in: code, regex: '\.then\s*\('}
  refuses: "load().then(show);"
  allows: "show(await load());"
- bans: loose equality|`==`
  asks: (?:use )?(?:strict equality|`===`)
  kinds: *script
  check: {in: code, regex: '[^=!<>][=!]=(?!=|\s*null\b)'}
  refuses: "if (a == b) {}"
  allows: "if (a === b) {}"
- bans: &print (?:debug )?`?print(?:\(\))?`?
  kinds: py swift dart
  tests: exclude
  check: {in: code, regex: '(?<![\w.])(?<!def )print\s*\('}
  refuses: "print(a)"
  allows: "pprint(a)"
- bans: '`?console(?:\.\*| log(?:s|ging)?| methods)?`?'
  kinds: *script
  check: {in: code, regex: '(?<![\w.$])console\.\w+\s*\('}
  refuses: "console.log(a);"
  allows: "logger.info(a);"
- bans: (?:bare|naked|blanket) `?except:?`?|`except:`
  kinds: py
  check: {in: code, regex: '^\s*except\s*:'}
  refuses: "try: a()\nexcept: b()"
  allows: "try: a()\nexcept OSError: b()"
- bans: empty `?catch`?
  kinds: ts tsx js jsx java kt cs
  check: {regex: '\bcatch\s*(?:\([^()]*\))?\s*\{[ \t\n]*\}'}
  refuses: "try { a(); } catch (e) {}"
  allows: "try { a(); } catch (e) { b(e); }"
- bans: mutable default (?:arguments?|parameters?|values?)
  kinds: py
  check: {in: code, regex: '\bdef \w+\((?:[^()\n]|\n|\([^()]*\))*?=\s*(?:\[|\{|set\(\))'}
  refuses: "def f(a=[]): ..."
  allows: "def f(a=()):\n    b = []"
- bans: '`?(?:typing\.)?optional(?:\[[\w.]*\])?`?'
  kinds: py
  check: {in: code, regex: '\bOptional\['}
  refuses: "a: Optional[int]"
  allows: "a: int | None"
- bans: '`?(?:typing\.)?union(?:\[[\w., ]*\])?`?'
  kinds: py
  check: {in: code, regex: '\bUnion\['}
  refuses: "a: Union[int, str]"
  allows: "a: int | str"
- bans: '`?eval(?:\(\))?`?'
  kinds: code
  check: {in: code, regex: '(?<![\w.$])eval\s*\('}
  refuses: "eval(a)"
  allows: "model.eval()"
- bans: '`?\.?unwrap(?:\(\))?`?'
  kinds: rs
  tests: exclude
  check: {in: code, regex: '\.unwrap\s*\('}
  refuses: "fn f() { a.unwrap(); }"
  allows: "fn f() { a.unwrap_or(0); }"
- bans: '`?unsafe`?(?: code| rust)?'
  kinds: rs
  check: {in: code, regex: '\bunsafe\b'}
  refuses: "fn f() { unsafe { g() } }"
  allows: "#![forbid(unsafe_code)]"
- bans: '`?panic(?:s|king|!?(?:\(\))?)`?'
  kinds: go rs
  tests: exclude
  check: {in: code, regex: '(?<![\w.])panic!?\s*\('}
  refuses: 'panic("a")'
  allows: "// It does not panic."
- bans: force[- ]unwrap(?:s|ping)?|`!!`
  kinds: swift kt
  check: {in: code, regex: '[\w)\]]!(?!=)'}
  refuses: "let a = b!!.c"
  allows: "let a = !b && c != d"
- bans: '`?select \*`?'
  kinds: code
  check: {in: code_and_strings, regex: '(?i)\bselect\s+\*\s+from\b'}
  refuses: 'q = "SELECT * FROM a"'
  allows: 'q = "SELECT count(*) FROM a"'
- bans: '`?(?:todo|fixme)`?(?:''?s)?'
  kinds: code
  check: {in: comments, regex: '\b(?:TODO|FIXME)\b'}
  refuses: "# TODO: a\n// TODO: a"
  allows: 'state = "TODO"'
- bans: emojis?
  check: {regex: '[\U0001F300-\U0001FAFF\u2705\u274C\u2728\u26A0\u26A1\u2B50]'}
  refuses: "Done \U0001F389"
  allows: "Déjà vu → done"
- bans: em[- ]?dash(?:es)?
  check: {regex: '\u2014'}
  refuses: "one \u2014 two"
  allows: "one - two"
- bans: trailing (?:white)?spaces?
  kinds: code
  check: {regex: '[ \t]$'}
  refuses: "a = 1 "
  allows: "a = 1"
- bans: tabs
  asks: '(?:use |indent with )?(?:\d|two|four)[- ]spaces?(?: for)?(?: indent\w*)?'
  kinds: py ts tsx js jsx rs java kt rb swift
  check: {in: code, regex: '^\t+\S'}
  refuses: "if (a)\n\tb()"
  allows: "    a = 1"
- asks: '(?:use |indent with )tabs(?: for indent\w*)?'
  kinds: main
  check: {in: code_and_strings, regex: '^ {2,}\S'}
  refuses: "if (a)\n    b()"
  allows: "if (a)\n\tb()"
- bans: semicolons
  kinds: *script
  check: {in: code, regex: ';\s*$'}
  refuses: "const a = 1;"
  allows: "for (;;) a()"
- bans: double quotes
  asks: '(?:use |prefer )?single quotes(?: for strings)?'
  kinds: py ts js
  check: {in: code, regex: '(?<!")"[ ]+"(?!")'}
  refuses: 'a = "one"'
  allows: "a = 'one \"two\"'"
- bans: single quotes
  asks: '(?:use |prefer )?double quotes(?: for strings)?'
  kinds: py ts js
  check: {in: code, regex: "(?<!')'[ ]+'(?!')"}
  refuses: "a = 'one'"
  allows: "a = \"it's one's\""
- bans: 'hard-?coded (?:hex )?colou?rs?(?: values)?|hex colou?r(?:s| codes| values)'
  kinds: tsx jsx vue svelte
  check: {in: code_and_strings, regex: '[''"\[ ]#(?:[0-9a-fA-F]{3}){1,2}[''"\];]'}
  refuses: "const a = { color: '#ff0000' };"
  allows: "const a = { href: '#top' };"
- bans: (?:focused tests|`(?:it|test|describe)?\.only(?:\(\))?`)
  kinds: *script
  tests: only
  check: {in: code, regex: '\b(?:it|test|describe)\.only\b'}
  refuses: "it.only('a', f);"
  allows: "it('only a', f);"
- bans: (?:test classes|class-based tests)
  kinds: py
  tests: only
  check: {in: code, regex: '^class Test'}
  refuses: "class TestA: ..."
  allows: "class FakeTest: ..."

# What every function has.
- asks: '(?:use |add |include )?(?:python )?type (?:hints|annotations)(?: are)?(?: required| everywhere| throughout)?(?: (?:for|on) (?:all|every) (?:new )?(?:code|function)[\w ,/]*)?|(?:all |every )(?:new )?functions? (?:must|should) (?:have|include) (?:\w+ )?type (?:hints|annotations)'
  kinds: py
  tests: exclude
  check: {in: function, require: '\)\s*->|def __init__'}
  refuses: "def f(a): ..."
  allows: "def f(a: int) -> int: ..."
- asks: (?:all |every )?public (?:apis?|functions?|methods?)[\w ,/]* (?:must have|should have|needs?|requires?) (?:a )?(?:[\w-]+ )?docstrings?|(?:use |write |add )?(?:[\w-]+ )?docstrings (?:are )?(?:required )?(?:for|on|to) (?:all |every )(?:public )?(?:apis?|functions?|methods?)[\w ,/]*
  kinds: py
  tests: exclude
  check: {in: function, when: '^(?: {4})?(?:async )?def [^_]', require: ':[ \t]*(?:#.*)?\n\s*r?"""|@(?:\w+\.)?(?:overload|override|setter)'}
  refuses: "def f():\n    pass"
  allows: "def f():\n    \"\"\"Why.\"\"\""
- asks: '(?:all |every )?(?:public|exported) (?:apis?|functions?)[\w ,/]* (?:must have|should have|needs?|requires?) (?:a )?[jt]sdoc(?: comments?)?|(?:use |write |add )?[jt]sdoc (?:comments )?(?:for|on|to) (?:all |every )?(?:public|exported) (?:apis?|functions?)[\w ,/]*'
  kinds: *script
  tests: exclude
  check: {in: function, when: '^export ', require: '^/\*\*'}
  refuses: "export function f() {}"
  allows: "/** Why. */\nexport function f() {}"

# Commits.
- asks: '(?:(?:use|follow|write) |commits?(?: messages?)? (?:(?:must|should) )?(?:use|follow)s? )?(?:the )?(?:conventional|semantic)[- ]commits?(?: messages?| format| style| spec\w*| prefixes| standard)*(?:[:,]? .*)?'
  check: {in: subject, require: '^(?:[a-z]+(?:\([^()]+\))?!?: \S|Revert ")'}
  refuses: Fixed the parser
  allows: "fix(parser): read empty files"
- asks: sign[- ]off (?:on )?(?:all |every |your )?commits?.*|(?:all |every )?commits? must (?:be signed[- ]off|(?:have|include|carry) a (?:dco )?`?sign(?:ed)?-off).*
  check: {in: commit, require: '^Signed-off-by: .+ <.+>'}
  refuses: Read empty files
  allows: "Read empty files\n\nSigned-off-by: A <a@example.com>"
- bans: '(?:ai |claude )?`?co-?author(?:ed-by|s)?:?`?(?: lines?| trailers?| tags?| attribution)?'
  check: {in: commit, regex: '(?i)^Co-authored-by:'}
  applies_to: agents
  refuses: "Read files\n\nCo-authored-by: A <a@example.com>"
  allows: Read the co-authors

# Files.
- bans: '`?npm`?'
  check: {in: file_name, regex: '^package-lock\.json$'}
  refuses: package-lock.json
  allows: package.json
- bans: '`?yarn`?'
  check: {in: file_name, regex: '^yarn\.lock$'}
  refuses: yarn.lock
  allows: package.json
- bans: '`?pnpm`?'
  check: {in: file_name, regex: '^pnpm-lock\.yaml$'}
  refuses: pnpm-lock.yaml
  allows: package.json
