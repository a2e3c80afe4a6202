import os
import pickle
from datetime import datetime, timedelta, timezone
from decimal import Decimal

import pytest
from conftest import SERVER, TLS, Proxy, unique

from taograph import (
    Client,
    ConflictError,
    ForbiddenError,
    InvalidArgumentError,
    NotFoundError,
    TokenLostError,
    TooLargeError,
    UnauthenticatedError,
    UnavailableError,
)

DEAD_SERVER = os.environ["DEAD_SERVER"]
TOKENS = [line.split() for line in os.environ["TOKENS"].splitlines()]


@pytest.mark.parametrize("microsecond", [0, 120_000, 123_456])
def test_integers_of_64_bits_microseconds_and_any_text_come_back_as_they_went(db, microsecond):
    props = {"max": 2**63 - 1, "list": [-(2**63), 2**64 - 1, 0.1, None], "text": 'é😀\n"\\', "code": "x", "message": "y"}
    time = datetime(2024, 5, 1, 14, 0, 0, microsecond, timezone(timedelta(hours=2)))
    from_ = unique() + '"\\é'
    db.assoc_add(from_=from_, type="follows", to="b", time=time, props=props)
    (got,) = db.assoc_time_range(from_=from_, type="follows", high=time, low=time).assocs
    assert (got.from_, got.time, got.props) == (from_, time, props)
    assert db.assoc_update(from_=from_, type="follows", to="b", increment={"max": -1}).values == {"max": 2**63 - 2}


def test_a_value_that_cannot_be_sent_is_refused_and_changes_nothing(db):
    id_ = db.object_add(type="user", props={"score": 1}).id
    circle = {}
    circle["self"] = circle
    for score in (float("nan"), datetime(2024, 1, 1), {1}, Decimal(1), circle, "\ud800"):
        with pytest.raises(InvalidArgumentError):
            db.object_update(id=id_, props={"score": score})
    with pytest.raises(TooLargeError):
        db.object_update(id=id_, props={"score": "x" * (65 << 20)})
    assert db.object_get(id=id_).object.props == {"score": 1}


def test_errors_are_typed_by_their_codes_in_a_batch_too(db):
    id_ = unique()
    with pytest.raises(NotFoundError) as raised:
        db.object_get(id=id_)
    assert pickle.loads(pickle.dumps(raised.value)).code == "not_found"
    add = {"object_add": {"id": id_, "type": "user"}}
    added, refused = db.batch(calls=[add, add]).results
    assert added.id == id_ and isinstance(refused, ConflictError)
    with pytest.raises(ConflictError) as raised:
        db.batch(calls=[], require=[{"id": id_}, {"id": id_, "absent": True}])
    assert raised.value.requirement == 1
    with pytest.raises(InvalidArgumentError, match="a batch can hold only"):
        db.batch(calls=[{"stats": {}}])


def test_keys_and_certificates_are_checked(operator, tenant, db):
    reader = tenant.connect(key=operator.key_create(role="read", tenant=tenant.name).key + "\n")
    assert "follows" in reader.schema_get().edges
    with pytest.raises(ForbiddenError):
        reader.object_add(type="user")
    with pytest.raises(UnauthenticatedError):
        tenant.connect(key=None).schema_get()
    with pytest.raises(UnavailableError, match="certificate"):
        tenant.connect(SERVER, tls=None).object_add(type="user")

    entity = {"typeName": "DataSet", "attributes": {"qualifiedName": "orders", "name": "orders"}}
    (guid,) = tenant.connect(user="adé").catalog_upsert(entities=[entity]).guids
    assert db.catalog_audit(guid=guid).events[0].user.endswith(" as adé")


@pytest.mark.parametrize(
    ("addresses", "options", "message"),
    [
        ("127.0.0.1:7420", {}, "not a URL"),
        ("http://127.0.0.1:port", {}, "not a URL"),
        ("http://127.0.0.1/a\r\nb", {}, "not a URL"),
        ([], {}, "empty"),
        ("http://a:secret@127.0.0.1", {}, "^an address may not hold a user or a password: give the argument key$"),
        (DEAD_SERVER, {"key": "a\r\nb: c"}, "key holds"),
        (DEAD_SERVER, {"tls": TLS}, "https"),
        (DEAD_SERVER, {"timeout": "5s"}, "seconds"),
        (DEAD_SERVER, {"token": "nonsensé"}, "damaged"),
    ],
)
def test_bad_settings_are_named_at_once(addresses, options, message):
    with pytest.raises(InvalidArgumentError, match=message):
        Client(addresses, **options)


def test_tokens_merge_as_they_do_in_go(db):
    for a, b, both in TOKENS:
        assert Client(DEAD_SERVER, token=a).session(b).token == both
        with pytest.raises(InvalidArgumentError):
            db.session(b[:5] + "AB"[b[5] == "A"] + b[6:])


def test_a_token_shows_a_write_on_another_server(tenant, db):
    from_, other = unique(), tenant.connect(os.environ["SECOND_SERVER"])
    for count in range(1, 41):
        db.assoc_add(from_=from_, type="follows", to=str(count))
        assert other.session(db.token).assoc_count(from_=from_, type="follows").count == count
    assert other.token == ""


def test_each_read_carries_the_clients_writes(tenant):
    via = Proxy()
    db = tenant.connect(via.url)
    token = db.object_add(type="user").token
    db.assoc_count(from_="a", type="follows")
    db.batch(calls=[{"object_get": {"id": "a"}}])
    assert [body.get("after") for body in via.bodies()] == [None, [token], [token]]


def test_a_lost_token_is_reported_once_and_only_to_its_own_session(db):
    token, lost = db.object_add(type="user").token, TOKENS[0][0]
    session = db.session(lost)
    with pytest.raises(TokenLostError):
        session.assoc_count(from_="nobody", type="follows")
    assert session.assoc_count(from_="nobody", type="follows").count == 0
    with pytest.raises(TokenLostError):
        db.assoc_count(from_="nobody", type="follows", after=[lost])
    assert db.token == token

    writer = db.session(lost)
    written = writer.object_add(type="user").token
    with pytest.raises(TokenLostError):
        writer.object_get(id="nobody")
    assert writer.token == written


def test_a_clients_lost_token_fails_only_its_first_session(tenant):
    db = tenant.connect(token=TOKENS[0][0])
    with pytest.raises(TokenLostError):
        db.session().assoc_count(from_="nobody", type="follows")
    assert db.session().assoc_count(from_="nobody", type="follows").count == 0
