"""One source for the blocking client and the asynchronous one.

Every call is written once, as a coroutine. Over a blocking connection such a coroutine never
suspends, so one step runs it to its end. That needs no event loop, and disturbs none that runs.
"""

from collections.abc import Callable, Coroutine
from functools import wraps
from types import MethodType
from typing import TYPE_CHECKING, Any, Concatenate, Generic, ParamSpec, Self, TypeVar, overload

from blitd_client._wire import Wire


class Sync:
    """Marks what comes from a `Client`. It is the default: `Image` is `Image[Sync]`."""


class Async:
    """Marks what comes from an `AsyncClient`, as in `Image[Async]`."""


if TYPE_CHECKING:
    import typing_extensions

    Mode = typing_extensions.TypeVar("Mode", default=Sync)
else:
    Mode = TypeVar("Mode")

Arguments = ParamSpec("Arguments")
Value = TypeVar("Value")


def finish(coroutine: Coroutine[Any, Any, Value]) -> Value:
    try:
        coroutine.send(None)
    except StopIteration as end:
        value: Value = end.value
        return value
    raise AssertionError("a blocking call was suspended")


class Remote(Generic[Mode]):
    """Something whose operations go to a service."""

    def __init__(self, wire: Wire) -> None:
        self._wire = wire

    def _expect(self, *, blocking: bool, statement: str) -> None:
        if self._wire.blocks != blocking:
            wanted = f"`{statement}`" if self._wire.blocks else f"`async {statement}`"
            raise TypeError(f"this {type(self).__name__} needs {wanted}")


class Scoped(Remote[Mode]):
    """A context manager of the kind that its client is."""

    async def _enter(self) -> None:
        pass

    async def _exit(self) -> None:
        raise NotImplementedError

    def __enter__(self) -> Self:
        self._expect(blocking=True, statement="with")
        finish(self._enter())
        return self

    def __exit__(self, *error: object) -> None:
        finish(self._exit())

    async def __aenter__(self) -> Self:
        self._expect(blocking=False, statement="with")
        await self._enter()
        return self

    async def __aexit__(self, *error: object) -> None:
        await self._exit()


class operation(Generic[Arguments, Value]):
    """A method that blocks under a `Client`, and is awaited under an `AsyncClient`."""

    def __init__(
        self, method: Callable[Concatenate[Any, Arguments], Coroutine[Any, Any, Value]]
    ) -> None:
        @wraps(method)
        def blocking(owner: Any, /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Value:
            return finish(method(owner, *args, **kwargs))

        self._awaitable, self._blocking = method, blocking

    @overload
    def __get__(self, owner: None, kind: type) -> Callable[..., Any]: ...
    @overload
    def __get__(self, owner: Remote[Sync], kind: type) -> Callable[Arguments, Value]: ...
    @overload
    def __get__(
        self, owner: Remote[Async], kind: type
    ) -> Callable[Arguments, Coroutine[Any, Any, Value]]: ...
    def __get__(self, owner: Remote[Any] | None, kind: type) -> Callable[..., Any]:
        if owner is None:
            return self._blocking
        return MethodType(self._blocking if owner._wire.blocks else self._awaitable, owner)
