"""Jobs, idempotency keys as a second kind of name, and the pixel folder's id."""

from alembic import op
from sqlalchemy import Column, String

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.add_column("handles", Column("running_on", String))
    op.create_index("handles_by_worker", "handles", ["running_on"])
    op.drop_index("handles_by_name")
    op.create_index("handles_by_name", "handles", ["tenant", "kind", "name"], unique=True)
    op.create_table("pixel_store", Column("id", String, primary_key=True))
