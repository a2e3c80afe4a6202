# The built-in types, by service. Names, attributes and ends are those that Atlas's clients expect.
#
#   is    the supertypes
#   has   the attributes, as NAME or NAME:TYPE (a string by default), and then the marks
#         ! required, = unique, + indexable. Each indexed value costs a stored row.
#   ends  TYPE.NAME, and then: many; legacy; owns (a composition) or holds (an aggregation)

atlas_core:
  Referenceable: {about: Anything with a qualified name, has: qualifiedName!=}
  Asset:
    about: Something that people name and own
    is: Referenceable
    has: name!+ displayName description userDescription owner+
  DataSet: {about: Data that processes read and write, is: Asset}
  Infrastructure: {about: A machine or a service that data rests on, is: Asset}
  Path: {about: A place in a file system or an object store, is: DataSet}
  Process:
    about: Work that makes data sets from data sets
    is: Asset
    has: inputs:set<DataSet> outputs:set<DataSet>
  ProcessExecution: {about: One run of a process, is: Asset}
  ddl:
    about: A statement that changed a schema
    is: Referenceable
    has: queryText! execTime:date! userName!+ serviceType!
  __internal: {about: The root of the catalogue's own types}
  dataset_process_inputs:
    ends: [Process.inputs many legacy holds, DataSet.inputToProcesses many]
    tags: TWO_TO_ONE
    label: __Process.inputs
  process_dataset_outputs:
    ends: [Process.outputs many legacy holds, DataSet.outputFromProcesses many]
    tags: ONE_TO_TWO
    label: __Process.outputs

  AtlasGlossaryTermRelationshipStatus:
    values: {0: DRAFT, 1: ACTIVE, 2: DEPRECATED, 3: OBSOLETE, 99: OTHER}
  AtlasGlossaryTermAssignmentStatus:
    values: {0: DISCOVERED, 1: PROPOSED, 2: IMPORTED, 3: VALIDATED, 4: DEPRECATED, 5: OBSOLETE, 6: OTHER}
  AtlasGlossary:
    about: A vocabulary of terms and categories
    is: __internal
    has: qualifiedName!= name!+ shortDescription longDescription language usage additionalAttributes:map<string,string>
  AtlasGlossaryTerm:
    about: A word with an agreed meaning
    is: __internal
    has: qualifiedName!= name!+ shortDescription longDescription examples:array<string> abbreviation usage
      additionalAttributes:map<string,string>
  AtlasGlossaryCategory:
    about: A heading for terms
    is: __internal
    has: qualifiedName!= name!+ shortDescription longDescription additionalAttributes:map<string,string>
  AtlasGlossarySemanticAssignment:
    ends: [AtlasGlossaryTerm.assignedEntities many, Referenceable.meanings many]
    tags: ONE_TO_TWO
    has: description expression status:AtlasGlossaryTermRelationshipStatus confidence:int createdBy steward source
  AtlasGlossaryTermAnchor:
    ends: [AtlasGlossary.terms many owns, AtlasGlossaryTerm.anchor]
  AtlasGlossaryCategoryAnchor:
    ends: [AtlasGlossary.categories many owns, AtlasGlossaryCategory.anchor]
  AtlasGlossaryCategoryHierarchyLink:
    ends: [AtlasGlossaryCategory.childrenCategories many holds, AtlasGlossaryCategory.parentCategory]
  AtlasGlossaryTermCategorization:
    ends: [AtlasGlossaryCategory.terms many holds, AtlasGlossaryTerm.categories many]
    has: description status:AtlasGlossaryTermRelationshipStatus
  AtlasGlossaryRelatedTerm:
    ends: [AtlasGlossaryTerm.seeAlso many, AtlasGlossaryTerm.seeAlso many]
    has: &betweenTerms description expression status:AtlasGlossaryTermRelationshipStatus steward source
  AtlasGlossarySynonym:
    ends: [AtlasGlossaryTerm.synonyms many, AtlasGlossaryTerm.synonyms many]
    has: *betweenTerms
  AtlasGlossaryAntonym:
    ends: [AtlasGlossaryTerm.antonyms many, AtlasGlossaryTerm.antonyms many]
    has: *betweenTerms
  AtlasGlossaryPreferredTerm:
    ends: [AtlasGlossaryTerm.preferredTerms many, AtlasGlossaryTerm.preferredToTerms many]
    has: *betweenTerms
  AtlasGlossaryReplacementTerm:
    ends: [AtlasGlossaryTerm.replacedBy many, AtlasGlossaryTerm.replacementTerms many]
    has: *betweenTerms
  AtlasGlossaryTranslation:
    ends: [AtlasGlossaryTerm.translatedTerms many, AtlasGlossaryTerm.translationTerms many]
    has: *betweenTerms
  AtlasGlossaryIsARelationship:
    ends: [AtlasGlossaryTerm.classifies many, AtlasGlossaryTerm.isA many]
    has: *betweenTerms
  AtlasGlossaryValidValue:
    ends: [AtlasGlossaryTerm.validValuesFor many, AtlasGlossaryTerm.validValues many]
    has: *betweenTerms

taograph:
  dataset_column: {about: A column of a plain DataSet, is: Asset, has: "type position:int"}
  dataset_columns:
    about: The columns of a plain DataSet, which its subtypes do not inherit
    ends: [DataSet.columns many legacy owns, dataset_column.dataset legacy]
  column_derivation:
    about: The second column is computed from the first
    ends: [dataset_column.derivedColumns many, dataset_column.sourceColumns many]
    tags: ONE_TO_TWO
    has: indirect:boolean transformations:array<string> jobs:array<string>

hive:
  hive_principal_type:
    values: {1: USER, 2: ROLE, 3: GROUP}
  hive_order:
    struct: true
    has: order:int! col!
  hive_serde:
    struct: true
    has: name serializationLib parameters:map<string,string>
  hive_db:
    about: A Hive database
    is: Asset
    has: clusterName!+ location managedLocation parameters:map<string,string> ownerType:hive_principal_type
  hive_table:
    about: A Hive table or view
    is: DataSet
    has: createTime:date lastAccessTime:date comment retention:int aliases:set<string> parameters:map<string,string>
      viewOriginalText viewExpandedText tableType temporary:boolean
    options: {schemaElementsAttribute: columns}
  hive_column:
    about: A column or a partition key of a Hive table
    is: DataSet
    has: type! comment position:int
    options: {schemaAttributes: '["name", "description", "owner", "type", "comment", "position"]'}
  hive_storagedesc:
    about: Where and how a Hive table is stored
    is: Referenceable
    has: location inputFormat outputFormat compressed:boolean! numBuckets:int serdeInfo:hive_serde
      bucketCols:set<string> sortCols:set<hive_order> parameters:map<string,string> storedAsSubDirectories:boolean
  hive_process:
    about: A Hive query that writes data
    is: Process
    has: startTime:date! endTime:date! userName!+ operationType!+ queryText! queryPlan! queryId!
      recentQueries:array<string> clusterName queryGraph
  hive_column_lineage:
    about: How a Hive query computes one column
    is: Process
    has: depenendencyType! expression # clients spell it so
  hive_process_execution:
    about: One run of a Hive query
    is: ProcessExecution
    has: startTime:date! endTime:date! userName!+ queryText! queryGraph queryId! queryPlan! hostName!
    options: {displayTextAttribute: queryText}
  hive_db_ddl: {about: A statement that changed a Hive database, is: ddl}
  hive_table_ddl: {about: A statement that changed a Hive table, is: ddl}
  hive_table_db:
    ends: [hive_table.db legacy, hive_db.tables many holds]
    label: __hive_table.db
  hive_table_columns:
    ends: [hive_table.columns many legacy owns, hive_column.table legacy]
    label: __hive_table.columns
  hive_table_partitionkeys:
    ends: [hive_table.partitionKeys many legacy owns, hive_column.table legacy]
    label: __hive_table.partitionKeys
  hive_table_storagedesc:
    ends: [hive_table.sd legacy owns, hive_storagedesc.table legacy]
    label: __hive_table.sd
  hive_process_column_lineage:
    ends: [hive_column_lineage.query legacy, hive_process.columnLineages many owns]
    label: __hive_column_lineage.query
  hive_process_process_executions:
    ends: [hive_process.processExecutions many owns, hive_process_execution.process]
  hive_table_ddl_queries:
    ends: [hive_table.ddlQueries many owns, hive_table_ddl.table]
  hive_db_ddl_queries:
    ends: [hive_db.ddlQueries many owns, hive_db_ddl.db]
  hive_db_location:
    ends: [hive_db.locationPath, Path.hiveDb]

rdbms:
  rdbms_instance:
    about: A relational database server
    is: DataSet
    has: rdbms_type!+ platform+ cloudOrOnPrem hostname port:int protocol contact_info comment
  rdbms_db:
    about: A database or a schema on such a server
    is: DataSet
    has: prodOrOther+ contact_info
  rdbms_table:
    about: A relational table or view
    is: DataSet
    has: name_path createTime:date comment type contact_info
    options: {schemaElementsAttribute: columns}
  rdbms_column:
    about: A column of a relational table
    is: DataSet
    has: data_type! length:int default_value comment isNullable:boolean isPrimaryKey:boolean
  rdbms_index:
    about: An index of a relational table
    is: DataSet
    has: index_type isUnique:boolean comment
  rdbms_foreign_key: {about: Columns that refer to those of another table, is: DataSet}
  rdbms_instance_databases:
    ends: [rdbms_instance.databases many legacy owns, rdbms_db.instance legacy]
    label: __rdbms_instance.databases
  rdbms_db_tables:
    ends: [rdbms_db.tables many legacy owns, rdbms_table.db legacy]
    label: __rdbms_db.tables
  rdbms_table_columns:
    ends: [rdbms_table.columns many legacy owns, rdbms_column.table legacy]
    label: __rdbms_table.columns
  rdbms_table_indexes:
    ends: [rdbms_table.indexes many legacy owns, rdbms_index.table legacy]
    label: __rdbms_table.indexes
  rdbms_table_foreign_key:
    ends: [rdbms_table.foreign_keys many legacy owns, rdbms_foreign_key.table legacy]
    label: __rdbms_table.foreign_keys
  rdbms_index_columns:
    ends: [rdbms_index.columns many legacy, rdbms_column.indexes many]
    label: __rdbms_index.columns
  rdbms_foreign_key_key_columns:
    ends: [rdbms_foreign_key.key_columns many legacy, rdbms_column.key_column_references many]
    label: __rdbms_foreign_key.key_columns
  rdbms_foreign_key_table_references:
    ends: [rdbms_foreign_key.references_table legacy, rdbms_table.foreign_key_references many]
    label: __rdbms_foreign_key.references_table
  rdbms_foreign_key_column_references:
    ends: [rdbms_foreign_key.references_columns many legacy, rdbms_column.foreign_key_references many]
    label: __rdbms_foreign_key.references_columns
