// Package peer names what the nodes of a cluster ask of each other, beside callers' requests. The
// bodies are private to a release: a node that cannot read one refuses it, and the asker turns to MySQL.
package peer

import (
	"context"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"
)

// Format is the first byte of every request, and its Kind the second.
const Format = 1

// Kind is what a request asks for.
type Kind byte

// The kinds. Their numbers are sent, so add new ones at the end. Only the first two are open to clients.
const (
	Ping Kind = iota
	// Plan asks for the cluster's members and routes.
	Plan
	// Fill asks a leader for rows that a follower's cache lacks.
	Fill
	// Pull asks a leader for the records of the log after a position.
	Pull
	// CatchUp has a node read a tenant's log to its head or, for no tenant, the Meta table's.
	CatchUp
	// Figures asks for a node's counters.
	Figures
	// Check has a node compare its cache with the database.
	Check
	// Wrote tells a node of a write that its region has passed on.
	Wrote
	// Reached is answered by a node for itself, with the body of a Behind.
	Reached
	// Behind and Heads are what a region asks of the primary one.
	Behind
	Heads
)

// Node is another node. A request's body starts with its tenant.
type Node interface {
	Ask(ctx context.Context, kind Kind, body []byte) (reply []byte, err error)
}

// Leaders says who leads what. Nil is this node.
type Leaders interface {
	// OfLog leads a tenant's writes and follows its log in the database.
	OfLog(tenant string) Node
	// OfRow fills the caches with an id's object, for an empty edgeType, or with its list of that type.
	OfRow(tenant, edgeType, id string) Node
}

// JSON is how the replies that are JSON are written and read.
var JSON = json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsonv1.FormatDurationAsNano(true))
