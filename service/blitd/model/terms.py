"""What a worker is told of the tenant that it works for, and what it tells of itself."""

from dataclasses import dataclass, field
from typing import NamedTuple, Self

from blitd.model.access import Tenant
from blitd.model.limits import Limits

# Enough for the sums between a blit's passes, however small the quota.
_SPARE_BYTES = 128 << 20

WAIT_BUCKETS = (0.001, 0.005, 0.02, 0.1, 0.25, 1, 5, 30, float("inf"))
"""Upper bounds, in seconds."""


class Terms(NamedTuple):
    tenant: str
    temp_bytes: int
    """The temps of the batches that run at one time. Further batches wait."""
    staging_bytes: int
    """Uploads and results on their way, and one batch's temps with its working memory."""

    @classmethod
    def of(cls, tenant: Tenant, limits: Limits) -> Self:
        most = int(limits.max_temp_bytes)
        if tenant.quota is None:
            return cls(tenant.name, most, most)
        return cls(tenant.name, min(most, tenant.quota), min(most, 2 * tenant.quota + _SPARE_BYTES))


NO_TENANT = Terms("", 0, 0)
"""For the service's own questions, which take no memory."""


@dataclass
class WorkerStatus:
    """The counts are since the worker's start."""

    memory_used: int = 0
    queued: int = 0
    running: int = 0
    evictions: int = 0
    device_seconds: dict[str, float] = field(default_factory=dict)
    """By tenant."""
    waits: list[int] = field(default_factory=lambda: [0] * len(WAIT_BUCKETS))
    """The batches whose wait for their first turn fell in each bucket."""
    waited_seconds: float = 0
