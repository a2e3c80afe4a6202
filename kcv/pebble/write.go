package pebble

import (
	"context"
	"errors"

	"github.com/cockroachdb/pebble/v2"

	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/kcv"
	"github.com/taograph/taograph/kcv/internal/commitid"
)

type driver struct {
	reader
	// writer admits one writer at a time, which stands in for locks on rows.
	writer   mutex
	ids      commitid.Series // under writer. Nothing puts a folder back to an earlier time while it is open
	trimming mutex
	size     meter
}

func newDriver(b *Backend, namespace string) *driver {
	return &driver{
		reader:   reader{backend: b, namespace: namespace, life: new(lifetime)},
		writer:   make(mutex, 1),
		trimming: make(mutex, 1),
		size:     meter{counting: make(mutex, 1)},
	}
}

// mutex is a lock whose waiters can give up.
type mutex chan struct{}

func (m mutex) lock(ctx context.Context) error {
	select {
	case m <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (m mutex) unlock() { <-m }

// OpenStore has nothing to create: a store is a prefix.
func (d *driver) OpenStore(ctx context.Context, _ string) error {
	return d.use(ctx, func() error { return nil })
}

func (d *driver) Write(ctx context.Context, rows []kcv.Row, compute kcv.Compute) (kcv.Receipt, error) {
	return d.write(ctx, func() ([]kcv.Row, kcv.Plan, error) {
		headers := make([]string, len(rows))
		err := d.use(ctx, func() (err error) {
			for i := 0; i < len(rows) && err == nil; i++ {
				headers[i], err = get(d.backend.current.db, rowPrefix(d.namespace, rows[i].Store, rows[i].Key))
			}
			return err
		})
		if err != nil {
			return nil, kcv.Plan{}, err
		}
		plan, err := compute(headers, d.Slices)
		return rows, plan, err
	})
}

// write waits for its turn, and commits what compute then plans.
func (d *driver) write(ctx context.Context, compute func() ([]kcv.Row, kcv.Plan, error)) (kcv.Receipt, error) {
	if err := d.writer.lock(ctx); err != nil {
		return kcv.Receipt{}, err
	}
	defer d.writer.unlock()
	if err := d.backend.Writable(ctx); err != nil {
		return kcv.Receipt{}, err
	}
	var last head
	err := d.use(ctx, func() (err error) {
		if err := d.backend.refusal(); err != nil {
			return err
		}
		last, err = readHead(d.backend.current.db, d.namespace)
		return err
	})
	if err != nil {
		return kcv.Receipt{}, err
	}
	rows, plan, err := compute()
	switch {
	case err != nil:
		return kcv.Receipt{}, err
	case plan.Epoch != 0 && plan.Epoch != last.epoch, plan.After != kcv.Position{} && plan.After != last.Position:
		return kcv.Receipt{}, kcv.ErrEpoch
	case len(plan.Rows) == 0:
		return kcv.Receipt{Position: last.Position}, nil
	}
	next := head{kcv.Position{Log: last.Log, Seq: last.Seq + 1, Commit: d.ids.Next()}, last.epoch}
	if plan.NextEpoch {
		next.epoch++
	}
	if err := d.exists(func() error { return d.commit(ctx, rows, plan, next) }); err != nil {
		return kcv.Receipt{}, err
	}
	return kcv.Receipt{Position: next.Position, Previous: last.Position}, nil
}

func (d *driver) commit(ctx context.Context, rows []kcv.Row, plan kcv.Plan, next head) error {
	var growth int64
	err := d.backend.commit(ctx, d.namespace, string(next.encode()), func(batch *pebble.Batch) (err error) {
		growth, err = d.growth(rows, plan)
		return errors.Join(err, d.fill(batch, rows, plan, next))
	})
	if err == nil {
		d.size.grown.Add(growth)
	}
	return err
}

func (d *driver) fill(batch *pebble.Batch, rows []kcv.Row, plan kcv.Plan, next head) error {
	err := errors.Join(
		batch.Set(headKey(d.namespace), next.encode(), nil),
		batch.Set(recordKey(d.namespace, next.Seq), encodeRecord(next.Commit, plan), nil))
	for _, p := range plan.Rows {
		prefix := rowPrefix(d.namespace, rows[p.Index].Store, rows[p.Index].Key)
		if p.Header == "" {
			err = errors.Join(err, batch.Delete(prefix, nil))
		} else {
			err = errors.Join(err, batch.Set(prefix, []byte(p.Header), nil))
		}
		for _, column := range p.Delete {
			err = errors.Join(err, batch.Delete(append(prefix, column...), nil))
		}
		for _, e := range p.Put {
			err = errors.Join(err, batch.Set(append(prefix, e.Column...), []byte(e.Value), nil))
		}
	}
	return err
}

// commit stores the batch that fill makes, after which the namespace has this head.
func (b *Backend) commit(ctx context.Context, namespace, head string, fill func(*pebble.Batch) error) error {
	b.writing.RLock()
	defer b.writing.RUnlock()
	var failed *divertingFS
	err := b.use(ctx, func() error {
		if err := b.refusal(); err != nil {
			return err
		}
		batch := b.current.db.NewBatch()
		defer batch.Close()
		if err := fill(batch); err != nil {
			return err
		}
		stored, err := b.current.commit(namespace, batch)
		if err != nil {
			return fault.OutcomeUnknown.Errorf("the commit may or may not be on disk: %w", err)
		}
		if !stored {
			failed = b.current.fs
		}
		return nil
	})
	if failed != nil {
		return b.outcome(failed, namespace, head)
	}
	return err
}

// get returns the value under key, empty if there is none.
func get(from pebble.Reader, key []byte) (string, error) {
	value, _, err := lookUp(from, key)
	return value, err
}

func lookUp(from pebble.Reader, key []byte) (value string, present bool, _ error) {
	stored, closer, err := from.Get(key)
	if errors.Is(err, pebble.ErrNotFound) {
		return "", false, nil
	}
	if err != nil {
		return "", false, err
	}
	defer closer.Close()
	return string(stored), true, nil
}
