package catalogfile

import (
	"strings"

	"github.com/taograph/taograph/catalog"
)

const (
	dbtResource = "dbt_resource"
	dbtModel    = "dbt_model"
	dbtSeed     = "dbt_seed"
	dbtSource   = "dbt_source"
	dbtSnapshot = "dbt_snapshot"
	dbtBuild    = "dbt_build"
	dbtProject  = "dbt_project"
	columnType  = "dataset_column"
)

// dbtTypeOf returns the entity type for a unique id, or "" for a test, an analysis and the like.
func dbtTypeOf(id string) string {
	resource, _, _ := strings.Cut(id, ".")
	switch t := "dbt_" + resource; t {
	case dbtModel, dbtSeed, dbtSource, dbtSnapshot:
		return t
	}
	return ""
}

func dbtTypes() catalog.TypeDefs {
	def := func(name, description string, attributes ...catalog.AttributeDef) catalog.StructDef {
		return catalog.StructDef{Def: catalog.Def{Name: name, Description: description, ServiceType: "dbt"}, Attributes: attributes}
	}
	entity := func(super string, def catalog.StructDef) catalog.EntityDef {
		return catalog.EntityDef{StructDef: def, SuperTypes: []string{super}}
	}
	text := func(name, description string, indexed bool) catalog.AttributeDef {
		return catalog.AttributeDef{Name: name, TypeName: "string", Description: description, Optional: true, Indexable: indexed}
	}
	pkg := text("package", "The project or package that declares it.", true)
	return catalog.TypeDefs{
		Entities: []catalog.EntityDef{
			entity("DataSet", def(dbtResource, "A table or view that a dbt project declares.", pkg,
				text("relation", "Its name in the warehouse: DATABASE.SCHEMA.TABLE.", true),
				text("materialized", "How dbt stores it.", false),
				text("path", "The file that declares it.", false),
			)),
			entity(dbtResource, def(dbtModel, "A query's result that dbt builds.")),
			entity(dbtResource, def(dbtSeed, "A CSV file that dbt loads.")),
			entity(dbtResource, def(dbtSource, "A table that dbt only reads.")),
			entity(dbtResource, def(dbtSnapshot, "A table's history that dbt records.")),
			entity("Process", def(dbtBuild, "The making of a model or a snapshot from its parents.", pkg)),
			entity("__internal", def(dbtProject, "When dbt wrote the newest files of a project that have been imported.",
				catalog.AttributeDef{Name: "qualifiedName", TypeName: "string", Unique: true, Indexable: true},
				text("manifestGenerated", "The generated_at of the manifest.", false),
				text("catalogGenerated", "The generated_at of the catalog.", false),
			)),
		},
		Relationships: []catalog.RelationshipDef{{
			StructDef:            def("dbt_resource_columns", "A dbt resource owns its columns."),
			RelationshipCategory: "COMPOSITION",
			PropagateTags:        "NONE",
			End1:                 catalog.EndDef{Type: dbtResource, Name: "columns", Container: true, Cardinality: "SET", Legacy: true},
			End2:                 catalog.EndDef{Type: columnType, Name: "dataset", Cardinality: "SINGLE"},
		}},
	}
}
