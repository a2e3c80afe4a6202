package typesys

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/catalog"
	"github.com/taograph/taograph/test/testdb"
)

func atlasModels(t *testing.T) (calls []catalog.DefineTypes) {
	dir := testdb.PublicData(t, "atlas")
	for _, pattern := range []string{"models/*.json", "models/patches/*.json", "stocks/typesdef.json"} {
		paths, err := filepath.Glob(filepath.Join(dir, pattern))
		require.NoError(t, err)
		require.NotEmpty(t, paths)
		for _, path := range paths {
			text, err := os.ReadFile(path)
			require.NoError(t, err)
			var call catalog.DefineTypes
			require.NoError(t, json.Unmarshal(text, &call), path)
			calls = append(calls, call)
		}
	}
	return calls
}

func TestAtlasModelsLoadInAnyOrderAndTwice(t *testing.T) {
	calls := atlasModels(t)
	for _, mode := range []string{"", "create"} {
		for _, turn := range []int{0, 1, 4, 9, 12, 15, 20} {
			order := slices.Concat(calls[turn/2:], calls[:turn/2])
			if turn%2 == 1 {
				slices.Reverse(order)
			}
			r := Builtin()
			for i, call := range slices.Concat(order, order) {
				call.Mode = mode
				next, err := r.Define(call, "ada", 1)
				require.NoError(t, err)
				if i >= len(order) {
					require.Same(t, r, next)
				}
				r = next
			}
			if turn == 0 {
				requireSurvivesStorage(t, r)
			}
			assert.Equal(t, []string{"owner"}, r.Entities["hive_column"].Indexed)
			assert.False(t, r.Entities["hive_table"].Requires(r.Entities["hive_table"].Ends["db"][0]))
			assert.True(t, r.Entities["hdfs_path"].Supers["Path"])
		}
	}
}

func TestBuiltinTypesAgreeWithAtlasModels(t *testing.T) {
	compared := 0
	for _, call := range atlasModels(t)[:4] {
		for _, d := range flattenDefs(call.TypeDefs) {
			ours, ok := Builtin().byName[d.Name]
			if !ok {
				continue
			}
			compared++
			theirs, err := d.normal()
			require.NoError(t, err)
			assert.Equal(t, theirs.supers, ours.supers, d.Name)
			assert.Equal(t, theirs.elementValues(), ours.elementValues(), d.Name)
			assert.Equal(t, []string{theirs.relationshipCategory, theirs.propagateTags},
				[]string{ours.relationshipCategory, ours.propagateTags}, d.Name)
			for i, e := range theirs.ends {
				e.Description = ""
				assert.Equal(t, e, ours.ends[i], d.Name)
			}
			for _, a := range theirs.attributes {
				got := ours.declared()[a.Name]
				require.NotNil(t, got, "%s.%s", d.Name, a.Name)
				assert.Equal(t, []any{a.TypeName, a.Optional, a.Unique},
					[]any{got.TypeName, got.Optional, got.Unique}, "%s.%s", d.Name, a.Name)
			}
		}
	}
	assert.Equal(t, 50, compared)
}

func TestBuiltinEnds(t *testing.T) {
	r := Builtin()
	for _, c := range []struct{ typeName, name, want string }{
		{"DataSet", "columns", "dataset_columns/0 owns legacy"},
		{"dataset_column", "dataset", "dataset_columns/1 single legacy"},
		{"dataset_column", "derivedColumns", "column_derivation/0 passes"},
		{"dataset_column", "sourceColumns", "column_derivation/1"},
		{"hive_column", "columns", ""},
		{"hive_table", "columns", "hive_table_columns/0 owns legacy"},
		{"hive_column", "table", "hive_table_columns/1 single legacy; hive_table_partitionkeys/1 single legacy"},
		{"hive_table", "inputToProcesses", "dataset_process_inputs/1 passes"},
		{"hive_process", "inputs", "dataset_process_inputs/0 legacy"},
		{"hive_process", "outputs", "process_dataset_outputs/0 passes legacy"},
		{"rdbms_table", "columns", "rdbms_table_columns/0 owns legacy"},
		{"AtlasGlossaryTerm", "synonyms", "AtlasGlossarySynonym/0 symmetric"},
	} {
		assert.Equal(t, c.want, describeEnds(r.Entities[c.typeName], c.name), "%s.%s", c.typeName, c.name)
	}
	assert.NotContains(t, r.Entities["Process"].Attributes, "inputs")
	assert.False(t, r.Entities["dataset_column"].Supers["DataSet"])
	for _, column := range []string{"dataset_column", "hive_column", "rdbms_column"} {
		assert.Equal(t, []string{"qualifiedName"}, r.Entities[column].Unique)
		assert.Equal(t, []string{"owner"}, r.Entities[column].Indexed)
	}
	for name, display := range map[string]string{"hive_table": "name", "hive_storagedesc": "qualifiedName", "hive_process_execution": "queryText"} {
		assert.Equal(t, display, r.Entities[name].Display)
	}
}
