"""Devices, allocations, their patches, and handles."""

from alembic import op
from sqlalchemy import JSON, BigInteger, Boolean, Column, ForeignKey, Integer, String

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "devices",
        Column("id", String, primary_key=True),
        Column("name", String, nullable=False),
        Column("type", String, nullable=False),
        Column("node", String, nullable=False),
        Column("state", String, nullable=False),
        Column("epoch", BigInteger, nullable=False),
        Column("address", String, nullable=False),
        Column("worker_pid", Integer, nullable=False),
        Column("memory_total", BigInteger, nullable=False),
    )
    op.create_table(
        "allocations",
        Column("id", String, primary_key=True),
        Column("tenant", String, nullable=False),
        Column("device_id", String, ForeignKey("devices.id"), nullable=False),
        Column("size", BigInteger, nullable=False),
        Column("durability", String, nullable=False),
        Column("version", BigInteger, nullable=False),
        Column("dirty", Boolean, nullable=False),
        Column("rewritten", JSON(none_as_null=True)),
        Column("released", Boolean, nullable=False),
    )
    op.create_index("allocations_by_tenant", "allocations", ["tenant"])
    op.create_index("allocations_to_free", "allocations", ["released", "device_id"])
    op.create_table(
        "patches",
        Column("allocation_id", String, ForeignKey("allocations.id"), primary_key=True),
        Column("version", BigInteger, primary_key=True),
        Column("file", String, nullable=False),
        Column("size", BigInteger, nullable=False),
    )
    op.create_table(
        "handles",
        Column("id", String, primary_key=True),
        Column("tenant", String, nullable=False),
        Column("kind", String, nullable=False),
        Column("label", String),
        Column("created_at", BigInteger, nullable=False),
        Column("expires_at", BigInteger),
        Column("allocation_id", String, ForeignKey("allocations.id")),
        Column("descriptor", JSON, nullable=False),
    )
    op.create_index("handles_in_order", "handles", ["tenant", "kind", "created_at", "id"])
    op.create_index("handles_by_label", "handles", ["tenant", "label"])
    op.create_index("handles_by_allocation", "handles", ["allocation_id"])
    op.create_index("handles_by_expiry", "handles", ["expires_at"])
