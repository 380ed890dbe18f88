"""The command line. Only the command that is asked for is imported."""

import gc
import importlib
import os
import sys

from crewgate.errors import CrewgateError
from crewgate.text import printable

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
    "why",
    "verify",
    "backtest",
    "hook",
    "validate",
    "import",
    "agent",
    "mcp",
    "doctor",
    "github",
)


def main() -> None:
    # Starting up is most of a small judgement. Its many objects are no garbage, and pydantic
    # would search every installed package for plugins that have no place in a judge.
    gc.set_threshold(100_000)
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")
    # httpx would import its own command line, and with it click, rich and pygments.
    sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]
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
    import typer

    from crewgate.cli.options import root

    app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)
    app.callback()(root)
    for name in [name for name in COMMANDS if [name] == arguments[:1]] or COMMANDS:
        command = importlib.import_module(f"{__name__}.{name}").command
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
        else:
            app.command(name)(command)
    app(arguments, prog_name="crewgate")
