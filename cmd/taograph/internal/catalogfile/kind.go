package catalogfile

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// A kind of file, by the name of the command that imports it.
type kind string

const (
	openLineage kind = "openlineage"
	atlas       kind = "atlas"
	dbt         kind = "dbt"
)

func isZip(head []byte) bool {
	return bytes.HasPrefix(head, []byte("PK\x03\x04")) || bytes.HasPrefix(head, []byte("PK\x05\x06"))
}

// admit refuses a file whose first bytes show that it is not of this kind.
func (k kind) admit(head []byte) error {
	var is string
	switch text := bytes.TrimSpace(head); {
	case len(head) == 0:
		is = "is empty: check the download or the command that made it"
	case isZip(head) && k != atlas:
		is = "is a zip: unzip it, or if it is an export from Atlas, use taograph import atlas"
	case isZip(head), len(text) == 0:
		return nil
	case text[0] == '<':
		is = "is XML or HTML, not JSON: check the download, or for GraphML use taograph import graph"
	case text[0] != '{' && text[0] != '[':
		line, _, _ := bytes.Cut(text, []byte("\n"))
		is = fmt.Sprintf("starts with %.40q, not with JSON's { or [: remove that, or for an edge list use taograph import edges", line)
	default:
		other := kindOf(text)
		if other == "" || other == k {
			return nil
		}
		maker := map[kind]string{openLineage: "OpenLineage", atlas: "Atlas", dbt: "dbt"}[other]
		is = fmt.Sprintf("is from %s: use taograph import %s", maker, other)
	}
	return errors.New("the file " + is)
}

// kindOf tells a kind by the members of the first object in the start of a text, or returns "".
func kindOf(head []byte) kind {
	d := jsontext.NewDecoder(bytes.NewReader(bytes.TrimPrefix(head, []byte("["))), lenient)
	if token, _ := d.ReadToken(); token.Kind() != '{' {
		return ""
	}
	for d.PeekKind() == '"' {
		name, err := d.ReadToken()
		if err != nil {
			break
		}
		switch name := name.String(); name {
		case "eventTime", "eventType", "run", "job", "dataset", "schemaURL":
			return openLineage
		case "entity", "entities", "referredEntities", "typeName", "patches",
			"enumDefs", "structDefs", "classificationDefs", "entityDefs", "relationshipDefs", "businessMetadataDefs":
			return atlas
		case "child_map":
			return dbt
		default:
			if value, _ := d.ReadValue(); name == "metadata" && bytes.Contains(value, []byte(`"dbt_schema_version"`)) {
				return dbt
			}
		}
	}
	return ""
}

// Names is the patterns of the files that a folder stands for, gzipped or not.
type Names []string

// The files for each reader.
var (
	EventNames = Names{"*.json", "*.jsonl", "*.ndjson"}
	AtlasNames = Names{"*.json", "*.jsonl", "*.ndjson", "*.zip"}
	DBTNames   = Names{"manifest.json", "catalog.json"}
)

// Within lists the files in a folder and below it, by name, but for hidden ones.
func (n Names) Within(folder string) (paths []string, err error) {
	err = fs.WalkDir(os.DirFS(folder), ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return fmt.Errorf("cannot read %s: %w", folder, err)
		case entry.IsDir() && path != "." && hidden(entry.Name()):
			return fs.SkipDir
		case !entry.IsDir() && n.match(entry.Name()):
			paths = append(paths, filepath.Join(folder, path))
		}
		return nil
	})
	if err == nil && len(paths) == 0 {
		err = fmt.Errorf("%s has no file named %s: name the files themselves", folder, strings.Join(n, " or "))
	}
	return paths, err
}

func hidden(name string) bool { return strings.HasPrefix(name, ".") }

func (n Names) match(name string) bool {
	return !hidden(name) && slices.ContainsFunc(n, func(pattern string) bool {
		matches, _ := filepath.Match(pattern, strings.TrimSuffix(strings.ToLower(name), ".gz"))
		return matches
	})
}
