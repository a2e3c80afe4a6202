// Code generated from the table in internal/calls. DO NOT EDIT.

import type { TaographError } from "../error";
import type { Duration, Json, Props, Time, Where } from "../values";

export interface AssocAddRequest {
  from: string;
  type: string;
  to: string;
  time?: Time | Date | undefined;
  props?: object | undefined;
  if_absent?: boolean | undefined;
  if_newer?: boolean | undefined;
  as_of?: Time | Date | undefined;
  key?: string | undefined;
  request_id?: string | undefined;
}

export interface AssocDeleteRequest {
  from: string;
  type: string;
  to: string;
  time?: Time | Date | undefined;
  if_newer?: boolean | undefined;
  as_of?: Time | Date | undefined;
  key?: string | undefined;
  request_id?: string | undefined;
}

export interface AssocDeleteRangeRequest {
  from: string;
  type: string;
  high?: Time | Date | undefined;
  low?: Time | Date | undefined;
  request_id?: string | undefined;
}

export interface AssocChangeTypeRequest {
  from: string;
  type: string;
  to: string;
  new_type: string;
  key?: string | undefined;
  request_id?: string | undefined;
}

export interface AssocGetRequest {
  from: string;
  type: string;
  to: readonly string[];
  high?: Time | Date | undefined;
  low?: Time | Date | undefined;
  key?: string | undefined;
  after?: readonly string[] | undefined;
  strong?: boolean | undefined;
}

export interface AssocRangeRequest {
  from: string;
  type: string;
  limit?: number | undefined;
  offset?: number | undefined;
  cursor?: string | undefined;
  oldest_first?: boolean | undefined;
  where?: Where | undefined;
  order_by?: string | undefined;
  descending?: boolean | undefined;
  except?: readonly ListName[] | undefined;
  to_where?: Where | undefined;
  include?: Include | undefined;
  budget?: number | undefined;
  after?: readonly string[] | undefined;
  strong?: boolean | undefined;
}

export interface AssocTimeRangeRequest {
  from: string;
  type: string;
  high?: Time | Date | undefined;
  low?: Time | Date | undefined;
  limit?: number | undefined;
  cursor?: string | undefined;
  where?: Where | undefined;
  except?: readonly ListName[] | undefined;
  to_where?: Where | undefined;
  include?: Include | undefined;
  budget?: number | undefined;
  after?: readonly string[] | undefined;
  strong?: boolean | undefined;
}

export interface AssocCountRequest {
  from: string;
  type: string;
  where?: Where | undefined;
  high?: Time | Date | undefined;
  low?: Time | Date | undefined;
  except?: readonly ListName[] | undefined;
  to_where?: Where | undefined;
  budget?: number | undefined;
  after?: readonly string[] | undefined;
  strong?: boolean | undefined;
}

export interface AssocUpdateRequest {
  from: string;
  type: string;
  to: string;
  props?: object | undefined;
  increment?: Readonly<Record<string, number | bigint>> | undefined;
  time?: Time | Date | undefined;
  key?: string | undefined;
  request_id?: string | undefined;
}

export interface AssocIntersectRequest {
  lists: readonly ListName[];
  limit?: number | undefined;
  cursor?: string | undefined;
  except?: readonly ListName[] | undefined;
  to_where?: Where | undefined;
  include?: Include | undefined;
  budget?: number | undefined;
  count?: boolean | undefined;
  after?: readonly string[] | undefined;
  strong?: boolean | undefined;
}

export interface AssocUnionRequest {
  lists: readonly ListName[];
  limit?: number | undefined;
  cursor?: string | undefined;
  except?: readonly ListName[] | undefined;
  to_where?: Where | undefined;
  include?: Include | undefined;
  budget?: number | undefined;
  count?: boolean | undefined;
  after?: readonly string[] | undefined;
  strong?: boolean | undefined;
}

export interface AssocDifferenceRequest {
  lists: readonly ListName[];
  limit?: number | undefined;
  cursor?: string | undefined;
  except?: readonly ListName[] | undefined;
  to_where?: Where | undefined;
  include?: Include | undefined;
  budget?: number | undefined;
  count?: boolean | undefined;
  after?: readonly string[] | undefined;
  strong?: boolean | undefined;
}

export interface AssocFeedRequest {
  from: string;
  via: string;
  type: string;
  high?: Time | Date | undefined;
  low?: Time | Date | undefined;
  where?: Where | undefined;
  limit?: number | undefined;
  cursor?: string | undefined;
  except_via?: readonly ListName[] | undefined;
  except?: readonly ListName[] | undefined;
  to_where?: Where | undefined;
  include?: Include | undefined;
  budget?: number | undefined;
  after?: readonly string[] | undefined;
  strong?: boolean | undefined;
}

export interface AssocTopRequest {
  type: string;
  window?: Duration | undefined;
  limit?: number | undefined;
  after?: readonly string[] | undefined;
  strong?: boolean | undefined;
}

export interface ObjectAddRequest {
  id?: string | undefined;
  type: string;
  props?: object | undefined;
  replace?: boolean | undefined;
  request_id?: string | undefined;
}

export interface ObjectGetRequest {
  id: string;
  after?: readonly string[] | undefined;
  strong?: boolean | undefined;
}

export interface ObjectUpdateRequest {
  id: string;
  props?: object | undefined;
  increment?: Readonly<Record<string, number | bigint>> | undefined;
  request_id?: string | undefined;
}

export interface ObjectDeleteRequest {
  id: string;
  request_id?: string | undefined;
}

export interface ObjectHideRequest {
  id: string;
  request_id?: string | undefined;
}

export interface ObjectUnhideRequest {
  id: string;
  request_id?: string | undefined;
}

export interface ObjectPurgeRequest {
  id: string;
  request_id?: string | undefined;
}

export interface ObjectFindRequest {
  type: string;
  where?: Where | undefined;
  order_by?: string | undefined;
  descending?: boolean | undefined;
  limit?: number | undefined;
  cursor?: string | undefined;
  scan?: boolean | undefined;
  after?: readonly string[] | undefined;
  strong?: boolean | undefined;
}

export interface TraverseRequest {
  start: readonly string[];
  steps?: readonly Step[] | undefined;
  return?: string | undefined;
  limit?: number | undefined;
  budget?: number | undefined;
  timeout?: Duration | undefined;
  after?: readonly string[] | undefined;
  strong?: boolean | undefined;
}

export interface ShortestPathRequest {
  from: string;
  to: string;
  out?: readonly string[] | undefined;
  in?: readonly string[] | undefined;
  both?: readonly string[] | undefined;
  where?: Where | undefined;
  newest?: number | undefined;
  high?: Time | Date | undefined;
  low?: Time | Date | undefined;
  max_depth?: number | undefined;
  budget?: number | undefined;
  timeout?: Duration | undefined;
  after?: readonly string[] | undefined;
  strong?: boolean | undefined;
}

export interface GremlinRequest {
  query: string;
  bindings?: object | undefined;
  text?: boolean | undefined;
  budget?: number | undefined;
  timeout?: Duration | undefined;
  after?: readonly string[] | undefined;
  strong?: boolean | undefined;
}

export interface BatchRequest {
  calls: readonly BatchCall[];
  atomic?: boolean | undefined;
  require?: readonly Requirement[] | undefined;
  request_id?: string | undefined;
  after?: readonly string[] | undefined;
  strong?: boolean | undefined;
}

export interface SchemaApplyRequest {
  vertices?: Record<string, VertexTypeInput> | undefined;
  edges?: Record<string, EdgeTypeInput> | undefined;
}

export interface IndexDropRequest {
  type: string;
  index: string;
}

export interface TypeDropRequest {
  type: string;
  kind?: string | undefined;
}

export interface TypeRenameRequest {
  type: string;
  new_name: string;
  kind?: string | undefined;
}

export interface JobWaitRequest {
  id: string;
}

export interface JobCancelRequest {
  id: string;
}

export interface LoadBeginRequest {
  type: string;
  edges?: number | undefined;
  as_of?: Time | Date | undefined;
}

export interface LoadPartRequest {
  job: string;
  number: number;
  halves: Uint8Array;
}

export interface LoadEndRequest {
  job: string;
  abandon?: boolean | undefined;
}

export interface WatchRequest {
  after?: string | readonly string[] | undefined;
  since?: Time | Date | undefined;
  types?: readonly string[] | undefined;
}

export interface ObjectExportRequest {
  id: string;
  private?: boolean | undefined;
}

export interface ExportGraphRequest {
  tags?: boolean | undefined;
}

export interface ExportEdgesRequest {
  type: string;
  id?: string | undefined;
  hidden?: boolean | undefined;
}

export interface TenantCreateRequest {
  name: string;
  shards?: number | undefined;
  databases?: readonly string[] | undefined;
}

export interface TenantExtendRequest {
  name: string;
  database: string;
  shards?: number | undefined;
}

export interface TenantMoveRequest {
  name: string;
  number?: number | undefined;
  database?: string | undefined;
  shards?: number | undefined;
  repoint?: boolean | undefined;
  cancel?: boolean | undefined;
}

export interface TenantSetRequest {
  name: string;
  reads_per_second?: number | undefined;
  writes_per_second?: number | undefined;
  stored_bytes?: number | undefined;
  connections?: number | undefined;
  cache_bytes?: number | undefined;
}

export interface TenantRouteRequest {
  name: string;
  type?: string | undefined;
  cluster?: string | undefined;
}

export interface TenantSuspendRequest {
  name: string;
}

export interface TenantResumeRequest {
  name: string;
}

export interface TenantDeleteRequest {
  name: string;
}

export interface KeyCreateRequest {
  role: string;
  tenant?: string | undefined;
  name?: string | undefined;
  expires?: Time | Date | undefined;
}

export interface KeyListRequest {
  tenant?: string | undefined;
}

export interface KeyRevokeRequest {
  id: string;
}

export interface LimitsSetRequest {
  queries?: number | undefined;
  queue?: number | undefined;
  wait_ms?: number | undefined;
  edge_queue?: number | undefined;
  log_retention_ms?: number | undefined;
}

export interface CatalogDefineTypesRequest {
  enumDefs?: readonly EnumDefInput[] | undefined;
  structDefs?: readonly StructDefInput[] | undefined;
  classificationDefs?: readonly ClassificationDefInput[] | undefined;
  entityDefs?: readonly EntityDefInput[] | undefined;
  relationshipDefs?: readonly RelationshipDefInput[] | undefined;
  mode?: string | undefined;
  patches?: readonly TypePatch[] | undefined;
}

export interface CatalogDropTypesRequest {
  names: readonly string[];
}

export interface CatalogUpsertRequest {
  entities: readonly EntityInput[];
  partial?: boolean | undefined;
  createOnly?: boolean | undefined;
  classifications?: string | undefined;
  import?: boolean | undefined;
  keepAnnotations?: boolean | undefined;
  sync?: boolean | undefined;
}

export interface CatalogGetRequest {
  refs: readonly EntityRefInput[];
  skipMissing?: boolean | undefined;
  headers?: boolean | undefined;
  children?: string | undefined;
  noRelationships?: boolean | undefined;
  mostRelated?: number | undefined;
}

export interface CatalogRelatedRequest {
  ref: EntityRefInput;
  attribute: string;
  attributes?: readonly string[] | undefined;
  offset?: number | undefined;
  limit?: number | undefined;
}

export interface CatalogDeleteRequest {
  refs: readonly EntityRefInput[];
}

export interface CatalogPurgeRequest {
  guids: readonly string[];
}

export interface CatalogLabelRequest {
  ref: EntityRefInput;
  clear?: boolean | undefined;
  add?: readonly string[] | undefined;
  remove?: readonly string[] | undefined;
}

export interface CatalogClassifyRequest {
  refs: readonly EntityRefInput[];
  add?: readonly ClassificationInput[] | undefined;
  update?: readonly ClassificationInput[] | undefined;
  put?: readonly ClassificationInput[] | undefined;
  remove?: readonly string[] | undefined;
}

export interface CatalogAuditRequest {
  guid: string;
  offset?: number | undefined;
  limit?: number | undefined;
}

export interface CatalogRelateRequest {
  relationships: readonly RelationshipInput[];
  update?: boolean | undefined;
}

export interface CatalogGetRelationshipRequest {
  guid: string;
}

export interface CatalogUnrelateRequest {
  guids: readonly string[];
}

export interface CatalogLineageRequest {
  ref: EntityRefInput;
  direction?: string | undefined;
  depth?: number | undefined;
  directOnly?: boolean | undefined;
  includeDeleted?: boolean | undefined;
  budget?: number | undefined;
  cursor?: string | undefined;
}

export interface CatalogSearchRequest {
  text?: string | undefined;
  types?: readonly string[] | undefined;
  exactTypes?: boolean | undefined;
  classification?: string | undefined;
  exactClassification?: boolean | undefined;
  label?: string | undefined;
  term?: string | undefined;
  where?: Filter | undefined;
  classificationWhere?: Filter | undefined;
  includeDeleted?: boolean | undefined;
  attributes?: readonly string[] | undefined;
  sortBy?: string | undefined;
  descending?: boolean | undefined;
  limit?: number | undefined;
  offset?: number | undefined;
  cursor?: string | undefined;
  countTo?: number | undefined;
}

export interface CatalogIngestRequest {
  events: readonly object[];
}

export interface Assoc {
  from: string;
  type: string;
  to: string;
  key?: string;
  time: Time;
  props: Props;
  update_time: Time;
  version: number;
  object?: GraphObject;
  counts?: Record<string, number>;
  linked?: boolean[];
}

export interface AssocAddResponse {
  token: string;
  created: boolean;
  key?: string;
}

export interface AssocChangeTypeResponse {
  token: string;
}

export interface AssocCountResponse {
  count: number;
}

export interface AssocDeleteRangeResponse {
  token: string;
  job?: string;
}

export interface AssocDeleteResponse {
  token: string;
  deleted: boolean;
}

export interface AssocDifferenceResponse {
  assocs?: Assoc[];
  next_cursor?: string;
  count?: number;
}

export interface AssocGetResponse {
  assocs: Assoc[];
}

export interface AssocIntersectResponse {
  assocs?: Assoc[];
  next_cursor?: string;
  count?: number;
}

export interface AssocPage {
  assocs: Assoc[];
  next_cursor: string;
}

export interface AssocUnionResponse {
  assocs?: Assoc[];
  next_cursor?: string;
  count?: number;
}

export interface AssocUpdateResponse {
  token: string;
  values?: Props;
}

export interface AttributeDef {
  name: string;
  typeName: string;
  isOptional: boolean;
  cardinality?: string;
  valuesMinCount: number;
  valuesMaxCount: number;
  isUnique: boolean;
  isIndexable: boolean;
  defaultValue?: string;
  description?: string;
  displayName?: string;
  constraints?: Constraint[];
  options?: Record<string, string>;
}

export interface AttributeDefInput {
  name?: string | undefined;
  typeName?: string | undefined;
  isOptional?: boolean | undefined;
  cardinality?: string | undefined;
  valuesMinCount?: number | undefined;
  valuesMaxCount?: number | undefined;
  isUnique?: boolean | undefined;
  isIndexable?: boolean | undefined;
  defaultValue?: string | undefined;
  description?: string | undefined;
  displayName?: string | undefined;
  constraints?: readonly ConstraintInput[] | undefined;
  options?: Record<string, string> | undefined;
}

export interface AuditEvent {
  action: string;
  user: string;
  timestamp: number;
  names?: string[];
  before?: Props;
  after?: Props;
}

export interface AuditTrail {
  events: AuditEvent[];
  total: number;
}

export interface BackupInfo {
  time: Time;
  rows: number;
  bytes: number;
  token?: string;
}

export interface BatchResponse {
  results: (Responses[keyof Responses] | TaographError)[];
  token: string;
}

export interface CacheReport {
  caches: number;
  entries: number;
  problems: string[];
}

export interface Change {
  kind: string;
  assoc?: Assoc;
  object?: GraphObject;
  cause?: string;
  type?: string;
  new_name?: string;
}

export interface CheckReport {
  vertices: number;
  edges: number;
  problems: string[];
}

export interface Classification {
  typeName: string;
  attributes?: Props;
  propagate?: boolean;
  propagateIndirect?: boolean;
  removePropagationsOnEntityDelete?: boolean;
  validityPeriods?: Period[];
  entityGuid?: string;
  entityStatus?: string;
}

export interface ClassificationInput {
  typeName?: string | undefined;
  attributes?: object | undefined;
  propagate?: boolean | undefined;
  propagateIndirect?: boolean | undefined;
  removePropagationsOnEntityDelete?: boolean | undefined;
  validityPeriods?: readonly PeriodInput[] | undefined;
  entityGuid?: string | undefined;
  entityStatus?: string | undefined;
}

export interface ClassificationDef {
  name: string;
  description?: string;
  typeVersion?: string;
  serviceType?: string;
  options?: Record<string, string>;
  category?: string;
  guid?: string;
  version?: number;
  createdBy?: string;
  updatedBy?: string;
  createTime?: number;
  updateTime?: number;
  attributeDefs: AttributeDef[];
  superTypes: string[];
  entityTypes: string[];
  subTypes: string[];
}

export interface ClassificationDefInput {
  name?: string | undefined;
  description?: string | undefined;
  typeVersion?: string | undefined;
  serviceType?: string | undefined;
  options?: Record<string, string> | undefined;
  category?: string | undefined;
  guid?: string | undefined;
  version?: number | undefined;
  createdBy?: string | undefined;
  updatedBy?: string | undefined;
  createTime?: number | undefined;
  updateTime?: number | undefined;
  attributeDefs?: readonly AttributeDefInput[] | undefined;
  superTypes?: readonly string[] | undefined;
  entityTypes?: readonly string[] | undefined;
  subTypes?: readonly string[] | undefined;
}

export interface ClusterNode {
  addr: string;
  role: string;
  cluster: string;
  zone: string;
  state: string;
  started: Time;
  leads: number;
  follows: number;
  reads: number;
  writes: number;
  hits: number;
  misses: number;
  queries: number;
  cache_bytes: number;
  log_lag_seconds: number;
}

export interface ClusterStatus {
  self: string;
  shards: number;
  nodes: ClusterNode[];
  tenants: PlacedTenant[];
  problems: string[];
}

export interface Commit {
  token: string;
  time: Time;
  changes: Change[];
}

export interface Constraint {
  type: string;
  params?: Props;
}

export interface ConstraintInput {
  type?: string | undefined;
  params?: object | undefined;
}

export interface EdgeType {
  inverse?: string;
  symmetric?: boolean;
  one_way?: boolean;
  tombstones?: Duration;
  multiplicity?: string;
  from?: string;
  to?: string;
  properties?: Record<string, Property>;
  filters?: string[];
  databases?: number[];
  ttl?: Duration;
  keep_newest?: number;
  owns?: boolean;
  private?: boolean;
  rankings?: Ranking[];
}

export interface EdgeTypeInput {
  inverse?: string | undefined;
  symmetric?: boolean | undefined;
  one_way?: boolean | undefined;
  tombstones?: Duration | undefined;
  multiplicity?: string | undefined;
  from?: string | undefined;
  to?: string | undefined;
  properties?: Record<string, PropertyInput> | undefined;
  filters?: readonly string[] | undefined;
  databases?: readonly number[] | undefined;
  ttl?: Duration | undefined;
  keep_newest?: number | undefined;
  owns?: boolean | undefined;
  private?: boolean | undefined;
  rankings?: readonly RankingInput[] | undefined;
}

export interface EndDef {
  type: string;
  name: string;
  isContainer: boolean;
  cardinality: string;
  isLegacyAttribute: boolean;
  description?: string;
}

export interface EndDefInput {
  type?: string | undefined;
  name?: string | undefined;
  isContainer?: boolean | undefined;
  cardinality?: string | undefined;
  isLegacyAttribute?: boolean | undefined;
  description?: string | undefined;
}

export interface Entities {
  entities: Entity[];
  referredEntities: Record<string, Entity>;
  headers?: EntityHeader[];
}

export interface Entity {
  guid?: string;
  typeName: string;
  status?: string;
  attributes: Props;
  relationshipAttributes?: Record<string, EntityRef | EntityRef[] | null>;
  classifications?: Classification[];
  labels?: string[];
  customAttributes?: Record<string, string>;
  businessAttributes?: Props;
  meanings?: Meaning[];
  aliases?: string[];
  isIncomplete: boolean;
  createdBy?: string;
  updatedBy?: string;
  createTime?: number;
  updateTime?: number;
  version: number;
  relatedCounts?: Record<string, number>;
}

export interface EntityInput {
  guid?: string | undefined;
  typeName?: string | undefined;
  status?: string | undefined;
  attributes?: object | undefined;
  relationshipAttributes?: Record<string, EntityRefInput | readonly EntityRefInput[] | null> | undefined;
  classifications?: readonly ClassificationInput[] | undefined;
  labels?: readonly string[] | undefined;
  customAttributes?: Record<string, string> | undefined;
  businessAttributes?: object | undefined;
  meanings?: readonly MeaningInput[] | undefined;
  aliases?: readonly string[] | undefined;
  isIncomplete?: boolean | undefined;
  createdBy?: string | undefined;
  updatedBy?: string | undefined;
  createTime?: number | undefined;
  updateTime?: number | undefined;
  version?: number | undefined;
  relatedCounts?: Record<string, number> | undefined;
}

export interface EntityDef {
  name: string;
  description?: string;
  typeVersion?: string;
  serviceType?: string;
  options?: Record<string, string>;
  category?: string;
  guid?: string;
  version?: number;
  createdBy?: string;
  updatedBy?: string;
  createTime?: number;
  updateTime?: number;
  attributeDefs: AttributeDef[];
  superTypes: string[];
  subTypes: string[];
  relationshipAttributeDefs: RelationshipAttributeDef[];
}

export interface EntityDefInput {
  name?: string | undefined;
  description?: string | undefined;
  typeVersion?: string | undefined;
  serviceType?: string | undefined;
  options?: Record<string, string> | undefined;
  category?: string | undefined;
  guid?: string | undefined;
  version?: number | undefined;
  createdBy?: string | undefined;
  updatedBy?: string | undefined;
  createTime?: number | undefined;
  updateTime?: number | undefined;
  attributeDefs?: readonly AttributeDefInput[] | undefined;
  superTypes?: readonly string[] | undefined;
  subTypes?: readonly string[] | undefined;
  relationshipAttributeDefs?: readonly RelationshipAttributeDefInput[] | undefined;
}

export interface EntityHeader {
  guid: string;
  typeName: string;
  status: string;
  displayText: string;
  attributes: Props;
  classificationNames: string[];
  labels: string[];
  isIncomplete: boolean;
  classifications?: Classification[];
  meaningNames?: string[];
  meanings?: Meaning[];
}

export interface EntityRef {
  guid?: string;
  typeName?: string;
  qualifiedName?: string;
  uniqueAttributes?: Props;
  relationshipType?: string;
  relationshipAttributes?: Struct;
  relationshipGuid?: string;
  relationshipStatus?: string;
  entityStatus?: string;
  displayText?: string;
}

export interface EntityRefInput {
  guid?: string | undefined;
  typeName?: string | undefined;
  qualifiedName?: string | undefined;
  uniqueAttributes?: object | undefined;
  relationshipType?: string | undefined;
  relationshipAttributes?: StructInput | undefined;
  relationshipGuid?: string | undefined;
  relationshipStatus?: string | undefined;
  entityStatus?: string | undefined;
  displayText?: string | undefined;
}

export interface EnumDef {
  name: string;
  description?: string;
  typeVersion?: string;
  serviceType?: string;
  options?: Record<string, string>;
  category?: string;
  guid?: string;
  version?: number;
  createdBy?: string;
  updatedBy?: string;
  createTime?: number;
  updateTime?: number;
  elementDefs: EnumElement[];
  defaultValue?: string;
}

export interface EnumDefInput {
  name?: string | undefined;
  description?: string | undefined;
  typeVersion?: string | undefined;
  serviceType?: string | undefined;
  options?: Record<string, string> | undefined;
  category?: string | undefined;
  guid?: string | undefined;
  version?: number | undefined;
  createdBy?: string | undefined;
  updatedBy?: string | undefined;
  createTime?: number | undefined;
  updateTime?: number | undefined;
  elementDefs?: readonly EnumElementInput[] | undefined;
  defaultValue?: string | undefined;
}

export interface EnumElement {
  value: string;
  description?: string;
  ordinal: number;
}

export interface EnumElementInput {
  value?: string | undefined;
  description?: string | undefined;
  ordinal?: number | undefined;
}

export interface Filter {
  attribute?: string | undefined;
  operator?: string | undefined;
  value?: string | undefined;
  all?: readonly Filter[] | undefined;
  any?: readonly Filter[] | undefined;
}

export interface Flow {
  fromEntityId: string;
  toEntityId: string;
  relationshipId: string;
  indirect?: boolean;
}

export interface GraphElement {
  object?: GraphObject;
  assoc?: Assoc;
  hidden?: boolean;
  deleted?: boolean;
  tags?: string;
}

export interface GraphObject {
  id: string;
  type: string;
  props: Props;
  version: number;
}

export interface GremlinResult {
  results: Json[];
  token?: string;
}

export interface Has {
  type?: string | undefined;
  where?: Where | undefined;
}

export interface IDCount {
  id: string;
  count: number;
}

export interface Include {
  object?: boolean | undefined;
  counts?: readonly string[] | undefined;
  linked?: readonly ListName[] | undefined;
}

export interface Index {
  name: string;
  on: string[];
  unique?: boolean;
  ordered?: boolean;
  fold_case?: boolean;
}

export interface IndexInput {
  name: string;
  on: readonly string[];
  unique?: boolean | undefined;
  ordered?: boolean | undefined;
  fold_case?: boolean | undefined;
}

export interface IngestWarning {
  index: number;
  message: string;
}

export interface Ingested {
  accepted: number;
  refused: Refusal[];
  warnings?: IngestWarning[];
}

export interface Job {
  id: string;
  kind: string;
  target: string;
  state: string;
  scanned: number;
  changed: number;
  reason: string;
  created: Time;
  updated: Time;
}

export interface JobCancelResponse {
  job: Job;
}

export interface JobListResponse {
  jobs: Job[];
}

export interface JobWaitResponse {
  job: Job;
}

export interface Key {
  id: string;
  role: string;
  tenant?: string;
  name?: string;
  created: Time;
  expires?: Time;
  revoked?: Time;
  key?: string;
}

export interface KeyListResponse {
  keys: Key[];
}

export interface Limits {
  queries: number;
  queue: number;
  wait_ms: number;
  edge_queue: number;
  log_retention_ms?: number;
}

export interface LineageGraph {
  baseEntityGuid: string;
  lineageDirection: string;
  lineageDepth: number;
  guidEntityMap: Record<string, EntityHeader>;
  relations: Flow[];
  cut: boolean;
  nextCursor?: string;
}

export interface ListName {
  from: string;
  type: string;
}

export interface Load {
  job: string;
}

export interface Loaded {
  edges: number;
  token?: string;
}

export interface Matches {
  entities: EntityHeader[];
  count: number;
  exact: boolean;
  nextCursor: string;
}

export interface Meaning {
  termGuid: string;
  relationGuid: string;
  displayText: string;
}

export interface MeaningInput {
  termGuid?: string | undefined;
  relationGuid?: string | undefined;
  displayText?: string | undefined;
}

export interface MoveStatus {
  state: string;
  number: number;
  database: string;
  shards: number;
  started: Time;
  copied_bytes: number;
  verified_bytes: number;
  paused_ms: number;
  reason?: string;
}

export interface Mutations {
  created: EntityHeader[];
  updated: EntityHeader[];
  deleted: EntityHeader[];
  purged: EntityHeader[];
  guids: string[];
  guidAssignments: Record<string, string>;
}

export interface ObjectAddResponse {
  id: string;
  token: string;
}

export interface ObjectDeleteResponse {
  token: string;
  deleted: boolean;
  job?: string;
}

export interface ObjectGetResponse {
  object: GraphObject;
}

export interface ObjectHideResponse {
  token: string;
  job?: string;
}

export interface ObjectPage {
  objects: GraphObject[];
  next_cursor: string;
}

export interface ObjectPurgeResponse {
  token: string;
  deleted: boolean;
  job?: string;
}

export interface ObjectUnhideResponse {
  token: string;
  job?: string;
}

export interface ObjectUpdateResponse {
  token: string;
  values?: Props;
}

export interface Period {
  startTime?: string;
  endTime?: string;
  timeZone?: string;
}

export interface PeriodInput {
  startTime?: string | undefined;
  endTime?: string | undefined;
  timeZone?: string | undefined;
}

export interface PlacedTenant {
  name: string;
  leader: string;
  routes?: Record<string, string>;
}

export interface Property {
  type: string;
  cardinality?: string;
  required?: boolean;
}

export interface PropertyInput {
  type: string;
  cardinality?: string | undefined;
  required?: boolean | undefined;
}

export interface Quotas {
  reads_per_second: number;
  writes_per_second: number;
  stored_bytes: number;
  connections: number;
  cache_bytes: number;
}

export interface Rank {
  id: string;
  paths: number;
}

export interface Ranked {
  top: IDCount[];
  as_of: Time;
}

export interface Ranking {
  list: string;
  window?: Duration;
}

export interface RankingInput {
  list: string;
  window?: Duration | undefined;
}

export interface Refusal {
  index: number;
  reason: string;
}

export interface RelatedPage {
  refs: EntityRef[];
  headers: EntityHeader[];
  total: number;
}

export interface Relationship {
  guid?: string;
  typeName: string;
  end1: EntityRef;
  end2: EntityRef;
  attributes?: Props;
  propagateTags?: string;
  blockedPropagatedClassifications: Classification[];
  propagatedClassifications: Classification[];
  label?: string;
  status?: string;
  createTime?: number;
  updateTime?: number;
  version: number;
}

export interface RelationshipInput {
  guid?: string | undefined;
  typeName?: string | undefined;
  end1?: EntityRefInput | undefined;
  end2?: EntityRefInput | undefined;
  attributes?: object | undefined;
  propagateTags?: string | undefined;
  blockedPropagatedClassifications?: readonly ClassificationInput[] | undefined;
  propagatedClassifications?: readonly ClassificationInput[] | undefined;
  label?: string | undefined;
  status?: string | undefined;
  createTime?: number | undefined;
  updateTime?: number | undefined;
  version?: number | undefined;
}

export interface RelationshipAttributeDef {
  name: string;
  typeName: string;
  isOptional: boolean;
  cardinality?: string;
  valuesMinCount: number;
  valuesMaxCount: number;
  isUnique: boolean;
  isIndexable: boolean;
  defaultValue?: string;
  description?: string;
  displayName?: string;
  constraints?: Constraint[];
  options?: Record<string, string>;
  relationshipTypeName: string;
  isLegacyAttribute: boolean;
}

export interface RelationshipAttributeDefInput {
  name?: string | undefined;
  typeName?: string | undefined;
  isOptional?: boolean | undefined;
  cardinality?: string | undefined;
  valuesMinCount?: number | undefined;
  valuesMaxCount?: number | undefined;
  isUnique?: boolean | undefined;
  isIndexable?: boolean | undefined;
  defaultValue?: string | undefined;
  description?: string | undefined;
  displayName?: string | undefined;
  constraints?: readonly ConstraintInput[] | undefined;
  options?: Record<string, string> | undefined;
  relationshipTypeName?: string | undefined;
  isLegacyAttribute?: boolean | undefined;
}

export interface RelationshipDef {
  name: string;
  description?: string;
  typeVersion?: string;
  serviceType?: string;
  options?: Record<string, string>;
  category?: string;
  guid?: string;
  version?: number;
  createdBy?: string;
  updatedBy?: string;
  createTime?: number;
  updateTime?: number;
  attributeDefs: AttributeDef[];
  relationshipCategory: string;
  relationshipLabel?: string;
  propagateTags: string;
  endDef1: EndDef;
  endDef2: EndDef;
}

export interface RelationshipDefInput {
  name?: string | undefined;
  description?: string | undefined;
  typeVersion?: string | undefined;
  serviceType?: string | undefined;
  options?: Record<string, string> | undefined;
  category?: string | undefined;
  guid?: string | undefined;
  version?: number | undefined;
  createdBy?: string | undefined;
  updatedBy?: string | undefined;
  createTime?: number | undefined;
  updateTime?: number | undefined;
  attributeDefs?: readonly AttributeDefInput[] | undefined;
  relationshipCategory?: string | undefined;
  relationshipLabel?: string | undefined;
  propagateTags?: string | undefined;
  endDef1?: EndDefInput | undefined;
  endDef2?: EndDefInput | undefined;
}

export interface Relationships {
  relationships: Relationship[];
}

export interface Repeat {
  steps: readonly Step[];
  times?: number | undefined;
  emit?: boolean | undefined;
}

export interface Requirement {
  id?: string | undefined;
  from?: string | undefined;
  type?: string | undefined;
  to?: string | undefined;
  key?: string | undefined;
  absent?: boolean | undefined;
  version?: number | undefined;
  count_below?: number | undefined;
}

export interface Schema {
  vertices: Record<string, VertexType>;
  edges: Record<string, EdgeType>;
}

export interface SchemaApplyResponse {
  changes: string[];
}

export interface ShortestPathResponse {
  path: string[];
}

export interface Stats {
  vertices: Record<string, number>;
  edges: Record<string, number>;
}

export interface Step {
  out?: readonly string[] | undefined;
  in?: readonly string[] | undefined;
  both?: readonly string[] | undefined;
  where?: Where | undefined;
  newest?: number | undefined;
  high?: Time | Date | undefined;
  low?: Time | Date | undefined;
  has?: Has | undefined;
  dedup?: boolean | undefined;
  simple_path?: boolean | undefined;
  remember?: string | undefined;
  except?: string | ListName | undefined;
  limit?: number | undefined;
  repeat?: Repeat | undefined;
}

export interface Struct {
  typeName?: string;
  attributes?: Props;
}

export interface StructInput {
  typeName?: string | undefined;
  attributes?: object | undefined;
}

export interface StructDef {
  name: string;
  description?: string;
  typeVersion?: string;
  serviceType?: string;
  options?: Record<string, string>;
  category?: string;
  guid?: string;
  version?: number;
  createdBy?: string;
  updatedBy?: string;
  createTime?: number;
  updateTime?: number;
  attributeDefs: AttributeDef[];
}

export interface StructDefInput {
  name?: string | undefined;
  description?: string | undefined;
  typeVersion?: string | undefined;
  serviceType?: string | undefined;
  options?: Record<string, string> | undefined;
  category?: string | undefined;
  guid?: string | undefined;
  version?: number | undefined;
  createdBy?: string | undefined;
  updatedBy?: string | undefined;
  createTime?: number | undefined;
  updateTime?: number | undefined;
  attributeDefs?: readonly AttributeDefInput[] | undefined;
}

export interface Tenant {
  name: string;
  state: string;
  shards: number;
  databases: string[];
  created: Time;
  quotas: Quotas;
  routes?: Record<string, string>;
  move?: MoveStatus;
}

export interface TenantListResponse {
  tenants: Tenant[];
}

export interface Traversed {
  ids?: string[];
  paths?: string[][];
  ranks?: Rank[];
  count: number;
  visited: number;
}

export interface TypeChanged {
  token: string;
  job?: string;
  edge_names?: string[];
}

export interface TypeDefs {
  enumDefs: EnumDef[];
  structDefs: StructDef[];
  classificationDefs: ClassificationDef[];
  entityDefs: EntityDef[];
  relationshipDefs: RelationshipDef[];
}

export interface TypePatch {
  action?: string | undefined;
  typeName?: string | undefined;
  updateToVersion?: string | undefined;
  attributeDefs?: readonly AttributeDefInput[] | undefined;
  elementDefs?: readonly EnumElementInput[] | undefined;
  superTypes?: readonly string[] | undefined;
  typeDefOptions?: Record<string, string> | undefined;
  serviceType?: string | undefined;
  attributeName?: string | undefined;
  params?: object | undefined;
}

export interface Usage {
  tenant: Tenant;
  stored_bytes: number;
  cache_bytes: number;
  reads: number;
  writes: number;
  refused: number;
  hits: number;
  misses: number;
}

export interface VertexType {
  properties?: Record<string, Property>;
  indexes?: Index[];
  ttl?: Duration;
}

export interface VertexTypeInput {
  properties?: Record<string, PropertyInput> | undefined;
  indexes?: readonly IndexInput[] | undefined;
  ttl?: Duration | undefined;
}

/** The request of each call that a batch can hold. */
export interface Requests {
  assoc_add: AssocAddRequest;
  assoc_delete: AssocDeleteRequest;
  assoc_delete_range: AssocDeleteRangeRequest;
  assoc_change_type: AssocChangeTypeRequest;
  assoc_get: AssocGetRequest;
  assoc_range: AssocRangeRequest;
  assoc_time_range: AssocTimeRangeRequest;
  assoc_count: AssocCountRequest;
  assoc_update: AssocUpdateRequest;
  assoc_intersect: AssocIntersectRequest;
  assoc_union: AssocUnionRequest;
  assoc_difference: AssocDifferenceRequest;
  assoc_feed: AssocFeedRequest;
  assoc_top: AssocTopRequest;
  object_add: ObjectAddRequest;
  object_get: ObjectGetRequest;
  object_update: ObjectUpdateRequest;
  object_delete: ObjectDeleteRequest;
  object_hide: ObjectHideRequest;
  object_unhide: ObjectUnhideRequest;
  object_purge: ObjectPurgeRequest;
  object_find: ObjectFindRequest;
  traverse: TraverseRequest;
  shortest_path: ShortestPathRequest;
  gremlin: GremlinRequest;
}

/** The reply to each of those. */
export interface Responses {
  assoc_add: AssocAddResponse;
  assoc_delete: AssocDeleteResponse;
  assoc_delete_range: AssocDeleteRangeResponse;
  assoc_change_type: AssocChangeTypeResponse;
  assoc_get: AssocGetResponse;
  assoc_range: AssocPage;
  assoc_time_range: AssocPage;
  assoc_count: AssocCountResponse;
  assoc_update: AssocUpdateResponse;
  assoc_intersect: AssocIntersectResponse;
  assoc_union: AssocUnionResponse;
  assoc_difference: AssocDifferenceResponse;
  assoc_feed: AssocPage;
  assoc_top: Ranked;
  object_add: ObjectAddResponse;
  object_get: ObjectGetResponse;
  object_update: ObjectUpdateResponse;
  object_delete: ObjectDeleteResponse;
  object_hide: ObjectHideResponse;
  object_unhide: ObjectUnhideResponse;
  object_purge: ObjectPurgeResponse;
  object_find: ObjectPage;
  traverse: Traversed;
  shortest_path: ShortestPathResponse;
  gremlin: GremlinResult;
}

/** One call of a batch, under its name. */
export type BatchCall = { [Name in keyof Requests]: Record<Name, Requests[Name]> }[keyof Requests];

/** Refuses unknown fields, which a type that is inferred would let through. */
export type Known<Call> = {
  [Name in keyof Call]: Name extends keyof Requests ? Record<Exclude<keyof Call[Name], keyof Requests[Name]>, never> : never;
};

/** A batch of these calls. */
export interface BatchOf<Calls extends readonly BatchCall[]> extends Omit<BatchRequest, "calls"> {
  calls: Calls & { [I in keyof Calls]: Known<Calls[I]> };
}

export type ResponseTo<Call> = Call extends unknown ? Responses[keyof Call & keyof Responses] : never;

/** The reply to it, with the type of each result. */
export interface BatchResponseTo<Calls extends readonly BatchCall[], Failure> extends Omit<BatchResponse, "results"> {
  results: { -readonly [I in keyof Calls]: ResponseTo<Calls[I]> | Failure };
}
