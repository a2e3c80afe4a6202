package partition

import (
	"context"
	"slices"
	"strconv"

	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/kcv"
)

// part is the share of a graph that is in one database. Each has a log, an epoch and a committer of its
// own. All but the first have a copy of the schema, so that their epochs turn back stale writers too.
type part struct {
	graph     *Graph
	number    int
	db        *kcv.DB
	types     *types.Current
	committer committer
	copying   chan struct{} // holds a value while the schema is copied
	recent    recent
}

func (g *Graph) openPart(ctx context.Context, number int) (_ *part, err error) {
	p := &part{graph: g, number: number, copying: make(chan struct{}, 1)}
	if p.db, err = g.databases.Open(ctx, number); err != nil {
		return nil, err
	}
	for _, store := range graphStores {
		if err := p.db.OpenStore(ctx, store); err != nil {
			return nil, err
		}
	}
	if p.types, err = types.NewCurrent(ctx, p.db); err != nil {
		return nil, err
	}
	p.committer.start(p.commit)
	return p, nil
}

func (g *Graph) partAt(ctx context.Context, number int) (*part, error) {
	if number == 0 {
		return g.part, nil
	}
	return g.further.Get(ctx, strconv.Itoa(number))
}

// allParts has those too that no type is in.
func (g *Graph) allParts(ctx context.Context) ([]*part, error) {
	count, err := g.databases.Count(ctx)
	parts := make([]*part, count)
	for n := 0; n < count && err == nil; n++ {
		parts[n], err = g.partAt(ctx, n)
	}
	return parts, err
}

// current returns a part whose schema is no older than set.
func (g *Graph) current(ctx context.Context, set *types.Set, number int) (*part, error) {
	p, err := g.partAt(ctx, number)
	if err != nil || number == 0 || p.types.Get().Copied == set.Epoch {
		return p, err
	}
	select {
	case p.copying <- struct{}{}:
		defer func() { <-p.copying }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if p.types.Get().Copied == max(set.Epoch, g.types.Get().Epoch) { // by whoever was first
		return p, nil
	}
	return p, p.copySchema(ctx)
}

// copySchema reads the original under the copy's lock, so that an older one never replaces a newer.
func (p *part) copySchema(ctx context.Context) error {
	_, err := p.db.Write(ctx, []kcv.Row{types.Row}, func(l *kcv.Locked) (kcv.Batch, error) {
		h, _ := l.Header(types.Row) // which is locked
		old, err := types.Decode(h.Data)
		if err != nil {
			return kcv.Batch{}, err
		}
		original, err := p.graph.types.Reload(ctx)
		if err != nil || (old.Copied == original.Epoch && old.SameTypes(original.Stored)) {
			return kcv.Batch{}, err
		}
		next := original.Stored
		next.Copied, next.Epoch, next.Floor, next.Began = original.Epoch, old.Epoch+1, old.Floor, old.Began
		return moveTo(next)
	})
	if err == nil {
		_, err = p.types.Reload(ctx)
	}
	return err
}

// prepareDatabases comes before a schema is stored, so that it names none that cannot be used.
func (g *Graph) prepareDatabases(ctx context.Context, s Schema) error {
	var placed []types.Edge
	for name, t := range inOrder(s.Edges) {
		numbers := t.placement()
		if len(numbers) == 0 {
			continue
		}
		count, err := g.databases.Count(ctx)
		if last := slices.Max(numbers); err == nil && last >= count {
			err = fault.Invalid.Errorf("the edge type %s names the database %d, and the tenant's last is %d: add one with taograph tenant extend", name, last, count-1)
		}
		for i := 0; i < len(numbers) && err == nil; i++ {
			_, err = g.partAt(ctx, numbers[i])
		}
		if placed = append(placed, types.Edge{Databases: numbers}); err != nil {
			return err
		}
	}
	return g.startCursors(ctx, routesOf(placed))
}

// head returns a token that covers all that has been committed.
func (g *Graph) head(ctx context.Context) (token kcv.Token, _ error) {
	for _, n := range append([]int{0}, g.types.Get().Further...) {
		p, err := g.partAt(ctx, n)
		if err != nil {
			return token, err
		}
		head, err := p.db.Head(ctx)
		if err != nil {
			return token, err
		}
		token = token.Merge(head.Token())
	}
	return token, nil
}
