"""What every kind of handle has."""

from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from typing import Any, ClassVar, Generic, Literal, Self, TypeVar, Unpack, overload
from urllib.parse import quote

from blitd_client._modes import Mode, Remote, Scoped, Value, operation
from blitd_client._wire import Wire
from blitd_client.errors import HandleNotFound
from blitd_client.types import Durability, HandleOptions


class Field(Generic[Value]):
    """One of a handle's `info`, as an attribute."""

    def __set_name__(self, kind: type, name: str) -> None:
        self._name = name

    @overload
    def __get__(self, handle: None, kind: type) -> Self: ...
    @overload
    def __get__(self, handle: "Handle[Any]", kind: type) -> Value: ...
    def __get__(self, handle: "Handle[Any] | None", kind: type) -> Any:
        return self if handle is None else handle.info[self._name]

    def __set__(self, handle: "Handle[Any]", value: Value) -> None:
        raise AttributeError(f"{self._name} is the service's to set; update() changes a label")


def segment(name: str) -> str:
    """One step of a path. Dots are escaped too, or `..` would climb out of it."""
    if not name:
        raise ValueError("an id or a name cannot be empty")
    return quote(name, safe="").replace(".", "%2E")


class Handle(Scoped[Mode]):
    """Something that the service holds. It stays until it is deleted, as a `with` block's end
    does, or until its `ttl` runs out."""

    _collection: ClassVar[str]
    _deletion_query: ClassVar[Mapping[str, Any]] = {}

    id = Field[str]()
    label = Field[str | None]()

    def __init__(self, wire: Wire, info: Mapping[str, Any]) -> None:
        super().__init__(wire)
        self.info = info
        """The whole descriptor, as the service last gave it."""

    @property
    def created_at(self) -> datetime:
        return datetime.fromisoformat(self.info["created_at"])

    @property
    def expires_at(self) -> datetime | None:
        return datetime.fromisoformat(text) if (text := self.info["expires_at"]) else None

    @operation
    async def refresh(self) -> None:
        """Fetch the attributes again. Those that change, such as `version`, go stale."""
        self.info = await self._wire.json("GET", self._path)

    @operation
    async def update(self, **changes: Unpack[HandleOptions]) -> None:
        """Set `label`, or `ttl` in seconds from now. None clears either."""
        self.info = await self._wire.json("PATCH", self._path, changes)

    @operation
    async def delete(self) -> None:
        """It is no error if the handle is gone already."""
        await self._exit()

    async def _exit(self) -> None:
        with suppress(HandleNotFound):
            await self._wire.call("DELETE", self._path, query=self._deletion_query)

    @property
    def _path(self) -> str:
        return f"{self._collection}/{self.id}"

    def _summary(self) -> str:
        return ""

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Handle) and other.id == self.id

    def __hash__(self) -> int:
        return hash(self.id)

    def __repr__(self) -> str:
        words = [type(self).__name__, self.id, self._summary(), self.label and repr(self.label)]
        return f"<{' '.join(filter(None, words))}>"


class Memory(Handle[Mode]):
    size = Field[int]()
    device = Field[str]()
    durability = Field[Durability]()
    state = Field[Literal["ready", "lost"]]()
    version = Field[int]()


Kind = TypeVar("Kind", bound=Handle[Any])


class Collection(Remote[Mode], Generic[Kind, Mode]):
    """The caller's handles of one kind."""

    def __init__(self, wire: Wire, kind: type[Kind]) -> None:
        super().__init__(wire)
        self._kind = kind

    @operation
    async def get(self, id: str, /) -> Kind:
        path = f"{self._kind._collection}/{segment(id)}"
        return self._kind(self._wire, await self._wire.json("GET", path))

    @operation
    async def list(self, *, label: str | None = None) -> list[Kind]:
        """All of them, oldest first."""
        handles, query = [], {"label": label, "limit": 1000}
        while True:
            page = await self._wire.json("GET", self._kind._collection, query=query)
            handles += [self._kind(self._wire, info) for info in page["items"]]
            if not page["next"]:
                return handles
            query["cursor"] = page["next"]

    async def _create(self, **fields: Any) -> Kind:
        info = await self._wire.json("POST", self._kind._collection, fields, key=True)
        return self._kind(self._wire, info)
