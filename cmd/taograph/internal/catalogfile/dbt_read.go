package catalogfile

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// DBT gathers the manifest of a dbt project, and its catalog.
type DBT struct{ manifest, catalog *artifact }

// An artifact is what is needed of a manifest.json or a catalog.json.
type artifact struct {
	file     string
	metadata struct {
		Schema  string `json:"dbt_schema_version"`
		Project string `json:"project_name"`
		// ProjectID is a hash of the name, which is itself there only since dbt 1.6.
		ProjectID string `json:"project_id"`
		Generated string `json:"generated_at"`
	}
	nodes  map[string]dbtNode // by unique id
	owners map[string]string  // by the name of a group
}

// dbtNode is a model, seed, source or snapshot. A catalog has only Table and Columns.
type dbtNode struct {
	line int

	Name        string `json:"name"`
	Package     string `json:"package_name"`
	Path        string `json:"original_file_path"`
	Description string `json:"description"`
	Database    string `json:"database"`
	Schema      string `json:"schema"`
	Alias       string `json:"alias"`
	Identifier  string `json:"identifier"`
	Group       string `json:"group"`
	dbtNotes
	SourceMeta dbtMeta `json:"source_meta"`
	Config     struct {
		Materialized string `json:"materialized"`
		dbtNotes
	} `json:"config"`
	DependsOn struct {
		Nodes []string `json:"nodes"`
	} `json:"depends_on"`
	Columns map[string]dbtColumn `json:"columns"`
	Table   struct {
		Comment string `json:"comment"`
		Owner   string `json:"owner"`
	} `json:"metadata"`
}

// dbtColumn has Type, Index and Comment in a catalog, and the rest in a manifest.
type dbtColumn struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	DataType    string `json:"data_type"`
	dbtNotes
	Config dbtNotes `json:"config"`

	Type    string  `json:"type"`
	Index   float64 `json:"index"`
	Comment string  `json:"comment"`
}

// dbtNotes are on a node or a column itself, or since dbt 1.10 in its config.
type dbtNotes struct {
	Tags []string `json:"tags"`
	Meta dbtMeta  `json:"meta"`
}

type dbtMeta struct {
	Owner jsontext.Value `json:"owner"`
}

// person reads an owner in the forms that projects write: a text, a list, or a name and an email.
func person(value jsontext.Value) string {
	var text string
	var list []string
	var contact struct {
		Name  string         `json:"name"`
		Email jsontext.Value `json:"email"`
	}
	switch {
	case unmarshal(value, &text) == nil:
		return text
	case unmarshal(value, &list) == nil:
		return strings.Join(list, ", ")
	case unmarshal(value, &contact) == nil:
		return cmp.Or(contact.Name, person(contact.Email))
	}
	return ""
}

// Read takes a manifest or a catalog.
func (d *DBT) Read(name string, r io.Reader) error {
	a, err := readArtifact(r)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	slot := &d.manifest
	if a.is("catalog") {
		slot = &d.catalog
	}
	if *slot != nil {
		return fmt.Errorf("%s and %s are of the same kind: import one manifest, with its catalog, at a time", (*slot).file, name)
	}
	a.file, *slot = name, a
	return nil
}

func (a *artifact) is(what string) bool { return strings.Contains(a.metadata.Schema, "/dbt/"+what+"/") }

func readArtifact(r io.Reader) (*artifact, error) {
	neither := errors.New("the file is not dbt's manifest.json or catalog.json: dbt docs generate writes them into target/")
	s, err := open(r, dbt)
	if err != nil {
		return nil, err
	}
	if s.dec.PeekKind() == '[' {
		return nil, neither
	}
	a := &artifact{nodes: map[string]dbtNode{}, owners: map[string]string{}}
	err = s.members(func(name string) error {
		switch object := s.dec.PeekKind() == '{'; {
		case object && name == "metadata":
			return s.decode(&a.metadata)
		case object && (name == "nodes" || name == "sources"):
			return s.members(func(id string) error { return a.readNode(s, id) })
		case object && name == "groups":
			return s.members(func(string) error { return a.readGroup(s) })
		case a.is("manifest") && name == "nodes": // to take it for none would delete the project
			return fmt.Errorf(`line %d: "nodes" is not an object; run dbt docs generate again`, s.line())
		}
		return s.skip()
	})
	switch {
	case err != nil:
		return nil, err
	case !a.is("manifest") && !a.is("catalog"):
		return nil, neither
	case s.more():
		return nil, fmt.Errorf("line %d: more follows the end of the JSON; run dbt docs generate again", s.line())
	}
	return a, nil
}

func (a *artifact) readNode(s *source, id string) error {
	if dbtTypeOf(id) == "" {
		return s.skip()
	}
	node := dbtNode{line: s.line()}
	err := s.decode(&node)
	a.nodes[id] = node
	return err
}

func (a *artifact) readGroup(s *source) error {
	var group struct {
		Name  string         `json:"name"`
		Owner jsontext.Value `json:"owner"`
	}
	err := s.decode(&group)
	a.owners[group.Name] = person(group.Owner)
	return err
}

// Check refuses files that cannot be imported together.
func (d *DBT) Check() error {
	switch {
	case d.manifest == nil && d.catalog == nil:
		return errors.New("there is no dbt manifest among the files: dbt docs generate writes manifest.json into target/")
	case d.manifest == nil:
		return fmt.Errorf("%s is a catalog, which has only columns: give the project's manifest.json too", d.catalog.file)
	case len(d.manifest.nodes) == 0:
		return fmt.Errorf("%s has no models, seeds, sources or snapshots: run dbt docs generate in the project", d.manifest.file)
	case d.catalog == nil || len(d.catalog.nodes) == 0:
		return nil
	}
	for id := range d.catalog.nodes {
		if _, ok := d.manifest.nodes[id]; ok {
			return nil
		}
	}
	return fmt.Errorf("%s describes nothing in %s: give the two files of one project", d.catalog.file, d.manifest.file)
}
