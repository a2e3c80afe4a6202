from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, slots=True)
class Row:
    """What the client needs of a row in the server's table of calls."""

    name: str
    # A call is gathered with others, or goes alone. A long one goes alone, and has no default timeout.
    travel: Literal["gathered", "alone", "long"]
    # Whether it is on no tenant.
    is_global: bool
    writes: bool
    takes_request_id: bool
    takes_after: bool
