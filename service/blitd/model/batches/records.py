"""What the table keeps of requests: jobs, and the receipts of idempotency keys."""

from dataclasses import dataclass
from enum import StrEnum, auto
from typing import Any

from blitd.model.errors import Code
from blitd.model.files.bundle import Bundle
from blitd.model.files.output import Output


@dataclass(frozen=True)
class Reply:
    """What a batch answers, kept so that it can be answered later."""

    commands: int | None = None
    """None for work that is no batch of commands, and answers nothing."""
    output: Output | Bundle | None = None
    memory: str | None = None
    """The allocation that holds the output."""
    queue_ms: float = 0
    device_ms: float = 0
    codec_ms: float = 0
    build_ms: float = 0


class JobState(StrEnum):
    QUEUED = auto()
    RUNNING = auto()
    DONE = auto()
    FAILED = auto()
    CANCELLED = auto()

    @property
    def is_final(self) -> bool:
        return self not in (JobState.QUEUED, JobState.RUNNING)


@dataclass(frozen=True)
class Failure:
    code: Code
    detail: str


@dataclass(frozen=True)
class Job:
    device: str
    reply: Reply
    keep_seconds: float = 86400
    """Counted from its end."""
    state: JobState = JobState.QUEUED
    progress: float = 0
    error: Failure | None = None

    @property
    def memory(self) -> str | None:
        return self.reply.memory if self.state is JobState.DONE else None


@dataclass(frozen=True)
class Receipt:
    """Enters the table in the same transaction as the request's effects, and only once."""

    name: str
    """The idempotency key."""
    fingerprint: str
    reply: Reply
    created: dict[str, Any] | None = None
    """The handle that the request made, as the table gave it then."""

    @property
    def memory(self) -> str | None:
        return self.reply.memory
