"""Tells this machine's own addresses from others."""

from functools import lru_cache
from ipaddress import ip_address


@lru_cache(64)
def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"
