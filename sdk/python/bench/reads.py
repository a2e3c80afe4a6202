"""The load harness's callers in Python, for the workload sdk. It reads a job, and then the seconds of each round, a line each."""

import asyncio
import itertools
import json
import sys
import time
from concurrent.futures import ThreadPoolExecutor

from taograph import AsyncClient, Client

job = json.loads(sys.stdin.readline())
reads = itertools.cycle([(read["from"], read["type"], read["limit"], read["to"] or read["count"]) for read in job["reads"]])


def check(got: int | list[str], want: int | list[str]) -> None:
    if got != want:
        raise AssertionError(f"wrong answer: {got}, not {want}")


def in_thread(db: Client, end: int, latencies: list[int]) -> None:
    while (start := time.perf_counter_ns()) < end or not latencies:
        from_, type_, limit, want = next(reads)
        if limit:
            check([assoc.to for assoc in db.assoc_range(from_=from_, type=type_, limit=limit).assocs], want)
        else:
            check(db.assoc_count(from_=from_, type=type_).count, want)
        latencies.append(time.perf_counter_ns() - start)


async def in_task(db: AsyncClient, end: int, latencies: list[int]) -> None:
    while (start := time.perf_counter_ns()) < end or not latencies:
        from_, type_, limit, want = next(reads)
        if limit:
            check([assoc.to for assoc in (await db.assoc_range(from_=from_, type=type_, limit=limit)).assocs], want)
        else:
            check((await db.assoc_count(from_=from_, type=type_)).count, want)
        latencies.append(time.perf_counter_ns() - start)


async def main(threads: bool) -> None:
    blocking, concurrent = Client(job["url"]), AsyncClient(job["url"])
    with ThreadPoolExecutor(job["callers"]) as pool:
        for seconds in sys.stdin:
            end = time.perf_counter_ns() + int(1e9 * float(seconds))
            latencies: list[int] = []
            if threads:
                for caller in [pool.submit(in_thread, blocking, end, latencies) for _ in range(job["callers"])]:
                    caller.result()
            else:
                await asyncio.gather(*[in_task(concurrent, end, latencies) for _ in range(job["callers"])])
            print(json.dumps(latencies), flush=True)


asyncio.run(main(threads=sys.argv[1] == "threads"))
