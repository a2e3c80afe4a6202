# Code generated from the table in internal/calls. DO NOT EDIT.
"""The replies, as dataclasses, and the parts of requests, as typed dicts with the names of the HTTP API."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import TypeAlias, TypedDict

from ._error import TaographError
from ._json import Reply, Sendable, one_or_many, parse_time
from ._values import JSON as JSON
from ._values import Condition as Condition
from ._values import Where as Where


@dataclass(slots=True, kw_only=True)
class Assoc:
    from_: str
    type: str
    to: str
    key: str | None = None
    time: datetime
    props: dict[str, JSON]
    update_time: datetime
    version: int
    object: GraphObject | None = None
    counts: dict[str, int]
    linked: list[bool]

    @staticmethod
    def _from_json(json: Reply) -> Assoc:
        return Assoc(
            from_=json["from"],
            type=json["type"],
            to=json["to"],
            key=json.get("key"),
            time=parse_time(json["time"]),
            props=json["props"],
            update_time=parse_time(json["update_time"]),
            version=json["version"],
            object=GraphObject._from_json(json["object"]) if "object" in json else None,
            counts=json.get("counts", {}),
            linked=json.get("linked", []),
        )


@dataclass(slots=True, kw_only=True)
class AssocAddResponse:
    token: str
    created: bool
    key: str | None = None

    @staticmethod
    def _from_json(json: Reply) -> AssocAddResponse:
        return AssocAddResponse(
            token=json["token"],
            created=json["created"],
            key=json.get("key"),
        )


@dataclass(slots=True, kw_only=True)
class AssocChangeTypeResponse:
    token: str

    @staticmethod
    def _from_json(json: Reply) -> AssocChangeTypeResponse:
        return AssocChangeTypeResponse(
            token=json["token"],
        )


@dataclass(slots=True, kw_only=True)
class AssocCountResponse:
    count: int

    @staticmethod
    def _from_json(json: Reply) -> AssocCountResponse:
        return AssocCountResponse(
            count=json["count"],
        )


@dataclass(slots=True, kw_only=True)
class AssocDeleteRangeResponse:
    token: str
    job: str | None = None

    @staticmethod
    def _from_json(json: Reply) -> AssocDeleteRangeResponse:
        return AssocDeleteRangeResponse(
            token=json["token"],
            job=json.get("job"),
        )


@dataclass(slots=True, kw_only=True)
class AssocDeleteResponse:
    token: str
    deleted: bool

    @staticmethod
    def _from_json(json: Reply) -> AssocDeleteResponse:
        return AssocDeleteResponse(
            token=json["token"],
            deleted=json["deleted"],
        )


@dataclass(slots=True, kw_only=True)
class AssocDifferenceResponse:
    assocs: list[Assoc]
    next_cursor: str | None = None
    count: int

    @staticmethod
    def _from_json(json: Reply) -> AssocDifferenceResponse:
        return AssocDifferenceResponse(
            assocs=[Assoc._from_json(item) for item in json["assocs"]] if "assocs" in json else [],
            next_cursor=json.get("next_cursor"),
            count=json.get("count", 0),
        )


@dataclass(slots=True, kw_only=True)
class AssocGetResponse:
    assocs: list[Assoc]

    @staticmethod
    def _from_json(json: Reply) -> AssocGetResponse:
        return AssocGetResponse(
            assocs=[Assoc._from_json(item) for item in json["assocs"]],
        )


@dataclass(slots=True, kw_only=True)
class AssocIntersectResponse:
    assocs: list[Assoc]
    next_cursor: str | None = None
    count: int

    @staticmethod
    def _from_json(json: Reply) -> AssocIntersectResponse:
        return AssocIntersectResponse(
            assocs=[Assoc._from_json(item) for item in json["assocs"]] if "assocs" in json else [],
            next_cursor=json.get("next_cursor"),
            count=json.get("count", 0),
        )


@dataclass(slots=True, kw_only=True)
class AssocPage:
    assocs: list[Assoc]
    next_cursor: str

    @staticmethod
    def _from_json(json: Reply) -> AssocPage:
        return AssocPage(
            assocs=[Assoc._from_json(item) for item in json["assocs"]],
            next_cursor=json["next_cursor"],
        )


@dataclass(slots=True, kw_only=True)
class AssocUnionResponse:
    assocs: list[Assoc]
    next_cursor: str | None = None
    count: int

    @staticmethod
    def _from_json(json: Reply) -> AssocUnionResponse:
        return AssocUnionResponse(
            assocs=[Assoc._from_json(item) for item in json["assocs"]] if "assocs" in json else [],
            next_cursor=json.get("next_cursor"),
            count=json.get("count", 0),
        )


@dataclass(slots=True, kw_only=True)
class AssocUpdateResponse:
    token: str
    values: dict[str, JSON]

    @staticmethod
    def _from_json(json: Reply) -> AssocUpdateResponse:
        return AssocUpdateResponse(
            token=json["token"],
            values=json.get("values", {}),
        )


@dataclass(slots=True, kw_only=True)
class AttributeDef(Sendable):
    name: str
    type_name: str
    is_optional: bool
    cardinality: str | None = None
    values_min_count: int
    values_max_count: int
    is_unique: bool
    is_indexable: bool
    default_value: str | None = None
    description: str | None = None
    display_name: str | None = None
    constraints: list[Constraint] | None = None
    options: dict[str, str] | None = None

    @staticmethod
    def _from_json(json: Reply) -> AttributeDef:
        return AttributeDef(
            name=json["name"],
            type_name=json["typeName"],
            is_optional=json["isOptional"],
            cardinality=json.get("cardinality"),
            values_min_count=json["valuesMinCount"],
            values_max_count=json["valuesMaxCount"],
            is_unique=json["isUnique"],
            is_indexable=json["isIndexable"],
            default_value=json.get("defaultValue"),
            description=json.get("description"),
            display_name=json.get("displayName"),
            constraints=[Constraint._from_json(item) for item in json["constraints"]] if "constraints" in json else None,
            options=json.get("options"),
        )

    def _to_json(self) -> dict[str, object]:
        return {
            "name": self.name,
            "typeName": self.type_name,
            "isOptional": self.is_optional,
            "cardinality": self.cardinality,
            "valuesMinCount": self.values_min_count,
            "valuesMaxCount": self.values_max_count,
            "isUnique": self.is_unique,
            "isIndexable": self.is_indexable,
            "defaultValue": self.default_value,
            "description": self.description,
            "displayName": self.display_name,
            "constraints": self.constraints,
            "options": self.options,
        }


_AttributeDefInputOptional = TypedDict("_AttributeDefInputOptional", {
    "name": "str | None",
    "typeName": "str | None",
    "isOptional": "bool | None",
    "cardinality": "str | None",
    "valuesMinCount": "int | None",
    "valuesMaxCount": "int | None",
    "isUnique": "bool | None",
    "isIndexable": "bool | None",
    "defaultValue": "str | None",
    "description": "str | None",
    "displayName": "str | None",
    "constraints": "Sequence[ConstraintInput | Constraint] | None",
    "options": "Mapping[str, str] | None",
}, total=False)


class AttributeDefInput(_AttributeDefInputOptional):
    pass


@dataclass(slots=True, kw_only=True)
class AuditEvent:
    action: str
    user: str
    timestamp: int
    names: list[str]
    before: dict[str, JSON]
    after: dict[str, JSON]

    @staticmethod
    def _from_json(json: Reply) -> AuditEvent:
        return AuditEvent(
            action=json["action"],
            user=json["user"],
            timestamp=json["timestamp"],
            names=json.get("names", []),
            before=json.get("before", {}),
            after=json.get("after", {}),
        )


@dataclass(slots=True, kw_only=True)
class AuditTrail:
    events: list[AuditEvent]
    total: int

    @staticmethod
    def _from_json(json: Reply) -> AuditTrail:
        return AuditTrail(
            events=[AuditEvent._from_json(item) for item in json["events"]],
            total=json["total"],
        )


@dataclass(slots=True, kw_only=True)
class BackupInfo:
    time: datetime
    rows: int
    bytes: int
    token: str | None = None

    @staticmethod
    def _from_json(json: Reply) -> BackupInfo:
        return BackupInfo(
            time=parse_time(json["time"]),
            rows=json["rows"],
            bytes=json["bytes"],
            token=json.get("token"),
        )


@dataclass(slots=True, kw_only=True)
class BatchResponse:
    results: list[BatchResult]
    token: str

    @staticmethod
    def _from_json(json: Reply, names: Sequence[str]) -> BatchResponse:
        return BatchResponse(
            results=[r if isinstance(r, TaographError) else _RESULTS[name](r) for name, r in zip(names, json["results"], strict=True)],
            token=json["token"],
        )


@dataclass(slots=True, kw_only=True)
class CacheReport:
    caches: int
    entries: int
    problems: list[str]

    @staticmethod
    def _from_json(json: Reply) -> CacheReport:
        return CacheReport(
            caches=json["caches"],
            entries=json["entries"],
            problems=json["problems"],
        )


@dataclass(slots=True, kw_only=True)
class Change:
    kind: str
    assoc: Assoc | None = None
    object: GraphObject | None = None
    cause: str | None = None
    type: str | None = None
    new_name: str | None = None

    @staticmethod
    def _from_json(json: Reply) -> Change:
        return Change(
            kind=json["kind"],
            assoc=Assoc._from_json(json["assoc"]) if "assoc" in json else None,
            object=GraphObject._from_json(json["object"]) if "object" in json else None,
            cause=json.get("cause"),
            type=json.get("type"),
            new_name=json.get("new_name"),
        )


@dataclass(slots=True, kw_only=True)
class CheckReport:
    vertices: int
    edges: int
    problems: list[str]

    @staticmethod
    def _from_json(json: Reply) -> CheckReport:
        return CheckReport(
            vertices=json["vertices"],
            edges=json["edges"],
            problems=json["problems"],
        )


@dataclass(slots=True, kw_only=True)
class Classification(Sendable):
    type_name: str
    attributes: dict[str, JSON] | None = None
    propagate: bool | None = None
    propagate_indirect: bool | None = None
    remove_propagations_on_entity_delete: bool | None = None
    validity_periods: list[Period] | None = None
    entity_guid: str | None = None
    entity_status: str | None = None

    @staticmethod
    def _from_json(json: Reply) -> Classification:
        return Classification(
            type_name=json["typeName"],
            attributes=json.get("attributes"),
            propagate=json.get("propagate"),
            propagate_indirect=json.get("propagateIndirect"),
            remove_propagations_on_entity_delete=json.get("removePropagationsOnEntityDelete"),
            validity_periods=[Period._from_json(item) for item in json["validityPeriods"]] if "validityPeriods" in json else None,
            entity_guid=json.get("entityGuid"),
            entity_status=json.get("entityStatus"),
        )

    def _to_json(self) -> dict[str, object]:
        return {
            "typeName": self.type_name,
            "attributes": self.attributes,
            "propagate": self.propagate,
            "propagateIndirect": self.propagate_indirect,
            "removePropagationsOnEntityDelete": self.remove_propagations_on_entity_delete,
            "validityPeriods": self.validity_periods,
            "entityGuid": self.entity_guid,
            "entityStatus": self.entity_status,
        }


_ClassificationInputOptional = TypedDict("_ClassificationInputOptional", {
    "typeName": "str | None",
    "attributes": "Mapping[str, object] | None",
    "propagate": "bool | None",
    "propagateIndirect": "bool | None",
    "removePropagationsOnEntityDelete": "bool | None",
    "validityPeriods": "Sequence[PeriodInput | Period] | None",
    "entityGuid": "str | None",
    "entityStatus": "str | None",
}, total=False)


class ClassificationInput(_ClassificationInputOptional):
    pass


@dataclass(slots=True, kw_only=True)
class ClassificationDef(Sendable):
    name: str
    description: str | None = None
    type_version: str | None = None
    service_type: str | None = None
    options: dict[str, str] | None = None
    category: str | None = None
    guid: str | None = None
    version: int | None = None
    created_by: str | None = None
    updated_by: str | None = None
    create_time: int | None = None
    update_time: int | None = None
    attribute_defs: list[AttributeDef]
    super_types: list[str]
    entity_types: list[str]
    sub_types: list[str]

    @staticmethod
    def _from_json(json: Reply) -> ClassificationDef:
        return ClassificationDef(
            name=json["name"],
            description=json.get("description"),
            type_version=json.get("typeVersion"),
            service_type=json.get("serviceType"),
            options=json.get("options"),
            category=json.get("category"),
            guid=json.get("guid"),
            version=json.get("version"),
            created_by=json.get("createdBy"),
            updated_by=json.get("updatedBy"),
            create_time=json.get("createTime"),
            update_time=json.get("updateTime"),
            attribute_defs=[AttributeDef._from_json(item) for item in json["attributeDefs"]],
            super_types=json["superTypes"],
            entity_types=json["entityTypes"],
            sub_types=json["subTypes"],
        )

    def _to_json(self) -> dict[str, object]:
        return {
            "name": self.name,
            "description": self.description,
            "typeVersion": self.type_version,
            "serviceType": self.service_type,
            "options": self.options,
            "category": self.category,
            "guid": self.guid,
            "version": self.version,
            "createdBy": self.created_by,
            "updatedBy": self.updated_by,
            "createTime": self.create_time,
            "updateTime": self.update_time,
            "attributeDefs": self.attribute_defs,
            "superTypes": self.super_types,
            "entityTypes": self.entity_types,
            "subTypes": self.sub_types,
        }


_ClassificationDefInputOptional = TypedDict("_ClassificationDefInputOptional", {
    "name": "str | None",
    "description": "str | None",
    "typeVersion": "str | None",
    "serviceType": "str | None",
    "options": "Mapping[str, str] | None",
    "category": "str | None",
    "guid": "str | None",
    "version": "int | None",
    "createdBy": "str | None",
    "updatedBy": "str | None",
    "createTime": "int | None",
    "updateTime": "int | None",
    "attributeDefs": "Sequence[AttributeDefInput | AttributeDef] | None",
    "superTypes": "Sequence[str] | None",
    "entityTypes": "Sequence[str] | None",
    "subTypes": "Sequence[str] | None",
}, total=False)


class ClassificationDefInput(_ClassificationDefInputOptional):
    pass


@dataclass(slots=True, kw_only=True)
class ClusterNode:
    addr: str
    role: str
    cluster: str
    zone: str
    state: str
    started: datetime
    leads: int
    follows: int
    reads: int
    writes: int
    hits: int
    misses: int
    queries: int
    cache_bytes: int
    log_lag_seconds: float

    @staticmethod
    def _from_json(json: Reply) -> ClusterNode:
        return ClusterNode(
            addr=json["addr"],
            role=json["role"],
            cluster=json["cluster"],
            zone=json["zone"],
            state=json["state"],
            started=parse_time(json["started"]),
            leads=json["leads"],
            follows=json["follows"],
            reads=json["reads"],
            writes=json["writes"],
            hits=json["hits"],
            misses=json["misses"],
            queries=json["queries"],
            cache_bytes=json["cache_bytes"],
            log_lag_seconds=json["log_lag_seconds"],
        )


@dataclass(slots=True, kw_only=True)
class ClusterStatus:
    self: str
    shards: int
    nodes: list[ClusterNode]
    tenants: list[PlacedTenant]
    problems: list[str]

    @staticmethod
    def _from_json(json: Reply) -> ClusterStatus:
        return ClusterStatus(
            self=json["self"],
            shards=json["shards"],
            nodes=[ClusterNode._from_json(item) for item in json["nodes"]],
            tenants=[PlacedTenant._from_json(item) for item in json["tenants"]],
            problems=json["problems"],
        )


@dataclass(slots=True, kw_only=True)
class Commit:
    token: str
    time: datetime
    changes: list[Change]

    @staticmethod
    def _from_json(json: Reply) -> Commit:
        return Commit(
            token=json["token"],
            time=parse_time(json["time"]),
            changes=[Change._from_json(item) for item in json["changes"]],
        )


@dataclass(slots=True, kw_only=True)
class Constraint(Sendable):
    type: str
    params: dict[str, JSON] | None = None

    @staticmethod
    def _from_json(json: Reply) -> Constraint:
        return Constraint(
            type=json["type"],
            params=json.get("params"),
        )

    def _to_json(self) -> dict[str, object]:
        return {
            "type": self.type,
            "params": self.params,
        }


_ConstraintInputOptional = TypedDict("_ConstraintInputOptional", {
    "type": "str | None",
    "params": "Mapping[str, object] | None",
}, total=False)


class ConstraintInput(_ConstraintInputOptional):
    pass


@dataclass(slots=True, kw_only=True)
class EdgeType(Sendable):
    inverse: str | None = None
    symmetric: bool | None = None
    one_way: bool | None = None
    tombstones: str | None = None
    multiplicity: str | None = None
    from_: str | None = None
    to: str | None = None
    properties: dict[str, Property] | None = None
    filters: list[str] | None = None
    databases: list[int] | None = None
    ttl: str | None = None
    keep_newest: int | None = None
    owns: bool | None = None
    private: bool | None = None
    rankings: list[Ranking] | None = None

    @staticmethod
    def _from_json(json: Reply) -> EdgeType:
        return EdgeType(
            inverse=json.get("inverse"),
            symmetric=json.get("symmetric"),
            one_way=json.get("one_way"),
            tombstones=json.get("tombstones"),
            multiplicity=json.get("multiplicity"),
            from_=json.get("from"),
            to=json.get("to"),
            properties={key: Property._from_json(value) for key, value in json["properties"].items()} if "properties" in json else None,
            filters=json.get("filters"),
            databases=json.get("databases"),
            ttl=json.get("ttl"),
            keep_newest=json.get("keep_newest"),
            owns=json.get("owns"),
            private=json.get("private"),
            rankings=[Ranking._from_json(item) for item in json["rankings"]] if "rankings" in json else None,
        )

    def _to_json(self) -> dict[str, object]:
        return {
            "inverse": self.inverse,
            "symmetric": self.symmetric,
            "one_way": self.one_way,
            "tombstones": self.tombstones,
            "multiplicity": self.multiplicity,
            "from": self.from_,
            "to": self.to,
            "properties": self.properties,
            "filters": self.filters,
            "databases": self.databases,
            "ttl": self.ttl,
            "keep_newest": self.keep_newest,
            "owns": self.owns,
            "private": self.private,
            "rankings": self.rankings,
        }


_EdgeTypeInputOptional = TypedDict("_EdgeTypeInputOptional", {
    "inverse": "str | None",
    "symmetric": "bool | None",
    "one_way": "bool | None",
    "tombstones": "timedelta | str | None",
    "multiplicity": "str | None",
    "from": "str | None",
    "to": "str | None",
    "properties": "Mapping[str, PropertyInput | Property] | None",
    "filters": "Sequence[str] | None",
    "databases": "Sequence[int] | None",
    "ttl": "timedelta | str | None",
    "keep_newest": "int | None",
    "owns": "bool | None",
    "private": "bool | None",
    "rankings": "Sequence[RankingInput | Ranking] | None",
}, total=False)


class EdgeTypeInput(_EdgeTypeInputOptional):
    pass


@dataclass(slots=True, kw_only=True)
class EndDef(Sendable):
    type: str
    name: str
    is_container: bool
    cardinality: str
    is_legacy_attribute: bool
    description: str | None = None

    @staticmethod
    def _from_json(json: Reply) -> EndDef:
        return EndDef(
            type=json["type"],
            name=json["name"],
            is_container=json["isContainer"],
            cardinality=json["cardinality"],
            is_legacy_attribute=json["isLegacyAttribute"],
            description=json.get("description"),
        )

    def _to_json(self) -> dict[str, object]:
        return {
            "type": self.type,
            "name": self.name,
            "isContainer": self.is_container,
            "cardinality": self.cardinality,
            "isLegacyAttribute": self.is_legacy_attribute,
            "description": self.description,
        }


_EndDefInputOptional = TypedDict("_EndDefInputOptional", {
    "type": "str | None",
    "name": "str | None",
    "isContainer": "bool | None",
    "cardinality": "str | None",
    "isLegacyAttribute": "bool | None",
    "description": "str | None",
}, total=False)


class EndDefInput(_EndDefInputOptional):
    pass


@dataclass(slots=True, kw_only=True)
class Entities:
    entities: list[Entity]
    referred_entities: dict[str, Entity]
    headers: list[EntityHeader]

    @staticmethod
    def _from_json(json: Reply) -> Entities:
        return Entities(
            entities=[Entity._from_json(item) for item in json["entities"]],
            referred_entities={key: Entity._from_json(value) for key, value in json["referredEntities"].items()},
            headers=[EntityHeader._from_json(item) for item in json["headers"]] if "headers" in json else [],
        )


@dataclass(slots=True, kw_only=True)
class Entity(Sendable):
    guid: str | None = None
    type_name: str
    status: str | None = None
    attributes: dict[str, JSON]
    relationship_attributes: dict[str, EntityRef | list[EntityRef] | None] | None = None
    classifications: list[Classification] | None = None
    labels: list[str] | None = None
    custom_attributes: dict[str, str] | None = None
    business_attributes: dict[str, JSON] | None = None
    meanings: list[Meaning] | None = None
    aliases: list[str] | None = None
    is_incomplete: bool
    created_by: str | None = None
    updated_by: str | None = None
    create_time: int | None = None
    update_time: int | None = None
    version: int
    related_counts: dict[str, int] | None = None

    @staticmethod
    def _from_json(json: Reply) -> Entity:
        return Entity(
            guid=json.get("guid"),
            type_name=json["typeName"],
            status=json.get("status"),
            attributes=json["attributes"],
            relationship_attributes={key: one_or_many(value, EntityRef._from_json) for key, value in json["relationshipAttributes"].items()} if "relationshipAttributes" in json else None,
            classifications=[Classification._from_json(item) for item in json["classifications"]] if "classifications" in json else None,
            labels=json.get("labels"),
            custom_attributes=json.get("customAttributes"),
            business_attributes=json.get("businessAttributes"),
            meanings=[Meaning._from_json(item) for item in json["meanings"]] if "meanings" in json else None,
            aliases=json.get("aliases"),
            is_incomplete=json["isIncomplete"],
            created_by=json.get("createdBy"),
            updated_by=json.get("updatedBy"),
            create_time=json.get("createTime"),
            update_time=json.get("updateTime"),
            version=json["version"],
            related_counts=json.get("relatedCounts"),
        )

    def _to_json(self) -> dict[str, object]:
        return {
            "guid": self.guid,
            "typeName": self.type_name,
            "status": self.status,
            "attributes": self.attributes,
            "relationshipAttributes": self.relationship_attributes,
            "classifications": self.classifications,
            "labels": self.labels,
            "customAttributes": self.custom_attributes,
            "businessAttributes": self.business_attributes,
            "meanings": self.meanings,
            "aliases": self.aliases,
            "isIncomplete": self.is_incomplete,
            "createdBy": self.created_by,
            "updatedBy": self.updated_by,
            "createTime": self.create_time,
            "updateTime": self.update_time,
            "version": self.version,
            "relatedCounts": self.related_counts,
        }


_EntityInputOptional = TypedDict("_EntityInputOptional", {
    "guid": "str | None",
    "typeName": "str | None",
    "status": "str | None",
    "attributes": "Mapping[str, object] | None",
    "relationshipAttributes": "Mapping[str, EntityRefInput | EntityRef | Sequence[EntityRefInput | EntityRef] | None] | None",
    "classifications": "Sequence[ClassificationInput | Classification] | None",
    "labels": "Sequence[str] | None",
    "customAttributes": "Mapping[str, str] | None",
    "businessAttributes": "Mapping[str, object] | None",
    "meanings": "Sequence[MeaningInput | Meaning] | None",
    "aliases": "Sequence[str] | None",
    "isIncomplete": "bool | None",
    "createdBy": "str | None",
    "updatedBy": "str | None",
    "createTime": "int | None",
    "updateTime": "int | None",
    "version": "int | None",
    "relatedCounts": "Mapping[str, int] | None",
}, total=False)


class EntityInput(_EntityInputOptional):
    pass


@dataclass(slots=True, kw_only=True)
class EntityDef(Sendable):
    name: str
    description: str | None = None
    type_version: str | None = None
    service_type: str | None = None
    options: dict[str, str] | None = None
    category: str | None = None
    guid: str | None = None
    version: int | None = None
    created_by: str | None = None
    updated_by: str | None = None
    create_time: int | None = None
    update_time: int | None = None
    attribute_defs: list[AttributeDef]
    super_types: list[str]
    sub_types: list[str]
    relationship_attribute_defs: list[RelationshipAttributeDef]

    @staticmethod
    def _from_json(json: Reply) -> EntityDef:
        return EntityDef(
            name=json["name"],
            description=json.get("description"),
            type_version=json.get("typeVersion"),
            service_type=json.get("serviceType"),
            options=json.get("options"),
            category=json.get("category"),
            guid=json.get("guid"),
            version=json.get("version"),
            created_by=json.get("createdBy"),
            updated_by=json.get("updatedBy"),
            create_time=json.get("createTime"),
            update_time=json.get("updateTime"),
            attribute_defs=[AttributeDef._from_json(item) for item in json["attributeDefs"]],
            super_types=json["superTypes"],
            sub_types=json["subTypes"],
            relationship_attribute_defs=[RelationshipAttributeDef._from_json(item) for item in json["relationshipAttributeDefs"]],
        )

    def _to_json(self) -> dict[str, object]:
        return {
            "name": self.name,
            "description": self.description,
            "typeVersion": self.type_version,
            "serviceType": self.service_type,
            "options": self.options,
            "category": self.category,
            "guid": self.guid,
            "version": self.version,
            "createdBy": self.created_by,
            "updatedBy": self.updated_by,
            "createTime": self.create_time,
            "updateTime": self.update_time,
            "attributeDefs": self.attribute_defs,
            "superTypes": self.super_types,
            "subTypes": self.sub_types,
            "relationshipAttributeDefs": self.relationship_attribute_defs,
        }


_EntityDefInputOptional = TypedDict("_EntityDefInputOptional", {
    "name": "str | None",
    "description": "str | None",
    "typeVersion": "str | None",
    "serviceType": "str | None",
    "options": "Mapping[str, str] | None",
    "category": "str | None",
    "guid": "str | None",
    "version": "int | None",
    "createdBy": "str | None",
    "updatedBy": "str | None",
    "createTime": "int | None",
    "updateTime": "int | None",
    "attributeDefs": "Sequence[AttributeDefInput | AttributeDef] | None",
    "superTypes": "Sequence[str] | None",
    "subTypes": "Sequence[str] | None",
    "relationshipAttributeDefs": "Sequence[RelationshipAttributeDefInput | RelationshipAttributeDef] | None",
}, total=False)


class EntityDefInput(_EntityDefInputOptional):
    pass


@dataclass(slots=True, kw_only=True)
class EntityHeader:
    guid: str
    type_name: str
    status: str
    display_text: str
    attributes: dict[str, JSON]
    classification_names: list[str]
    labels: list[str]
    is_incomplete: bool
    classifications: list[Classification]
    meaning_names: list[str]
    meanings: list[Meaning]

    @staticmethod
    def _from_json(json: Reply) -> EntityHeader:
        return EntityHeader(
            guid=json["guid"],
            type_name=json["typeName"],
            status=json["status"],
            display_text=json["displayText"],
            attributes=json["attributes"],
            classification_names=json["classificationNames"],
            labels=json["labels"],
            is_incomplete=json["isIncomplete"],
            classifications=[Classification._from_json(item) for item in json["classifications"]] if "classifications" in json else [],
            meaning_names=json.get("meaningNames", []),
            meanings=[Meaning._from_json(item) for item in json["meanings"]] if "meanings" in json else [],
        )


@dataclass(slots=True, kw_only=True)
class EntityRef(Sendable):
    guid: str | None = None
    type_name: str | None = None
    qualified_name: str | None = None
    unique_attributes: dict[str, JSON] | None = None
    relationship_type: str | None = None
    relationship_attributes: Struct | None = None
    relationship_guid: str | None = None
    relationship_status: str | None = None
    entity_status: str | None = None
    display_text: str | None = None

    @staticmethod
    def _from_json(json: Reply) -> EntityRef:
        return EntityRef(
            guid=json.get("guid"),
            type_name=json.get("typeName"),
            qualified_name=json.get("qualifiedName"),
            unique_attributes=json.get("uniqueAttributes"),
            relationship_type=json.get("relationshipType"),
            relationship_attributes=Struct._from_json(json["relationshipAttributes"]) if "relationshipAttributes" in json else None,
            relationship_guid=json.get("relationshipGuid"),
            relationship_status=json.get("relationshipStatus"),
            entity_status=json.get("entityStatus"),
            display_text=json.get("displayText"),
        )

    def _to_json(self) -> dict[str, object]:
        return {
            "guid": self.guid,
            "typeName": self.type_name,
            "qualifiedName": self.qualified_name,
            "uniqueAttributes": self.unique_attributes,
            "relationshipType": self.relationship_type,
            "relationshipAttributes": self.relationship_attributes,
            "relationshipGuid": self.relationship_guid,
            "relationshipStatus": self.relationship_status,
            "entityStatus": self.entity_status,
            "displayText": self.display_text,
        }


_EntityRefInputOptional = TypedDict("_EntityRefInputOptional", {
    "guid": "str | None",
    "typeName": "str | None",
    "qualifiedName": "str | None",
    "uniqueAttributes": "Mapping[str, object] | None",
    "relationshipType": "str | None",
    "relationshipAttributes": "StructInput | Struct | None",
    "relationshipGuid": "str | None",
    "relationshipStatus": "str | None",
    "entityStatus": "str | None",
    "displayText": "str | None",
}, total=False)


class EntityRefInput(_EntityRefInputOptional):
    pass


@dataclass(slots=True, kw_only=True)
class EnumDef(Sendable):
    name: str
    description: str | None = None
    type_version: str | None = None
    service_type: str | None = None
    options: dict[str, str] | None = None
    category: str | None = None
    guid: str | None = None
    version: int | None = None
    created_by: str | None = None
    updated_by: str | None = None
    create_time: int | None = None
    update_time: int | None = None
    element_defs: list[EnumElement]
    default_value: str | None = None

    @staticmethod
    def _from_json(json: Reply) -> EnumDef:
        return EnumDef(
            name=json["name"],
            description=json.get("description"),
            type_version=json.get("typeVersion"),
            service_type=json.get("serviceType"),
            options=json.get("options"),
            category=json.get("category"),
            guid=json.get("guid"),
            version=json.get("version"),
            created_by=json.get("createdBy"),
            updated_by=json.get("updatedBy"),
            create_time=json.get("createTime"),
            update_time=json.get("updateTime"),
            element_defs=[EnumElement._from_json(item) for item in json["elementDefs"]],
            default_value=json.get("defaultValue"),
        )

    def _to_json(self) -> dict[str, object]:
        return {
            "name": self.name,
            "description": self.description,
            "typeVersion": self.type_version,
            "serviceType": self.service_type,
            "options": self.options,
            "category": self.category,
            "guid": self.guid,
            "version": self.version,
            "createdBy": self.created_by,
            "updatedBy": self.updated_by,
            "createTime": self.create_time,
            "updateTime": self.update_time,
            "elementDefs": self.element_defs,
            "defaultValue": self.default_value,
        }


_EnumDefInputOptional = TypedDict("_EnumDefInputOptional", {
    "name": "str | None",
    "description": "str | None",
    "typeVersion": "str | None",
    "serviceType": "str | None",
    "options": "Mapping[str, str] | None",
    "category": "str | None",
    "guid": "str | None",
    "version": "int | None",
    "createdBy": "str | None",
    "updatedBy": "str | None",
    "createTime": "int | None",
    "updateTime": "int | None",
    "elementDefs": "Sequence[EnumElementInput | EnumElement] | None",
    "defaultValue": "str | None",
}, total=False)


class EnumDefInput(_EnumDefInputOptional):
    pass


@dataclass(slots=True, kw_only=True)
class EnumElement(Sendable):
    value: str
    description: str | None = None
    ordinal: int

    @staticmethod
    def _from_json(json: Reply) -> EnumElement:
        return EnumElement(
            value=json["value"],
            description=json.get("description"),
            ordinal=json["ordinal"],
        )

    def _to_json(self) -> dict[str, object]:
        return {
            "value": self.value,
            "description": self.description,
            "ordinal": self.ordinal,
        }


_EnumElementInputOptional = TypedDict("_EnumElementInputOptional", {
    "value": "str | None",
    "description": "str | None",
    "ordinal": "int | None",
}, total=False)


class EnumElementInput(_EnumElementInputOptional):
    pass


_FilterOptional = TypedDict("_FilterOptional", {
    "attribute": "str | None",
    "operator": "str | None",
    "value": "str | None",
    "all": "Sequence[Filter] | None",
    "any": "Sequence[Filter] | None",
}, total=False)


class Filter(_FilterOptional):
    pass


@dataclass(slots=True, kw_only=True)
class Flow:
    from_entity_id: str
    to_entity_id: str
    relationship_id: str
    indirect: bool

    @staticmethod
    def _from_json(json: Reply) -> Flow:
        return Flow(
            from_entity_id=json["fromEntityId"],
            to_entity_id=json["toEntityId"],
            relationship_id=json["relationshipId"],
            indirect=json.get("indirect", False),
        )


@dataclass(slots=True, kw_only=True)
class GraphElement:
    object: GraphObject | None = None
    assoc: Assoc | None = None
    hidden: bool
    deleted: bool
    tags: str | None = None

    @staticmethod
    def _from_json(json: Reply) -> GraphElement:
        return GraphElement(
            object=GraphObject._from_json(json["object"]) if "object" in json else None,
            assoc=Assoc._from_json(json["assoc"]) if "assoc" in json else None,
            hidden=json.get("hidden", False),
            deleted=json.get("deleted", False),
            tags=json.get("tags"),
        )


@dataclass(slots=True, kw_only=True)
class GraphObject:
    id: str
    type: str
    props: dict[str, JSON]
    version: int

    @staticmethod
    def _from_json(json: Reply) -> GraphObject:
        return GraphObject(
            id=json["id"],
            type=json["type"],
            props=json["props"],
            version=json["version"],
        )


@dataclass(slots=True, kw_only=True)
class GremlinResult:
    results: list[JSON]
    token: str | None = None

    @staticmethod
    def _from_json(json: Reply) -> GremlinResult:
        return GremlinResult(
            results=json["results"],
            token=json.get("token"),
        )


_HasOptional = TypedDict("_HasOptional", {
    "type": "str | None",
    "where": "Where | None",
}, total=False)


class Has(_HasOptional):
    pass


@dataclass(slots=True, kw_only=True)
class IDCount:
    id: str
    count: int

    @staticmethod
    def _from_json(json: Reply) -> IDCount:
        return IDCount(
            id=json["id"],
            count=json["count"],
        )


_IncludeOptional = TypedDict("_IncludeOptional", {
    "object": "bool | None",
    "counts": "Sequence[str] | None",
    "linked": "Sequence[ListName] | None",
}, total=False)


class Include(_IncludeOptional):
    pass


@dataclass(slots=True, kw_only=True)
class Index(Sendable):
    name: str
    on: list[str]
    unique: bool | None = None
    ordered: bool | None = None
    fold_case: bool | None = None

    @staticmethod
    def _from_json(json: Reply) -> Index:
        return Index(
            name=json["name"],
            on=json["on"],
            unique=json.get("unique"),
            ordered=json.get("ordered"),
            fold_case=json.get("fold_case"),
        )

    def _to_json(self) -> dict[str, object]:
        return {
            "name": self.name,
            "on": self.on,
            "unique": self.unique,
            "ordered": self.ordered,
            "fold_case": self.fold_case,
        }


_IndexInputRequired = TypedDict("_IndexInputRequired", {
    "name": "str",
    "on": "Sequence[str]",
}, total=True)


_IndexInputOptional = TypedDict("_IndexInputOptional", {
    "unique": "bool | None",
    "ordered": "bool | None",
    "fold_case": "bool | None",
}, total=False)


class IndexInput(_IndexInputRequired, _IndexInputOptional):
    pass


@dataclass(slots=True, kw_only=True)
class IngestWarning:
    index: int
    message: str

    @staticmethod
    def _from_json(json: Reply) -> IngestWarning:
        return IngestWarning(
            index=json["index"],
            message=json["message"],
        )


@dataclass(slots=True, kw_only=True)
class Ingested:
    accepted: int
    refused: list[Refusal]
    warnings: list[IngestWarning]

    @staticmethod
    def _from_json(json: Reply) -> Ingested:
        return Ingested(
            accepted=json["accepted"],
            refused=[Refusal._from_json(item) for item in json["refused"]],
            warnings=[IngestWarning._from_json(item) for item in json["warnings"]] if "warnings" in json else [],
        )


@dataclass(slots=True, kw_only=True)
class Job:
    id: str
    kind: str
    target: str
    state: str
    scanned: int
    changed: int
    reason: str
    created: datetime
    updated: datetime

    @staticmethod
    def _from_json(json: Reply) -> Job:
        return Job(
            id=json["id"],
            kind=json["kind"],
            target=json["target"],
            state=json["state"],
            scanned=json["scanned"],
            changed=json["changed"],
            reason=json["reason"],
            created=parse_time(json["created"]),
            updated=parse_time(json["updated"]),
        )


@dataclass(slots=True, kw_only=True)
class JobCancelResponse:
    job: Job

    @staticmethod
    def _from_json(json: Reply) -> JobCancelResponse:
        return JobCancelResponse(
            job=Job._from_json(json["job"]),
        )


@dataclass(slots=True, kw_only=True)
class JobListResponse:
    jobs: list[Job]

    @staticmethod
    def _from_json(json: Reply) -> JobListResponse:
        return JobListResponse(
            jobs=[Job._from_json(item) for item in json["jobs"]],
        )


@dataclass(slots=True, kw_only=True)
class JobWaitResponse:
    job: Job

    @staticmethod
    def _from_json(json: Reply) -> JobWaitResponse:
        return JobWaitResponse(
            job=Job._from_json(json["job"]),
        )


@dataclass(slots=True, kw_only=True)
class Key:
    id: str
    role: str
    tenant: str | None = None
    name: str | None = None
    created: datetime
    expires: datetime | None = None
    revoked: datetime | None = None
    key: str | None = None

    @staticmethod
    def _from_json(json: Reply) -> Key:
        return Key(
            id=json["id"],
            role=json["role"],
            tenant=json.get("tenant"),
            name=json.get("name"),
            created=parse_time(json["created"]),
            expires=parse_time(json["expires"]) if "expires" in json else None,
            revoked=parse_time(json["revoked"]) if "revoked" in json else None,
            key=json.get("key"),
        )


@dataclass(slots=True, kw_only=True)
class KeyListResponse:
    keys: list[Key]

    @staticmethod
    def _from_json(json: Reply) -> KeyListResponse:
        return KeyListResponse(
            keys=[Key._from_json(item) for item in json["keys"]],
        )


@dataclass(slots=True, kw_only=True)
class Limits:
    queries: int
    queue: int
    wait_ms: int
    edge_queue: int
    log_retention_ms: int

    @staticmethod
    def _from_json(json: Reply) -> Limits:
        return Limits(
            queries=json["queries"],
            queue=json["queue"],
            wait_ms=json["wait_ms"],
            edge_queue=json["edge_queue"],
            log_retention_ms=json.get("log_retention_ms", 0),
        )


@dataclass(slots=True, kw_only=True)
class LineageGraph:
    base_entity_guid: str
    lineage_direction: str
    lineage_depth: int
    guid_entity_map: dict[str, EntityHeader]
    relations: list[Flow]
    cut: bool
    next_cursor: str | None = None

    @staticmethod
    def _from_json(json: Reply) -> LineageGraph:
        return LineageGraph(
            base_entity_guid=json["baseEntityGuid"],
            lineage_direction=json["lineageDirection"],
            lineage_depth=json["lineageDepth"],
            guid_entity_map={key: EntityHeader._from_json(value) for key, value in json["guidEntityMap"].items()},
            relations=[Flow._from_json(item) for item in json["relations"]],
            cut=json["cut"],
            next_cursor=json.get("nextCursor"),
        )


_ListNameRequired = TypedDict("_ListNameRequired", {
    "from": "str",
    "type": "str",
}, total=True)


class ListName(_ListNameRequired):
    pass


@dataclass(slots=True, kw_only=True)
class Load:
    job: str

    @staticmethod
    def _from_json(json: Reply) -> Load:
        return Load(
            job=json["job"],
        )


@dataclass(slots=True, kw_only=True)
class Loaded:
    edges: int
    token: str | None = None

    @staticmethod
    def _from_json(json: Reply) -> Loaded:
        return Loaded(
            edges=json["edges"],
            token=json.get("token"),
        )


@dataclass(slots=True, kw_only=True)
class Matches:
    entities: list[EntityHeader]
    count: int
    exact: bool
    next_cursor: str

    @staticmethod
    def _from_json(json: Reply) -> Matches:
        return Matches(
            entities=[EntityHeader._from_json(item) for item in json["entities"]],
            count=json["count"],
            exact=json["exact"],
            next_cursor=json["nextCursor"],
        )


@dataclass(slots=True, kw_only=True)
class Meaning(Sendable):
    term_guid: str
    relation_guid: str
    display_text: str

    @staticmethod
    def _from_json(json: Reply) -> Meaning:
        return Meaning(
            term_guid=json["termGuid"],
            relation_guid=json["relationGuid"],
            display_text=json["displayText"],
        )

    def _to_json(self) -> dict[str, object]:
        return {
            "termGuid": self.term_guid,
            "relationGuid": self.relation_guid,
            "displayText": self.display_text,
        }


_MeaningInputOptional = TypedDict("_MeaningInputOptional", {
    "termGuid": "str | None",
    "relationGuid": "str | None",
    "displayText": "str | None",
}, total=False)


class MeaningInput(_MeaningInputOptional):
    pass


@dataclass(slots=True, kw_only=True)
class MoveStatus:
    state: str
    number: int
    database: str
    shards: int
    started: datetime
    copied_bytes: int
    verified_bytes: int
    paused_ms: int
    reason: str | None = None

    @staticmethod
    def _from_json(json: Reply) -> MoveStatus:
        return MoveStatus(
            state=json["state"],
            number=json["number"],
            database=json["database"],
            shards=json["shards"],
            started=parse_time(json["started"]),
            copied_bytes=json["copied_bytes"],
            verified_bytes=json["verified_bytes"],
            paused_ms=json["paused_ms"],
            reason=json.get("reason"),
        )


@dataclass(slots=True, kw_only=True)
class Mutations:
    created: list[EntityHeader]
    updated: list[EntityHeader]
    deleted: list[EntityHeader]
    purged: list[EntityHeader]
    guids: list[str]
    guid_assignments: dict[str, str]

    @staticmethod
    def _from_json(json: Reply) -> Mutations:
        return Mutations(
            created=[EntityHeader._from_json(item) for item in json["created"]],
            updated=[EntityHeader._from_json(item) for item in json["updated"]],
            deleted=[EntityHeader._from_json(item) for item in json["deleted"]],
            purged=[EntityHeader._from_json(item) for item in json["purged"]],
            guids=json["guids"],
            guid_assignments=json["guidAssignments"],
        )


@dataclass(slots=True, kw_only=True)
class ObjectAddResponse:
    id: str
    token: str

    @staticmethod
    def _from_json(json: Reply) -> ObjectAddResponse:
        return ObjectAddResponse(
            id=json["id"],
            token=json["token"],
        )


@dataclass(slots=True, kw_only=True)
class ObjectDeleteResponse:
    token: str
    deleted: bool
    job: str | None = None

    @staticmethod
    def _from_json(json: Reply) -> ObjectDeleteResponse:
        return ObjectDeleteResponse(
            token=json["token"],
            deleted=json["deleted"],
            job=json.get("job"),
        )


@dataclass(slots=True, kw_only=True)
class ObjectGetResponse:
    object: GraphObject

    @staticmethod
    def _from_json(json: Reply) -> ObjectGetResponse:
        return ObjectGetResponse(
            object=GraphObject._from_json(json["object"]),
        )


@dataclass(slots=True, kw_only=True)
class ObjectHideResponse:
    token: str
    job: str | None = None

    @staticmethod
    def _from_json(json: Reply) -> ObjectHideResponse:
        return ObjectHideResponse(
            token=json["token"],
            job=json.get("job"),
        )


@dataclass(slots=True, kw_only=True)
class ObjectPage:
    objects: list[GraphObject]
    next_cursor: str

    @staticmethod
    def _from_json(json: Reply) -> ObjectPage:
        return ObjectPage(
            objects=[GraphObject._from_json(item) for item in json["objects"]],
            next_cursor=json["next_cursor"],
        )


@dataclass(slots=True, kw_only=True)
class ObjectPurgeResponse:
    token: str
    deleted: bool
    job: str | None = None

    @staticmethod
    def _from_json(json: Reply) -> ObjectPurgeResponse:
        return ObjectPurgeResponse(
            token=json["token"],
            deleted=json["deleted"],
            job=json.get("job"),
        )


@dataclass(slots=True, kw_only=True)
class ObjectUnhideResponse:
    token: str
    job: str | None = None

    @staticmethod
    def _from_json(json: Reply) -> ObjectUnhideResponse:
        return ObjectUnhideResponse(
            token=json["token"],
            job=json.get("job"),
        )


@dataclass(slots=True, kw_only=True)
class ObjectUpdateResponse:
    token: str
    values: dict[str, JSON]

    @staticmethod
    def _from_json(json: Reply) -> ObjectUpdateResponse:
        return ObjectUpdateResponse(
            token=json["token"],
            values=json.get("values", {}),
        )


@dataclass(slots=True, kw_only=True)
class Period(Sendable):
    start_time: str | None = None
    end_time: str | None = None
    time_zone: str | None = None

    @staticmethod
    def _from_json(json: Reply) -> Period:
        return Period(
            start_time=json.get("startTime"),
            end_time=json.get("endTime"),
            time_zone=json.get("timeZone"),
        )

    def _to_json(self) -> dict[str, object]:
        return {
            "startTime": self.start_time,
            "endTime": self.end_time,
            "timeZone": self.time_zone,
        }


_PeriodInputOptional = TypedDict("_PeriodInputOptional", {
    "startTime": "str | None",
    "endTime": "str | None",
    "timeZone": "str | None",
}, total=False)


class PeriodInput(_PeriodInputOptional):
    pass


@dataclass(slots=True, kw_only=True)
class PlacedTenant:
    name: str
    leader: str
    routes: dict[str, str]

    @staticmethod
    def _from_json(json: Reply) -> PlacedTenant:
        return PlacedTenant(
            name=json["name"],
            leader=json["leader"],
            routes=json.get("routes", {}),
        )


@dataclass(slots=True, kw_only=True)
class Property(Sendable):
    type: str
    cardinality: str | None = None
    required: bool | None = None

    @staticmethod
    def _from_json(json: Reply) -> Property:
        return Property(
            type=json["type"],
            cardinality=json.get("cardinality"),
            required=json.get("required"),
        )

    def _to_json(self) -> dict[str, object]:
        return {
            "type": self.type,
            "cardinality": self.cardinality,
            "required": self.required,
        }


_PropertyInputRequired = TypedDict("_PropertyInputRequired", {
    "type": "str",
}, total=True)


_PropertyInputOptional = TypedDict("_PropertyInputOptional", {
    "cardinality": "str | None",
    "required": "bool | None",
}, total=False)


class PropertyInput(_PropertyInputRequired, _PropertyInputOptional):
    pass


@dataclass(slots=True, kw_only=True)
class Quotas:
    reads_per_second: int
    writes_per_second: int
    stored_bytes: int
    connections: int
    cache_bytes: int

    @staticmethod
    def _from_json(json: Reply) -> Quotas:
        return Quotas(
            reads_per_second=json["reads_per_second"],
            writes_per_second=json["writes_per_second"],
            stored_bytes=json["stored_bytes"],
            connections=json["connections"],
            cache_bytes=json["cache_bytes"],
        )


@dataclass(slots=True, kw_only=True)
class Rank:
    id: str
    paths: int

    @staticmethod
    def _from_json(json: Reply) -> Rank:
        return Rank(
            id=json["id"],
            paths=json["paths"],
        )


@dataclass(slots=True, kw_only=True)
class Ranked:
    top: list[IDCount]
    as_of: datetime

    @staticmethod
    def _from_json(json: Reply) -> Ranked:
        return Ranked(
            top=[IDCount._from_json(item) for item in json["top"]],
            as_of=parse_time(json["as_of"]),
        )


@dataclass(slots=True, kw_only=True)
class Ranking(Sendable):
    list: str
    window: str | None = None

    @staticmethod
    def _from_json(json: Reply) -> Ranking:
        return Ranking(
            list=json["list"],
            window=json.get("window"),
        )

    def _to_json(self) -> dict[str, object]:
        return {
            "list": self.list,
            "window": self.window,
        }


_RankingInputRequired = TypedDict("_RankingInputRequired", {
    "list": "str",
}, total=True)


_RankingInputOptional = TypedDict("_RankingInputOptional", {
    "window": "timedelta | str | None",
}, total=False)


class RankingInput(_RankingInputRequired, _RankingInputOptional):
    pass


@dataclass(slots=True, kw_only=True)
class Refusal:
    index: int
    reason: str

    @staticmethod
    def _from_json(json: Reply) -> Refusal:
        return Refusal(
            index=json["index"],
            reason=json["reason"],
        )


@dataclass(slots=True, kw_only=True)
class RelatedPage:
    refs: list[EntityRef]
    headers: list[EntityHeader]
    total: int

    @staticmethod
    def _from_json(json: Reply) -> RelatedPage:
        return RelatedPage(
            refs=[EntityRef._from_json(item) for item in json["refs"]],
            headers=[EntityHeader._from_json(item) for item in json["headers"]],
            total=json["total"],
        )


@dataclass(slots=True, kw_only=True)
class Relationship(Sendable):
    guid: str | None = None
    type_name: str
    end1: EntityRef
    end2: EntityRef
    attributes: dict[str, JSON] | None = None
    propagate_tags: str | None = None
    blocked_propagated_classifications: list[Classification]
    propagated_classifications: list[Classification]
    label: str | None = None
    status: str | None = None
    create_time: int | None = None
    update_time: int | None = None
    version: int

    @staticmethod
    def _from_json(json: Reply) -> Relationship:
        return Relationship(
            guid=json.get("guid"),
            type_name=json["typeName"],
            end1=EntityRef._from_json(json["end1"]),
            end2=EntityRef._from_json(json["end2"]),
            attributes=json.get("attributes"),
            propagate_tags=json.get("propagateTags"),
            blocked_propagated_classifications=[Classification._from_json(item) for item in json["blockedPropagatedClassifications"]],
            propagated_classifications=[Classification._from_json(item) for item in json["propagatedClassifications"]],
            label=json.get("label"),
            status=json.get("status"),
            create_time=json.get("createTime"),
            update_time=json.get("updateTime"),
            version=json["version"],
        )

    def _to_json(self) -> dict[str, object]:
        return {
            "guid": self.guid,
            "typeName": self.type_name,
            "end1": self.end1,
            "end2": self.end2,
            "attributes": self.attributes,
            "propagateTags": self.propagate_tags,
            "blockedPropagatedClassifications": self.blocked_propagated_classifications,
            "propagatedClassifications": self.propagated_classifications,
            "label": self.label,
            "status": self.status,
            "createTime": self.create_time,
            "updateTime": self.update_time,
            "version": self.version,
        }


_RelationshipInputOptional = TypedDict("_RelationshipInputOptional", {
    "guid": "str | None",
    "typeName": "str | None",
    "end1": "EntityRefInput | EntityRef | None",
    "end2": "EntityRefInput | EntityRef | None",
    "attributes": "Mapping[str, object] | None",
    "propagateTags": "str | None",
    "blockedPropagatedClassifications": "Sequence[ClassificationInput | Classification] | None",
    "propagatedClassifications": "Sequence[ClassificationInput | Classification] | None",
    "label": "str | None",
    "status": "str | None",
    "createTime": "int | None",
    "updateTime": "int | None",
    "version": "int | None",
}, total=False)


class RelationshipInput(_RelationshipInputOptional):
    pass


@dataclass(slots=True, kw_only=True)
class RelationshipAttributeDef(Sendable):
    name: str
    type_name: str
    is_optional: bool
    cardinality: str | None = None
    values_min_count: int
    values_max_count: int
    is_unique: bool
    is_indexable: bool
    default_value: str | None = None
    description: str | None = None
    display_name: str | None = None
    constraints: list[Constraint] | None = None
    options: dict[str, str] | None = None
    relationship_type_name: str
    is_legacy_attribute: bool

    @staticmethod
    def _from_json(json: Reply) -> RelationshipAttributeDef:
        return RelationshipAttributeDef(
            name=json["name"],
            type_name=json["typeName"],
            is_optional=json["isOptional"],
            cardinality=json.get("cardinality"),
            values_min_count=json["valuesMinCount"],
            values_max_count=json["valuesMaxCount"],
            is_unique=json["isUnique"],
            is_indexable=json["isIndexable"],
            default_value=json.get("defaultValue"),
            description=json.get("description"),
            display_name=json.get("displayName"),
            constraints=[Constraint._from_json(item) for item in json["constraints"]] if "constraints" in json else None,
            options=json.get("options"),
            relationship_type_name=json["relationshipTypeName"],
            is_legacy_attribute=json["isLegacyAttribute"],
        )

    def _to_json(self) -> dict[str, object]:
        return {
            "name": self.name,
            "typeName": self.type_name,
            "isOptional": self.is_optional,
            "cardinality": self.cardinality,
            "valuesMinCount": self.values_min_count,
            "valuesMaxCount": self.values_max_count,
            "isUnique": self.is_unique,
            "isIndexable": self.is_indexable,
            "defaultValue": self.default_value,
            "description": self.description,
            "displayName": self.display_name,
            "constraints": self.constraints,
            "options": self.options,
            "relationshipTypeName": self.relationship_type_name,
            "isLegacyAttribute": self.is_legacy_attribute,
        }


_RelationshipAttributeDefInputOptional = TypedDict("_RelationshipAttributeDefInputOptional", {
    "name": "str | None",
    "typeName": "str | None",
    "isOptional": "bool | None",
    "cardinality": "str | None",
    "valuesMinCount": "int | None",
    "valuesMaxCount": "int | None",
    "isUnique": "bool | None",
    "isIndexable": "bool | None",
    "defaultValue": "str | None",
    "description": "str | None",
    "displayName": "str | None",
    "constraints": "Sequence[ConstraintInput | Constraint] | None",
    "options": "Mapping[str, str] | None",
    "relationshipTypeName": "str | None",
    "isLegacyAttribute": "bool | None",
}, total=False)


class RelationshipAttributeDefInput(_RelationshipAttributeDefInputOptional):
    pass


@dataclass(slots=True, kw_only=True)
class RelationshipDef(Sendable):
    name: str
    description: str | None = None
    type_version: str | None = None
    service_type: str | None = None
    options: dict[str, str] | None = None
    category: str | None = None
    guid: str | None = None
    version: int | None = None
    created_by: str | None = None
    updated_by: str | None = None
    create_time: int | None = None
    update_time: int | None = None
    attribute_defs: list[AttributeDef]
    relationship_category: str
    relationship_label: str | None = None
    propagate_tags: str
    end_def1: EndDef
    end_def2: EndDef

    @staticmethod
    def _from_json(json: Reply) -> RelationshipDef:
        return RelationshipDef(
            name=json["name"],
            description=json.get("description"),
            type_version=json.get("typeVersion"),
            service_type=json.get("serviceType"),
            options=json.get("options"),
            category=json.get("category"),
            guid=json.get("guid"),
            version=json.get("version"),
            created_by=json.get("createdBy"),
            updated_by=json.get("updatedBy"),
            create_time=json.get("createTime"),
            update_time=json.get("updateTime"),
            attribute_defs=[AttributeDef._from_json(item) for item in json["attributeDefs"]],
            relationship_category=json["relationshipCategory"],
            relationship_label=json.get("relationshipLabel"),
            propagate_tags=json["propagateTags"],
            end_def1=EndDef._from_json(json["endDef1"]),
            end_def2=EndDef._from_json(json["endDef2"]),
        )

    def _to_json(self) -> dict[str, object]:
        return {
            "name": self.name,
            "description": self.description,
            "typeVersion": self.type_version,
            "serviceType": self.service_type,
            "options": self.options,
            "category": self.category,
            "guid": self.guid,
            "version": self.version,
            "createdBy": self.created_by,
            "updatedBy": self.updated_by,
            "createTime": self.create_time,
            "updateTime": self.update_time,
            "attributeDefs": self.attribute_defs,
            "relationshipCategory": self.relationship_category,
            "relationshipLabel": self.relationship_label,
            "propagateTags": self.propagate_tags,
            "endDef1": self.end_def1,
            "endDef2": self.end_def2,
        }


_RelationshipDefInputOptional = TypedDict("_RelationshipDefInputOptional", {
    "name": "str | None",
    "description": "str | None",
    "typeVersion": "str | None",
    "serviceType": "str | None",
    "options": "Mapping[str, str] | None",
    "category": "str | None",
    "guid": "str | None",
    "version": "int | None",
    "createdBy": "str | None",
    "updatedBy": "str | None",
    "createTime": "int | None",
    "updateTime": "int | None",
    "attributeDefs": "Sequence[AttributeDefInput | AttributeDef] | None",
    "relationshipCategory": "str | None",
    "relationshipLabel": "str | None",
    "propagateTags": "str | None",
    "endDef1": "EndDefInput | EndDef | None",
    "endDef2": "EndDefInput | EndDef | None",
}, total=False)


class RelationshipDefInput(_RelationshipDefInputOptional):
    pass


@dataclass(slots=True, kw_only=True)
class Relationships:
    relationships: list[Relationship]

    @staticmethod
    def _from_json(json: Reply) -> Relationships:
        return Relationships(
            relationships=[Relationship._from_json(item) for item in json["relationships"]],
        )


_RepeatRequired = TypedDict("_RepeatRequired", {
    "steps": "Sequence[Step]",
}, total=True)


_RepeatOptional = TypedDict("_RepeatOptional", {
    "times": "int | None",
    "emit": "bool | None",
}, total=False)


class Repeat(_RepeatRequired, _RepeatOptional):
    pass


_RequirementOptional = TypedDict("_RequirementOptional", {
    "id": "str | None",
    "from": "str | None",
    "type": "str | None",
    "to": "str | None",
    "key": "str | None",
    "absent": "bool | None",
    "version": "int | None",
    "count_below": "int | None",
}, total=False)


class Requirement(_RequirementOptional):
    pass


@dataclass(slots=True, kw_only=True)
class Schema:
    vertices: dict[str, VertexType]
    edges: dict[str, EdgeType]

    @staticmethod
    def _from_json(json: Reply) -> Schema:
        return Schema(
            vertices={key: VertexType._from_json(value) for key, value in json["vertices"].items()},
            edges={key: EdgeType._from_json(value) for key, value in json["edges"].items()},
        )


@dataclass(slots=True, kw_only=True)
class SchemaApplyResponse:
    changes: list[str]

    @staticmethod
    def _from_json(json: Reply) -> SchemaApplyResponse:
        return SchemaApplyResponse(
            changes=json["changes"],
        )


@dataclass(slots=True, kw_only=True)
class ShortestPathResponse:
    path: list[str]

    @staticmethod
    def _from_json(json: Reply) -> ShortestPathResponse:
        return ShortestPathResponse(
            path=json["path"],
        )


@dataclass(slots=True, kw_only=True)
class Stats:
    vertices: dict[str, int]
    edges: dict[str, int]

    @staticmethod
    def _from_json(json: Reply) -> Stats:
        return Stats(
            vertices=json["vertices"],
            edges=json["edges"],
        )


_StepOptional = TypedDict("_StepOptional", {
    "out": "Sequence[str] | None",
    "in": "Sequence[str] | None",
    "both": "Sequence[str] | None",
    "where": "Where | None",
    "newest": "int | None",
    "high": "datetime | str | None",
    "low": "datetime | str | None",
    "has": "Has | None",
    "dedup": "bool | None",
    "simple_path": "bool | None",
    "remember": "str | None",
    "except": "str | ListName | None",
    "limit": "int | None",
    "repeat": "Repeat | None",
}, total=False)


class Step(_StepOptional):
    pass


@dataclass(slots=True, kw_only=True)
class Struct(Sendable):
    type_name: str | None = None
    attributes: dict[str, JSON] | None = None

    @staticmethod
    def _from_json(json: Reply) -> Struct:
        return Struct(
            type_name=json.get("typeName"),
            attributes=json.get("attributes"),
        )

    def _to_json(self) -> dict[str, object]:
        return {
            "typeName": self.type_name,
            "attributes": self.attributes,
        }


_StructInputOptional = TypedDict("_StructInputOptional", {
    "typeName": "str | None",
    "attributes": "Mapping[str, object] | None",
}, total=False)


class StructInput(_StructInputOptional):
    pass


@dataclass(slots=True, kw_only=True)
class StructDef(Sendable):
    name: str
    description: str | None = None
    type_version: str | None = None
    service_type: str | None = None
    options: dict[str, str] | None = None
    category: str | None = None
    guid: str | None = None
    version: int | None = None
    created_by: str | None = None
    updated_by: str | None = None
    create_time: int | None = None
    update_time: int | None = None
    attribute_defs: list[AttributeDef]

    @staticmethod
    def _from_json(json: Reply) -> StructDef:
        return StructDef(
            name=json["name"],
            description=json.get("description"),
            type_version=json.get("typeVersion"),
            service_type=json.get("serviceType"),
            options=json.get("options"),
            category=json.get("category"),
            guid=json.get("guid"),
            version=json.get("version"),
            created_by=json.get("createdBy"),
            updated_by=json.get("updatedBy"),
            create_time=json.get("createTime"),
            update_time=json.get("updateTime"),
            attribute_defs=[AttributeDef._from_json(item) for item in json["attributeDefs"]],
        )

    def _to_json(self) -> dict[str, object]:
        return {
            "name": self.name,
            "description": self.description,
            "typeVersion": self.type_version,
            "serviceType": self.service_type,
            "options": self.options,
            "category": self.category,
            "guid": self.guid,
            "version": self.version,
            "createdBy": self.created_by,
            "updatedBy": self.updated_by,
            "createTime": self.create_time,
            "updateTime": self.update_time,
            "attributeDefs": self.attribute_defs,
        }


_StructDefInputOptional = TypedDict("_StructDefInputOptional", {
    "name": "str | None",
    "description": "str | None",
    "typeVersion": "str | None",
    "serviceType": "str | None",
    "options": "Mapping[str, str] | None",
    "category": "str | None",
    "guid": "str | None",
    "version": "int | None",
    "createdBy": "str | None",
    "updatedBy": "str | None",
    "createTime": "int | None",
    "updateTime": "int | None",
    "attributeDefs": "Sequence[AttributeDefInput | AttributeDef] | None",
}, total=False)


class StructDefInput(_StructDefInputOptional):
    pass


@dataclass(slots=True, kw_only=True)
class Tenant:
    name: str
    state: str
    shards: int
    databases: list[str]
    created: datetime
    quotas: Quotas
    routes: dict[str, str]
    move: MoveStatus | None = None

    @staticmethod
    def _from_json(json: Reply) -> Tenant:
        return Tenant(
            name=json["name"],
            state=json["state"],
            shards=json["shards"],
            databases=json["databases"],
            created=parse_time(json["created"]),
            quotas=Quotas._from_json(json["quotas"]),
            routes=json.get("routes", {}),
            move=MoveStatus._from_json(json["move"]) if "move" in json else None,
        )


@dataclass(slots=True, kw_only=True)
class TenantListResponse:
    tenants: list[Tenant]

    @staticmethod
    def _from_json(json: Reply) -> TenantListResponse:
        return TenantListResponse(
            tenants=[Tenant._from_json(item) for item in json["tenants"]],
        )


@dataclass(slots=True, kw_only=True)
class Traversed:
    ids: list[str]
    paths: list[list[str]]
    ranks: list[Rank]
    count: int
    visited: int

    @staticmethod
    def _from_json(json: Reply) -> Traversed:
        return Traversed(
            ids=json.get("ids", []),
            paths=json.get("paths", []),
            ranks=[Rank._from_json(item) for item in json["ranks"]] if "ranks" in json else [],
            count=json["count"],
            visited=json["visited"],
        )


@dataclass(slots=True, kw_only=True)
class TypeChanged:
    token: str
    job: str | None = None
    edge_names: list[str]

    @staticmethod
    def _from_json(json: Reply) -> TypeChanged:
        return TypeChanged(
            token=json["token"],
            job=json.get("job"),
            edge_names=json.get("edge_names", []),
        )


@dataclass(slots=True, kw_only=True)
class TypeDefs:
    enum_defs: list[EnumDef]
    struct_defs: list[StructDef]
    classification_defs: list[ClassificationDef]
    entity_defs: list[EntityDef]
    relationship_defs: list[RelationshipDef]

    @staticmethod
    def _from_json(json: Reply) -> TypeDefs:
        return TypeDefs(
            enum_defs=[EnumDef._from_json(item) for item in json["enumDefs"]],
            struct_defs=[StructDef._from_json(item) for item in json["structDefs"]],
            classification_defs=[ClassificationDef._from_json(item) for item in json["classificationDefs"]],
            entity_defs=[EntityDef._from_json(item) for item in json["entityDefs"]],
            relationship_defs=[RelationshipDef._from_json(item) for item in json["relationshipDefs"]],
        )


_TypePatchOptional = TypedDict("_TypePatchOptional", {
    "action": "str | None",
    "typeName": "str | None",
    "updateToVersion": "str | None",
    "attributeDefs": "Sequence[AttributeDefInput | AttributeDef] | None",
    "elementDefs": "Sequence[EnumElementInput | EnumElement] | None",
    "superTypes": "Sequence[str] | None",
    "typeDefOptions": "Mapping[str, str] | None",
    "serviceType": "str | None",
    "attributeName": "str | None",
    "params": "Mapping[str, object] | None",
}, total=False)


class TypePatch(_TypePatchOptional):
    pass


@dataclass(slots=True, kw_only=True)
class Usage:
    tenant: Tenant
    stored_bytes: int
    cache_bytes: int
    reads: int
    writes: int
    refused: int
    hits: int
    misses: int

    @staticmethod
    def _from_json(json: Reply) -> Usage:
        return Usage(
            tenant=Tenant._from_json(json["tenant"]),
            stored_bytes=json["stored_bytes"],
            cache_bytes=json["cache_bytes"],
            reads=json["reads"],
            writes=json["writes"],
            refused=json["refused"],
            hits=json["hits"],
            misses=json["misses"],
        )


@dataclass(slots=True, kw_only=True)
class VertexType(Sendable):
    properties: dict[str, Property] | None = None
    indexes: list[Index] | None = None
    ttl: str | None = None

    @staticmethod
    def _from_json(json: Reply) -> VertexType:
        return VertexType(
            properties={key: Property._from_json(value) for key, value in json["properties"].items()} if "properties" in json else None,
            indexes=[Index._from_json(item) for item in json["indexes"]] if "indexes" in json else None,
            ttl=json.get("ttl"),
        )

    def _to_json(self) -> dict[str, object]:
        return {
            "properties": self.properties,
            "indexes": self.indexes,
            "ttl": self.ttl,
        }


_VertexTypeInputOptional = TypedDict("_VertexTypeInputOptional", {
    "properties": "Mapping[str, PropertyInput | Property] | None",
    "indexes": "Sequence[IndexInput | Index] | None",
    "ttl": "timedelta | str | None",
}, total=False)


class VertexTypeInput(_VertexTypeInputOptional):
    pass


_AssocAddRequestRequired = TypedDict("_AssocAddRequestRequired", {
    "from": "str",
    "type": "str",
    "to": "str",
}, total=True)


_AssocAddRequestOptional = TypedDict("_AssocAddRequestOptional", {
    "time": "datetime | str | None",
    "props": "Mapping[str, object] | None",
    "if_absent": "bool | None",
    "if_newer": "bool | None",
    "as_of": "datetime | str | None",
    "key": "str | None",
    "request_id": "str | None",
}, total=False)


class AssocAddRequest(_AssocAddRequestRequired, _AssocAddRequestOptional):
    pass


_AssocDeleteRequestRequired = TypedDict("_AssocDeleteRequestRequired", {
    "from": "str",
    "type": "str",
    "to": "str",
}, total=True)


_AssocDeleteRequestOptional = TypedDict("_AssocDeleteRequestOptional", {
    "time": "datetime | str | None",
    "if_newer": "bool | None",
    "as_of": "datetime | str | None",
    "key": "str | None",
    "request_id": "str | None",
}, total=False)


class AssocDeleteRequest(_AssocDeleteRequestRequired, _AssocDeleteRequestOptional):
    pass


_AssocDeleteRangeRequestRequired = TypedDict("_AssocDeleteRangeRequestRequired", {
    "from": "str",
    "type": "str",
}, total=True)


_AssocDeleteRangeRequestOptional = TypedDict("_AssocDeleteRangeRequestOptional", {
    "high": "datetime | str | None",
    "low": "datetime | str | None",
    "request_id": "str | None",
}, total=False)


class AssocDeleteRangeRequest(_AssocDeleteRangeRequestRequired, _AssocDeleteRangeRequestOptional):
    pass


_AssocChangeTypeRequestRequired = TypedDict("_AssocChangeTypeRequestRequired", {
    "from": "str",
    "type": "str",
    "to": "str",
    "new_type": "str",
}, total=True)


_AssocChangeTypeRequestOptional = TypedDict("_AssocChangeTypeRequestOptional", {
    "key": "str | None",
    "request_id": "str | None",
}, total=False)


class AssocChangeTypeRequest(_AssocChangeTypeRequestRequired, _AssocChangeTypeRequestOptional):
    pass


_AssocGetRequestRequired = TypedDict("_AssocGetRequestRequired", {
    "from": "str",
    "type": "str",
    "to": "Sequence[str]",
}, total=True)


_AssocGetRequestOptional = TypedDict("_AssocGetRequestOptional", {
    "high": "datetime | str | None",
    "low": "datetime | str | None",
    "key": "str | None",
    "after": "Sequence[str] | None",
    "strong": "bool | None",
}, total=False)


class AssocGetRequest(_AssocGetRequestRequired, _AssocGetRequestOptional):
    pass


_AssocRangeRequestRequired = TypedDict("_AssocRangeRequestRequired", {
    "from": "str",
    "type": "str",
}, total=True)


_AssocRangeRequestOptional = TypedDict("_AssocRangeRequestOptional", {
    "limit": "int | None",
    "offset": "int | None",
    "cursor": "str | None",
    "oldest_first": "bool | None",
    "where": "Where | None",
    "order_by": "str | None",
    "descending": "bool | None",
    "except": "Sequence[ListName] | None",
    "to_where": "Where | None",
    "include": "Include | None",
    "budget": "int | None",
    "after": "Sequence[str] | None",
    "strong": "bool | None",
}, total=False)


class AssocRangeRequest(_AssocRangeRequestRequired, _AssocRangeRequestOptional):
    pass


_AssocTimeRangeRequestRequired = TypedDict("_AssocTimeRangeRequestRequired", {
    "from": "str",
    "type": "str",
}, total=True)


_AssocTimeRangeRequestOptional = TypedDict("_AssocTimeRangeRequestOptional", {
    "high": "datetime | str | None",
    "low": "datetime | str | None",
    "limit": "int | None",
    "cursor": "str | None",
    "where": "Where | None",
    "except": "Sequence[ListName] | None",
    "to_where": "Where | None",
    "include": "Include | None",
    "budget": "int | None",
    "after": "Sequence[str] | None",
    "strong": "bool | None",
}, total=False)


class AssocTimeRangeRequest(_AssocTimeRangeRequestRequired, _AssocTimeRangeRequestOptional):
    pass


_AssocCountRequestRequired = TypedDict("_AssocCountRequestRequired", {
    "from": "str",
    "type": "str",
}, total=True)


_AssocCountRequestOptional = TypedDict("_AssocCountRequestOptional", {
    "where": "Where | None",
    "high": "datetime | str | None",
    "low": "datetime | str | None",
    "except": "Sequence[ListName] | None",
    "to_where": "Where | None",
    "budget": "int | None",
    "after": "Sequence[str] | None",
    "strong": "bool | None",
}, total=False)


class AssocCountRequest(_AssocCountRequestRequired, _AssocCountRequestOptional):
    pass


_AssocUpdateRequestRequired = TypedDict("_AssocUpdateRequestRequired", {
    "from": "str",
    "type": "str",
    "to": "str",
}, total=True)


_AssocUpdateRequestOptional = TypedDict("_AssocUpdateRequestOptional", {
    "props": "Mapping[str, object] | None",
    "increment": "Mapping[str, float] | None",
    "time": "datetime | str | None",
    "key": "str | None",
    "request_id": "str | None",
}, total=False)


class AssocUpdateRequest(_AssocUpdateRequestRequired, _AssocUpdateRequestOptional):
    pass


_AssocIntersectRequestRequired = TypedDict("_AssocIntersectRequestRequired", {
    "lists": "Sequence[ListName]",
}, total=True)


_AssocIntersectRequestOptional = TypedDict("_AssocIntersectRequestOptional", {
    "limit": "int | None",
    "cursor": "str | None",
    "except": "Sequence[ListName] | None",
    "to_where": "Where | None",
    "include": "Include | None",
    "budget": "int | None",
    "count": "bool | None",
    "after": "Sequence[str] | None",
    "strong": "bool | None",
}, total=False)


class AssocIntersectRequest(_AssocIntersectRequestRequired, _AssocIntersectRequestOptional):
    pass


_AssocUnionRequestRequired = TypedDict("_AssocUnionRequestRequired", {
    "lists": "Sequence[ListName]",
}, total=True)


_AssocUnionRequestOptional = TypedDict("_AssocUnionRequestOptional", {
    "limit": "int | None",
    "cursor": "str | None",
    "except": "Sequence[ListName] | None",
    "to_where": "Where | None",
    "include": "Include | None",
    "budget": "int | None",
    "count": "bool | None",
    "after": "Sequence[str] | None",
    "strong": "bool | None",
}, total=False)


class AssocUnionRequest(_AssocUnionRequestRequired, _AssocUnionRequestOptional):
    pass


_AssocDifferenceRequestRequired = TypedDict("_AssocDifferenceRequestRequired", {
    "lists": "Sequence[ListName]",
}, total=True)


_AssocDifferenceRequestOptional = TypedDict("_AssocDifferenceRequestOptional", {
    "limit": "int | None",
    "cursor": "str | None",
    "except": "Sequence[ListName] | None",
    "to_where": "Where | None",
    "include": "Include | None",
    "budget": "int | None",
    "count": "bool | None",
    "after": "Sequence[str] | None",
    "strong": "bool | None",
}, total=False)


class AssocDifferenceRequest(_AssocDifferenceRequestRequired, _AssocDifferenceRequestOptional):
    pass


_AssocFeedRequestRequired = TypedDict("_AssocFeedRequestRequired", {
    "from": "str",
    "via": "str",
    "type": "str",
}, total=True)


_AssocFeedRequestOptional = TypedDict("_AssocFeedRequestOptional", {
    "high": "datetime | str | None",
    "low": "datetime | str | None",
    "where": "Where | None",
    "limit": "int | None",
    "cursor": "str | None",
    "except_via": "Sequence[ListName] | None",
    "except": "Sequence[ListName] | None",
    "to_where": "Where | None",
    "include": "Include | None",
    "budget": "int | None",
    "after": "Sequence[str] | None",
    "strong": "bool | None",
}, total=False)


class AssocFeedRequest(_AssocFeedRequestRequired, _AssocFeedRequestOptional):
    pass


_AssocTopRequestRequired = TypedDict("_AssocTopRequestRequired", {
    "type": "str",
}, total=True)


_AssocTopRequestOptional = TypedDict("_AssocTopRequestOptional", {
    "window": "timedelta | str | None",
    "limit": "int | None",
    "after": "Sequence[str] | None",
    "strong": "bool | None",
}, total=False)


class AssocTopRequest(_AssocTopRequestRequired, _AssocTopRequestOptional):
    pass


_ObjectAddRequestRequired = TypedDict("_ObjectAddRequestRequired", {
    "type": "str",
}, total=True)


_ObjectAddRequestOptional = TypedDict("_ObjectAddRequestOptional", {
    "id": "str | None",
    "props": "Mapping[str, object] | None",
    "replace": "bool | None",
    "request_id": "str | None",
}, total=False)


class ObjectAddRequest(_ObjectAddRequestRequired, _ObjectAddRequestOptional):
    pass


_ObjectGetRequestRequired = TypedDict("_ObjectGetRequestRequired", {
    "id": "str",
}, total=True)


_ObjectGetRequestOptional = TypedDict("_ObjectGetRequestOptional", {
    "after": "Sequence[str] | None",
    "strong": "bool | None",
}, total=False)


class ObjectGetRequest(_ObjectGetRequestRequired, _ObjectGetRequestOptional):
    pass


_ObjectUpdateRequestRequired = TypedDict("_ObjectUpdateRequestRequired", {
    "id": "str",
}, total=True)


_ObjectUpdateRequestOptional = TypedDict("_ObjectUpdateRequestOptional", {
    "props": "Mapping[str, object] | None",
    "increment": "Mapping[str, float] | None",
    "request_id": "str | None",
}, total=False)


class ObjectUpdateRequest(_ObjectUpdateRequestRequired, _ObjectUpdateRequestOptional):
    pass


_ObjectDeleteRequestRequired = TypedDict("_ObjectDeleteRequestRequired", {
    "id": "str",
}, total=True)


_ObjectDeleteRequestOptional = TypedDict("_ObjectDeleteRequestOptional", {
    "request_id": "str | None",
}, total=False)


class ObjectDeleteRequest(_ObjectDeleteRequestRequired, _ObjectDeleteRequestOptional):
    pass


_ObjectHideRequestRequired = TypedDict("_ObjectHideRequestRequired", {
    "id": "str",
}, total=True)


_ObjectHideRequestOptional = TypedDict("_ObjectHideRequestOptional", {
    "request_id": "str | None",
}, total=False)


class ObjectHideRequest(_ObjectHideRequestRequired, _ObjectHideRequestOptional):
    pass


_ObjectUnhideRequestRequired = TypedDict("_ObjectUnhideRequestRequired", {
    "id": "str",
}, total=True)


_ObjectUnhideRequestOptional = TypedDict("_ObjectUnhideRequestOptional", {
    "request_id": "str | None",
}, total=False)


class ObjectUnhideRequest(_ObjectUnhideRequestRequired, _ObjectUnhideRequestOptional):
    pass


_ObjectPurgeRequestRequired = TypedDict("_ObjectPurgeRequestRequired", {
    "id": "str",
}, total=True)


_ObjectPurgeRequestOptional = TypedDict("_ObjectPurgeRequestOptional", {
    "request_id": "str | None",
}, total=False)


class ObjectPurgeRequest(_ObjectPurgeRequestRequired, _ObjectPurgeRequestOptional):
    pass


_ObjectFindRequestRequired = TypedDict("_ObjectFindRequestRequired", {
    "type": "str",
}, total=True)


_ObjectFindRequestOptional = TypedDict("_ObjectFindRequestOptional", {
    "where": "Where | None",
    "order_by": "str | None",
    "descending": "bool | None",
    "limit": "int | None",
    "cursor": "str | None",
    "scan": "bool | None",
    "after": "Sequence[str] | None",
    "strong": "bool | None",
}, total=False)


class ObjectFindRequest(_ObjectFindRequestRequired, _ObjectFindRequestOptional):
    pass


_TraverseRequestRequired = TypedDict("_TraverseRequestRequired", {
    "start": "Sequence[str]",
}, total=True)


_TraverseRequestOptional = TypedDict("_TraverseRequestOptional", {
    "steps": "Sequence[Step] | None",
    "return": "str | None",
    "limit": "int | None",
    "budget": "int | None",
    "timeout": "timedelta | str | None",
    "after": "Sequence[str] | None",
    "strong": "bool | None",
}, total=False)


class TraverseRequest(_TraverseRequestRequired, _TraverseRequestOptional):
    pass


_ShortestPathRequestRequired = TypedDict("_ShortestPathRequestRequired", {
    "from": "str",
    "to": "str",
}, total=True)


_ShortestPathRequestOptional = TypedDict("_ShortestPathRequestOptional", {
    "out": "Sequence[str] | None",
    "in": "Sequence[str] | None",
    "both": "Sequence[str] | None",
    "where": "Where | None",
    "newest": "int | None",
    "high": "datetime | str | None",
    "low": "datetime | str | None",
    "max_depth": "int | None",
    "budget": "int | None",
    "timeout": "timedelta | str | None",
    "after": "Sequence[str] | None",
    "strong": "bool | None",
}, total=False)


class ShortestPathRequest(_ShortestPathRequestRequired, _ShortestPathRequestOptional):
    pass


_GremlinRequestRequired = TypedDict("_GremlinRequestRequired", {
    "query": "str",
}, total=True)


_GremlinRequestOptional = TypedDict("_GremlinRequestOptional", {
    "bindings": "Mapping[str, object] | None",
    "text": "bool | None",
    "budget": "int | None",
    "timeout": "timedelta | str | None",
    "after": "Sequence[str] | None",
    "strong": "bool | None",
}, total=False)


class GremlinRequest(_GremlinRequestRequired, _GremlinRequestOptional):
    pass


class BatchCall(TypedDict, total=False):
    """One call of a batch, under its name."""

    assoc_add: AssocAddRequest
    assoc_delete: AssocDeleteRequest
    assoc_delete_range: AssocDeleteRangeRequest
    assoc_change_type: AssocChangeTypeRequest
    assoc_get: AssocGetRequest
    assoc_range: AssocRangeRequest
    assoc_time_range: AssocTimeRangeRequest
    assoc_count: AssocCountRequest
    assoc_update: AssocUpdateRequest
    assoc_intersect: AssocIntersectRequest
    assoc_union: AssocUnionRequest
    assoc_difference: AssocDifferenceRequest
    assoc_feed: AssocFeedRequest
    assoc_top: AssocTopRequest
    object_add: ObjectAddRequest
    object_get: ObjectGetRequest
    object_update: ObjectUpdateRequest
    object_delete: ObjectDeleteRequest
    object_hide: ObjectHideRequest
    object_unhide: ObjectUnhideRequest
    object_purge: ObjectPurgeRequest
    object_find: ObjectFindRequest
    traverse: TraverseRequest
    shortest_path: ShortestPathRequest
    gremlin: GremlinRequest


BatchResult: TypeAlias = (
    TaographError
    | AssocAddResponse
    | AssocDeleteResponse
    | AssocDeleteRangeResponse
    | AssocChangeTypeResponse
    | AssocGetResponse
    | AssocPage
    | AssocCountResponse
    | AssocUpdateResponse
    | AssocIntersectResponse
    | AssocUnionResponse
    | AssocDifferenceResponse
    | Ranked
    | ObjectAddResponse
    | ObjectGetResponse
    | ObjectUpdateResponse
    | ObjectDeleteResponse
    | ObjectHideResponse
    | ObjectUnhideResponse
    | ObjectPurgeResponse
    | ObjectPage
    | Traversed
    | ShortestPathResponse
    | GremlinResult
)

_RESULTS: dict[str, Callable[[Reply], BatchResult]] = {
    "assoc_add": AssocAddResponse._from_json,
    "assoc_delete": AssocDeleteResponse._from_json,
    "assoc_delete_range": AssocDeleteRangeResponse._from_json,
    "assoc_change_type": AssocChangeTypeResponse._from_json,
    "assoc_get": AssocGetResponse._from_json,
    "assoc_range": AssocPage._from_json,
    "assoc_time_range": AssocPage._from_json,
    "assoc_count": AssocCountResponse._from_json,
    "assoc_update": AssocUpdateResponse._from_json,
    "assoc_intersect": AssocIntersectResponse._from_json,
    "assoc_union": AssocUnionResponse._from_json,
    "assoc_difference": AssocDifferenceResponse._from_json,
    "assoc_feed": AssocPage._from_json,
    "assoc_top": Ranked._from_json,
    "object_add": ObjectAddResponse._from_json,
    "object_get": ObjectGetResponse._from_json,
    "object_update": ObjectUpdateResponse._from_json,
    "object_delete": ObjectDeleteResponse._from_json,
    "object_hide": ObjectHideResponse._from_json,
    "object_unhide": ObjectUnhideResponse._from_json,
    "object_purge": ObjectPurgeResponse._from_json,
    "object_find": ObjectPage._from_json,
    "traverse": Traversed._from_json,
    "shortest_path": ShortestPathResponse._from_json,
    "gremlin": GremlinResult._from_json,
}
