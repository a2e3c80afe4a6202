import asyncio
import os
import random
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
from conftest import Proxy, unique

from taograph import AsyncClient, DeadlineExceededError, OutcomeUnknownError, OverloadedError, UnavailableError, _http

READ = {"from_": "nobody", "type": "follows"}


def through(tenant, *faults, **options):
    """Return a client that has been answered once, and whose next requests meet these faults."""
    via = Proxy("pass", *faults)
    db = tenant.connect(via.url, **{"retry_for": 120, "timeout": 120, **options})
    db.assoc_count(**READ, timeout=120)
    return db, via


def test_a_write_whose_reply_is_lost_takes_effect_once(tenant):
    id_ = tenant.db.object_add(type="user").id
    db, via = through(tenant, "drop_reply", "drop_request", "bad_gateway", "unavailable", "pass", "doubtful_member")
    assert db.object_update(id=id_, increment={"n": 1}).values == {"n": 1}
    assert db.batch(calls=[{"object_update": {"id": id_, "increment": {"n": 1}}}]).results[0].values == {"n": 2}
    assert db.object_get(id=id_).object.props == {"n": 2}
    assert len({request["body"] for request in via.get()[1:6]}) == 1


def test_concurrent_writers_agree_with_a_model_whatever_is_dropped(tenant):
    faults = random.Random(7).choices(["drop_reply", "drop_request", "unavailable", "pass"], [1, 1, 1, 9], k=120)
    db, _ = through(tenant, *faults)

    def run(seed):
        draw, from_, model = random.Random(seed), unique(), set()
        for _ in range(15):
            to = str(draw.randrange(4))
            if draw.randrange(3):
                assert db.assoc_add(from_=from_, type="follows", to=to).created == (to not in model)
                model.add(to)
            else:
                assert db.assoc_delete(from_=from_, type="follows", to=to).deleted == (to in model)
                model.discard(to)
            assert db.assoc_count(from_=from_, type="follows").count == len(model)

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(run, range(8)))


def test_a_write_without_a_request_id_is_sent_again_only_if_it_did_not_happen(tenant):
    db, via = through(tenant, "unavailable", "drop_reply", "drop_reply")
    bindings = {"x": unique()}
    with pytest.raises(OutcomeUnknownError):
        db.gremlin(query="g.addV('user').property(T.id, x)", bindings=bindings)
    assert db.gremlin(query="g.V(x).count()", bindings=bindings, strong=True).results == [1]
    assert len(via.get()) == 5


def test_a_write_that_stays_in_doubt_says_so_and_can_be_repeated(tenant):
    id_ = tenant.db.object_add(type="user").id
    db, _ = through(tenant, "drop_reply", "overloaded 600")
    with pytest.raises(OutcomeUnknownError) as raised:
        db.object_update(id=id_, increment={"n": 1})
    assert db.object_update(id=id_, increment={"n": 1}, request_id=raised.value.request_id).values == {"n": 1}


def test_retry_after_is_heeded_unless_it_is_too_long_to_wait(tenant):
    db, via = through(tenant, "overloaded 1", "pass", "overloaded 600")
    assert db.assoc_count(**READ).count == 0
    _, first, second = via.get()
    assert second["at_ms"] - first["at_ms"] >= 990
    with pytest.raises(OverloadedError) as raised:
        db.assoc_count(**READ)
    assert raised.value.retry_after == 600


def test_it_turns_to_the_next_address(tenant):
    stopping, frozen, sound = Proxy("unavailable"), Proxy("freeze"), Proxy()
    db = tenant.connect(", ".join([os.environ["DEAD_SERVER"], stopping.url, frozen.url, sound.url]), timeout=None)
    from_ = unique()
    db.assoc_add(from_=from_, type="did", to="b")
    assert db.assoc_count(from_=from_, type="did").count == 1
    assert stopping.bodies()[0] == sound.bodies()[0]


def test_callers_with_a_short_timeout_leave_a_frozen_server_too(tenant):
    db = tenant.connect([Proxy("freeze").url, Proxy().url], timeout=0.5)
    for _ in range(200):
        with suppress(DeadlineExceededError):
            assert db.assoc_count(**READ).count == 0
            return
    pytest.fail("it stayed")


def test_a_write_that_times_out_while_its_request_connects_is_in_doubt(tenant, monkeypatch):
    id_, connect = unique(), _http.Connection.open

    async def main():
        async with tenant.connect(kind=AsyncClient) as db:
            hasty = asyncio.create_task(db.object_add(id=id_, type="user", timeout=2))

            async def slow_connect(*args):
                await asyncio.wait([hasty])
                return await connect(*args)

            monkeypatch.setattr(_http.Connection, "open", slow_connect)
            await asyncio.create_task(db.object_add(type="user"))
            assert isinstance(hasty.exception(), OutcomeUnknownError)
            assert (await db.object_get(id=id_)).object.id == id_

    asyncio.run(main())


def test_with_no_server_a_write_is_known_not_to_have_happened(tenant):
    with pytest.raises(UnavailableError, match="cannot reach"):
        tenant.connect(os.environ["DEAD_SERVER"], retry_for=float("inf"), timeout=None).object_add(type="user")
    db, via = through(tenant, *["unavailable"] * 50, retry_for=0)
    with pytest.raises(UnavailableError):
        db.assoc_count(**READ)
    assert len(via.get()) == 2


def test_a_deadline_is_told_to_the_server_and_closes_the_request(tenant):
    db, via = through(tenant, "hang", "hang", timeout=4)
    with ThreadPoolExecutor(1) as pool:
        read = pool.submit(db.assoc_count, **READ)
        with pytest.raises(OutcomeUnknownError, match="timeout of 3 s"):
            db.object_add(type="user", timeout=3)
        assert isinstance(read.exception(), DeadlineExceededError)
    via.until(lambda requests: all(request["gone"] for request in requests[1:]))
    assert [int(re.fullmatch(r"(\d+)ms", request["timeout"])[1]) <= 4000 for request in via.get()[1:]] == [True, True]


def test_a_request_is_closed_once_all_its_callers_are_cancelled(tenant):
    via = Proxy("hang")

    async def main():
        async with tenant.connect(via.url, AsyncClient, timeout=None) as db:
            first, second, never = [asyncio.create_task(db.assoc_count(**READ)) for _ in range(3)]
            await asyncio.sleep(0)
            never.cancel()
            await asyncio.to_thread(via.until, len)
            first.cancel()
            await db.assoc_count(**READ)
            assert not via.get()[0]["gone"]
            second.cancel()
            await asyncio.to_thread(via.until, lambda requests: requests[0]["gone"])
            assert first.cancelled() and second.cancelled()

    asyncio.run(main())
    assert len(via.bodies()[0]["calls"]) == 2
