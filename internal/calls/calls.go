// Package calls is the table of calls. A row gives a call's name, its traits and its handler, and all else
// derives from it: the typed methods, the frames of a stream, the HTTP routes, the gRPC methods with their
// converters, and OpenAPI. docs/architecture.md says how to add a call.
//
// The rows are in data.go, admin.go, operator.go and catalog.go. Every trait is an argument of the function
// that makes a row, so a row that lacks one does not compile.
package calls

//go:generate go run ./generate

import (
	"context"
	"iter"
	"reflect"
	"slices"
	"strings"

	"github.com/taograph/taograph/catalog"
	"github.com/taograph/taograph/tao"
	"github.com/taograph/taograph/tao/op"
	"github.com/taograph/taograph/tenant"
)

// Table has every call.
var Table = slices.Concat(Data, []*Call{batch}, adminCalls, operatorCalls, catalogCalls)

// Call is a row of the table.
type Call struct {
	Name    string
	Summary string
	// Role is the least that may make the call.
	Role      tenant.Role
	Effect    op.Effect
	Placement Placement
	Duration  Duration
	Form      Form

	// The JSON of Request and Reply is that of HTTP. Their protobuf messages have fields of the same names.
	Request, Reply reflect.Type

	// The handler is in Kind for a call of Data. Otherwise it is Run, or Items for an export or a watch. Each takes
	// a pointer to a Request. A backup and a restore have none, as each protocol carries a file in its own way.
	Run   func(ctx context.Context, s Store, request any) (reply any, err error)
	Items func(ctx context.Context, s Store, request any) iter.Seq2[any, error]

	// Kind is nil unless the call is one of Data.
	Kind *op.Kind
	// variant, unless nil, takes the place of Kind for a request that joins, or a query in Gremlin that writes.
	variant *op.Kind
	flatten func(tao.Call, *op.Call, *op.Request) error
	reply   func(tao.Call, tao.Result) any

	// needsAdmin, unless nil, picks the requests that need more than Role.
	needsAdmin func(request any) bool
}

// Store is what a call runs on: this process's store, or a client of another's.
type Store interface {
	tao.API
	tao.Admin
	tao.Operator
	Catalog() catalog.API
	ClusterStatus(context.Context) (tao.ClusterStatus, error)
}

// Placement says where a server that is a node, or in a further region, runs a call.
type Placement uint8

// The placements.
const (
	// ByScope is for Data and batches, which the router places by their op.Scope.
	ByScope Placement = iota + 1
	// OnLeader runs on the node that leads the tenant's log, in the primary region. While that region is cut
	// off, a call that only reads runs in this one.
	OnLeader
	// OnLocalLeader is OnLeader for a call about the caches of the region that receives it.
	OnLocalLeader
	// OnAnyNode runs on the node of the primary region that receives it, so no change of leader breaks it.
	OnAnyNode
	// Global is not on one tenant. It runs on the server that receives it.
	Global
)

// Duration says how long a call may take.
type Duration uint8

// The durations.
const (
	// Brief has a latency, which is measured.
	Brief Duration = iota + 1
	// Long takes a time that grows with the tenant.
	Long
	// Waiting lasts until others have written. A server that stops ends it, and its caches catch up after it.
	Waiting
)

// Form says how a call's request and reply travel.
type Form uint8

// The forms.
const (
	// Unary has one request and one reply.
	Unary Form = iota + 1
	// Catalog is Unary, but travels as JSON over gRPC too, in the one method Catalog.
	Catalog
	// Export replies with a list of any length, which is the only field of its Reply.
	Export
	// Watch replies with one Reply for each commit, without end.
	Watch
	// Backup replies with a file.
	Backup
	// Restore takes a file.
	Restore
)

// Writes reports whether the call may change anything.
func (c *Call) Writes() bool { return c.Effect != op.Reads }

// IsBatch reports whether the call holds others.
func (c *Call) IsBatch() bool { return c.Placement == ByScope && c.Kind == nil }

// Streams reports whether the request or the reply has no bound on its size.
func (c *Call) Streams() bool { return c.Form != Unary && c.Form != Catalog }

// RoleFor returns the least role that may make a request.
func (c *Call) RoleFor(request any) tenant.Role {
	if c.needsAdmin != nil && c.needsAdmin(request) {
		return tenant.Admin
	}
	return c.Role
}

// NewRequest returns a pointer to an empty Request.
func (c *Call) NewRequest() any { return reflect.New(c.Request).Interface() }

// Title returns the name in camel case.
func (c *Call) Title() (title string) {
	for word := range strings.SplitSeq(c.Name, "_") {
		title += strings.ToUpper(word[:1]) + word[1:]
	}
	return title
}

var byName, byNumber = index(Table)

func index(table []*Call) (names map[string]*Call, numbers [256]*Call) {
	names = map[string]*Call{}
	for _, c := range table {
		names[c.Name] = c
		if c.Kind != nil {
			numbers[c.Kind.Number] = c
		}
		if c.variant != nil {
			numbers[c.variant.Number] = c
		}
	}
	return names, numbers
}

// Named returns the call of that name, or nil.
func Named(name string) *Call { return byName[name] }

// Numbered returns the kind that has a number on the stream, or nil.
func Numbered(number uint8) *op.Kind {
	switch c := byNumber[number]; {
	case c == nil:
		return nil
	case c.Kind.Number == number:
		return c.Kind
	default:
		return c.variant
	}
}

// Names lists those of the calls that pass a test, for a message.
func Names(keep func(*Call) bool) string {
	var names []string
	for _, c := range Table {
		if keep(c) {
			names = append(names, c.Name)
		}
	}
	return strings.Join(names, ", ")
}

// Field is a field of a request or a reply, or of a struct inside one.
type Field struct {
	reflect.StructField
	// JSON is its name in JSON and in protobuf.
	JSON string
	// Optional is set if JSON leaves it out when it is empty.
	Optional bool
}

// Fields returns the fields that a struct has in JSON.
func Fields(t reflect.Type) (fields []Field) {
	for _, f := range reflect.VisibleFields(t) {
		if name, options, _ := strings.Cut(f.Tag.Get("json"), ","); name != "" && name != "-" {
			fields = append(fields, Field{f, name, strings.Contains(options, "omit")})
		}
	}
	return fields
}
