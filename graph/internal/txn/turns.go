package txn

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/kcv"
)

// maxStall is how long a transaction waits in a queue that does not move.
const maxStall = 2 * time.Second

// Queues keeps the transactions of a process from starving each other. One that has lost a conflict over a row joins that
// row's queue, and runs again in its turn. A newcomer that has read the row joins too, in place of its commit. Safety
// rests on none of this. The zero value is ready.
type Queues struct {
	mu    sync.Mutex
	byRow map[kcv.Row]*queue
}

type queue struct {
	waiting []chan struct{} // behind the one whose turn it is
	served  int
}

// Wait returns the function that ends the caller's turn. It returns nil if ctx has ended or the queue has stalled.
func (qs *Queues) Wait(ctx context.Context, row kcv.Row) (leave func()) {
	leave = func() { qs.pass(row) }
	qs.mu.Lock()
	defer qs.mu.Unlock()
	q := qs.byRow[row]
	if q == nil {
		put(&qs.byRow, row, new(queue))
		return leave
	}
	turn := make(chan struct{})
	q.waiting = append(q.waiting, turn)
	for served := -1; served != q.served && ctx.Err() == nil; {
		served = q.served
		qs.mu.Unlock()
		select {
		case <-turn:
		case <-ctx.Done():
		case <-time.After(maxStall):
		}
		qs.mu.Lock()
		if !slices.Contains(q.waiting, turn) {
			return leave
		}
	}
	q.waiting = slices.DeleteFunc(q.waiting, func(c chan struct{}) bool { return c == turn })
	return nil
}

func (qs *Queues) pass(row kcv.Row) {
	qs.mu.Lock()
	defer qs.mu.Unlock()
	q := qs.byRow[row]
	if len(q.waiting) == 0 {
		delete(qs.byRow, row)
		return
	}
	q.served++
	close(q.waiting[0])
	q.waiting = q.waiting[1:]
}

// GiveWay returns a StaleError if a transaction writes, and others are queuing for a row that it has read.
func (qs *Queues) GiveWay(tx *Txn) error {
	tx.mu.Lock()
	defer tx.mu.Unlock()
	qs.mu.Lock()
	defer qs.mu.Unlock()
	var wanted changes
	for row := range qs.byRow {
		r := tx.reads.rows[row]
		read := r != nil && r.used || row == errScanChanged.Row && tx.scanned.any()
		if len(tx.writes.Ops) > 0 && (read || row == types.Row && tx.schema != tx.stored) {
			wanted.add(row)
		}
	}
	return wanted.err()
}
