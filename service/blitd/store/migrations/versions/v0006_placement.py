"""What placement over several devices goes by."""

from alembic import op
from sqlalchemy import BigInteger, Boolean, Column, String, false

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.add_column("allocations", Column("pinned", Boolean, nullable=False, server_default=false()))
    op.add_column("devices", Column("assigned", BigInteger, nullable=False, server_default="0"))
    op.add_column("tenants", Column("home", String))
    op.execute(
        """UPDATE tenants SET home =
            (SELECT min(device_id) FROM allocations WHERE tenant = tenants.name)"""
    )
