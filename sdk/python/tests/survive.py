"""test/sdk/cluster_test.go kills nodes under this program. Half of its workers are threads, and half tasks."""

import asyncio
import os
import sys
from concurrent.futures import ThreadPoolExecutor

from taograph import AsyncClient, Client

options = {"addresses": os.environ["SERVERS"], "key": os.environ["OPERATOR_KEY"], "retry_for": 120, "timeout": 120}
blocking, db = Client(**options), AsyncClient(**options)
id_ = blocking.object_add(type="counter").id
sums, keys, watched, stop = [], [], [], []


def in_thread(from_):
    count = 0
    while not stop:
        sums.append(blocking.object_update(id=id_, increment={"n": 1}).values["n"])
        keys.append(blocking.assoc_add(from_=from_, type="did", to=id_).key)
        count += 1
        assert blocking.assoc_count(from_=from_, type="did").count == count


async def in_task(from_):
    count = 0
    while not stop:
        sums.append((await db.object_update(id=id_, increment={"n": 1})).values["n"])
        keys.append((await db.assoc_add(from_=from_, type="did", to=id_)).key)
        count += 1
        assert (await db.assoc_count(from_=from_, type="did")).count == count


async def watch(after):
    async for commit in db.watch(after=after, types=["did"]):
        for assoc in [change.assoc for change in commit.changes if change.assoc.to == id_]:
            if assoc.from_ == "the end":
                return
            watched.append(assoc.key)


async def main():
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(8))
    watching = asyncio.create_task(watch(blocking.token))
    workers = asyncio.gather(*[asyncio.to_thread(in_thread, f"{id_}-t{i}") for i in range(4)], *[in_task(f"{id_}-{i}") for i in range(4)])
    try:
        while await asyncio.to_thread(sys.stdin.readline):
            goal = len(keys) + 50
            while len(keys) < goal:
                done, _ = await asyncio.wait([workers], timeout=0.01)
                assert not done, workers.result()
            print("going", flush=True)
    finally:
        stop.append(True)
    await workers
    await db.assoc_add(from_="the end", type="did", to=id_)
    await watching
    assert sorted(sums) == list(range(1, len(keys) + 1))
    assert (await db.object_get(id=id_)).object.props == {"n": len(sums)}
    assert sorted(watched) == sorted(keys)
    print(f"{len(sums) + len(keys)} writes, each once")


asyncio.run(main())
