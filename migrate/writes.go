package migrate

import (
	"cmp"
	"context"
	"time"

	"github.com/taograph/taograph/graph/value"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/oldtable"
	"github.com/taograph/taograph/internal/valid"
	"github.com/taograph/taograph/tao"
)

// AssocAdd implements [Assocs]. The old table remembers no deletes for IfNewer, and no RequestID.
func (p *Proxy) AssocAdd(ctx context.Context, c tao.AssocAdd) (tao.Written, error) {
	phase := p.phaseOf(ctx)
	if phase == GraphOnly {
		return afterCutOver(ctx, p, c, p.addToGraph)
	}
	e := edge{c.From, c.Type, c.To, c.Key, c.Time, c.AsOf, c.IfNewer}
	return p.write(ctx, phase, e, func(old *oldtable.Row) (*oldtable.Row, error) {
		if old == nil {
			return &oldtable.Row{Time: cmp.Or(c.Time, time.Now()), Props: c.Props}, nil
		} else if c.IfAbsent || c.IfNewer && cmp.Or(c.Time.Compare(old.Time), cmp.Compare(c.Props, old.Props)) < 0 {
			return old, nil
		}
		return &oldtable.Row{Time: cmp.Or(c.Time, old.Time), Props: c.Props}, nil
	})
}

// addToGraph dates an add that may have changed nothing, since a late change from the old table would win over it.
func (p *Proxy) addToGraph(ctx context.Context, c tao.AssocAdd) (tao.Written, error) {
	began := time.Now()
	w, err := p.graph.AssocAdd(ctx, c)
	if err == nil && !w.Created && !c.IfAbsent && !c.IfNewer && c.AsOf.IsZero() && c.RequestID == "" {
		c.AsOf = began
		dated, _ := p.graph.AssocAdd(ctx, c) // the add itself stands
		w.Token = w.Token.Merge(dated.Token)
	}
	return w, err
}

// AssocUpdate implements [Assocs].
func (p *Proxy) AssocUpdate(ctx context.Context, c tao.AssocUpdate) (tao.Written, error) {
	phase := p.phaseOf(ctx)
	if phase == GraphOnly {
		return afterCutOver(ctx, p, c, p.graph.AssocUpdate)
	}
	if c.Increment != "" {
		return tao.Written{}, fault.Invalid.Errorf("the old table takes no increment: that needs the phase %v", GraphOnly)
	}
	patch, err := value.Compact("props", string(c.Props), valid.MaxEdgeProps)
	if err != nil {
		return tao.Written{}, err
	}
	e := edge{from: c.From, edgeType: c.Type, to: c.To, key: c.Key, time: c.Time}
	return p.write(ctx, phase, e, func(old *oldtable.Row) (*oldtable.Row, error) {
		if old == nil {
			return nil, fault.NotFound.Errorf("there is no %s edge from %s to %s", c.Type, fault.Quote(c.From), fault.Quote(c.To))
		}
		return &oldtable.Row{Time: cmp.Or(c.Time, old.Time), Props: tao.Props(value.Merge(string(old.Props), patch))}, nil
	})
}

// AssocDelete implements [Assocs].
func (p *Proxy) AssocDelete(ctx context.Context, c tao.AssocDelete) (tao.Written, error) {
	phase := p.phaseOf(ctx)
	if phase == GraphOnly {
		return afterCutOver(ctx, p, c, p.graph.AssocDelete)
	}
	e := edge{c.From, c.Type, c.To, c.Key, c.Time, c.AsOf, c.IfNewer}
	return p.write(ctx, phase, e, func(old *oldtable.Row) (*oldtable.Row, error) {
		if old != nil && c.IfNewer && old.Time.After(c.Time) {
			return old, nil
		}
		return nil, nil
	})
}

// edge is what the writes have in common.
type edge struct {
	from, edgeType, to, key string
	time, asOf              time.Time
	ifNewer                 bool
}

// write changes the old table, and then copies what its row has become. The token is zero unless that worked.
func (p *Proxy) write(ctx context.Context, phase Phase, e edge, decide oldtable.Decision) (w tao.Written, err error) {
	pair := oldtable.Pair{From: e.from, To: e.to}
	if e.edgeType != p.o.Type {
		pair = oldtable.Pair{From: e.to, To: e.from}
	}
	if e.key != "" || !e.asOf.IsZero() {
		return w, fault.Invalid.Errorf("the old table takes neither key nor as_of")
	} else if e.ifNewer && e.time.IsZero() {
		return w, fault.Invalid.Errorf("if_newer needs a time to compare")
	}
	table, err := p.tableOf(pair.From)
	if err = cmp.Or(p.checkType(e.edgeType), valid.Time("time", e.time), err); err != nil {
		return w, err
	}
	c, err := table.Change(ctx, pair, p.o.Fixed, decide)
	if err != nil {
		return w, err
	}
	w.Created, w.Deleted = c.Before == nil && c.After != nil, c.Before != nil && c.After == nil
	if phase == OldOnly {
		return w, nil
	}
	// The write stands, so a caller who gives up now should not keep it from taograph.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), p.o.Patience)
	defer cancel()
	var second tao.Written
	if c.After == nil {
		second, err = p.graph.AssocDelete(ctx, tao.AssocDelete{From: pair.From, Type: p.o.Type, To: pair.To, AsOf: c.AsOf})
	} else {
		second, err = p.graph.AssocAdd(ctx, tao.AssocAdd{
			From: pair.From, Type: p.o.Type, To: pair.To, Time: c.After.Time, Props: c.After.Props, AsOf: c.AsOf,
		})
	}
	w.Token = second.Token
	if err != nil {
		p.note(&p.stats.FailedWrites, Sample{
			Kind: "write", Call: fault.Quote(pair.From) + " to " + fault.Quote(pair.To), Graph: err.Error(),
		})
	}
	return w, nil
}
