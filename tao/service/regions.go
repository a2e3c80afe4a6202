package service

import (
	"context"
	"encoding/binary"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/taograph/taograph/internal/enc"
	"github.com/taograph/taograph/kcv"
	"github.com/taograph/taograph/tao"
	"github.com/taograph/taograph/tao/service/internal/tailer"
)

// This file answers what another region needs to know of the logs.

// behindTimeout keeps one tenant's database from making a whole region seem cut off.
const behindTimeout = time.Second

// reached lists where this process stands in the Meta table's log, and in each log that has readers.
func (s *Service) reached() []byte {
	b := tailer.AppendPosition(enc.AppendString(nil, ""), s.registry.Position())
	for name, e := range s.engines.All() {
		for _, p := range e.parts() {
			if p.tailer.Lag() > 0 {
				b = tailer.AppendPosition(enc.AppendString(b, name), p.tailer.Applied())
			}
		}
	}
	return b
}

// behind returns the age of the oldest commit that the sender of such a list lacks.
func (s *Service) behind(ctx context.Context, r *enc.Reader) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, behindTimeout)
	defer cancel()
	names, positions := []string{""}, []kcv.Position{tailer.ReadPosition(r)}
	for r.More() {
		names, positions = append(names, r.Text()), append(positions, tailer.ReadPosition(r))
	}
	if !r.Done() {
		return nil, errPeer
	}
	ages := make([]time.Duration, len(names))
	var asking errgroup.Group
	asking.SetLimit(4)
	for i, name := range names {
		asking.Go(func() error { // a log that cannot be read is not being written either
			ages[i], _ = s.behindIn(ctx, name, positions[i])
			return nil
		})
	}
	_ = asking.Wait()
	return binary.AppendUvarint(nil, uint64(slices.Max(ages))), nil
}

func (s *Service) behindIn(ctx context.Context, name string, at kcv.Position) (time.Duration, error) {
	if name == "" {
		return s.registry.Behind(ctx, at)
	}
	e, err := s.engine(ctx, name)
	if err != nil {
		return 0, err
	}
	p, err := e.partOf(ctx, at.Log)
	if err != nil {
		return 0, err
	}
	return s.registry.BehindIn(ctx, p.db, at)
}

// heads returns a token of all that has been committed.
func (e *engine) heads(ctx context.Context) ([]byte, error) {
	var token tao.Token
	count, err := e.databases.Count(ctx)
	for n := 0; n < count && err == nil; n++ {
		var db *kcv.DB
		var head kcv.Position
		if db, err = e.databases.Open(ctx, n); err == nil {
			head, err = db.Head(ctx)
		}
		token = token.Merge(head.Token())
	}
	if err != nil {
		return nil, err
	}
	return token.AppendBinary(nil)
}
