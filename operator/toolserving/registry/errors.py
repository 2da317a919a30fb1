"""The two ways in which a look-up fails. Their messages are for people, and hold no secret."""

from datetime import timedelta


class Unavailable(Exception):
    """We could not ask: an outage, a time-out, a rate limit or TLS trouble."""

    def __init__(self, message: str, retry_after: timedelta | None = None) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class Refused(Exception):
    """The answer was no: an unknown tag, model or revision, or bad credentials."""


class NoAccess(Refused):
    """A registry denied our login. A node may have one of its own."""
