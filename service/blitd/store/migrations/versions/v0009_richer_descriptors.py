"""Changes no table. Descriptors may now hold formats that older versions cannot read, and fields
that they would ignore and could erase, such as `cube`, `seamless`, `nodata`, `axes` and `opaque`.
"""

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    pass
