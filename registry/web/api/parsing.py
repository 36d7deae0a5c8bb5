"""Read a request's JSON strictly, and say what is wrong with it."""

import json
import re
from collections import Counter
from typing import Any

from django.http import HttpRequest
from ninja.parser import Parser

from common.errors import Refusal

MAX_NESTING = 8
# Far above a full run's count. It keeps a body of tiny values from costing seconds to refuse.
MAX_VALUES = 200_000
_STRING = re.compile(rb'"[^"\\]*+(?:\\.[^"\\]*+)*+"?', re.S)


def _check_shape(body: bytes) -> None:
    too_many = Refusal(413, f"it has more than the limit of {MAX_VALUES:,} values", "body")
    skeleton, strings = _STRING.subn(b"", body, 2 * MAX_VALUES)
    if strings == 2 * MAX_VALUES or skeleton.count(b",") > MAX_VALUES:
        raise too_many
    depth = 0
    for bracket in re.finditer(rb"[\[\]{}]", skeleton):
        depth += 1 if bracket[0] in b"[{" else -1
        if depth > MAX_NESTING:
            raise Refusal(422, f"it is past the nesting limit of {MAX_NESTING} levels", "body")
        if depth <= 0:
            return


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(fields := dict(pairs)) < len(pairs):
        [(name, _)] = Counter(name for name, _ in pairs).most_common(1)
        raise Refusal(422, "it is given twice", ascii(name[:100]).strip("'"))
    return fields


def _no_constant(name: str) -> None:
    raise ValueError(f"{name} is not JSON")


class StrictParser(Parser):
    def parse_body(self, request: HttpRequest) -> dict[str, Any]:
        _check_shape(request.body)
        try:
            text = request.body.decode("utf-8-sig")
            value = json.loads(text, object_pairs_hook=_object, parse_constant=_no_constant)
        except (ValueError, RecursionError) as error:
            raise Refusal(400, f"it is not valid JSON in UTF-8 ({error})", "body") from None
        if not isinstance(value, dict):
            raise Refusal(422, "it must be a JSON object", "body")
        return value
