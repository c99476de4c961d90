"""How a batch's way through the worker can be followed, and cut short."""


class Cancelled(Exception):
    """The batch was given up, and has changed nothing."""


class Watch:
    """This one lets the batch run its course."""

    is_cancelled = False

    def queued(self) -> None:
        """The batch has its place in line, ahead of any that comes later."""

    def progress(self, fraction: float) -> None:
        """The batch is on the device. May raise `Cancelled`."""

    def bind(self) -> None:
        """From here on the batch cannot be given up. May raise `Cancelled` a last time."""


UNWATCHED = Watch()
