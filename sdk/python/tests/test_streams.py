import io
import os

import pytest
from conftest import Proxy

from taograph import ConflictError, DeadlineExceededError, InvalidArgumentError, UnavailableError, _state

IDS = [f"é{100 + i}" for i in range(60)]
PROPS = {"text": "😀\n" * 1000}  # so that lines lie across chunks


@pytest.fixture
def filled(own_tenant):
    adds = [{"assoc_add": {"from": "ada", "type": "follows", "to": to, "props": PROPS, "time": "2024-01-01T00:00:00Z"}} for to in IDS]
    own_tenant.db.batch(calls=adds, atomic=True)
    return own_tenant


def test_iterators_give_all_their_items_or_raise(filled):
    assert [assoc.to for assoc in filled.db.iter_assoc_range(from_="ada", type="follows", limit=7, offset=3)] == IDS[3:]
    db = filled.connect(Proxy("unavailable", "pass", f"lines {len(IDS)}").url)
    assert [assoc.props for assoc in db.export_edges(type="follows")] == [PROPS] * len(IDS)
    with pytest.raises(UnavailableError):
        list(db.export_graph())
    with pytest.raises(InvalidArgumentError):
        list(db.export_edges(type="nothing"))


def test_a_watch_resumes_by_itself_with_a_types_new_name(own_tenant):
    db = own_tenant.db
    watch = own_tenant.connect(Proxy('until "to":"1"', "unavailable", "drop_reply", 'until "to":"2"').url).watch(types=["did"])
    seen = []

    def see(last):
        while last not in seen:
            seen.extend(change.assoc.to if change.assoc else change.kind for change in next(watch).changes)

    assert next(watch).changes == []
    db.assoc_add(from_="a", type="did", to="0")
    db.type_rename(type="did", new_name="does")
    see("type_rename")
    for to in "123":
        db.assoc_add(from_="a", type="follows", to=f"other {to}")
        db.assoc_add(from_="a", type="does", to=to)
    see("3")
    assert seen == ["0", "type_rename", "1", "2", "3"]


def test_a_watch_ends_with_its_timeout_or_with_an_error_that_no_retry_would_cure(db):
    with pytest.raises(DeadlineExceededError):
        list(db.watch(timeout=0.3))
    with pytest.raises(InvalidArgumentError):
        next(db.watch(types=["nothing"]))


def test_a_watch_leaves_a_request_that_is_never_answered(tenant, monkeypatch):
    monkeypatch.setattr(_state, "_WATCH_SILENCE", 3)
    via = Proxy("pass", "hang")
    db = tenant.connect(via.url, retry_for=120)
    db.schema_get()
    assert next(db.watch()).changes == []
    via.until(lambda requests: requests[1]["gone"])


def test_a_backup_is_whole_or_raises(filled):
    file = io.BytesIO()
    token = filled.db.backup(file)
    assert filled.db.assoc_count(from_="ada", type="follows", after=[token]).count == len(IDS)
    filled.db.assoc_delete_range(from_="ada", type="follows")
    with pytest.raises(ConflictError):
        filled.db.restore(io.BytesIO(file.getvalue()))
    target = filled.connect([os.environ["DEAD_SERVER"], Proxy().url])
    target.restore(io.BytesIO(file.getvalue()), replace=True)
    assert target.assoc_count(from_="ada", type="follows").count == len(IDS)

    with pytest.raises(UnavailableError):
        filled.connect(Proxy("lines 1").url).backup(io.BytesIO())
    with pytest.raises(InvalidArgumentError, match="binary"):
        target.restore("graph.backup")
