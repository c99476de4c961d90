"""The command line. Imports wait until a command needs them, to keep `--help` quick."""

from typing import Annotated

import typer

from blitd.model.errors import StartupError
from blitd_api.keys import keys, tenants
from blitd_api.options import DatabaseUrl, DataDir, exit_on_refusal, given, option
from blitd_api.stores import stores

app = typer.Typer(
    help="A GPU image runtime behind HTTP.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.add_typer(keys, name="keys")
app.add_typer(tenants, name="tenants")
app.add_typer(stores, name="stores")

RayAddress = Annotated[
    str | None,
    option("The head of a Ray cluster, whose nodes have the devices.", metavar="HOST:PORT"),
]


@app.command()
def serve(
    context: typer.Context,
    host: Annotated[str | None, option("Beyond loopback, it needs a key.", "127.0.0.1")] = None,
    port: Annotated[int | None, option("0 takes any free port.", "8400")] = None,
    data_dir: DataDir = None,
    database_url: DatabaseUrl = None,
    api_processes: Annotated[int | None, option("Processes that answer HTTP.", "1")] = None,
    device: Annotated[
        str | None, option("auto, cpu, gpu, or indices from `blitd doctor`: 0,1.", "auto")
    ] = None,
    device_memory: Annotated[
        str | None, option("To use on each device, such as 8GiB.", "90% of a GPU", "BYTES")
    ] = None,
    ray_address: RayAddress = None,
) -> None:
    """Run the service. Each option is also a variable, such as BLITD_DATA_DIR."""
    from blitd.logs import configure_logging
    from blitd.settings import Settings
    from blitd_api.serve import serve

    configure_logging()
    with exit_on_refusal():
        serve(Settings(**given(**context.params)))


@app.command()
def doctor() -> None:
    """List the OpenCL devices and test each. Exits with 1 if none works."""
    from blitd_api.doctor import examine

    raise typer.Exit(0 if examine() else 1)


@app.command()
def drain(
    device_or_host: str,
    undo: Annotated[bool, typer.Option("--undo", help="Bring it back into service.")] = False,
    ray_address: RayAddress = None,
) -> None:
    """Empty a device of a cluster, or all of a host's, so that its node can leave with no loss."""
    from blitd.settings import Settings

    with exit_on_refusal():
        if (address := Settings(**given(ray_address=ray_address)).ray_address) is None:
            raise StartupError("give the cluster's --ray-address")
        from blitd.pool import ray_cluster

        ray_cluster.join(address)
        print(*ray_cluster.drain(device_or_host, undo=undo), sep="\n")
