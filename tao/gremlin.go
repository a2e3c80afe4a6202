package tao

import "github.com/taograph/taograph/graph"

// Gremlin runs a query in Gremlin. One that writes is one transaction. It has no RequestID, since its results are not
// kept: after ErrOutcomeUnknown, repeat only a query that is safe to run twice, as those with mergeV and mergeE are.
type Gremlin struct {
	Query string `json:"query"`
	// Bindings has the values of the query's variables.
	Bindings Props `json:"bindings,omitzero"`
	// Text asks for each result as a string for people to read.
	Text bool `json:"text,omitzero"`
	graph.Effort
	Consistency
}

func (Gremlin) isCall() {}

// GremlinResult is the reply to a Gremlin.
type GremlinResult struct {
	// Results has a vertex as an Object without its Version, and an edge as an Assoc.
	Results []JSON `json:"results"`
	// Token is zero unless the query has a step that writes.
	Token Token `json:"token,omitzero"`
}

// JSON is the text of one JSON value.
type JSON string

// Unmarshal decodes j into what v points to, by the rules of Props.Unmarshal.
func (j JSON) Unmarshal(v any) error { return Props(j).Unmarshal(v) }

// MarshalJSON implements json.Marshaler.
func (j JSON) MarshalJSON() ([]byte, error) { return []byte(j), nil }

// UnmarshalJSON implements json.Unmarshaler.
func (j *JSON) UnmarshalJSON(b []byte) error {
	*j = JSON(b)
	return nil
}
