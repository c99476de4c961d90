"""Tenants with their usage, keys, the secret of links, events, restarts, and fresh mip chains."""

import secrets

from alembic import op
from sqlalchemy import JSON, BigInteger, Column, ForeignKey, String

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.create_table(
        "tenants",
        Column("name", String, primary_key=True),
        Column("quota", BigInteger),
        Column("handle_quota", BigInteger, nullable=False),
        Column("bytes", BigInteger, nullable=False),
        Column("handles", BigInteger, nullable=False),
    )
    # Without keys, there has been only one tenant.
    op.execute(
        """INSERT INTO tenants VALUES ('default', NULL, 1000000,
            (SELECT coalesce(sum(size), 0) FROM allocations WHERE NOT released),
            (SELECT count(*) FROM handles WHERE kind <> 'key'))"""
    )
    op.create_table(
        "keys",
        Column("id", String, primary_key=True),
        Column("tenant", String, ForeignKey("tenants.name"), nullable=False),
        Column("role", String, nullable=False),
        Column("digest", String, nullable=False),
        Column("created_at", BigInteger, nullable=False),
        Column("revoked_at", BigInteger),
    )
    op.create_index("keys_by_digest", "keys", ["digest"], unique=True)
    link_secret = op.create_table("link_secret", Column("secret", String, primary_key=True))
    op.bulk_insert(link_secret, [{"secret": secrets.token_hex(32)}])
    op.create_table(
        "events",
        Column("number", BigInteger, primary_key=True, autoincrement=False),
        Column("name", String, nullable=False),
        Column("subject", String, nullable=False),
        Column("tenant", String),
        Column("version", BigInteger),
        Column("state", String),
    )
    op.add_column("devices", Column("restarts", BigInteger, nullable=False, server_default="0"))
    op.add_column("allocations", Column("mips", JSON(none_as_null=True)))
