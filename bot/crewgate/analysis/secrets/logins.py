"""Places in a log that hold a login, whatever its value. They are masked, and are no finding."""

import re
from collections.abc import Iterator

from crewgate.analysis.secrets.looks import Span

_WORD = r"""(?P<value>"[^"\n]+"|'[^'\n]+'|[^\s"'`$<\[-][^\s"'`]*)"""
_SAME_LINE = r"[^\n]{0,200}?"
# Each with a text, in lower case, that the log must hold.
_PLACES = (
    ("cookie", r"""(?i:cookie)["']?: ?["']?(?P<value>[^\s="']+=[^\n"'`]+)"""),
    ("authorization", rf"""(?i:authorization["']?: ?["']?(?:bearer|basic|token)) {_WORD}"""),
    ("mysql", rf"\bmysql\w*{_SAME_LINE} -p{_WORD}"),
    ("mariadb", rf"\bmariadb{_SAME_LINE} -p{_WORD}"),
    ("sshpass", rf"\bsshpass -p ?{_WORD}"),
    ("login", rf"\b(?:docker|podman|az) login{_SAME_LINE} -p {_WORD}"),
    ("redis-cli", rf"\bredis-cli{_SAME_LINE} -a {_WORD}"),
    ("curl", rf"""\bcurl{_SAME_LINE} (?:-u ?|--user[= ])["']?[^\s:]+:{_WORD}"""),
    ("--", rf" --(?:[a-z]+-)*(?:password|passwd|secret|token|api-key)={_WORD}"),
    ("machine ", rf"\bmachine \S+\s+login \S+\s+password {_WORD}"),
)


def logins(text: str) -> Iterator[Span]:
    lower = text.lower()
    for hint, place in _PLACES:
        for match in re.finditer(place, text) if hint in lower else ():
            yield Span(*match.span("value"), "a login")
