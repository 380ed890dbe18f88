"""Reading JSON, CSV and PDF."""

import csv
import io
import json
import re
from typing import Any

from pydantic import PositiveInt

from crewgate.base.errors import require_extra
from crewgate.base.text import counted, one_line
from crewgate.tools.context import ToolContext
from crewgate.tools.definition import MAX_RESULT, ToolError, tool
from crewgate.tools.files import known, text_of

_DELIMITERS = ",;\t|"


@tool
def json_tool(
    context: ToolContext, path: str | None = None, text: str | None = None, query: str = ""
) -> str:
    """Check the JSON of a file or of a text, and give the part at a query such as items.0.name."""
    if (path is None) == (text is None):
        raise ToolError("Give either path or text.")
    try:
        value = json.loads(text_of(context.files, path) if path else text or "")
    except ValueError as error:
        raise ToolError(f"Not valid JSON: {error}.") from None
    for step in re.findall(r"[^.\[\]]+", query.removeprefix("$.")):
        value = _part(value, step)
    return json.dumps(value, ensure_ascii=False)


def _part(value: Any, step: str) -> Any:
    missing = f"Nothing is at '{one_line(step, 60)}'"
    if isinstance(value, dict):
        if step not in value:
            raise ToolError(f"{missing}. The keys there: {one_line(', '.join(value), 500)}.")
        return value[step]
    if not isinstance(value, list):
        raise ToolError(f"{missing}: the value before it has no parts.")
    if not step.isdecimal() or int(step) >= len(value):
        raise ToolError(f"{missing}: the list has {counted(len(value), 'item')}, counted from 0.")
    return value[int(step)]


@tool
def csv_reader(
    context: ToolContext,
    path: str,
    columns: list[str] | None = None,
    first_row: PositiveInt = 1,
    limit: PositiveInt = 50,
) -> str:
    """Read rows of a CSV file whose first line names the columns."""
    text = text_of(context.files, path)
    delimiter = max(_DELIMITERS, key=text.partition("\n")[0].count)
    reader = csv.DictReader(io.StringIO(text, newline=""), delimiter=delimiter, strict=True)
    try:
        rows, names = list(reader), reader.fieldnames or []
    except csv.Error as error:
        raise ToolError(f"Not valid CSV after line {reader.line_num}: {error}.") from None
    if unknown := [name for name in columns or () if name not in names]:
        raise ToolError(f"No column {', '.join(unknown)}. The columns: {', '.join(names)}.")
    chosen = rows[first_row - 1 : first_row - 1 + limit]
    lines = [
        json.dumps({name: row[name] for name in columns or names}, ensure_ascii=False)
        for row in chosen
    ]
    return "\n".join([*lines, f"[{len(chosen)} of {counted(len(rows), 'row')}]"])


@tool
def pdf_reader(context: ToolContext, path: str, first_page: PositiveInt = 1) -> str:
    """Read the text of a PDF file, from a page on."""
    require_extra("pdf", "pypdf", "the tool pdf_reader")
    import pypdf  # of the extra `pdf`

    data = context.files.data(known(context.files, path))
    if data is None:
        raise ToolError(f"{path} is a link or too large.")
    try:
        pages = pypdf.PdfReader(io.BytesIO(data)).pages
        if first_page > len(pages):
            raise ToolError(f"{path} has {counted(len(pages), 'page')}.")
        shown: list[str] = []
        for number in range(first_page, len(pages) + 1):
            page = f"[page {number} of {len(pages)}]\n{pages[number - 1].extract_text()}"
            if shown and len("\n".join([*shown, page])) > MAX_RESULT:
                break
            shown.append(page)
    except pypdf.errors.PyPdfError as error:
        raise ToolError(f"{path} is not a readable PDF: {one_line(str(error), 200)}.") from None
    return "\n".join(shown)
