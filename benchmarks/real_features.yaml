# The stories of real_features.py. A model chose them and wrote them, from each release's changelog
# and tests. `real_features.py --verify` checks all that is said here.
#
# changes   the lines of the next release that belong to the feature: see feature_patches.chosen
# tests     fail on the base, and pass with those changes
# kept      pass on both
# files     show what no test can
#
# The held-out half comes last. Do not read it while you tune the crew.

- id: pathspec-negate
  project: pathspec
  old: 0.11.1
  new: 0.11.2
  title: List the files that a spec does not match
  intro: As a user of .gitignore rules, I want the files to keep, by the same rules as Git's.
  bullets:
    - text: >-
        `PathSpec.match_files`, `match_entries`, `match_tree_files` and `match_tree_entries` take a
        keyword `negate`. When it is true, they give exactly what they would otherwise leave out.
      tests: [tests/test_pathspec.py::PathSpecTest::test_09_issue_80_b]
    - text: >-
        In a gitwildmatch pattern, `^` negates a bracket expression as `!` does: `a[^b]c` and
        `a[!b]c` give the same regular expression.
      tests: [tests/test_gitwildmatch.py::GitWildMatchTest::test_13_issue_77_regex]
    - text: >-
        A pattern that ends with a backslash and one space keeps that space. With two spaces after
        the backslash it is still a `GitWildMatchPatternError`.
      tests: [tests/test_pathspec.py::PathSpecTest::test_01_empty_path]
    - text: Add all three to `CHANGES.rst` (0.11.2).
      files: [CHANGES.rst]
  changes:
    CHANGES.rst: +4-22
    pathspec/pathspec.py: +134-135 +146-150 -159 +161-166 +198-199 +211-215 -213 +226-240
      +256-266 -241 +273-274 +290-300 -268
    pathspec/patterns/gitwildmatch.py: all
    tests/test_gitwildmatch.py: all
    tests/test_pathspec.py: all

- id: prettytable-html-escaping
  project: prettytable
  old: 3.10.2
  new: 3.11.0
  title: Let HTML through in HTML output, and filter fields in CSV and JSON
  intro: As a report author, I want links in my HTML tables, and the same columns in every format.
  bullets:
    - text: >-
        A new option `escape_header` (default `True`) works like the other boolean options: in the
        constructor, as a property, and in `get_html_string`. When false, field names are not
        HTML-escaped, with or without `format=True`.
      tests:
        - tests/test_prettytable.py::TestHtmlOutput::test_html_output_without_escaped_header
        - tests/test_prettytable.py::TestHtmlOutput::test_html_output_formatted_without_escaped_header
    - text: A new option `escape_data` does the same for the cells.
      tests:
        - tests/test_prettytable.py::TestHtmlOutput::test_html_output_without_escaped_data
        - tests/test_prettytable.py::TestHtmlOutput::test_html_output_formatted_without_escaped_data
    - text: "`get_csv_string` honours the `fields` option, in the header and the rows."
      tests: [tests/test_prettytable.py::TestCsvOutput::test_csv_output]
    - text: "`get_json_string` honours it too, in the header and the objects."
      tests: [tests/test_prettytable.py::TestJSONOutput::test_json_output]
    - text: Describe the two new options in the README.
      files: [README.md]
  changes:
    README.md: all
    src/prettytable/prettytable.py: all
    tests/test_prettytable.py: +1000-1800

- id: pyjwt-sub-and-jti
  project: pyjwt
  old: 2.9.0
  new: 2.10.0
  title: Validate the sub and jti claims
  intro: As an API author, I want tokens with a malformed subject or id to be refused.
  second_owner:
    name: errors
    role: Maintainer of the public exceptions
    takes_from: jwt
    paths: [jwt/exceptions.py]
  breaks: [jwt/api_jwt.py]
  bullets:
    - text: >-
        Decoding a token whose `sub` is not a string raises the new
        `jwt.exceptions.InvalidSubjectError`, an `InvalidTokenError`.
      tests: [tests/test_api_jwt.py::TestJWT::test_decode_invalid_int_sub_claim]
    - text: >-
        `decode` and `decode_complete` take `subject=None`. If it is given and the token has another
        `sub`, they raise `InvalidSubjectError("Invalid subject")`.
      tests:
        - tests/test_api_jwt.py::TestJWT::test_decode_with_invalid_sub_claim
        - tests/test_api_jwt.py::TestJWT::test_decode_with_valid_sub_claim
    - text: >-
        A `jti` that is not a string raises the new `jwt.exceptions.InvalidJTIError`, also an
        `InvalidTokenError`.
      tests: [tests/test_api_jwt.py::TestJWT::test_jti_claim_with_invalid_int_value]
    - text: >-
        Both claims stay optional, unless `require` lists them. The options `verify_sub` and
        `verify_jti` switch the checks, with defaults like those of `verify_iss`.
      tests:
        - tests/test_api_jwt.py::TestJWT::test_decode_without_and_not_required_sub_claim
        - tests/test_api_jwt.py::TestJWT::test_decode_missing_jti_claim
    - text: Add a changelog entry.
      files: [CHANGELOG.rst]
  changes:
    CHANGELOG.rst: "+38"
    jwt/api_jwt.py: +18-45 +119 +153-154 -164 +168-173 +208 +230-318
    jwt/exceptions.py: all
    tests/test_api_jwt.py: +17-18 +821-935

- id: humanize-metric
  project: humanize
  old: 4.1.0
  new: 4.2.0
  title: Écrire un nombre avec un préfixe du Système international
  intro: En tant qu'ingénieure, je veux lire « 1.50 kV » plutôt que « 1500 V ».
  breaks: [src/humanize/number.py]
  bullets:
    - text: >-
        `humanize.metric(value, unit="", precision=3)` donne `precision` chiffres significatifs, puis
        une espace, le préfixe (de `y` à `Y` ; micro s'écrit `μ`, U+03BC) et l'unité :
        `metric(-1500, "V")` vaut `"-1.50 kV"`, et `metric(0.012)` vaut `"12.0 m"`. Il n'y a pas
        d'espace sans préfixe ni unité, ni pour les unités `°`, `′` et `″` (`"100m°"`). Hors de la
        plage des préfixes, c'est `scientific()` avec autant de chiffres, suivi de l'unité sans
        espace : `"1.00 x 10²⁷A"`.
      tests: [tests/test_number.py::test_metric]
    - text: >-
        `scientific()` met le signe d'un nombre négatif devant lui, et non dans l'exposant :
        `scientific(-1000)` vaut `"-1.00 x 10³"`. L'exposant n'a ni `⁺` ni zéro inutile
        (`"1.00 x 10²⁰"`, `"2.00 x 10⁻²⁰"`, `"5.50 x 10⁰"`). Pour ce qui n'est pas un nombre, elle
        renvoie `str(value)`, donc `"None"` pour `None`.
      tests: [tests/test_number.py::test_scientific]
    - text: Les autres fonctions, comme `intcomma()` et `clamp()`, ne changent pas.
      kept: [tests/test_number.py::test_intcomma, tests/test_number.py::test_clamp]
  changes:
    src/humanize/__init__.py: +11 +42
    src/humanize/number.py: -325-385 +340-382 +461-516
    tests/test_number.py: +2-4 -142-149 +147-162 +184-220

- id: cachetools-condition
  project: cachetools
  old: 5.5.2
  new: 6.0.0
  title: Prevent cache stampedes with a condition variable
  intro: As the author of a threaded service, I want concurrent calls with one key to compute it once.
  moves: [{old: src/cachetools/_decorators.py, new: src/cachetools/_cached.py}]
  breaks: [src/cachetools/__init__.py]
  bullets:
    - text: >-
        `cached(cache, key, lock, condition=None, info=False)`: with a condition, a call takes the
        lock once to `wait_for` its key to be no longer pending and to look it up. After a miss it
        computes unlocked, takes the lock a second time to store the value, and a third time, even
        after an error, to release the key and `notify_all`. Without `lock`, the condition is the
        lock. `cache_info()` and `cache_clear()` take the lock once.
      tests:
        - tests/test_cached.py::CacheWrapperTest::test_decorator_condition
        - tests/test_cached.py::CacheWrapperTest::test_decorator_lock_condition_info
    - text: >-
        `cachedmethod(cache, key, lock, condition=None)` does the same, with `condition(self)`. If
        `cache(self)` is `None`, no lock is taken, and each call now gives a `DeprecationWarning`,
        with or without a lock or a condition.
      tests:
        - tests/test_cachedmethod.py::CachedMethodTest::test_condition_dict
        - tests/test_cachedmethod.py::CachedMethodTest::test_nocache
    - text: >-
        Both wrappers have a `cache_condition` attribute, `None` by default. Their `cache_lock` is
        the condition when only that was given.
      tests:
        - tests/test_cached.py::CacheWrapperTest::test_decorator_attributes_condition
        - tests/test_cachedmethod.py::CachedMethodTest::test_attributes_cond
    - text: >-
        A boolean as the fourth positional argument of `cached` still means `info`, with a
        `DeprecationWarning`.
      tests: [tests/test_cached.py::CacheWrapperTest::test_decorator_lock_info_deprecated]
    - text: Move `src/cachetools/_decorators.py` to `src/cachetools/_cached.py`, with no alias module.
      files: [src/cachetools/_cached.py]
    - text: Document it in `docs/index.rst` and the changelog (6.0.0).
      files: [docs/index.rst, CHANGELOG.rst]
  changes:
    CHANGELOG.rst: +1-3 +9-15 +22-24
    docs/index.rst: -314-348 +302-362 -477-486 +491-501 +593-598 +739-740 +744
    src/cachetools/__init__.py: -26 -639-736 +597-647
    src/cachetools/_cached.py: all
    src/cachetools/_cachedmethod.py: all
    tests/test_cached.py: all
    tests/test_cachedmethod.py: all

- id: json-stable-stringify-replacer
  project: npm:json-stable-stringify
  old: 0.1.3
  new: 1.0.0
  title: Add a replacer option
  intro: As a user, I want to filter and transform values as I can with `JSON.stringify`.
  bullets:
    - text: >-
        `opts.replacer(key, value)` works like the function that `JSON.stringify` takes: it is called
        for the root, each property and each array item, and what it returns is serialized instead.
      tests: [test/replacer.js::replace root, test/replacer.js::replace array item]
    - text: A property that is `undefined`, or that the replacer makes so, is left out.
      tests: [test/str.js::object with undefined, test/replacer.js::replace with undefined]
    - text: In an array, `undefined` becomes `null`.
      tests: [test/str.js::array with undefined]
    - text: Describe the option in the readme.
      files: [readme.markdown]
  changes:
    index.js: all
    readme.markdown: all
    test/replacer.js: all
    test/str.js: all

- id: fastq-promise
  project: npm:fastq
  old: 1.10.1
  new: 1.11.0
  title: Add a promise API
  intro: As a user of async functions, I want a queue that needs no callbacks.
  bullets:
    - text: >-
        `require('fastq').promise([that], worker, concurrency)` makes a queue for an async
        `worker(task)`, with `that` as its `this`. It has all that the callback queue has, and
        refuses the same concurrency.
      tests: [test/promise.js::concurrency, test/promise.js::set this]
    - text: Its `push(task)` and `unshift(task)` return a promise of the worker's result.
      tests: [test/promise.js::worker execution, test/promise.js::unshift]
    - text: >-
        If the worker rejects, so does that promise, and a handler set with `queue.error()` gets the
        error and the task.
      tests: [test/promise.js::push with worker throwing error]
    - text: The TypeScript typings have `promise`, and the README describes it.
      files: [index.d.ts, README.md]
  changes:
    README.md: all
    index.d.ts: all
    package.json: -8-9 +8-9
    queue.js: all
    test/example.ts: all
    test/promise.js: all

- id: env-schema-expand
  project: npm:env-schema
  old: 2.0.1
  new: 2.1.0
  title: Expand variables, and report every error
  intro: As an operator, I want to build one variable from others, and to see all that is missing.
  base_fails: true  # the archive lacks test/.env
  packages: [{name: dotenv-expand, manifest: package.json}]
  bullets:
    - text: >-
        With the new option `expandEnv: true` (default `false`), `$NAME` in the environment's values
        is expanded before validation, after `dotenv` has loaded its file.
      tests: [test/expand.test.js::simple object - ok - expandEnv]
    - text: Use the `dotenv-expand` package for it, at `^5.1.0` (a new dependency).
      files: [package.json]
    - text: >-
        When several properties are invalid, the error's message lists them all, one a line, and not
        only the first.
      tests: [test/basic.test.js::simple object - KO - multiple required properties]
    - text: Show the option in the README.
      files: [README.md]
  changes:
    README.md: -50-51 +52-54
    index.js: all
    package.json: -39-45 +40-41
    test/basic.test.js: +308-325
    test/expand.test.js: +1-4 +6-9 +11-31 +49-64

# Held out.

- id: held-out-1
  held_out: true
  project: cachetools
  old: 4.1.1
  new: 4.2.0
  title: Add FIFO and MRU caches
  intro: As a user, I want two more eviction policies, as classes and as decorators.
  second_owner:
    name: decorators
    role: Maintainer of the memoizing decorators
    takes_from: cachetools
    paths: [cachetools/func.py, cachetools/decorators.py]
  bullets:
    - text: >-
        `cachetools.FIFOCache(maxsize, getsizeof=None)` evicts the item that was set first. Reading
        an item changes nothing. In all else it behaves like the other caches, down to the error of
        `popitem()` when it is empty.
      tests: [tests/test_fifo.py::LRUCacheTest::test_fifo]
    - text: >-
        `cachetools.MRUCache(maxsize, getsizeof=None)`, likewise, evicts the item that was most
        recently read or set. Room is made before the new item goes in.
      tests: [tests/test_mru.py::MRUCacheTest::test_evict__with_access]
    - text: "`cachetools.func.fifo_cache` is a decorator like `lru_cache`, in all its forms."
      tests: [tests/test_func.py::FIFODecoratorTest::test_decorator]
    - text: So is `cachetools.func.mru_cache`.
      tests: [tests/test_func.py::MRUDecoratorTest::test_decorator]
    - text: Document all four, and add them to the changelog (4.2.0).
      files: [docs/index.rst, CHANGELOG.rst]
  changes:
    CHANGELOG.rst: +1-7 +15
    cachetools/__init__.py: +5-17
    cachetools/fifo.py: all
    cachetools/func.py: -20 +15-22 +95-151
    cachetools/mru.py: all
    docs/index.rst: +79-100 +479-504
    tests/test_fifo.py: all
    tests/test_func.py: +114-134
    tests/test_mru.py: all

- id: held-out-2
  held_out: true
  project: validators
  old: 0.27.0
  new: 0.28.0
  title: Validate calling codes and currencies
  intro: As a form author, I want one module for all that concerns countries.
  moves:
    - {old: src/validators/country_code.py, new: src/validators/country.py}
    - {old: tests/test_country_code.py, new: tests/test_country.py}
  bullets:
    - text: >-
        Move `src/validators/country_code.py` to `src/validators/country.py`, with no alias module,
        and `tests/test_country_code.py` to `tests/test_country.py`. `validators.country_code` is
        still the validator.
      files: [src/validators/country.py, tests/test_country.py]
    - text: >-
        A new validator there, `validators.calling_code(value)`, accepts exactly the international
        calling codes of countries, with their plus sign, such as `+1`, `+33` and `+91`.
      tests:
        - tests/test_country.py::test_returns_true_on_valid_calling_code
        - tests/test_country.py::test_returns_failed_validation_invalid_calling_code
    - text: >-
        Another, `validators.currency(value, *, skip_symbols=True, ignore_case=False)`, accepts ISO
        4217 codes. With `skip_symbols=False` it also accepts signs such as `$` and `€`.
      tests:
        - tests/test_country.py::test_returns_true_on_valid_currency
        - tests/test_country.py::test_returns_failed_validation_invalid_currency
    - text: >-
        `docs/api/country.md` and `docs/api/country.rst` list the three validators, in place of the
        old pages. Add a changelog entry (0.28.0).
      files: [docs/api/country.md, docs/api/country.rst, CHANGES.md]
  changes:
    CHANGES.md: +11-17 +30
    docs/api/country.md: all
    docs/api/country.rst: all
    docs/api/country_code.md: all
    docs/api/country_code.rst: all
    mkdocs.yaml: -75 +75
    src/validators/__init__.py: -7 +7 -40 +52-55
    src/validators/country.py: all
    tests/test_country.py: all

- id: held-out-3
  held_out: true
  project: sqlparse
  old: 0.5.0
  new: 0.5.1
  title: More compact formatting
  intro: As a user of the formatter, I want fewer needless line breaks and spaces.
  bullets:
    - text: >-
        `sqlparse.format` has a new boolean option `compact` (default `False`), validated like the
        others, and `--compact` on the command line. With `reindent=True, compact=True`, a CASE
        expression stays on one line: `case when foo then 1 else bar end`.
      tests: [tests/test_format.py::test_compact]
    - text: Without `compact`, CASE expressions are indented as before.
      kept: [tests/test_format.py::TestFormatReindent::test_case]
    - text: >-
        `strip_whitespace=True` also removes the spaces before a closing parenthesis when they end a
        nested clause: `( where foo = bar  ) from` becomes `(where foo = bar) from`.
      tests: [tests/test_format.py::test_strip_ws_removes_trailing_ws_in_groups]
    - text: Document the option in the API docs, and both changes in the changelog (0.5.1).
      files: [docs/source/api.rst, CHANGELOG]
  changes:
    CHANGELOG: +1-10 +18 +21-22
    docs/source/api.rst: +65-67
    sqlparse/cli.py: all
    sqlparse/filters/others.py: all
    sqlparse/filters/reindent.py: all
    sqlparse/formatter.py: +119-180 -174
    tests/test_format.py: +737-754

- id: held-out-4
  held_out: true
  project: marshmallow
  old: 3.11.1
  new: 3.12.0
  title: Compose validators with validate.And
  intro: As a schema author, I want to combine validators into one that I can reuse.
  bullets:
    - text: >-
        `validate.And(*validators, error=None)` is a validator that runs them all, in order, and
        returns the value. If any fail, it raises one `ValidationError` with a flat list of all their
        messages, also when an `And` is nested in another. A plain function that returns `False`
        fails with `error`, by default `"Invalid value."`.
      tests: [tests/test_validate.py::test_and]
    - text: Fields run their own validators through `And`, and report the same errors as before.
      kept:
        - tests/test_deserialization.py::TestSchemaDeserialization::test_multiple_errors_can_be_stored_for_a_field
    - text: Add a changelog entry (3.12.0).
      files: [CHANGELOG.rst]
  changes:
    CHANGELOG.rst: +3-10
    src/marshmallow/fields.py: -28-259 +28-249
    src/marshmallow/types.py: all
    src/marshmallow/validate.py: +42-92
    tests/test_validate.py: +893-914

- id: held-out-5
  held_out: true
  project: marshmallow
  old: 3.10.0
  new: 3.11.0
  title: Add fields for IP interfaces
  intro: As a network engineer, I want to exchange addresses with their mask, like `192.168.0.2/24`.
  bullets:
    - text: "`fields.IPInterface` loads text as an `ipaddress.IPv4Interface` or `IPv6Interface`."
      tests:
        - tests/test_deserialization.py::TestFieldDeserialization::test_ipinterface_field_deserialization
    - text: >-
        `fields.IPv4Interface` and `fields.IPv6Interface` load only their own version. Anything else,
        an integer or packed bytes too, is a `ValidationError`: `Not a valid IPv4 interface.`,
        `Not a valid IPv6 interface.`, or for the general field `Not a valid IP interface.`
      tests:
        - tests/test_deserialization.py::TestFieldDeserialization::test_invalid_ipv4interface_deserialization
        - tests/test_deserialization.py::TestFieldDeserialization::test_invalid_ipv6interface_deserialization
    - text: >-
        All three dump the compressed text, or the long form with `exploded=True`. `None` stays
        `None`.
      tests: [tests/test_serialization.py::TestFieldSerialization::test_ip_interface_field]
    - text: Add a changelog entry (3.11.0).
      files: [CHANGELOG.rst]
  changes:
    CHANGELOG.rst: +3-11
    src/marshmallow/fields.py: +58-60 +1712-1771
    tests/test_deserialization.py: +943-954 +973-1024
    tests/test_serialization.py: +196-255

- id: held-out-6
  held_out: true
  project: npm:pino-std-serializers
  old: 6.1.0
  new: 6.2.0
  base_fails: null  # some tests need localhost to have an IPv6 address
  title: Add an error serializer that keeps causes
  intro: As an operator, I want each `cause` of an error as an object of its own in my logs.
  bullets:
    - text: >-
        `lib/err-with-cause.js` exports a serializer function, which the package exposes as
        `errWithCause`. It gives what `err` gives (`type`, extra properties, nested errors,
        `aggregateErrors`, `raw`), and passes through what is not an error.
      tests:
        - test/err-with-cause.test.js::serializes Error objects with extra properties
        - test/err-with-cause.test.js::serializes aggregate errors
    - text: >-
        `message` and `stack` are the error's own, with nothing appended. A `cause` that is an error
        is serialized in the same way under `cause`; any other is kept as it is.
      tests:
        - test/err-with-cause.test.js::serializes error causes
        - test/err-with-cause.test.js::keeps non-error cause
    - text: Circular references are left out, and the same error can be serialized again.
      tests: [test/err-with-cause.test.js::cleans up infinite recursion tracking]
    - text: "`err` is unchanged."
      kept: [test/err.test.js::serializes error causes]
    - text: The TypeScript typings have `errWithCause`, and the Readme describes it.
      files: [index.d.ts, Readme.md]
  changes:
    Readme.md: all
    index.d.ts: all
    index.js: all
    lib/err-proto.js: all
    lib/err-with-cause.js: all
    lib/err.js: all
    test/err-with-cause.test.js: all
    test/types/index.test-d.ts: all

- id: held-out-7
  held_out: true
  project: npm:minimist
  old: 1.0.0
  new: 1.1.0
  title: Réagir aux arguments inconnus
  intro: En tant qu'auteur d'une commande, je veux repérer les options que je n'ai pas déclarées.
  bullets:
    - text: >-
        La nouvelle option `opts.unknown` est une fonction, appelée dans l'ordre avec chaque argument
        non déclaré, tel qu'il est écrit (`--derp`, `-d`, `--tacos=good`). La valeur qui suit une
        option ne lui est pas passée. Une option est déclarée si elle figure dans `boolean`, `string`
        ou `alias`, sous n'importe lequel de ses noms.
      tests:
        - test/unknown.js::boolean and alias is not unknown
        - test/unknown.js::string and alias is not unknown
    - text: >-
        Les arguments positionnels lui sont passés aussi. Si elle renvoie `false`, l'argument n'entre
        pas dans le résultat. Avec `boolean: true`, toute option `--longue` sans `=` est déclarée.
      tests: [test/unknown.js::flag boolean true any double hyphen argument is not unknown]
    - text: Ni ce qui suit `--` ni les valeurs par défaut ne lui sont passés.
      tests: [test/unknown.js::value following -- is not unknown]
    - text: Décrire l'option dans le readme.
      files: [readme.markdown]
  changes:
    index.js: all
    readme.markdown: all
    test/unknown.js: all

- id: held-out-8
  held_out: true
  project: npm:@fastify/error
  old: 4.1.0
  new: 4.2.0
  title: Make instanceof work across installations
  intro: As a plugin author, I want to recognize errors made by another copy of this package.
  bullets:
    - text: >-
        The package exports a class `FastifyError`, which can be instantiated with no argument and is
        an `Error`. Every error made through `createError` is `instanceof FastifyError`, and still an
        instance of its base.
      tests:
        - test/index.test.js::check if FastifyError is instantiable
        - test/instanceof.test.js::check if createError creates an Error which is instanceof FastifyError
    - text: >-
        `instanceof` holds across two installed copies of the package: an error is an instance of
        `FastifyError`, and of any constructor created with its code or with that of one of its
        bases, and of no other. `index.js` stays self-contained.
      tests:
        - test/instanceof.test.js::ensure that instanceof works accross different installations of the fastify-error module
    - text: Changing the `code` of an instance does not change what it is an instance of.
      tests:
        - "test/instanceof.test.js::Readme: Changing the code of an instantiated Error will not change the result of the `instanceof` operator."
    - text: The TypeScript typings export the class, and the README explains `instanceof`.
      files: [types/index.d.ts, README.md]
  changes:
    README.md: all
    index.js: all
    test/index.test.js: all
    test/instanceof.test.js: all
    types/index.d.ts: all
    types/index.test-d.ts: all
