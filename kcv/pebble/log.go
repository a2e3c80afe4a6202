package pebble

import (
	"cmp"
	"context"
	"encoding/binary"
	"math/rand/v2"
	"time"

	"github.com/cockroachdb/pebble/v2"

	"github.com/taograph/taograph/internal/enc"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/memory"
	"github.com/taograph/taograph/kcv"
)

// format versions the store. It is in the folder's marker, and is the first byte of each log's head.
const format = 1

type head struct {
	kcv.Position
	epoch uint64
}

func (h head) encode() []byte {
	b := []byte{format}
	for _, n := range [...]uint64{h.Log, h.Seq, h.Commit, h.epoch} {
		b = binary.BigEndian.AppendUint64(b, n)
	}
	return b
}

func decodeHead(namespace, stored string) (head, error) {
	in := enc.NewReader(stored)
	if err := checkNotNewer(namespace, uint64(in.Byte())); err != nil {
		return head{}, err
	}
	h := head{kcv.Position{Log: in.Uint64(), Seq: in.Uint64(), Commit: in.Uint64()}, in.Uint64()}
	if !in.Done() {
		return head{}, fault.Corrupt.Errorf("the head of the log of %s is damaged", namespace)
	}
	return h, nil
}

func readHead(from pebble.Reader, namespace string) (head, error) {
	stored, err := get(from, headKey(namespace))
	if err != nil {
		return head{}, err
	}
	return decodeHead(namespace, stored)
}

// storedHead is empty for a namespace that does not exist.
func (b *Backend) storedHead(ctx context.Context, namespace string) (stored string, err error) {
	err = b.use(ctx, func() error {
		return b.current.committed(namespace, func(from pebble.Reader) (err error) {
			stored, err = get(from, headKey(namespace))
			return err
		})
	})
	return stored, err
}

func (r reader) Head(ctx context.Context) (kcv.Position, error) {
	var h head
	err := r.use(ctx, func() error {
		return r.committed(func(from pebble.Reader) (err error) {
			h, err = readHead(from, r.namespace)
			return err
		})
	})
	return h.Position, err
}

func (d *driver) createLog(ctx context.Context) error {
	if err := d.backend.Writable(ctx); err != nil {
		return err
	}
	first := head{kcv.Position{Log: rand.Uint64(), Commit: rand.Uint64()}, 1}
	return d.commit(ctx, nil, kcv.Plan{Time: time.Now()}, first)
}

func encodeRecord(commit uint64, plan kcv.Plan) []byte {
	b := binary.BigEndian.AppendUint64(make([]byte, 0, recordHeader+len(plan.Record)), commit)
	return append(binary.BigEndian.AppendUint64(b, uint64(plan.Time.UnixMicro())), plan.Record...)
}

func (d *driver) Locate(ctx context.Context, seq uint64) (r kcv.RawRecord, found bool, _ error) {
	prefix := recordPrefix(d.namespace)
	err := d.iterate(ctx, recordKey(d.namespace, seq), past(prefix), func(it *pebble.Iterator) {
		found = it.First()
		if found {
			r = decodeRecord(it.Key()[len(prefix):], it.Value()[:min(len(it.Value()), recordHeader)])
		}
	})
	return r, found && err == nil, err
}

// recordHeader is the length of what comes before a record's body.
const recordHeader = 16

func decodeRecord(seq, stored []byte) kcv.RawRecord {
	key := enc.NewReader(string(seq))
	value := enc.NewReader(string(stored))
	r := kcv.RawRecord{Seq: key.Uint64(), Commit: value.Uint64(), Time: time.UnixMicro(int64(value.Uint64()))}
	r.Body = value.Rest()
	return r
}

func (d *driver) Records(ctx context.Context, seq uint64, limit int) ([]kcv.RawRecord, error) {
	var records []kcv.RawRecord
	var refused error
	in := memory.NewIntake(ctx)
	prefix := recordPrefix(d.namespace)
	err := d.iterate(ctx, recordKey(d.namespace, seq), past(prefix), func(it *pebble.Iterator) {
		for ok, size := it.First(), 0; ok && len(records) < limit && size < pageBytes; ok = it.Next() {
			refused = in.Add(ctx, len(it.Value()))
			if refused != nil {
				return
			}
			r := decodeRecord(it.Key()[len(prefix):], it.Value())
			records = append(records, r)
			size += len(r.Body)
		}
	})
	return records, cmp.Or(err, refused)
}
