"""The audit report's changes as CSV."""

import csv
import io
import re
from typing import Any

from crewgate.base.text import one_line

Row = dict[str, Any]

_COLUMNS = (
    *("outcome", "date", "commit", "title", "agents", "people", "landed_by", "how", "workflow"),
    *("pull_request", "status", "reason", "rests_on", "proved", "later_status", "ledger", "record"),
    "signature",
)
_DECISION_COLUMNS = (
    "choice",
    "by",
    "established",
    "date",
    "until",
    "reason",
    "signature",
    "covers",
)
_LAST_COLUMNS = ("cause", "unjudged_commits", "since", "is_date_exact", "commit_ids")
# Where a spreadsheet would start a formula. In many languages it splits cells at semicolons too.
_FORMULA = re.compile(r"(^|;)(?=[\s\"]*[=+@-])")
_BYTE_ORDER_MARK = "\ufeff"  # without it, Excel does not read UTF-8


def audit_to_csv(document: Row) -> str:
    """One row for each change. Several values in one cell are joined with " | "."""
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow([*_COLUMNS, *(f"decision_{key}" for key in _DECISION_COLUMNS), *_LAST_COLUMNS])
    for change in document["changes"]:
        decisions = [decision | {"covers": _covers(decision)} for decision in change["decisions"]]
        decided = ([decision[key] for decision in decisions] for key in _DECISION_COLUMNS)
        row = change | {"since": [event["text"] for event in change["since"]]}
        first, last = ([row[key] for key in keys] for keys in (_COLUMNS, _LAST_COLUMNS))
        writer.writerow(map(_cell, [*first, *decided, *last]))
    return _BYTE_ORDER_MARK + text.getvalue()


def _covers(decision: Row) -> str:
    rules = ", ".join(
        "/".join(filter(None, [covered["module"], covered["rule"]]))
        + (f" in {covered['path']}" if covered["path"] else "")
        for covered in decision["covers"]
    )
    return f"{rules} ({', '.join(decision['files'])})" if decision["files"] else rules


def _cell(value: object) -> str:
    values = value if isinstance(value, list) else [value]
    text = " | ".join("" if item is None else one_line(str(item)) for item in values)
    return _FORMULA.sub(r"\1'", text)
