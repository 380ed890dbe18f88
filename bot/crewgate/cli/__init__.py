"""The command line. Only the command that is asked for is imported."""

import atexit
import gc
import os
import signal
import sys

from crewgate.base.errors import CrewgateError
from crewgate.base.lazy import load
from crewgate.base.text import printable
from crewgate.cli.parameters import declared_for_typer, plain_values

NO_VERDICT = 2
INTERRUPTED = 130

# Each is a module of this package with a `command`: a function, or a Typer of sub-commands.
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
    "brief",
    "validate",
    "import",
    "agent",
    "mcp",
    "extension",
    "doctor",
    "github",
)
# These do without typer where they can, so they import nothing from it.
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


def _dispatch(arguments: list[str]) -> None:
    if arguments and arguments[0] in _STARTED_OFTEN:
        command = load(__name__, f"{arguments[0]}:command")
        if (values := plain_values(command, arguments[1:])) is not None:
            command(**values)
            sys.exit(0)
    _dispatch_with_typer(arguments)


def _dispatch_with_typer(arguments: list[str]) -> None:
    import typer

    from crewgate.cli.options import root

    app = typer.Typer(
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    app.callback()(declared_for_typer(root))
    for name in [name for name in COMMANDS if [name] == arguments[:1]] or COMMANDS:
        command = load(__name__, f"{name}:command")
        if isinstance(command, typer.Typer):
            for callback in filter(None, (each.callback for each in command.registered_commands)):
                declared_for_typer(callback)
            app.add_typer(command, name=name)
        else:
            app.command(name)(declared_for_typer(command))
    app(arguments, prog_name="crewgate")
