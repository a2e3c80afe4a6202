package traverse

import (
	"cmp"
	"errors"
	"iter"

	"github.com/taograph/taograph/graph/lookup"
)

// A step such as where(out().has('x')) runs a child for each traverser, and each of those reads. To read for one at a
// time would take a statement for each. So once a read has missed the cache, the rest of the batch runs on coroutines.
// Each waits where it would read, and the reads of all that wait are made together. No two run at the same moment.

const (
	maxWorkers  = 256
	workerBytes = 16 << 10
	// readQueries is how many rows are read at once.
	readQueries = 1024
)

type workers struct {
	all, idle []*worker
	current   *worker // nil on the run's own goroutine
	misses    int
}

type worker struct {
	resume func() (struct{}, bool)
	stop   func()
	wait   func(struct{}) bool
	job    func()

	// Its read, while it waits for one.
	queries []lookup.Query
	answers []lookup.Answer
	err     error
}

var errAbandoned = errors.New("the traversal has ended")

// Read answers some queries.
func (r *Run) Read(queries []lookup.Query, answers []lookup.Answer) error {
	if err := r.ctx.Err(); err != nil { // which a cache does not look at
		return err
	}
	r.lookups += len(queries)
	return r.read(queries, answers)
}

// Lookups returns how many queries the run has asked.
func (r *Run) Lookups() int { return r.lookups }

func (r *Run) read(queries []lookup.Query, answers []lookup.Answer) error {
	if len(queries) >= maxWorkers || lookup.Cached(r.graph.Source, queries) {
		return r.graph.Source.Read(r.ctx, queries, answers)
	}
	r.workers.misses++
	w := r.workers.current
	if w == nil {
		return r.graph.Source.Read(r.ctx, queries, answers)
	}
	w.queries, w.answers = queries, answers
	if !w.wait(struct{}{}) {
		return errAbandoned
	}
	return w.err
}

// One answers a single query.
func (r *Run) One(q lookup.Query) (lookup.Answer, error) {
	var answers [1]lookup.Answer
	err := r.Read([]lookup.Query{q}, answers[:])
	return answers[0], err
}

// Each calls fn for each index below n, and has the calls share their reads. They start in order, but one may go on
// while another waits to read, unless the run is lazy.
func (r *Run) Each(n int, fn func(i int) error) error {
	next := 0
	for misses := r.workers.misses; next < n; next++ {
		if r.workers.misses > misses && !r.Lazy && n-next > 1 && r.workers.available() {
			return r.onWorkers(next, n, fn)
		}
		if err := cmp.Or(r.ctx.Err(), fn(next)); err != nil {
			return err
		}
	}
	return nil
}

func (r *Run) onWorkers(next, n int, fn func(i int) error) (failure error) {
	job := func() {
		for next < n && failure == nil {
			next++
			err := cmp.Or(r.ctx.Err(), fn(next-1))
			failure = cmp.Or(failure, err)
		}
	}
	var waiting []*worker
	resume := func(w *worker) {
		if r.workers.run(w) {
			waiting = append(waiting, w)
		}
	}
	for {
		for next < n && failure == nil && r.workers.available() {
			resume(r.worker(job))
		}
		if len(waiting) == 0 {
			return failure
		}
		served := r.readFor(waiting, failure)
		ready := waiting[:served]
		waiting = waiting[served:]
		for _, w := range ready {
			resume(w)
		}
	}
}

// readFor makes the reads of the first of some workers, or fails them, and returns for how many.
func (r *Run) readFor(waiting []*worker, failure error) (served int) {
	var queries []lookup.Query
	for ; served < len(waiting) && len(queries) < readQueries; served++ {
		queries = append(queries, waiting[served].queries...)
	}
	answers := make([]lookup.Answer, len(queries))
	if failure == nil {
		failure = cmp.Or(r.ctx.Err(), r.read(queries, answers))
	}
	for _, w := range waiting[:served] {
		w.err = failure
		answers = answers[copy(w.answers[:len(w.queries)], answers):]
	}
	return served
}

func (ws *workers) available() bool { return len(ws.idle) > 0 || len(ws.all) < maxWorkers }

func (r *Run) worker(job func()) *worker {
	ws := &r.workers
	if n := len(ws.idle); n > 0 {
		w := ws.idle[n-1]
		ws.idle = ws.idle[:n-1]
		w.job = job
		return w
	}
	w := &worker{job: job}
	w.resume, w.stop = iter.Pull(func(wait func(struct{}) bool) {
		w.wait = wait
		for ok := true; ok; ok = wait(struct{}{}) {
			w.job()
			w.job = nil
		}
	})
	ws.all = append(ws.all, w)
	r.held += workerBytes
	return w
}

// run lets w go on, and reports whether it then waits to read.
func (ws *workers) run(w *worker) (waits bool) {
	outer := ws.current
	ws.current = w
	w.resume()
	ws.current = outer
	if w.job == nil {
		ws.idle = append(ws.idle, w)
	}
	return w.job != nil
}

func (ws *workers) stop() {
	for _, w := range ws.all {
		ws.current = w
		w.stop()
	}
}
