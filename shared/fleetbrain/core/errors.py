"""The one error family. Each front door translates it once, at its own edge."""


class BrainError(Exception):
    """Any failure that fleetbrain reports on purpose. The message names the bad value and the way out."""

    code = "unavailable"
    status = 503
    retry_after = 0
    """The seconds that a server has asked its client to wait."""

    @property
    def message(self) -> str:
        return str(self)


class Invalid(BrainError):
    """An argument or a file is not acceptable."""

    code = "invalid"
    status = 400


class Unauthorized(BrainError):
    """The key is missing, unknown or revoked."""

    code = "unauthorized"
    status = 401


class Forbidden(BrainError):
    """The caller is known, but may not do this."""

    code = "forbidden"
    status = 403


class NotFound(BrainError):
    """There is no such entry, file or brain."""

    code = "not_found"
    status = 404


class Conflict(BrainError):
    """The write contradicts what is stored."""

    code = "conflict"
    status = 409


class TooLarge(BrainError):
    """The input is past a stated size limit."""

    code = "too_large"
    status = 413


class RateLimited(BrainError):
    """Too many requests; try again later."""

    code = "rate_limited"
    status = 429


class Unavailable(BrainError):
    """The store, the index or the model cannot answer now. Never to be read as "nothing found"."""


class Unreachable(Unavailable):
    """The brain itself did not answer at all."""


class NoBrain(NotFound):
    """The target holds no brain yet."""


ERRORS = (Invalid, Unauthorized, Forbidden, NotFound, Conflict, TooLarge, RateLimited, Unavailable)


def shown(value: object, width: int = 80) -> str:
    """A user's value as a message may quote it: on one line, and short."""
    text = repr(value[:width] if isinstance(value, str) else value)
    return text if len(text) <= width else text[: width - 1] + "…"
