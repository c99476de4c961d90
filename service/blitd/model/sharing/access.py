"""Tenants, and what a key or a link lets its bearer do."""

from dataclasses import dataclass
from enum import auto
from typing import Any

from blitd.model.choices import Choice
from blitd.model.errors import BlitError, Code, StartupError

DEFAULT_TENANT = "default"
"""Owns what is made while there are no keys."""

DEFAULT_HANDLE_QUOTA = 1_000_000


def check_tenant_name(name: str) -> None:
    if not (0 < len(name) <= 64 and name.isprintable() and name == name.strip()):
        detail = "a tenant's name is 1 to 64 printable characters, with no space at either end"
        raise StartupError(f"{detail}, not {name!r}")


class Role(Choice):
    """Each may do all that those before it may."""

    READ = auto()
    WRITE = auto()
    ADMIN = auto()


_RANKS = {role: rank for rank, role in enumerate(Role)}


@dataclass(frozen=True)
class Tenant:
    name: str
    quota: int | None
    handle_quota: int
    bytes: int
    """Of the memory that its handles keep alive."""
    handles: int
    home: str | None
    """The device that was last chosen for its memory."""

    def refusal_of(self, size: int, count: int) -> BlitError | None:
        """A tenant above a quota that was lowered may still do all that takes nothing more."""
        for noun, wanted, used, quota in (
            ("bytes", size, self.bytes, self.quota),
            ("handles", count, self.handles, self.handle_quota),
        ):
            if wanted and quota is not None and used + wanted > quota:
                detail = f"{wanted} more {noun} would pass the quota of {quota}; {used} are in use"
                return BlitError(Code.QUOTA_EXCEEDED, detail)
        return None


@dataclass(frozen=True)
class Key:
    id: str
    tenant: str
    role: Role
    created_at: int
    revoked_at: int | None


@dataclass(frozen=True)
class Link:
    handle: str
    defaults: dict[str, Any]
    """Look options."""
    expires_at: int


@dataclass(frozen=True)
class Grant:
    """What a request has shown that it may do."""

    tenant: Tenant
    role: Role
    key: str | None = None
    """The id of its key, or of the key that made its link."""
    link: Link | None = None

    def require(self, role: Role, *, or_link: bool = False) -> None:
        if self.link and not or_link:
            detail = "a link opens only its image's render, tiles, stats, pixel, events and IIIF"
            raise BlitError(Code.FORBIDDEN, detail)
        if _RANKS[self.role] < _RANKS[role]:
            raise BlitError(Code.FORBIDDEN, f"this needs the role {role}; the key has {self.role}")
