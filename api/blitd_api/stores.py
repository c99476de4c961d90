"""`blitd stores`. It changes the table, so a running service sees it at once."""

import os
import sys
from typing import Annotated

import typer

from blitd.model.errors import StartupError
from blitd.model.sharing.access import DEFAULT_TENANT
from blitd_api.options import DatabaseUrl, DataDir, opened_table, option, print_table

stores = typer.Typer(help="Let tenants read folders and S3 buckets.", no_args_is_help=True)


@stores.command()
def add(
    name: str,
    url: Annotated[str, typer.Argument(help="file:///folder or s3://bucket/prefix")],
    tenant: Annotated[
        list[str] | None, option("Who may read it. Repeat it for several.", DEFAULT_TENANT, "NAME")
    ] = None,
    endpoint: Annotated[str | None, option("The S3 server.", "AWS", "URL")] = None,
    region: Annotated[str | None, option("The bucket's region.", "us-east-1", "NAME")] = None,
    credentials: Annotated[
        str | None,
        option(
            "Sign with the service's variables PREFIX_ACCESS_KEY_ID and PREFIX_SECRET_ACCESS_KEY.",
            "unsigned",
            "PREFIX",
        ),
    ] = None,
    replace: Annotated[
        bool, typer.Option("--replace", help="Take the place of the store with this name.")
    ] = False,
    data_dir: DataDir = None,
    database_url: DatabaseUrl = None,
) -> None:
    """Let tenants list and read all that is in a folder, or under a prefix of a bucket."""
    from blitd.objects.definitions import defined_store
    from blitd.store.access import AccessTable
    from blitd.store.stores import StoreTable

    with opened_table(data_dir, database_url) as (settings, database):
        tenants = tenant or [DEFAULT_TENANT]
        store = defined_store(settings, name, url, tenants, endpoint, region, credentials)
        if not StoreTable(database).add(store, replace=replace):
            raise StartupError(f"there is a store {name!r} already; --replace takes its place")
        known = {it.name for it in AccessTable(database).tenants()}
    for unknown in sorted(set(store.tenants) - known):
        _note(f"there is no tenant {unknown!r} yet; `blitd keys create` makes one")
    if not all(map(os.environ.get, store.variables)):
        _note(f"the service must be started with {' and '.join(store.variables)}")


@stores.command("list")
def list_stores(data_dir: DataDir = None, database_url: DatabaseUrl = None) -> None:
    """Where each store leads, and who may read it."""
    from blitd.store.stores import StoreTable

    with opened_table(data_dir, database_url) as (_, database):
        rows = [
            (it.name, it.url, ",".join(it.tenants), it.endpoint, it.region, it.credentials)
            for it in StoreTable(database).all()
        ]
    print_table([("NAME", "URL", "TENANTS", "ENDPOINT", "REGION", "CREDENTIALS"), *rows])


@stores.command()
def remove(name: str, data_dir: DataDir = None, database_url: DatabaseUrl = None) -> None:
    """Take a store from all its tenants. Its sources stop working, and its files stay."""
    from blitd.store.stores import StoreTable

    with opened_table(data_dir, database_url) as (_, database):
        if not StoreTable(database).remove(name):
            raise StartupError("no store has that name; `blitd stores list` shows them")


def _note(text: str) -> None:
    print(f"blitd: {text}", file=sys.stderr)
