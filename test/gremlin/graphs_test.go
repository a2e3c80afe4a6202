package gremlin

import (
	"bytes"
	"encoding/json"
	"encoding/xml"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/test/testdb"
)

type graphData struct {
	vertices []graph.AddVertex
	edges    []graph.PutEdge
}

// smallGraph is that of the scripts. Its edge types are multi, and each list is in the order below.
var smallGraph = graphData{
	vertices: []graph.AddVertex{
		{ID: "ann", Type: "person", Props: `{"name":"Ann","age":31,"city":"Leeds"}`},
		{ID: "bob", Type: "person", Props: `{"name":"Bob","age":25,"city":"York"}`},
		{ID: "cat", Type: "person", Props: `{"name":"Cat","age":40,"city":"Leeds"}`},
		{ID: "dan", Type: "person", Props: `{"name":"Dan"}`},
		{ID: "emma", Type: "book", Props: `{"name":"Emma","price":7.5,"tags":["novel","comedy"]}`},
		{ID: "kim", Type: "book", Props: `{"name":"Kim","price":12.25}`},
	},
	edges: []graph.PutEdge{
		{From: "ann", Type: "knows", To: "bob", Key: "1", Props: `{"since":2010}`},
		{From: "ann", Type: "knows", To: "cat", Key: "2", Props: `{"since":2015}`},
		{From: "bob", Type: "knows", To: "cat", Key: "3", Props: `{"since":2020}`},
		{From: "cat", Type: "knows", To: "ann", Key: "4", Props: `{"since":2015}`},
		{From: "ann", Type: "read", To: "emma", Key: "5", Props: `{"stars":5}`},
		{From: "bob", Type: "read", To: "emma", Key: "6", Props: `{"stars":3}`},
		{From: "bob", Type: "read", To: "kim", Key: "7"},
	},
}

func readGraph(t testing.TB, name string) (graphData, error) {
	var file string
	read := readGraphML
	switch name {
	case "empty":
		return graphData{}, nil
	case "small":
		return smallGraph, nil
	case "modern":
		file = "tinkerpop-modern.xml"
	case "grateful":
		file = "grateful-dead.xml"
	case "sink":
		file, read = "tinkerpop-sink.json", readSink
	default:
		return graphData{}, fmt.Errorf("there is no graph called %q", name)
	}
	text, err := os.ReadFile(testdb.PublicData(t, "tinkerpop/"+file))
	if err != nil {
		return graphData{}, err
	}
	return read(text)
}

// ops gives the edges falling times, so that a list, which has the newest first, is in their order.
func (d graphData) ops() (graph.Schema, []graph.Op) {
	schema := graph.Schema{Vertices: map[string]graph.VertexType{}, Edges: map[string]graph.EdgeType{}}
	var ops []graph.Op
	for _, v := range d.vertices {
		schema.Vertices[v.Type] = graph.VertexType{}
		ops = append(ops, v)
	}
	first := time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)
	for i, e := range d.edges {
		schema.Edges[e.Type] = graph.EdgeType{Multiplicity: "multi"}
		e.Time = first.Add(-time.Duration(i) * time.Second)
		ops = append(ops, e)
	}
	return schema, ops
}

type xmlElement struct {
	ID     string `xml:"id,attr"`
	Source string `xml:"source,attr"`
	Target string `xml:"target,attr"`
	Data   []struct {
		Key  string `xml:"key,attr"`
		Text string `xml:",chardata"`
	} `xml:"data"`
}

func (e xmlElement) read(isText map[string]bool) (label string, _ graph.Props) {
	var members []string
	for _, d := range e.Data {
		switch {
		case d.Key == "labelV", d.Key == "labelE":
			label = d.Text
		case isText[d.Key]:
			members = append(members, fmt.Sprintf("%q:%q", d.Key, d.Text))
		default:
			members = append(members, fmt.Sprintf("%q:%s", d.Key, d.Text))
		}
	}
	return label, graph.Props("{" + strings.Join(members, ",") + "}")
}

// readGraphML keeps an edge's id as its key.
func readGraphML(text []byte) (d graphData, _ error) {
	var file struct {
		Keys []struct {
			ID   string `xml:"id,attr"`
			Type string `xml:"attr.type,attr"`
		} `xml:"key"`
		Nodes []xmlElement `xml:"graph>node"`
		Edges []xmlElement `xml:"graph>edge"`
	}
	if err := xml.Unmarshal(text, &file); err != nil {
		return d, err
	}
	isText := map[string]bool{}
	for _, key := range file.Keys {
		isText[key.ID] = key.Type == "string"
	}
	for _, node := range file.Nodes {
		label, props := node.read(isText)
		d.vertices = append(d.vertices, graph.AddVertex{ID: node.ID, Type: label, Props: props})
	}
	for _, edge := range file.Edges {
		label, props := edge.read(isText)
		d.edges = append(d.edges, graph.PutEdge{From: edge.Source, Type: label, To: edge.Target, Key: edge.ID, Props: props})
	}
	return d, nil
}

type jsonID struct {
	Value int `json:"@value"`
}

func (id jsonID) String() string { return strconv.Itoa(id.Value) }

// readSink reads as much of GraphSON as that graph has: names, and edges without properties.
func readSink(text []byte) (d graphData, _ error) {
	for line := range bytes.Lines(text) {
		var v struct {
			ID         jsonID
			Label      string
			OutE       map[string][]struct{ ID, InV jsonID }
			Properties struct{ Name [1]struct{ Value string } }
		}
		if err := json.Unmarshal(line, &v); err != nil {
			return d, err
		}
		props := graph.Props(fmt.Sprintf(`{"name":%q}`, v.Properties.Name[0].Value))
		d.vertices = append(d.vertices, graph.AddVertex{ID: v.ID.String(), Type: v.Label, Props: props})
		for _, label := range slices.Sorted(maps.Keys(v.OutE)) {
			for _, e := range v.OutE[label] {
				d.edges = append(d.edges, graph.PutEdge{From: v.ID.String(), Type: label, To: e.InV.String(), Key: e.ID.String()})
			}
		}
	}
	return d, nil
}
