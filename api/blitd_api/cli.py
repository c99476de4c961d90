"""The command line. Imports wait until a command needs them, to keep `--help` quick."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

app = typer.Typer(
    help="A GPU image runtime behind HTTP.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)


def _option(help: str, default: str | bool = False, metavar: str | None = None) -> Any:
    return typer.Option(help=help, show_default=default, metavar=metavar)


@app.command()
def serve(
    context: typer.Context,
    host: Annotated[str | None, _option("A loopback address.", "127.0.0.1")] = None,
    port: Annotated[int | None, _option("0 takes any free port.", "8400")] = None,
    data_dir: Annotated[
        Path | None, _option("Where handles and pixels are kept.", "~/.local/share/blitd")
    ] = None,
    database_url: Annotated[
        str | None, _option("The handle table.", "SQLite in the data folder", "URL")
    ] = None,
    api_processes: Annotated[int | None, _option("Processes that answer HTTP.", "1")] = None,
    device: Annotated[
        str | None, _option("auto, cpu, gpu, or indices from `blitd doctor`: 0,1.", "auto")
    ] = None,
    device_memory: Annotated[
        str | None, _option("To use on each device, such as 8GiB.", "90% of a GPU", "BYTES")
    ] = None,
) -> None:
    """Run the service. Each option is also a variable, such as BLITD_DATA_DIR."""
    from pydantic import ValidationError

    from blitd.child import configure_logging
    from blitd.model.errors import StartupError
    from blitd.settings import Settings
    from blitd_api.serve import serve

    configure_logging()
    try:
        serve(Settings(**{name: it for name, it in context.params.items() if it is not None}))
    except ValidationError as error:
        failure = error.errors()[0]
        sys.exit(f"blitd: {failure['loc'][0]} is {failure['input']!r}: {failure['msg']}")
    except StartupError as error:
        sys.exit(f"blitd: {error}")


@app.command()
def doctor() -> None:
    """List the OpenCL devices and test each. Exits with 1 if none works."""
    from blitd_api.doctor import examine

    raise typer.Exit(0 if examine() else 1)
