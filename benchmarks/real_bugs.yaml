# Each bug is in the release `old`, and `function` is where the release `new` fixed it.
# Every third bug is held out: nothing is tuned on it.
# The stories are model-written, from the symptom alone.
- id: toolz-interpose
  project: toolz
  old: 1.1.0
  new: 1.2.0
  path: toolz/itertoolz.py
  function: interpose
  story: |
    # interpose crashes on an empty sequence

    It raises StopIteration. I expected an empty result, as with the other functions.

    ```python
    >>> from toolz import interpose
    >>> list(interpose("-", []))
    []
    ```
- id: inflection-camelize
  project: inflection
  old: 0.5.1
  new: 0.6.1
  path: inflection/__init__.py
  function: camelize
  story: |
    # IndexError for an empty string

    We convert column names, and some are empty. This fails with "IndexError: string index out of range":

    ```python
    import inflection
    assert inflection.camelize("", False) == ""
    ```
- id: semver-replace
  project: semver
  old: 3.0.1
  new: 3.0.2
  path: src/semver/version.py
  function: Version.replace
  story: |
    # A subclass of Version is lost

    I subclass Version. After changing one part I get a plain Version back, without my own methods.

    ```python
    from semver import Version

    class Mine(Version):
        pass

    assert type(Mine(1, 2, 3).replace(minor=5)) is Mine
    ```
- id: sqlparse-quotes
  project: sqlparse
  old: 0.4.2
  new: 0.4.3
  path: sqlparse/utils.py
  function: remove_quotes
  story: |
    # Names keep their backticks

    For a name in double quotes I get the bare name. With MySQL's backticks the quotes stay in it.

    ```python
    >>> import sqlparse
    >>> sqlparse.parse("`users`")[0].tokens[0].get_real_name()
    'users'
    ```
- id: parse-newline
  project: parse
  old: 1.18.0
  new: 1.19.0
  path: parse.py
  function: Parser._match_re
  story: |
    # A trailing newline is dropped

    When the text ends in a newline, the last field comes back without it.

    ```python
    from parse import parse
    parse("name: {}", "name: Ada\n")[0]  # expected: "Ada\n"
    ```
- id: humanize-fractional
  project: humanize
  old: 4.15.0
  new: 4.16.0
  path: src/humanize/number.py
  function: fractional
  story: |
    # Two minus signs in a negative fraction

    I get '-2 -1/2' for this.

    ```python
    >>> import humanize
    >>> humanize.fractional(-2.5)
    '-2 1/2'
    ```
- id: boltons-equality
  project: boltons
  old: 25.0.0
  new: 26.0.0
  path: boltons/dictutils.py
  function: OrderedMultiDict.__eq__
  story: |
    # OrderedMultiDict equals a dict with other values

    The comparison is True whenever the keys are the same, which is wrong.

    ```python
    from boltons.dictutils import OrderedMultiDict
    assert (OrderedMultiDict([("a", 1)]) == {"a": 2}) is False
    ```
- id: funcy-suffix
  project: funcy
  old: "2.0"
  new: "2.1"
  path: funcy/strings.py
  function: cut_suffix
  story: |
    # cut_suffix returns an empty string

    With an empty suffix the whole text is lost.

    ```python
    >>> from funcy import cut_suffix
    >>> cut_suffix("report", "")
    'report'
    ```
- id: parse-timezone
  project: parse
  old: 1.22.2
  new: 1.22.3
  path: parse/__init__.py
  function: strf_date_convert
  story: |
    # The time zone of a time is lost

    With a format that has %z and no date, the parsed time has no tzinfo.

    ```python
    from datetime import timedelta
    from parse import parse
    assert parse("{:%H:%M %z}", "10:30 +0200")[0].utcoffset() == timedelta(hours=2)
    ```
- id: click-hint
  project: click
  old: 8.2.1
  new: 8.2.2
  path: src/click/core.py
  function: Option.get_error_hint
  story: |
    # The error for a missing option says "env var: 'None'"

    The option has show_envvar but no environment variable, so none should be named.

    ```python
    import click
    from click.testing import CliRunner

    @click.command()
    @click.option("--name", required=True, show_envvar=True)
    def hello(name):
        pass

    last_line = CliRunner().invoke(hello).output.splitlines()[-1]
    assert last_line == "Error: Missing option '--name'."
    ```
- id: validators-private
  project: validators
  old: 0.28.1
  new: 0.28.2
  path: src/validators/ip_address.py
  function: _check_private_ip
  story: |
    # ipv4 with private=False rejects public addresses

    private=False should accept public addresses and refuse private ones. It refuses everything.

    ```python
    import validators
    assert validators.ipv4("8.8.8.8", private=False) is True
    ```
- id: boltons-bytes
  project: boltons
  old: 25.0.0
  new: 26.0.0
  path: boltons/strutils.py
  function: bytes2human
  story: |
    # Exactly one megabyte is shown as 1024K

    ```python
    >>> from boltons.strutils import bytes2human
    >>> bytes2human(1024 * 1024)
    '1M'
    ```
- id: humanize-list
  project: humanize
  old: 4.15.0
  new: 4.16.0
  path: src/humanize/lists.py
  function: natural_list
  story: |
    # natural_list raises IndexError when there are no items

    ```python
    import humanize
    print(humanize.natural_list([]))  # should be ""
    ```
- id: tabulate-separator
  project: tabulate
  old: 0.9.0
  new: 0.10.0
  path: tabulate/__init__.py
  function: _pad_row
  story: |
    # SEPARATING_LINE gives a broken row in padded formats

    It works in the simple format. In orgtbl I get a row with a control character instead of a line.

    ```python
    from tabulate import SEPARATING_LINE, tabulate
    table = tabulate([["a", 1], SEPARATING_LINE, ["b", 2]], tablefmt="orgtbl")
    assert table.splitlines()[1] == "|---+---|"
    ```
- id: sqlparse-copy
  project: sqlparse
  old: 0.4.4
  new: 0.5.0
  path: sqlparse/tokens.py
  function: _TokenType.__getattr__
  story: |
    # A parsed statement cannot be deep-copied

    It fails with "TypeError: '_TokenType' object is not callable".

    ```python
    import copy, sqlparse
    statement = sqlparse.parse("select 1")[0]
    assert str(copy.deepcopy(statement)) == "select 1"
    ```
- id: inflection-titleize
  project: inflection
  old: 0.3.1
  new: 0.4.0
  path: inflection.py
  function: titleize
  story: |
    # titleize skips words that start with an accented letter

    I get 'La école Normale'.

    ```python
    >>> import inflection
    >>> inflection.titleize("la école normale")
    'La École Normale'
    ```
- id: semver-bytes
  project: semver
  old: 3.2.1
  new: 3.2.2
  path: src/semver/version.py
  function: Version.__init__
  story: |
    # A prerelease or a build given as bytes ends up as "b'rc.1'"

    The type hints allow bytes for both.

    ```python
    >>> from semver import Version
    >>> str(Version(1, 0, 0, b"rc.1", b"build.5"))
    '1.0.0-rc.1+build.5'
    ```
- id: funcy-memoize
  project: funcy
  old: "2.0"
  new: "2.1"
  path: funcy/calc.py
  function: memoize
  story: |
    # memoize ignores key_func unless it is used as a decorator

    Both calls have the same key, so the second should return the first one's result.

    ```python
    from funcy import memoize
    shout = memoize(lambda word: word.upper(), key_func=len)
    shout("ab")
    assert shout("cd") == "AB"
    ```
- id: parse-microseconds
  project: parse
  old: 1.21.0
  new: 1.21.1
  path: parse.py
  function: date_convert
  story: |
    # Some timestamps lose one microsecond

    Here I get 501901.

    ```python
    >>> from parse import parse
    >>> parse("{:ti}", "2024-03-05T08:15:30.501902")[0].microsecond
    501902
    ```
- id: boltons-singular
  project: boltons
  old: 26.0.0
  new: 26.1.0
  path: boltons/strutils.py
  function: singularize
  story: |
    # singularize damages words that are already singular

    "class" becomes "clas", and "address" becomes "addres".

    ```python
    from boltons.strutils import singularize
    assert singularize("class") == "class"
    ```
- id: cachetools-self
  project: cachetools
  old: 7.2.7
  new: 7.2.8
  path: src/cachetools/keys.py
  function: methodkey
  story: |
    # methodkey fails when a keyword argument is called "self"

    It raises "TypeError: methodkey() got multiple values for argument 'self'".

    ```python
    from cachetools.keys import hashkey, methodkey
    assert methodkey(object(), self=1) == hashkey(self=1)
    ```
