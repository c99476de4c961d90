"""What each API process counts of its stores. A scrape adds the processes up."""

from prometheus_client import Counter

_READS = Counter("blitd_store_reads", "Reads that have ended.", ["store", "outcome"], registry=None)
_SECONDS = Counter("blitd_store_seconds", "The time of all reads.", ["store"], registry=None)
_BYTES = Counter("blitd_store_bytes", "What has been read.", ["store"], registry=None)


def count_read(store: str, outcome: str, seconds: float) -> None:
    _READS.labels(store, outcome).inc()
    _SECONDS.labels(store).inc(seconds)


def count_bytes(store: str, size: int) -> None:
    _BYTES.labels(store).inc(size)
