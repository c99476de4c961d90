"""Adds the stores. Handles may now also be sources, which older versions cannot read."""

from alembic import op
from sqlalchemy import JSON, Column, String

revision = "0010"
down_revision = "0009"


def upgrade() -> None:
    op.create_table(
        "stores",
        Column("name", String, primary_key=True),
        Column("url", String, nullable=False),
        Column("tenants", JSON, nullable=False),
        Column("endpoint", String),
        Column("region", String),
        Column("credentials", String),
    )
    if op.get_bind().dialect.name != "sqlite":
        return
    for event in ("INSERT", "UPDATE", "DELETE"):
        op.execute(
            f"""CREATE TRIGGER stores_{event.lower()} AFTER {event} ON stores BEGIN
                REPLACE INTO revisions (number, tenant)
                SELECT coalesce(max(number), 0) + 1, '' FROM revisions;
            END"""
        )
