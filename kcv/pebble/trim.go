package pebble

import (
	"context"
	"encoding/binary"
	"errors"

	"github.com/cockroachdb/pebble/v2"

	"github.com/taograph/taograph/internal/enc"
	"github.com/taograph/taograph/kcv"
	"github.com/taograph/taograph/kcv/internal/commitid"
)

// trimRecords is how many go in one batch.
const trimRecords = 10_000

// Trim keeps how far each series of commits got. The package commitid says why.
func (d *driver) Trim(ctx context.Context, seq uint64) error {
	if err := d.trimming.lock(ctx); err != nil {
		return err
	}
	defer d.trimming.unlock()
	for {
		if err := d.backend.Writable(ctx); err != nil {
			return err
		}
		if more, err := d.trimSome(ctx, seq); err != nil || !more {
			return err
		}
	}
}

func (d *driver) trimSome(ctx context.Context, seq uint64) (more bool, _ error) {
	span, _, err := d.readSeries(ctx, 0)
	if err != nil {
		return false, err
	}
	prefix := recordPrefix(d.namespace)
	reached := map[uint64]uint64{}
	err = d.iterate(ctx, prefix, recordKey(d.namespace, seq), func(it *pebble.Iterator) {
		more = it.First()
		for n := 0; more && n < trimRecords; n++ {
			key := enc.NewReader(string(it.Key()[len(prefix):]))
			value := enc.NewReader(enc.Freeze(it.Value()))
			at := key.Uint64()
			reached[commitid.SeriesOf(value.Uint64())] = at
			span = span.Extend(at, at)
			more = it.Next()
		}
	})
	if err != nil || len(reached) == 0 {
		return false, err
	}
	return more, d.use(ctx, func() error {
		if err := d.backend.refusal(); err != nil {
			return err
		}
		number := binary.BigEndian.AppendUint64
		batch := d.backend.current.db.NewBatch()
		defer batch.Close()
		err := errors.Join(
			batch.DeleteRange(prefix, recordKey(d.namespace, span.To), nil),
			batch.Set(spanKey(d.namespace), number(number(nil, span.From), span.To), nil))
		for series, at := range reached {
			err = errors.Join(err, batch.Set(seriesKey(d.namespace, series), number(nil, at), nil))
		}
		if err != nil {
			return err
		}
		return batch.Commit(pebble.NoSync)
	})
}

// readSeries returns what is on record of the trimmed commits, and how far the series of one got.
func (d *driver) readSeries(ctx context.Context, commit uint64) (span commitid.Span, reached uint64, err error) {
	err = d.use(ctx, func() error {
		return d.committed(func(from pebble.Reader) error {
			// In this order, a trim in between can only raise reached.
			storedSpan, err := get(from, spanKey(d.namespace))
			storedReached, failed := get(from, seriesKey(d.namespace, commitid.SeriesOf(commit)))
			r, s := enc.NewReader(storedSpan), enc.NewReader(storedReached)
			span = commitid.Span{From: r.Uint64(), To: r.Uint64()}
			reached = s.Uint64()
			return errors.Join(err, failed)
		})
	})
	return span, reached, err
}

// Lost implements kcv.History.
func (d *driver) Lost(ctx context.Context, p kcv.Position) (bool, error) {
	span, reached, err := d.readSeries(ctx, p.Commit)
	return err == nil && span.Lost(p.Seq, reached), err
}
