"""Models and refusals as HTTP responses."""

from collections.abc import Mapping

import msgspec
from starlette.responses import Response

from needle.errors import Refusal
from needle.server import replies

OPENAI_TYPES = {401: "authentication_error", 403: "permission_error", 429: "rate_limit_error"}


class OpenAiFault(msgspec.Struct):
    message: str
    type: str
    param: str | None
    code: str


class OpenAiError(msgspec.Struct):
    error: OpenAiFault


def json_response(body: object, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    return Response(msgspec.json.encode(body), status, headers, "application/json")


def refusal_response(request_id: str, refusal: Refusal, path: str = "") -> Response:
    headers = {"Retry-After": str(refusal.retry_after)} if refusal.retry_after else {}
    if refusal.code == "unauthorized":
        # Basic makes a browser ask for the key.
        headers["WWW-Authenticate"] = 'Basic realm="needle"' if path == "/" else "Bearer"
    if refusal.code == "request_timeout":
        headers["Connection"] = "close"
    if path.startswith("/v1/"):
        return json_response(*openai_error(refusal), headers)
    return json_response(replies.refusal(request_id, refusal), refusal.status, headers)


def openai_error(refusal: Refusal) -> tuple[OpenAiError, int]:
    """The body and its status."""
    status, code = refusal.status, refusal.code
    if code == "input_too_long":  # clients look for this code, and shorten the conversation
        status, code = 400, "context_length_exceeded"
    if (code, refusal.param) == ("not_found", "previous_response_id"):  # they then send it all again
        status, code = 400, "previous_response_not_found"
    kind = OPENAI_TYPES.get(status, "server_error" if status >= 500 else "invalid_request_error")
    return OpenAiError(OpenAiFault(str(refusal), kind, refusal.param, code)), status
