from collections.abc import Mapping, Sequence
from typing import Protocol, TypeAlias, TypedDict

JSON: TypeAlias = "bool | int | float | str | list[JSON] | dict[str, JSON] | None"

Scalar: TypeAlias = bool | int | float | str | None

Condition = TypedDict(
    "Condition",
    {"in": Sequence[Scalar], "ne": Scalar, "gt": float | str, "gte": float | str, "lt": float | str, "lte": float | str, "prefix": str},
    total=False,
)

# The value of each field, or a condition on it. All must hold.
Where: TypeAlias = Mapping[str, Scalar | Condition]


class Readable(Protocol):
    def read(self, size: int, /) -> bytes: ...


class Writable(Protocol):
    def write(self, data: bytes, /) -> object: ...
