package gremlinapi

import (
	"context"

	"github.com/taograph/taograph/gremlin"
	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/gremlin/message"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/memory"
	"github.com/taograph/taograph/tenant"
)

const (
	opEval, opBytecode, opClose, opAuthentication = "eval", "bytecode", "close", "authentication"

	// maxBatchSize is within what the JavaScript driver can take at once.
	maxBatchSize = 1 << 16
)

// request is a message whose arguments have been checked.
type request struct {
	gremlin.Request // without the Script of an eval, until it is parsed
	op              string
	query           string
	bindings        map[string]gtype.Value

	tenant string
	driver driver
	// batchSize is 0 if the client leaves it to us.
	batchSize int
	// session is empty unless it has one. With managed, the session commits each request as it ends.
	session string
	managed bool
}

// arguments keeps the first error in those of a message.
type arguments struct {
	message.Request
	err error
}

func (a *arguments) fail(format string, args ...any) {
	if a.err == nil {
		a.err = fault.Invalid.Errorf(format, args...)
	}
}

// optional returns an argument, or the zero T.
func optional[T gtype.Value](a *arguments, name, want string) T {
	v := a.Arg(name)
	t, ok := v.(T)
	if !ok && v != nil {
		a.fail("the argument %s must be %s, and is of type %s", name, want, v.TypeName())
	}
	return t
}

func (a *arguments) text(name string) string {
	return string(optional[gtype.String](a, name, "a string"))
}

func (a *arguments) whole(name string, least int64) (_ int64, given bool) {
	v := a.Arg(name)
	n, ok := gtype.Int64(v)
	if v != nil && (!ok || n < least) {
		a.fail("the argument %s must be a whole number, and at least %d", name, least)
	}
	return n, v != nil
}

// named returns a map whose keys are strings.
func (a *arguments) named(name string) map[string]gtype.Value {
	m := optional[*gtype.Map](a, name, "a map")
	if m == nil {
		return nil
	}
	values := make(map[string]gtype.Value, m.Len())
	for key, v := range m.All() {
		text, ok := key.(gtype.String)
		if !ok {
			a.fail("the keys of the argument %s must be strings, and one is of type %s", name, gtype.TypeName(key))
		}
		values[string(text)] = v
	}
	return values
}

// readRequest checks a message. ownTenant is that of the source g.
func readRequest(m message.Request, f format, from driver, ownTenant string) (*request, error) {
	a := &arguments{Request: m}
	r := &request{op: m.Op, tenant: a.tenant(ownTenant), session: a.session()}
	var bytecode *gtype.Bytecode
	switch m.Op {
	case opEval:
		r.query, r.bindings = a.text("gremlin"), a.named("bindings")
		if name := a.text("language"); name != "" && name != "gremlin-lang" && name != "gremlin-groovy" {
			a.fail("the language %s is not supported: use gremlin-lang", fault.Quote(name))
		}
	case opBytecode:
		bytecode = optional[*gtype.Bytecode](a, "gremlin", "bytecode")
		r.Script = gtype.Script{bytecode}
	case opClose:
		if r.session == "" {
			a.fail("the op close is for the processor session")
		}
		return r, a.err
	case opAuthentication:
		a.fail("no key has been asked for")
	default:
		a.fail("the op %s is not supported: use eval or bytecode", fault.Quote(m.Op))
	}
	if m.Arg("gremlin") == nil {
		a.fail("the request lacks the argument gremlin, which is its query")
	}
	r.driver = from.judgedBy(m, f, bytecode)
	r.Version = r.driver.version()
	a.options(r)
	if f.isBinary() && r.driver.before(7) { // which cannot skip an element's properties
		r.References = true
	}
	return r, a.err
}

func (a *arguments) options(r *request) {
	if n, given := a.whole("batchSize", 1); given {
		r.batchSize = int(min(n, maxBatchSize))
	}
	for _, name := range []string{"scriptEvaluationTimeout", "evaluationTimeout"} {
		if n, given := a.whole(name, 0); given {
			r.Timeout = gremlin.Milliseconds(n)
		}
	}
	properties := a.text("materializeProperties")
	r.References = properties == "tokens"
	if properties != "" && properties != "all" && properties != "tokens" {
		a.fail("the argument materializeProperties must be all or tokens, and is %s", fault.Quote(properties))
	}
	r.managed = bool(optional[gtype.Bool](a, "manageTransaction", "true or false"))
}

func (a *arguments) tenant(own string) string {
	aliases := a.named("aliases")
	if len(aliases) == 0 {
		return own
	}
	source, _ := aliases["g"].(gtype.String)
	switch source {
	case "":
		a.fail("a query's source is always g, so the aliases must give g the name of a tenant, or g itself")
	case "g":
		return own
	}
	return string(source)
}

func (a *arguments) session() string {
	const maxName = 256
	switch a.Processor {
	case "", "standard", "traversal":
		return ""
	case "session":
	default:
		a.fail("the processor %s is not supported: use traversal, session or none", fault.Quote(a.Processor))
	}
	name := a.Arg("session")
	if id, isUUID := name.(gtype.UUID); isUUID {
		return gtype.Text(id)
	}
	text := a.text("session")
	if text == "" || len(text) > maxName {
		a.fail("the processor session needs the argument session: a name of 1 to %d bytes", maxName)
	}
	return text
}

// prepare parses a request. It returns the context to run it in, which names its tenant, and what to call afterwards.
func (h *Handler) prepare(ctx context.Context, r *request) (_ context.Context, release func(), err error) {
	release = func() {}
	if r.tenant != tenant.From(ctx) { // and so the lease may be another's
		lease := h.dispatcher.Lease(ctx, r.tenant)
		ctx, release = memory.With(tenant.With(ctx, r.tenant), lease), lease.Close
	}
	if err := h.dispatcher.Permit(ctx, Call); err != nil || r.op != opEval {
		return ctx, release, err
	}
	err = h.dispatcher.Recover(false, func() error {
		err := memory.From(ctx).Take(ctx, gremlin.ParseBytes(len(r.query)))
		if err == nil {
			r.Script, err = gremlin.Parse(r.query, r.bindings, r.Version)
		}
		return err
	})
	if err != nil {
		err = h.dispatcher.Unread(ctx, r.tenant, err)
	}
	return ctx, release, err
}
