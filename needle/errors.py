"""Expected failures: each start-up error has its exit code, and each refusal its HTTP status."""


class NeedleError(Exception):
    """Stops the program with one message and no traceback."""

    exit_code = 1


class UsageError(NeedleError):
    exit_code = 2


class InputError(NeedleError):
    """A tools, system or cases document that cannot be used."""

    exit_code = 3


class ModelError(NeedleError):
    exit_code = 4


class AddressError(NeedleError):
    exit_code = 5


class DeviceError(NeedleError):
    exit_code = 6


class RestartLimitError(NeedleError):
    exit_code = 7


STATUS = {
    "truncated": 200,
    "bad_request": 400,
    "unauthorized": 401,
    "forbidden": 403,
    "not_found": 404,
    "method_not_allowed": 405,
    "request_timeout": 408,
    "input_too_long": 413,
    "overloaded": 429,
    "cancelled": 499,
    "internal": 500,
    "engine_unavailable": 503,
    "timeout": 504,
}


class Refusal(Exception):
    """Ends one request with a `refuse` reply."""

    def __init__(
        self, code: str, sentence: str, retry_after: int | None = None, param: str | None = None
    ) -> None:
        super().__init__(sentence)
        self.code, self.param = code, param
        self.status = STATUS[code]
        self.retry_after = retry_after
