#!/usr/bin/env python3
"""Follows, counts and pages with taograph's Python package.

    pip install ./sdk/python
    taograph serve --store ./data &
    python3 examples/follows.py [http://127.0.0.1:7420]

A server with keys needs an admin's or an operator's in TAOGRAPH_KEY.
"""

import os
import sys

from taograph import Client, TaographError


def show_followers(db: Client) -> None:
    db.schema_apply(edges={"follows": {"inverse": "followed_by"}})

    since = {"alan": "2024-01-05T09:00:00Z", "grace": "2024-02-11T17:30:00Z", "linus": "2024-03-20T08:15:00Z"}
    db.batch(calls=[{"assoc_add": {"from": name, "type": "follows", "to": "ada", "time": t}} for name, t in since.items()], atomic=True)

    # The client reads its own writes, whichever node answers.
    print("ada has", db.assoc_count(from_="ada", type="followed_by").count, "followers")
    for assoc in db.iter_assoc_range(from_="ada", type="followed_by", limit=2):
        print(f"{assoc.to} since {assoc.time:%Y-%m-%dT%H:%M:%SZ}")


try:
    with Client(sys.argv[1:] or "http://127.0.0.1:7420", key=os.environ.get("TAOGRAPH_KEY")) as client:
        show_followers(client)
except TaographError as error:
    sys.exit(f"{error.code}: {error}")
