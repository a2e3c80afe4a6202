package ranking

import (
	"context"
	"errors"
	"strings"

	"github.com/taograph/taograph/graph/internal/ranking/tree"
	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/graph/list"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/kcv"
)

// This file finds the lists that a step enters in its tree.

const (
	// A step leaves the log, and its scan, once it has read stepBytes. What it keeps in memory counts heldWeight times.
	stepBytes  = 16 << 20
	heldWeight = 6

	logPage = 64
	// changeBytes is what a changed list takes in memory, beside its id.
	changeBytes = 256
	// recordWork is the read of a record, in lists that could be measured instead.
	recordWork = 2
	// longRow is the number of columns past which a scan starts again after their row.
	longRow = 1000
)

var errLogLost = errors.New("the log no longer has the ranking's cursor")

// follow notes the lists that have changed since the cursor, and moves that, until it has read some bytes. An entry is a
// measure and not a sum, so it does no harm if the snapshot is ahead.
func (s *step) follow(ctx context.Context, bytes int) error {
	at := s.state.cursor()
	read := 0
	for at.Log == s.head.Log && at.Seq < s.head.Seq && !s.behind {
		records, err := s.partition.DB.Log(ctx, at, int(min(s.head.Seq-at.Seq, logPage)))
		switch {
		case errors.Is(err, kcv.ErrTrimmed), errors.Is(err, kcv.ErrHistoryLost):
			return errLogLost
		case err != nil:
			return err
		case len(records) == 0:
			return errMoved
		}
		for _, record := range records {
			s.behind = read >= bytes
			if s.behind {
				break
			}
			size, err := s.note(ctx, record)
			if err != nil {
				return err
			}
			read += size
			at = record.Position
		}
	}
	if !s.behind && at != s.head {
		return errLogLost
	}
	s.state.After = at.Token()
	s.lists.ahead = s.behind
	return nil
}

// note takes in one record, and returns what that counts as in bytes.
func (s *step) note(ctx context.Context, record kcv.Record) (size int, _ error) {
	s.spared += recordWork
	size = len(record.Note) + changeBytes
	for i := range record.Changes {
		c := &record.Changes[i]
		size += len(c.Key) + len(c.Note)
		if c.Store != layout.EdgeStore {
			continue
		}
		s.passed = true
		id, code, _ := layout.SplitKey(c.Key)
		if code != s.lists.code {
			continue
		}
		delta, ok := list.DecodeDelta(c.Note)
		if !ok {
			return 0, fault.Corrupt.Errorf("log record %d is damaged or of a newer format", record.Position.Seq)
		}
		if len(delta.Removed)+len(delta.Added) == 0 { // as when a purge erases the row
			continue
		}
		if _, seen := s.lists.changed[id]; !seen {
			size += heldWeight * (len(id) + changeBytes)
			if err := s.held.Add(ctx, len(id)+changeBytes); err != nil {
				return 0, err
			}
		}
		id = strings.Clone(id) // or it would keep the record in memory
		added, _ := delta.Added.Len()
		last := change{version: c.Header.Version, known: s.lists.times == timeless || uint64(added) == delta.Count}
		if last.known {
			last.entry = s.lists.entryOf(id, delta.Count, delta.Added)
		}
		if delta.Count == 0 { // which may have been erased since
			last.version = 0
		}
		s.lists.changed[id] = last
	}
	return size, nil
}

// enterChanged enters the lists that follow has noted.
func (s *step) enterChanged(ctx context.Context) error {
	var known []tree.Entry
	var unknown []string
	for id, c := range s.lists.changed {
		if c.known {
			known = append(known, c.entry)
		} else {
			unknown = append(unknown, id)
		}
	}
	s.spared += len(s.lists.changed)
	measured, err := s.lists.measure(ctx, unknown)
	if err != nil {
		return err
	}
	return s.tree.Insert(ctx, append(known, measured...))
}

// scan enters some more of the stored lists.
func (s *step) scan(ctx context.Context) error {
	var headers []kcv.Cell
	read := 0
	next := string(s.state.Scan)
	s.state.Building, s.state.Scan = false, nil
	for more := true; more; {
		more = false
		columns := 0
		for c, err := range s.snapshot.Scan(ctx, layout.EdgeStore, next, "") {
			if err != nil {
				return err
			}
			read += len(c.Key) + len(c.Value) + changeBytes
			if c.Column != "" {
				columns++
				if columns == longRow {
					next, more = c.Key+"\x00", true
					break
				}
				continue
			}
			columns = 0
			if !inUse(c) { // so the place that is stored never names an id that is being purged
				continue
			}
			if read >= stepBytes {
				s.state.Building, s.state.Scan = true, []byte(c.Key)
				break
			}
			if _, ok := s.lists.scanned(c); ok {
				headers = append(headers, c)
				size := len(c.Key) + len(c.Value) + changeBytes
				read += heldWeight * size
				if err := s.held.Add(ctx, size); err != nil {
					return err
				}
			}
		}
	}
	entries, err := s.lists.measureHeaders(ctx, headers)
	if err != nil {
		return err
	}
	return s.tree.Insert(ctx, entries)
}

// inUse reports whether a header is that of a vertex, or of a list with edges. One that is damaged may be.
func inUse(header kcv.Cell) bool {
	if _, code, _ := layout.SplitKey(header.Key); code == layout.VertexRow {
		return header.Value != ""
	}
	h, err := list.DecodeHeader(header.Key, header.Value)
	return err != nil || h.Count() > 0
}
