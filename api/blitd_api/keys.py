"""`blitd keys` and `blitd tenants`. They change the table, so a running service sees it at once."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from blitd.model.errors import StartupError
from blitd.model.sharing.access import DEFAULT_HANDLE_QUOTA, Role, check_tenant_name
from blitd_api.options import DatabaseUrl, DataDir, given, opened_table, option, print_table

if TYPE_CHECKING:
    from blitd.store.access import AccessTable, Quotas

keys = typer.Typer(help="Make, list and revoke keys.", no_args_is_help=True)
tenants = typer.Typer(help="List tenants and set their quotas.", no_args_is_help=True)

Quota = Annotated[
    str | None, option("The tenant's memory, such as 8GiB, or none.", "as it is; none", "BYTES")
]
HandleQuota = Annotated[
    int | None, option("The tenant's handles.", f"as it is; {DEFAULT_HANDLE_QUOTA}", "COUNT")
]


@keys.command()
def create(
    tenant: str,
    role: Annotated[Role, typer.Option(case_sensitive=False)] = Role.WRITE,
    quota: Quota = None,
    handle_quota: HandleQuota = None,
    data_dir: DataDir = None,
    database_url: DatabaseUrl = None,
) -> None:
    """Print a new key, which cannot be shown again. The first one ends service without keys."""
    with _table(data_dir, database_url) as table:
        check_tenant_name(tenant)
        print(table.create_key(tenant, role, _quotas(quota, handle_quota)))


@keys.command("list")
def list_keys(data_dir: DataDir = None, database_url: DatabaseUrl = None) -> None:
    """Each key's id, which is also the middle part of the key."""
    with _table(data_dir, database_url) as table:
        rows = [
            (key.id, key.tenant, key.role, _time(key.created_at), _time(key.revoked_at))
            for key in table.keys()  # noqa: SIM118
        ]
    print_table([("ID", "TENANT", "ROLE", "CREATED", "REVOKED"), *rows])


@keys.command()
def revoke(id: str, data_dir: DataDir = None, database_url: DatabaseUrl = None) -> None:
    """End a key and its links. The tenant's handles stay."""
    with _table(data_dir, database_url) as table:
        if not table.revoke_key(id):
            raise StartupError("no key has that id; `blitd keys list` shows them")


@tenants.command("list")
def list_tenants(data_dir: DataDir = None, database_url: DatabaseUrl = None) -> None:
    """What each tenant uses, and may use."""
    with _table(data_dir, database_url) as table:
        rows = [
            (it.name, it.bytes, it.quota, it.handles, it.handle_quota) for it in table.tenants()
        ]
    print_table([("TENANT", "BYTES", "QUOTA", "HANDLES", "HANDLE_QUOTA"), *rows])


@tenants.command("set")
def set_quotas(
    tenant: str,
    quota: Quota = None,
    handle_quota: HandleQuota = None,
    data_dir: DataDir = None,
    database_url: DatabaseUrl = None,
) -> None:
    """Change a tenant's quotas. What it has already stays."""
    with _table(data_dir, database_url) as table:
        if not (quotas := _quotas(quota, handle_quota)):
            raise StartupError("give --quota, --handle-quota or both")
        if not table.set_quotas(tenant, quotas):
            raise StartupError(f"there is no tenant {tenant!r}; `blitd keys create` makes one")


@contextmanager
def _table(data_dir: Path | None, database_url: str | None) -> Iterator["AccessTable"]:
    from blitd.store.access import AccessTable

    with opened_table(data_dir, database_url) as (_, database):
        yield AccessTable(database)


def _quotas(quota: str | None, handle_quota: int | None) -> "Quotas":
    from pydantic import BaseModel, ByteSize, Field

    class Wanted(BaseModel):
        quota: Annotated[ByteSize, Field(ge=0, lt=2**63)] | None = None
        handle_quota: Annotated[int, Field(ge=0, lt=2**63)] = 0

    values = given(quota=quota, handle_quota=handle_quota)
    if quota and quota.lower() == "none":
        values["quota"] = None
    return Wanted(**values).model_dump(exclude_unset=True)


def _time(microseconds: int | None) -> str | None:
    if microseconds is None:
        return None
    return f"{datetime.fromtimestamp(microseconds / 1e6, UTC):%Y-%m-%dT%H:%M:%SZ}"
