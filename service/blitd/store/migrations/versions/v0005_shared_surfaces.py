"""An allocation's loans, and its segment of shared memory."""

from alembic import op
from sqlalchemy import JSON, BigInteger, Column

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.add_column("allocations", Column("loans", JSON))
    op.add_column(
        "allocations", Column("segment_bytes", BigInteger, nullable=False, server_default="0")
    )
