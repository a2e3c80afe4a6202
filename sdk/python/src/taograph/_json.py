import base64
import json
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime, timedelta, timezone
from decimal import Decimal
from typing import Any, TypeAlias, TypeVar

from ._generated.table import MAX_REQUEST_BYTES
from .errors import InvalidArgumentError, TooLargeError

T = TypeVar("T")

# A reply as it was parsed. The generated code gives its fields their types.
Reply: TypeAlias = dict[str, Any]


class Sendable:
    """A part of a reply that a request takes too."""

    __slots__ = ()

    def _to_json(self) -> dict[str, object]:
        raise NotImplementedError


def _plain(value: object) -> object:
    if isinstance(value, datetime):
        if value.utcoffset() is None:
            raise ValueError(f"the datetime {value} has no time zone: give it one, as datetime.now(timezone.utc) has")
        return value.astimezone(timezone.utc).isoformat().replace("+00:00", "Z")
    if isinstance(value, timedelta):
        return f"{value // timedelta(microseconds=1)}us"
    if isinstance(value, bytes | bytearray):
        return base64.b64encode(value).decode()
    if isinstance(value, Sendable):
        return {name: field for name, field in value._to_json().items() if field is not None}
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Sequence):
        return list(value)
    raise TypeError(f"it holds a {type(value).__name__}, which JSON cannot")


_encoder = json.JSONEncoder(ensure_ascii=False, allow_nan=False, separators=(",", ":"), default=_plain)


def encode(request: Mapping[str, object]) -> bytes:
    try:
        body = _encoder.encode({name: value for name, value in request.items() if value is not None}).encode()
    except (TypeError, ValueError, OverflowError, RecursionError) as error:
        raise InvalidArgumentError(f"the request cannot be sent: {error}") from None
    if len(body) > MAX_REQUEST_BYTES:
        raise TooLargeError(f"the request is past the limit of {MAX_REQUEST_BYTES >> 20} MiB: split it")
    return body


def with_after(body: bytes, tokens: Sequence[str]) -> bytes:
    """Add tokens to the text of a request that has none."""
    if not tokens:
        return body
    return b'%s%s"after":%s}' % (body[:-1], b"" if body == b"{}" else b",", json.dumps(tokens).encode())


def decode(text: bytes) -> Reply | None:
    """Return None for what is no JSON object."""
    try:
        value = json.loads(text)
    except (json.JSONDecodeError, UnicodeError):
        return None
    except ValueError:  # int refuses over 4,300 digits, and one such property must not fail the calls beside it
        value = json.loads(text, parse_int=lambda digits: int(Decimal(digits)))
    return value if isinstance(value, dict) else None


def parse_time(text: str) -> datetime:
    # Python 3.10 takes neither Z, nor a fraction of any length.
    return datetime.fromisoformat(f"{text[:19]}.{text[20:-1][:6]:0<6}+00:00")


def one_or_many(value: list[Reply] | Reply | None, make: Callable[[Reply], T]) -> list[T] | T | None:
    if isinstance(value, list):
        return [make(item) for item in value]
    return None if value is None else make(value)
