"""What the client raises."""

from hack._text import printable


class HackError(Exception):
    """The base of every error. One from the daemon has its message."""

    def __str__(self) -> str:
        return printable(super().__str__())


class InvalidInput(HackError, ValueError):
    """A malformed name or option, or data that cannot be used."""


class NotFound(HackError, LookupError):
    """An unknown folder, data set, job, model or class."""


class Unavailable(HackError, ConnectionError):
    """The daemon cannot be reached, or is stopping."""


class Denied(HackError, PermissionError):
    """The token is missing or unknown, or does not allow this."""


class Exhausted(HackError):
    """Past a limit or a quota, or the daemon's disk is full."""


class Unsupported(HackError):
    """The daemon or hackctl does not have this call."""


class JobFailed(HackError):
    """Training failed, or was cancelled."""


class HackWarning(UserWarning):
    """The work was done, but something deserves a look."""

    def __str__(self) -> str:
        return printable(super().__str__())
