"""The client of taograph, a graph store over MySQL. Client blocks, and AsyncClient is for asyncio."""

from . import types as types
from ._client import AsyncClient as AsyncClient
from ._client import AsyncSession as AsyncSession
from ._client import Client as Client
from ._client import Session as Session
from .errors import *  # noqa: F403
