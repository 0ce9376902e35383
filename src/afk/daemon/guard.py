"""What every request passes through: the Host and secret checks, and errors as JSON."""

import hmac
import json
import logging
import re
from typing import Any

from aiohttp import web
from aiohttp.typedefs import Handler, Middleware
from pydantic import BaseModel, ValidationError

from afk.errors import StorageError

log = logging.getLogger(__name__)

MAX_BODY = 1_000_000
MAX_REPORT = 32_000_000  # a permission's diff is mailed whole
LOOPBACK_HOST = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d*)?|::1", re.IGNORECASE)


class Refuse(Exception):
    def __init__(self, status: int, error: str) -> None:
        self.status, self.error = status, error


def compact(value: object) -> str:
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False)


def ok(**fields: Any) -> web.Response:
    return web.json_response({"ok": True, **fields}, dumps=compact)


async def body_of[M: BaseModel](
    request: web.Request, model: type[M], complaint: str = "", limit: int = MAX_BODY
) -> M:
    try:
        if (request.content_length or 0) > limit:
            raise Refuse(413, f"the body is over {limit:,} bytes")
        return model.model_validate_json(await request.clone(client_max_size=limit).read() or b"{}")
    except ValidationError as error:
        first = error.errors()[0]
        if not first["loc"]:
            raise Refuse(400, "invalid body") from None
        where = ".".join(map(str, first["loc"]))
        raise Refuse(400, complaint or f"invalid body: {where}: {first['msg']}") from None
    except web.RequestPayloadError:
        raise Refuse(400, "invalid body") from None


def _check(request: web.Request, secret: str) -> None:
    if request.path == "/health" and request.method == "GET":
        return
    if not LOOPBACK_HOST.fullmatch(request.headers.get("Host", "")):
        raise Refuse(403, "forbidden host")
    given = request.headers.get("Authorization", "").removeprefix("Bearer ")
    if not hmac.compare_digest(given.encode(errors="surrogateescape"), secret.encode()):
        raise Refuse(401, "unauthorized")


def guard(secret: str) -> Middleware:
    @web.middleware
    async def middleware(request: web.Request, handler: Handler) -> web.StreamResponse:
        try:
            _check(request, secret)
            return await handler(request)
        except Refuse as refusal:
            status, error = refusal.status, refusal.error
        except web.HTTPNotFound, web.HTTPMethodNotAllowed:
            status, error = 404, "not found"
        except web.HTTPException as refusal:
            status, error = refusal.status, refusal.reason.lower()
        except Exception as failure:
            known = isinstance(failure, StorageError)
            log.error("%s: %s", request.path, failure if known else "failed", exc_info=not known)
            status, error = 500, f"{request.path[1:]} failed" + (f": {failure}" if known else "")
        return web.json_response({"ok": False, "error": error}, status=status, dumps=compact)

    return middleware
