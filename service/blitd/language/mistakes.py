"""What is wrong with a program, and where."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches

from blitd.language.habits import equivalent
from blitd.model.errors import BlitError, Code, Place


class Mistake(BlitError):
    """Without a place, it is given that of the expression or statement being translated."""

    def __init__(self, detail: str, place: Place | None = None) -> None:
        super().__init__(Code.INVALID_PROGRAM, detail, "code")
        self.place = place


class Misfit(Mistake):
    """An image is read at the texel's position, but has another extent than the destination."""

    def __init__(self, argument: str) -> None:
        super().__init__(f"the image {quoted(argument)} has another extent than dst")
        self.argument = argument

    def explained(self, extent: Sequence[int], wanted: Sequence[int]) -> Mistake:
        """The compiler is not told extents, so that one translation serves them all."""
        detail = (
            f"the image {quoted(self.argument)} has the extent {list(extent)}, but dst has "
            f"{list(wanted)}; read it with .at(x, y), or scale it with a blit"
        )
        return Mistake(detail, self.place)


def quoted(name: str) -> str:
    return f"{name!r:.60}"


def suggestion(name: str, known: Iterable[str]) -> str:
    if advice := equivalent(name):
        return advice
    close = get_close_matches(name[:60], [it for it in known if len(it) <= 60], n=1)
    return f"; did you mean {quoted(close[0])}?" if close else ""


class Effort:
    """Bounds the host's own work on programs."""

    def __init__(self, most: int, purpose: str) -> None:
        self.spent = 0
        self._most, self._purpose = most, purpose

    def spend(self, amount: int = 1) -> None:
        self.spent += amount
        if self.spent > self._most:
            detail = (
                f"{self._purpose} takes more than {self._most} steps, "
                "which is the most that max_program_steps allows"
            )
            raise BlitError(Code.TOO_LARGE, detail, "code")
