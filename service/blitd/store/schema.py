"""The tables, as the newest migration leaves them."""

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    ForeignKey,
    Index,
    Integer,
    MetaData,
    String,
    Table,
    false,
)

metadata = MetaData()

# One row: the id of the pixel folder that these tables describe.
pixel_store = Table("pixel_store", metadata, Column("id", String, primary_key=True))

devices = Table(
    "devices",
    metadata,
    Column("id", String, primary_key=True),
    Column("name", String, nullable=False),
    Column("type", String, nullable=False),
    Column("node", String, nullable=False),
    Column("state", String, nullable=False),
    # Rises with each start of any worker, so rows are never deleted.
    Column("epoch", BigInteger, nullable=False),
    Column("address", String, nullable=False),
    Column("worker_pid", Integer, nullable=False),
    Column("memory_total", BigInteger, nullable=False),
    Column("restarts", BigInteger, nullable=False, server_default="0"),
    # The bytes of the allocations that it owns, on the device or not. Counted anew at each start.
    Column("assigned", BigInteger, nullable=False, server_default="0"),
)

allocations = Table(
    "allocations",
    metadata,
    Column("id", String, primary_key=True),
    Column("tenant", String, nullable=False),
    Column("device_id", ForeignKey("devices.id"), nullable=False),
    Column("size", BigInteger, nullable=False),
    Column("durability", String, nullable=False),
    Column("version", BigInteger, nullable=False),
    # Scratch memory that was written on the device since it was last saved.
    Column("dirty", Boolean, nullable=False),
    # Null, unless the contents were lost: then the regions that have been rewritten since.
    Column("rewritten", JSON(none_as_null=True)),
    # No handle uses it any more, and its owner will free it.
    Column("released", Boolean, nullable=False),
    # The version at which a mip chain was last built, and which chain that was.
    Column("mips", JSON(none_as_null=True)),
    # The planes of a shared surface, and which of them are acquired.
    Column("loans", JSON, key="planes"),
    Column("segment_bytes", BigInteger, nullable=False, server_default="0"),
    # Its device was asked for by name, so it moves only if that is lost.
    Column("pinned", Boolean, nullable=False, server_default=false()),
    Index("allocations_by_tenant", "tenant"),
    Index("allocations_to_free", "released", "device_id"),
)

patches = Table(
    "patches",
    metadata,
    Column("allocation_id", ForeignKey("allocations.id"), primary_key=True),
    Column("version", BigInteger, primary_key=True),
    Column("file", String, nullable=False),
    Column("size", BigInteger, nullable=False),
)

handles = Table(
    "handles",
    metadata,
    Column("id", String, primary_key=True),
    Column("tenant", String, nullable=False),
    Column("kind", String, nullable=False),
    Column("label", String),
    Column("created_at", BigInteger, nullable=False),
    Column("expires_at", BigInteger),
    Column("allocation_id", ForeignKey("allocations.id")),
    Column("descriptor", JSON, nullable=False),
    Column("name", String),
    # The handle that this one is deleted with.
    Column("parent_id", String),
    # The device of a job that has not ended.
    Column("running_on", String),
    Index("handles_by_worker", "running_on"),
    Index("handles_by_name", "tenant", "kind", "name", unique=True),
    Index("handles_by_parent", "parent_id"),
    Index("handles_in_order", "tenant", "kind", "created_at", "id"),
    Index("handles_by_label", "tenant", "label"),
    Index("handles_by_allocation", "allocation_id"),
    Index("handles_by_expiry", "expires_at"),
)

tenants = Table(
    "tenants",
    metadata,
    Column("name", String, primary_key=True),
    Column("quota", BigInteger),
    Column("handle_quota", BigInteger, nullable=False),
    # Kept up in the transaction of each change, so that a quota costs no sum over all handles.
    Column("bytes", BigInteger, nullable=False),
    Column("handles", BigInteger, nullable=False),
    # The device that was last chosen for its memory.
    Column("home", String),
    Column("receipts", BigInteger, nullable=False, server_default="0"),
)

# A revoked key stays: once there has been a key, the service never again runs without.
keys = Table(
    "keys",
    metadata,
    Column("id", String, primary_key=True),
    Column("tenant", ForeignKey("tenants.name"), nullable=False),
    Column("role", String, nullable=False),
    Column("digest", String, nullable=False),
    Column("created_at", BigInteger, nullable=False),
    Column("revoked_at", BigInteger),
    Index("keys_by_digest", "digest", unique=True),
)

# `credentials` is the prefix of two variables. The keys themselves are in no table.
stores = Table(
    "stores",
    metadata,
    Column("name", String, primary_key=True),
    Column("url", String, nullable=False),
    Column("tenants", JSON, nullable=False),
    Column("endpoint", String),
    Column("region", String),
    Column("credentials", String),
)

# One row: what link tokens are signed with.
link_secret = Table("link_secret", metadata, Column("secret", String, primary_key=True))

# The number of each tenant's last change. Triggers keep it, on SQLite only, so that no writer can
# forget to. A migration that rebuilds a table must make that table's triggers again.
revisions = Table(
    "revisions",
    metadata,
    Column("number", Integer, primary_key=True, autoincrement=False),
    Column("tenant", String, nullable=False),
    Index("revisions_by_tenant", "tenant", unique=True),
)

# The latest changes, numbered without gaps in the order of their commits.
events = Table(
    "events",
    metadata,
    Column("number", BigInteger, primary_key=True, autoincrement=False),
    Column("name", String, nullable=False),
    Column("subject", String, nullable=False),
    Column("tenant", String),
    Column("version", BigInteger),
    Column("state", String),
)
