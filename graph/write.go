package graph

import (
	"context"
	"crypto/sha256"
	"io"
	"reflect"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/taograph/taograph/graph/internal/engine"
	"github.com/taograph/taograph/graph/internal/watch"
	"github.com/taograph/taograph/graph/value"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/valid"
	"github.com/taograph/taograph/kcv"
)

// Transaction is Ops to apply in order: all of them, or on an error none.
type Transaction struct {
	Ops []Op
	// RequestID, unless empty, makes the transaction take effect once: for 24 hours, sending it
	// again returns the first Effects. Sending other Ops under the same id is a conflict.
	RequestID string
}

// Outcome is the result of one transaction.
type Outcome struct {
	// Err, unless it is kcv.ErrOutcomeUnknown, means that nothing was written.
	Err error
	// Effects has one item for each Op.
	Effects []Effect
	// Token covers the transaction and all that it saw.
	Token kcv.Token
}

// Write applies ops in order, durably: all of them, or on an error none. It reads nothing on the
// caller's behalf, so it never conflicts with another writer.
func (g *Graph) Write(ctx context.Context, ops ...Op) Outcome {
	return g.WriteEach(ctx, []Transaction{{Ops: ops}})[0]
}

// WriteEach is [Graph.Write] for several transactions, which take effect in order and each succeed
// or fail alone.
func (g *Graph) WriteEach(ctx context.Context, transactions []Transaction) []Outcome {
	all := make([]*engine.Transaction, len(transactions))
	for i, t := range transactions {
		all[i] = t.prepare()
	}
	outcomes := make([]Outcome, 0, len(all))
	for len(all) > 0 {
		n := g.router.Together(ctx, all)
		for _, o := range g.commit(ctx, all[:n]...) {
			outcomes = append(outcomes, Outcome(o))
		}
		all = all[n:]
	}
	return outcomes
}

// commit submits a caller's transactions, and does what must follow before they are answered.
func (g *Graph) commit(ctx context.Context, all ...*engine.Transaction) []engine.Outcome {
	outcomes := g.router.Submit(ctx, all...)
	committed := time.Now()
	g.runner.RunInline(ctx, outcomes)
	if slices.ContainsFunc(all, func(t *engine.Transaction) bool { return t.Purges }) {
		watch.AwaitNotice(ctx, committed)
	}
	for i, t := range all {
		g.awaitDeletes(ctx, t.Ops, &outcomes[i])
	}
	return outcomes
}

// awaitDeletes waits for the jobs of the Ops whose edges must go at once.
func (g *Graph) awaitDeletes(ctx context.Context, ops []engine.Op, o *engine.Outcome) {
	for i := range o.Effects {
		job := o.Effects[i].Job
		if job == "" || ops[i].Traits().AtOnce == "" {
			continue
		}
		var head kcv.Token
		_, err := g.runner.Wait(ctx, job)
		if err == nil {
			head, err = g.parts.Head(ctx)
		}
		if err != nil {
			o.Err = fault.OutcomeUnknown.Errorf("the write is committed, but edges are still being deleted: taograph job wait %s (%v)", job, err)
			return
		}
		o.Token, o.Effects[i].Job = o.Token.Merge(head), ""
	}
}

// commitOwn commits an Op of the graph's own.
func (g *Graph) commitOwn(ctx context.Context, op engine.Op) error {
	return g.commit(ctx, &engine.Transaction{Ops: []engine.Op{op}})[0].Err
}

// prepare returns t in the form that runs. If t is malformed, that has its error already.
func (t Transaction) prepare() *engine.Transaction {
	ops, err := prepareAll(nil, t.Ops)
	prepared := &engine.Transaction{Outcome: engine.Outcome{Err: err}}
	prepared.Add(ops)
	if err == nil && t.RequestID != "" {
		prepared.Request, prepared.Err = t.request()
	}
	return prepared
}

func (t Transaction) request() (*engine.Request, error) {
	if err := valid.RequestID(t.RequestID); err != nil {
		return nil, err
	}
	sum, err := fingerprint(t.Ops)
	return engine.NewRequest(t.RequestID, sum), err
}

// fingerprinted keeps the time zone of a process out of a fingerprint, and puts the types of properties in.
var fingerprinted = json.WithMarshalers(json.JoinMarshalers(
	json.MarshalFunc(func(t time.Time) ([]byte, error) { return json.Marshal(t.UnixMicro()) }),
	json.MarshalFunc(func(p Props) ([]byte, error) {
		if _, tags := value.Split(string(p)); tags != "" {
			return json.Marshal(string(p))
		}
		return p.MarshalJSON()
	}),
))

// fingerprint is stored with a request id. It leaves out zero fields, so that a release that adds a field
// keeps the fingerprints.
func fingerprint(ops []Op) ([]byte, error) {
	hash := sha256.New()
	for _, op := range ops {
		_, _ = io.WriteString(hash, storedName(op)) // a hash takes any write
		if err := json.MarshalWrite(hash, op, json.OmitZeroStructFields(true), fingerprinted); err != nil {
			return nil, fault.Invalid.Errorf("the write cannot be encoded: %w", err)
		}
	}
	return hash.Sum(nil)[:12], nil
}

// storedName is what a fingerprint calls an Op. Format 1 has a * before one that was given as a pointer.
func storedName(op Op) string {
	if reflect.TypeOf(op).Kind() == reflect.Pointer {
		return "*graph." + op.name()
	}
	return "graph." + op.name()
}
