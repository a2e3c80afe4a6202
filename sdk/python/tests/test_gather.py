import asyncio
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from conftest import Proxy, unique

from taograph import AsyncClient, UnavailableError

READ = {"from_": "nobody", "type": "follows"}


def test_concurrent_reads_are_one_request_and_writes_another(tenant):
    via, from_ = Proxy(), unique()

    async def main():
        async with tenant.connect(via.url, AsyncClient) as db:
            await asyncio.gather(*[db.assoc_add(from_=f"{from_}{i % 5}", type="follows", to=str(i)) for i in range(32)])
            return await asyncio.gather(*[db.assoc_count(from_=f"{from_}{i}", type="follows") for i in range(32)])

    assert [reply.count for reply in asyncio.run(main())] == [7, 7, 6, 6, 6] + [0] * 27
    assert [len(body["calls"]) for body in via.bodies()] == [32, 32]


def test_the_calls_of_threads_gather_too(tenant):
    via = Proxy()
    db = tenant.connect(via.url)
    ids = [db.object_add(type="user").id for _ in range(16)]
    with ThreadPoolExecutor(16) as pool:
        assert list(pool.map(lambda id_: db.object_get(id=id_).object.id, ids * 40)) == ids * 40
    assert "batch" in [request["call"] for request in via.get()]


def test_each_succeeds_or_fails_alone(tenant):
    id_ = unique()

    async def main():
        async with tenant.connect(kind=AsyncClient) as db:
            return await asyncio.gather(
                db.assoc_count(**READ),
                db.assoc_count(from_="a", type="nothing"),
                db.assoc_count(from_=5, type="follows"),
                db.object_get(id="nobody"),
                db.assoc_count(**READ, after=["damaged"]),
                db.session(os.environ["TOKENS"].split()[0]).assoc_count(**READ),
                db.assoc_count(**READ, strong=True),
                db.object_add(id=id_, type="user"),
                db.object_add(id=5, type="user"),
                db.object_add(id=id_, type="user"),
                return_exceptions=True,
            )

    bad = "invalid_argument"
    codes = [getattr(outcome, "code", "ok") for outcome in asyncio.run(main())]
    assert codes == ["ok", bad, bad, "not_found", bad, "token_lost", "ok", "ok", bad, "conflict"]


def test_a_flood_of_calls_goes_in_requests_of_a_bounded_size(tenant):
    via = Proxy()

    async def main():
        async with tenant.connect(via.url, AsyncClient) as db:
            await asyncio.gather(*[db.assoc_count(from_=str(i) if i < 2000 else "x" * 1000, type="follows") for i in range(3000)])

    asyncio.run(main())
    assert len(via.get()) < 12
    assert all(len(request["body"]) < 300_000 for request in via.get())
    assert all(len(body["calls"]) <= 500 for body in via.bodies())


def test_a_request_that_hangs_holds_up_no_later_call(tenant):
    via = Proxy("hang")
    db = tenant.connect(via.url)
    with ThreadPoolExecutor(1) as pool:
        stuck = pool.submit(db.assoc_count, **READ)
        via.until(len)
        assert db.assoc_count(**READ).count == 0
        db.close()
        with pytest.raises(UnavailableError, match="closed"):
            stuck.result()
    with pytest.raises(UnavailableError, match="closed"):
        db.assoc_count(**READ)


def run_program(tenant, url, program):
    start = "import asyncio, os, sys, taograph\noptions = dict(addresses=sys.argv[1], tenant=sys.argv[2], key=sys.argv[3])\n"
    done = subprocess.run([sys.executable, "-c", start + program, url, tenant.name, tenant.key], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


def test_a_client_that_is_never_closed_outlives_a_fork_and_an_event_loop(tenant):
    program = """
import warnings
warnings.simplefilter("ignore", DeprecationWarning)
db = taograph.Client(**options)
id_ = db.object_add(type="user").id
child = os.fork()
for _ in range(20):
    db.object_update(id=id_, increment={"n": 1})
if child == 0:
    sys.exit()
assert os.waitpid(child, 0)[1] == 0
assert db.object_get(id=id_).object.props == {"n": 40}
unfinished = db.watch()
next(unfinished)

concurrent = taograph.AsyncClient(**options)
for _ in range(2):
    assert asyncio.run(concurrent.object_get(id=id_)).object.id == id_
"""
    run_program(tenant, Proxy().url, program)


def test_a_thread_that_outlives_the_main_one_can_look_up_a_host(tenant):
    program = """
import threading
def late():
    threading.main_thread().join()
    assert db.schema_get().edges
taograph.Client(**options).schema_get()
db = taograph.Client(**options)
threading.Thread(target=late).start()
"""
    run_program(tenant, Proxy().url.replace("127.0.0.1", "localhost"), program)


def test_a_client_may_be_dropped_or_closed_as_the_interpreter_ends(tenant):
    program = """
import resource
resource.setrlimit(resource.RLIMIT_NOFILE, (40, 40))
for _ in range(60):
    taograph.Client(**options).assoc_count(from_="a", type="follows")
def holder():
    with taograph.Client(**options) as db:
        yield db.schema_get()
held = holder()
next(held)
"""
    run_program(tenant, Proxy().url, program)


def test_an_interrupt_closes_the_request(tenant):
    via = Proxy("hang")
    program = """
import json, signal, threading, time, urllib.request
def requests():
    return json.load(urllib.request.build_opener(urllib.request.ProxyHandler({})).open(sys.argv[1]))
def interrupt():
    while not requests():
        time.sleep(0.01)
    signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
signal.signal(signal.SIGINT, signal.default_int_handler)
db = taograph.Client(**options, timeout=None)
try:
    threading.Thread(target=interrupt).start()
    db.schema_get()
except KeyboardInterrupt:
    while not requests()[0]["gone"]:
        time.sleep(0.01)
    assert db.schema_get().edges
"""
    run_program(tenant, via.url, program)
    assert [request["gone"] for request in via.get()] == [True, False]
