"""Errors whose message is meant for the person who caused or must mend them."""


class RegistryError(Exception):
    """A command prints the message, without a traceback, and exits non-zero."""


class Refusal(RegistryError):
    """A request that is turned down with this HTTP status."""

    def __init__(self, status: int, detail: str, field: str = "", retry_after: int = 0) -> None:
        super().__init__(f"{field}: {detail}" if field else detail)
        self.status = status
        self.detail = detail
        self.field = field
        self.retry_after = retry_after
