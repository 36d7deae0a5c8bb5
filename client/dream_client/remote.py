"""Calls to the one registry that the user has named. The token is sent from here alone."""

import json
import re
import time
from collections.abc import Mapping
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from dream_client.content import explain
from dream_client.errors import ClientError
from dream_client.http import Http, Reply, Unreachable
from dream_client.receipt import MAX_RECEIPT_BYTES

Model = TypeVar("Model", bound=BaseModel)

_READ_SECONDS = 30
_WRITE_SECONDS = 120
_MAX_API_BYTES = 32 * 2**20
_TRIES = 3
# A longer wait is left to the next run.
_LONGEST_PAUSE = 15


class Refused(ClientError):
    """The registry, or something in front of it, answered with an error."""

    def __init__(self, url: str, reply: Reply) -> None:
        self.status = reply.status
        wait = reply.headers.get("Retry-After", "")
        self.retry_after = int(wait) if re.fullmatch("[0-9]{1,9}", wait) else None
        try:
            problem = json.loads(reply.body)
            self.detail = str(problem["detail"])[:2000]
            self.faults = {str(e["field"]): str(e["message"]) for e in problem.get("errors", [])}
        except (ValueError, TypeError, KeyError, RecursionError):
            self.detail, self.faults = "", {}
        if 300 <= reply.status < 400:
            self.detail = (
                f"it redirects to {reply.headers.get('Location', 'elsewhere')[:200]}, "
                "which is not followed. Check DREAM_REGISTRY_URL"
            )
        super().__init__(f"{url} answered {self.status}: {self.detail or 'no reason was given'}")

    @property
    def is_temporary(self) -> bool:
        return self.status == 429 or self.status >= 500


class Remote:
    def __init__(self, url: str, token: str | None, http: Http) -> None:
        self.url = url
        self._token = token
        self._http = http

    def file(self, path: str) -> bytes:
        return self._call(path, {}, None, MAX_RECEIPT_BYTES)

    def receipt(self, dream_id: str) -> bytes:
        folder = "dreams" if dream_id.startswith("drm") else "log"
        return self.file(f"/{folder}/{dream_id}.receipt.json")

    def get(self, path: str, shape: type[Model], *, signed: bool = False) -> Model:
        headers = self._signature() if signed else {}
        return self._read(self._call(f"/api/v1/{path}", headers, None, _MAX_API_BYTES), shape)

    def post(
        self, path: str, payload: Mapping[str, Any], shape: type[Model], key: str | None = None
    ) -> Model:
        headers = {**self._signature(), "Content-Type": "application/json"}
        if key:
            headers["Idempotency-Key"] = key
        reply = self._call(f"/api/v1/{path}", headers, encode(payload), _MAX_API_BYTES)
        return self._read(reply, shape)

    def _signature(self) -> dict[str, str]:
        return {"Authorization": f"Bearer {self._token}"}

    def _read(self, reply: bytes, shape: type[Model]) -> Model:
        try:
            return shape.model_validate_json(reply)
        except ValidationError as error:
            cause = explain(error)[:200]
            raise Unreachable(f"{self.url} sent a reply that is no registry's ({cause})") from None

    def _call(
        self, path: str, headers: Mapping[str, str], content: bytes | None, max_bytes: int
    ) -> bytes:
        tries_left = _TRIES
        while True:
            reply = self._http.fetch(
                self.url + path,
                headers=headers,
                content=content,
                seconds=_READ_SECONDS if content is None else _WRITE_SECONDS,
                max_bytes=max_bytes,
            )
            if reply.status in (200, 201):
                return reply.body
            refusal = Refused(self.url, reply)
            tries_left -= 1
            pause = refusal.retry_after if reply.status in (429, 503) else None
            if not tries_left or pause is None or pause > _LONGEST_PAUSE:
                raise refusal
            time.sleep(pause)


def encode(payload: Mapping[str, Any]) -> bytes:
    return json.dumps(payload, ensure_ascii=False, separators=(",", ":")).encode()
