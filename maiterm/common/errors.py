"""The one way in which maiterm says no."""


class Refused(Exception):
    """A request that was turned down. `code` is stable; `message` names the cause and what to do next.

    `details` are further fields of a REST reply, for a client that can act on them.
    """

    http_status = 409

    def __init__(self, code: str, message: str, **details: object) -> None:
        super().__init__(f"{code}: {message}")
        self.code = code
        self.message = message
        self.details = details


class Invalid(Refused):
    """The input is malformed, whatever the state of the data."""

    http_status = 400


class Unauthenticated(Refused):
    http_status = 401

    def __init__(self, message: str) -> None:
        super().__init__("unauthenticated", message)


class Forbidden(Refused):
    """The caller may see the thing, but may not do this to it."""

    http_status = 403


class NotFound(Refused):
    """Unknown, or out of the caller's reach: the two must read the same."""

    http_status = 404

    def __init__(self, message: str) -> None:
        super().__init__("not_found", message)


class TooLarge(Refused):
    http_status = 413

    def __init__(self, message: str) -> None:
        super().__init__("too_large", message)


class Unavailable(Refused):
    """Something that the request needs is down or full. The same request may work later."""

    http_status = 503
