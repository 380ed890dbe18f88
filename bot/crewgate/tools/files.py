"""Reading and changing one file. The guards on a change are those of `Files`."""

from pydantic import PositiveInt

from crewgate.base.text import counted
from crewgate.tools.context import ToolContext
from crewgate.tools.definition import MAX_RESULT, ToolError, tool
from crewgate.tools.paths import plain, text_of

_ROOM = MAX_RESULT - 200  # for the closing remark
_KEPT = "It is delivered when you finish."


@tool
def file_read(
    context: ToolContext, path: str, first_line: PositiveInt = 1, last_line: int | None = None
) -> str:
    """Read a text file of the repository, or some of its lines."""
    text = text_of(context.files, path)
    lines = text.replace("\r\n", "\n").removesuffix("\n").split("\n")
    if first_line > len(lines) or (last_line is not None and last_line < first_line):
        raise ToolError(f"{plain(path)} has {counted(len(lines), 'line')}: ask for some of those.")
    shown, size = [lines[first_line - 1]], len(lines[first_line - 1])
    for line in lines[first_line:last_line]:
        if (size := size + len(line) + 1) > _ROOM:
            break
        shown.append(line)
    if len(shown) < len(lines):
        shown.append(f"[lines {first_line}-{first_line + len(shown) - 1} of {len(lines)}]")
    elif size <= _ROOM:
        context.files.mark_as_read(plain(path))
    return "\n".join(shown)


@tool
def file_write(context: ToolContext, path: str, content: str) -> str:
    """Write a whole file, inside your perimeter."""
    context.files.write(path, content)
    return f"Wrote {plain(path)}. {_KEPT}"


@tool
def edit_file(context: ToolContext, path: str, search: str, replace: str) -> str:
    """Replace text that occurs exactly once in a file, inside your perimeter."""
    context.files.replace(path, search, replace)
    return f"Changed {plain(path)}. {_KEPT}"
