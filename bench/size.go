package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/taograph/taograph/bench/internal/gen"
	"github.com/taograph/taograph/bench/internal/system"
)

// size is the bytes that a system takes for an edge.
type size struct {
	ListLength int `json:"list_length,omitempty"` // if all lists have the same

	// These are for an edge with its inverse and its share of the counts.
	Disk float64 `json:"disk_bytes_per_edge,omitempty"`
	Log  float64 `json:"log_bytes_per_edge,omitempty"`
	// These are for an edge in one list: as the system counts them, and by the growth of taograph's live heap.
	Memory float64 `json:"memory_bytes_per_edge,omitempty"`
	Heap   float64 `json:"heap_bytes_per_edge,omitempty"`

	// These divide taograph's Disk and Memory by the peers'.
	VsMySQL float64 `json:"disk_vs_mysql,omitempty"`
	VsRedis float64 `json:"memory_vs_redis,omitempty"`
}

func (s size) note(system string) string {
	if s.ListLength > 0 {
		return fmt.Sprintf("In lists of %d, %s", s.ListLength, s.figures(system))
	}
	return s.figures(system)
}

func (s size) figures(system string) string {
	against := func(ratio float64, peer string) string {
		if ratio == 0 {
			return ""
		}
		return fmt.Sprintf(" (%s times %s's)", figure(ratio), peer)
	}
	switch system {
	case redis:
		return fmt.Sprintf("redis takes %s bytes of memory for an edge in one list, in sorted sets alone.", figure(s.Memory))
	case mysqlBatched:
		return fmt.Sprintf("mysql takes %s bytes of disk for an edge with its inverse, in links and counts with their indexes.",
			figure(s.Disk))
	}
	return fmt.Sprintf("taograph takes %s bytes of disk for an edge with its inverse%s, and %s more in its log until that is trimmed."+
		" Its cache counts %s bytes for an edge in one list%s, and its live heap grew by %s.",
		figure(s.Disk), against(s.VsMySQL, mysql), figure(s.Log), figure(s.Memory), against(s.VsRedis, redis), figure(s.Heap))
}

// weigh measures the stores, which hold g's edges, and then has taograph and Redis hold the same heads of the same lists in memory.
func (l *lab) weigh(ctx context.Context, arms []*arm, g *gen.Graph) (rows []row, err error) {
	heads, edges, held := g.ReadHeads(), float64(len(g.Edges())), 0.0
	for _, op := range heads {
		held += float64(len(g.Answer(op).Entries))
	}
	sizes := map[string]*size{}
	for _, a := range arms {
		sizes[a.name] = &size{}
		rows = append(rows, row{Workload: "size", System: a.name, Ratios: map[string]ratio{}, Size: sizes[a.name]})
	}
	if err := l.only(arms...); err != nil {
		return nil, err
	}
	err = together(ctx, arms, func(ctx context.Context, a *arm) error {
		if store, ok := a.System.(system.Store); ok {
			disk, err := store.Disk(ctx)
			if err != nil {
				return err
			}
			sizes[a.name].Disk, sizes[a.name].Log = float64(disk.Data)/edges, float64(disk.Log)/edges
		}
		memory, heap, err := l.hold(ctx, a, g, heads)
		sizes[a.name].Memory, sizes[a.name].Heap = float64(memory)/held, float64(heap)/held
		return err
	})
	if own, peer := sizes[taograph], sizes[mysqlBatched]; own != nil && peer != nil {
		own.VsMySQL = own.Disk / peer.Disk
	}
	if own, peer := sizes[taograph], sizes[redis]; own != nil && peer != nil {
		own.VsRedis = own.Memory / peer.Memory
	}
	return rows, err
}

// hold checks an arm's answers to these ranges, and returns the bytes that it keeps in memory for them.
func (l *lab) hold(ctx context.Context, a *arm, g *gen.Graph, heads []gen.Op) (memory, heap int64, err error) {
	switch s := a.System.(type) {
	case *system.Redis:
		if memory, err = s.Weigh(ctx, g, heads); err != nil {
			return 0, 0, err
		}
	case *system.Taograph:
		return l.holdInCache(ctx, s, g, heads)
	}
	return memory, 0, a.read(ctx, heads)
}

// holdInCache uses a new server, since the import has left things in the first one's cache.
func (l *lab) holdInCache(ctx context.Context, first *system.Taograph, g *gen.Graph, heads []gen.Op) (memory, heap int64, err error) {
	server, err := first.WithCache(ctx, l.settings.Cache)
	if err != nil {
		return 0, 0, err
	}
	defer func() { err = errors.Join(err, server.Close()) }()
	// The first pass opens the tenant, the second fills the cache, and the third shows that it holds everything.
	var after []system.Metrics
	for _, reads := range [][]gen.Op{{{Kind: gen.Count, Stored: true}}, heads, heads} {
		errRead := newArm(taograph, server, g).read(ctx, reads)
		v, err := server.MetricsAfterGC(ctx)
		if err = errors.Join(errRead, err); err != nil {
			return 0, 0, err
		}
		after = append(after, v)
	}
	if missed := after[2].Misses - after[1].Misses; missed > 0 {
		return 0, 0, fmt.Errorf("the cache kept only %d of %d lists: raise --cache", int64(len(heads))-missed, len(heads))
	}
	return after[2].Cache - after[0].Cache, after[2].Heap - after[0].Heap, nil
}
