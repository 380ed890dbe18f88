"""The command line. Only the command that is asked for is imported."""

import atexit
import gc
import os
import signal
import sys
from collections.abc import Iterable

import crewgate
from crewgate.base.errors import CrewgateError
from crewgate.base.lazy import load
from crewgate.base.text import one_line, printable, suggestion
from crewgate.cli.options import Parser

NO_VERDICT = 2
INTERRUPTED = 130

# Each is a module of this package whose `add_to` declares the command.
COMMANDS = (
    "init",
    "run",
    "judge",
    "resolve",
    "exception",
    "publish",
    "status",
    "report",
    "why",
    "verify",
    "backtest",
    "hook",
    "rules",
    "brief",
    "validate",
    "import",
    "agent",
    "mcp",
    "extension",
    "doctor",
    "github",
)
_STARTED_OFTEN = ("judge", "hook")


def main() -> None:
    # Starting up is most of a small judgement. Its many objects are no garbage, and pydantic
    # would search every installed package for plugins that have no place in a judge.
    gc.set_threshold(100_000)
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")
    # httpx would import its own command line, and with it click, rich and pygments.
    sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]
    if sys.argv[1:2] and sys.argv[1] in _STARTED_OFTEN:
        # As with Ctrl-C, the checks are then stopped and their copy is removed.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        # Python's last sweep for cycles is slow, and frees nothing of use.
        atexit.register(gc.freeze)
    sys.exit(run_command(sys.argv[1:]))


def run_command(arguments: list[str]) -> int:
    """Exit code 1 means NON_CONFORME, so no failure may ever leave with it."""
    try:
        _dispatch(arguments)
        return 0
    except SystemExit as done:
        return done.code if isinstance(done.code, int) else NO_VERDICT
    except KeyboardInterrupt:
        return INTERRUPTED
    except CrewgateError as error:
        print(f"crewgate: {printable(str(error))}", file=sys.stderr)
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        print(printable(f"crewgate: {place}{error.strerror or error}"), file=sys.stderr)
    except Exception:
        import traceback

        print(printable(traceback.format_exc()), file=sys.stderr)
        print("crewgate: this is a bug in crewgate, and there is no verdict", file=sys.stderr)
    return NO_VERDICT


def parser_for(names: Iterable[str]) -> Parser:
    parser = Parser(prog="crewgate", description=crewgate.__doc__)
    version = f"crewgate {crewgate.__version__}"
    parser.flag("--version", "Show the version.", action="version", version=version)
    for name in names:
        load(__name__, f"{name}:add_to")(parser)
    return parser


def _dispatch(arguments: list[str]) -> None:
    first = arguments[0] if arguments else "--help"
    if first not in COMMANDS and not first.startswith("-"):
        hint = suggestion(first, COMMANDS)
        raise CrewgateError(f"unknown command '{one_line(first, 60)}'; {hint}")
    asked = [name for name in COMMANDS if first in (name, "--help", "-h")]
    values = vars(parser_for(asked).parse_args(arguments))
    values.pop("command")(**values)
