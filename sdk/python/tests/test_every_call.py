import asyncio
import inspect
import io
import os
from datetime import datetime, timedelta, timezone

import pytest
from conftest import Proxy, unique

from taograph import AsyncClient, Client, ConflictError, InvalidArgumentError, NotFoundError


class Awaited:
    """An AsyncClient that is called as a Client is."""

    def __init__(self, client, loop):
        self.client, self.loop = client, loop

    def __getattr__(self, name):
        def call(*args, **kwargs):
            result = getattr(self.client, name)(*args, **kwargs)
            return self.each(result) if inspect.isasyncgen(result) else self.loop.run_until_complete(result)

        return call

    def each(self, items):
        try:
            while (item := self.loop.run_until_complete(anext(items, None))) is not None:
                yield item
        finally:
            self.loop.run_until_complete(items.aclose())


@pytest.mark.parametrize("kind", [Client, AsyncClient])
def test_every_call_of_the_server_is_made_and_its_reply_read(own_tenant, kind):
    via = Proxy()
    db = own_tenant.connect(via.url, kind, key=os.environ["OPERATOR_KEY"])
    loop = asyncio.new_event_loop()
    if kind is AsyncClient:
        db = Awaited(db, loop)
    for tour in (objects, associations, queries, catalogue, whole_graphs, operations):
        tour(db)
    db.close()
    loop.run_until_complete(loop.shutdown_asyncgens())
    loop.run_until_complete(loop.shutdown_default_executor())
    loop.close()
    made = {request["call"] for request in via.get()}
    assert made == {path["post"]["operationId"] for path in via.get("/openapi.json")["paths"].values()}


def objects(db):
    index = {"name": "by_name", "on": ["name"], "ordered": True}
    likes = {"inverse": "liked_by", "rankings": [{"list": "liked_by"}], "tombstones": timedelta(days=2)}
    assert db.schema_apply(vertices={"user": {"indexes": [index]}}, edges={"likes": likes, "empty": {"one_way": True}}).changes
    schema = db.schema_get()
    assert schema.edges["likes"].tombstones == "48h0m0s"
    assert db.schema_apply(vertices=schema.vertices, edges=schema.edges).changes == []
    for job in db.job_list().jobs:
        assert db.job_wait(id=job.id).job.state == "done"
    with pytest.raises(NotFoundError):
        db.job_wait(id="none")
    for name in ("ada", "bob", "cy", "gone"):
        assert db.object_add(id=name, type="user", props={"name": name}).id == name
    assert db.object_update(id="ada", increment={"n": 2}).values == {"n": 2}
    assert db.object_get(id="ada").object.props == {"name": "ada", "n": 2}
    assert [found.id for found in db.iter_object_find(type="user", where={"name": {"lt": "c"}}, limit=1)] == ["ada", "bob"]
    assert db.object_hide(id="gone").token and db.object_unhide(id="gone").token
    assert db.object_delete(id="gone").deleted and not db.object_purge(id="gone").deleted


def associations(db):
    for to in ("bob", "cy", "x", "y"):
        assert db.assoc_add(from_="ada", type="follows", to=to).created
    assert db.assoc_update(from_="ada", type="follows", to="bob", props={"a": 1}).values == {}
    assert db.assoc_delete(from_="ada", type="follows", to="x").deleted
    assert db.assoc_change_type(from_="ada", type="follows", to="y", new_type="likes").token
    assert db.assoc_delete_range(from_="nobody", type="follows").job is None
    assert db.assoc_get(from_="ada", type="follows", to=["bob"]).assocs[0].props == {"a": 1}
    assert db.assoc_count(from_="ada", type="follows").count == 2
    assert db.assoc_time_range(from_="ada", type="follows", high=datetime(2000, 1, 1, tzinfo=timezone.utc)).assocs == []
    ada = {"from": "ada", "type": "follows"}
    newest = db.assoc_range(from_="ada", type="follows", include={"object": True, "counts": ["followed_by"], "linked": [ada]}).assocs[0]
    assert (newest.object.id, newest.counts, newest.linked) == ("cy", {"followed_by": 1}, [True])
    added, counted = db.batch(calls=[{"assoc_add": {"from": "bob", "type": "likes", "to": "y"}}, {"assoc_count": ada}]).results
    assert (added.created, counted.count) == (True, 2)


def queries(db):
    lists = [{"from": "ada", "type": "follows"}, {"from": "ada", "type": "likes"}]
    assert db.assoc_intersect(lists=lists).assocs == []
    assert db.assoc_union(lists=lists, count=True).count == 3
    assert len(list(db.iter_assoc_difference(lists=lists, limit=1))) == 2
    assert [assoc.from_ for assoc in db.assoc_feed(from_="ada", via="follows", type="likes").assocs] == ["bob"]
    assert db.assoc_top(type="liked_by").as_of.tzinfo is timezone.utc
    steps = [{"repeat": {"steps": [{"out": ["follows"]}], "times": 1}}, {"except": lists[1]}]
    assert [rank.paths for rank in db.traverse(start=["ada"], steps=steps, return_="rank", timeout=60).ranks] == [1, 1]
    assert db.shortest_path(from_="cy", to="ada", in_=["follows"], timeout=timedelta(minutes=1)).path == ["cy", "ada"]
    assert db.gremlin(query="g.V(x).out('follows').count()", bindings={"x": "ada"}).results == [2]


def catalogue(db):
    end = {"type": "DataSet", "cardinality": "SET"}
    copies = {"name": "copies", "relationshipCategory": "ASSOCIATION", "endDef1": {**end, "name": "of"}, "endDef2": {**end, "name": "by"}}
    db.catalog_define_types(classification_defs=[{"name": "PII"}, {"name": "spare"}], relationship_defs=[copies])
    db.catalog_drop_types(names=["spare"])
    assert "PII" in [definition.name for definition in db.catalog_types().classification_defs]
    tables = [{"typeName": "DataSet", "attributes": {"qualifiedName": name, "name": name}} for name in ("orders", "copy")]
    first, second = ({"guid": guid} for guid in db.catalog_upsert(entities=tables).guids)
    db.catalog_label(ref=first, add=["gold"])
    db.catalog_classify(refs=[first], add=[{"typeName": "PII"}])
    (link,) = db.catalog_relate(relationships=[{"typeName": "copies", "end1": first, "end2": second}]).relationships
    assert db.catalog_get_relationship(guid=link.guid).end2.guid == second["guid"]
    assert db.catalog_related(ref=first, attribute="of").total == 1

    (entity,) = db.catalog_get(refs=[first]).entities
    assert entity.relationship_attributes["of"][0].guid == second["guid"]
    entity.attributes["description"] = "read, changed and sent back"
    assert len(db.catalog_upsert(entities=[entity]).updated) == 1
    assert db.catalog_get(refs=[first]).entities[0].labels == ["gold"]

    assert len(list(db.iter_catalog_search(types=["DataSet"], limit=1))) == 2
    assert db.catalog_audit(guid=first["guid"]).events
    assert db.catalog_lineage(ref=first).relations == []
    assert db.catalog_ingest(events=[{"nothing": 1}]).refused[0].index == 0
    db.catalog_unrelate(guids=[link.guid])
    assert db.catalog_delete(refs=[second]).deleted and db.catalog_purge(guids=[second["guid"]]).purged
    assert db.catalog_check().problems == []


def whole_graphs(db):
    assert db.stats().edges["follows"] == 2
    assert db.check().problems == [] and db.check_caches().problems == []
    assert db.usage().tenant.state == "active"
    assert len(list(db.export_edges(type="follows"))) == 2
    assert "ada" in [element.object.id for element in db.export_graph() if element.object]
    assert len(list(db.object_export(id="cy"))) == 2
    assert next(db.watch()).changes == []

    load = db.load_begin(type="empty", edges=1).job
    db.load_part(job=load, number=1, halves=b"\x00\x01a\x01b\x00\x00")
    assert db.load_end(job=load).edges == 1
    with pytest.raises(ConflictError):
        db.job_cancel(id=load)
    db.index_drop(type="user", index="by_name")
    assert db.type_rename(type="empty", new_name="full").token and db.type_drop(type="full").token

    file = io.BytesIO()
    assert db.backup(file)
    file.seek(0)
    assert db.restore(file, replace=True).rows > 0


def operations(db):
    name = db.tenant_create(name=unique()).name
    assert name in [tenant.name for tenant in db.tenant_list().tenants]
    assert db.tenant_set(name=name, reads_per_second=9).quotas.reads_per_second == 9
    assert db.tenant_route(name=name, cluster="other").routes
    assert db.tenant_suspend(name=name).state == "suspended" and db.tenant_resume(name=name).state == "active"
    assert db.tenant_extend(name=name, database=os.environ["OTHER_DATABASE"]).databases
    with pytest.raises(InvalidArgumentError, match="shards"):
        db.tenant_move(name=name, shards=100_000)
    expires = datetime.now(timezone.utc).replace(microsecond=0) + timedelta(days=1)
    key = db.key_create(role="read", tenant=name, expires=expires)
    assert [(found.expires, found.key) for found in db.key_list(tenant=name).keys] == [(expires, None)]
    assert db.key_revoke(id=key.id).revoked
    assert db.limits_set() == db.limits_get()
    assert db.cluster_status().nodes == []
    db.tenant_delete(name=name)
