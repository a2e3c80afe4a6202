import base64
import zlib

from .errors import InvalidArgumentError

# A token is base64url of a format byte, some positions and a checksum: see docs/formats.md.
# A position is a log, a number and a commit, of eight bytes each.
_FORMAT = b"\x01"
_LOG_BYTES = 8
_POSITION_BYTES = 24
_CHECKSUM_BYTES = 4
_MAX_LENGTH = 64 << 10


def merge_tokens(first: str, second: str) -> str:
    """Return a token that covers both: of each log, the later position."""
    if second in ("", first):
        return first
    latest = {position[:_LOG_BYTES]: position for position in sorted(_positions(first) + _positions(second))}
    return _seal(_FORMAT + b"".join(latest.values()))


def _positions(token: str) -> list[bytes]:
    if token == "":
        return []
    try:
        body = base64.urlsafe_b64decode(token[:_MAX_LENGTH] + "==")[:-_CHECKSUM_BYTES]
    except (TypeError, ValueError):
        body = b""
    if body[:1] != _FORMAT or body == _FORMAT or len(body) % _POSITION_BYTES != 1 or _seal(body) != token:
        raise InvalidArgumentError("the token is damaged: pass it exactly as a client or a write gave it")
    return [body[at : at + _POSITION_BYTES] for at in range(1, len(body), _POSITION_BYTES)]


def _seal(body: bytes) -> str:
    checksum = zlib.crc32(body + b"token").to_bytes(_CHECKSUM_BYTES, "big")
    return base64.urlsafe_b64encode(body + checksum).rstrip(b"=").decode()
