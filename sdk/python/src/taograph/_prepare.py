import math
import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import TypeAlias

from ._generated.table import TABLE, WRITING_STEP
from ._json import encode
from ._row import Row
from .errors import InvalidArgumentError

Timeout: TypeAlias = float | timedelta | None

_LONGEST_TIMEOUT = timedelta(days=1)


def seconds(name: str, value: float | timedelta) -> float:
    if isinstance(value, timedelta):
        return value.total_seconds()
    if not isinstance(value, int | float) or math.isnan(value):
        raise InvalidArgumentError(f"{name} must be a number of seconds, or a timedelta")
    return value


@dataclass(slots=True)
class Prepared:
    """A request as text, which its caller can no longer change."""

    # It lacks after, to which each attempt adds.
    body: bytes
    after: list[str]
    strong: bool
    writes: bool
    request_id: str | None
    # For a batch, whether each call writes.
    members: list[bool]


def prepare(row: Row, request: Mapping[str, object]) -> Prepared:
    fields = dict(request)
    members = _members(fields["calls"]) if row.name == "batch" else []
    member_writes = [_writes(name, member) for name, member in members]
    writes = _writes(row.name, fields) or any(member_writes)
    request_id = None
    # The results of a query are not kept, so it can have no request id.
    if writes and row.takes_request_id and not any(name == "gremlin" and _writes(name, member) for name, member in members):
        fields["request_id"] = fields["request_id"] or secrets.token_urlsafe(16)
        request_id = str(fields["request_id"])
    after = _tokens(fields.pop("after")) if row.takes_after else []
    if isinstance(timeout := fields.get("timeout"), int | float):
        fields["timeout"] = timedelta(seconds=max(0, min(timeout, _LONGEST_TIMEOUT.total_seconds())))
    return Prepared(encode(fields), after, fields.get("strong") is True, writes, request_id, member_writes)


def _members(calls: object) -> list[tuple[str, object]]:
    if not isinstance(calls, Sequence) or not all(isinstance(call, Mapping) and len(call) == 1 for call in calls):
        raise InvalidArgumentError('calls must be a list, of which each item names one call, as in {"assoc_count": {...}}')
    return [member for call in calls for member in call.items()]


def _writes(name: str, fields: object) -> bool:
    if name == "gremlin":
        return isinstance(fields, Mapping) and WRITING_STEP.search(str(fields.get("query"))) is not None
    return name in TABLE and TABLE[name].writes


def _tokens(after: object) -> list[str]:
    if after is None:
        return []
    if isinstance(after, str) or not isinstance(after, Sequence) or not all(isinstance(token, str) for token in after):
        raise InvalidArgumentError("after must be a list of tokens")
    return list(after)
