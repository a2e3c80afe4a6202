package service

import (
	"context"

	"github.com/taograph/taograph/graph"
)

// TypeDrop implements [tao.Admin].
func (s *Service) TypeDrop(ctx context.Context, t graph.TypeDrop) (graph.TypeChanged, error) {
	return s.changeType(ctx, "", func(ctx context.Context, g *graph.Graph) (graph.TypeChanged, error) { return g.DropType(ctx, t) })
}

// TypeRename implements [tao.Admin].
func (s *Service) TypeRename(ctx context.Context, t graph.TypeRename) (graph.TypeChanged, error) {
	return s.changeType(ctx, t.NewName, func(ctx context.Context, g *graph.Graph) (graph.TypeChanged, error) { return g.RenameType(ctx, t) })
}

// changeType then has the cache show the change, and gives the routes of the lost names to the new one, if there is one.
func (s *Service) changeType(
	ctx context.Context, newName string, change func(context.Context, *graph.Graph) (graph.TypeChanged, error),
) (graph.TypeChanged, error) {
	e, err := s.admit(ctx, oneWrite)
	if err != nil {
		return graph.TypeChanged{}, err
	}
	ctx, end := e.begin(ctx)
	defer end()
	changed, err := change(ctx, e.graph)
	if err != nil {
		return changed, err
	}
	e.wrote(changed.Token)
	for _, name := range changed.EdgeNames {
		if err := s.registry.MoveRoute(ctx, e.name, name, newName); err != nil { // a route decides only which cache serves a read
			e.log.Warn("the route of a dropped or renamed type could not be changed", "type", name, "error", err)
		}
	}
	return changed, nil
}
