"""Handles that have a name, and handles that are deleted with another."""

from alembic import op
from sqlalchemy import Column, String

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("handles", Column("name", String))
    op.add_column("handles", Column("parent_id", String))
    op.create_index("handles_by_name", "handles", ["tenant", "name"], unique=True)
    op.create_index("handles_by_parent", "handles", ["parent_id"])
