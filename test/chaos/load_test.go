package chaos

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/taograph/taograph/tao"
)

const (
	// Each caller has so many workers, each of which pauses about so long between its requests.
	workers = 2
	pause   = 80 * time.Millisecond
	// youngFor is how long a new list is in use. It starts in no cache, so its fills race its writes.
	youngFor = 300 * time.Millisecond
)

// load is calls on some keys of its own, and their history.
type load struct {
	t       *testing.T
	name    string
	callers []*caller
	lasting []string // the keys that are there from the start
	values  atomic.Int64
	inboxes []chan handover // by caller
	stop    func()

	mu        sync.Mutex
	events    []*event
	removable map[string][]string // the acknowledged edges of each list
}

// handover asks another client to read a write.
type handover struct {
	key   string
	token tao.Token
}

// startLoad returns once the keys have been written, and the callers are at work.
func startLoad(t *testing.T, name string, callers []*caller, seed uint64) *load {
	l := &load{t: t, name: name, callers: callers, removable: map[string][]string{}}
	l.fill()
	ctx, cancel := context.WithCancel(t.Context())
	var working sync.WaitGroup
	l.stop = func() { cancel(); working.Wait() }
	t.Cleanup(l.stop)
	for range callers {
		l.inboxes = append(l.inboxes, make(chan handover))
	}
	for i := range workers * len(callers) {
		working.Go(func() { l.work(ctx, i/workers, rand.New(rand.NewPCG(seed, uint64(i)))) })
	}
	return l
}

func (l *load) key(kind string, n int) string { return fmt.Sprint(kind, "-", l.name, "-", n) }

func (l *load) write(v verb, key string) *event {
	return &event{verb: v, key: key, value: fmt.Sprint(l.name, "-", l.values.Add(1))}
}

// fill makes lists on each side of where one outgrows its header, and the cache, and one of several blocks.
func (l *load) fill() {
	eventually(l.t, "the keys are written", func() error {
		var writes []*event
		l.lasting = nil
		for i, edges := range []int{1, 15, 23, 30, 70} {
			register, list := l.key([]string{objectKey, edgeKey}[i%2], i), l.key(listKey, i)
			l.lasting, writes = append(l.lasting, register, list), append(writes, l.write(set, register))
			for range edges {
				writes = append(writes, l.write(add, list))
			}
		}
		l.run(l.callers[0], waitTimeout, tao.Token{}, writes...)
		return firstError(writes)
	})
}

func firstError(events []*event) error {
	for _, e := range events {
		if e.err != nil {
			return e.err
		}
	}
	return nil
}

// run makes one request, and records it.
func (l *load) run(c *caller, within time.Duration, after tao.Token, events ...*event) tao.Token {
	ctx, cancel := context.WithTimeout(l.t.Context(), within)
	defer cancel()
	token := c.run(ctx, after, events...)
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, e := range events {
		l.events = append(l.events, e)
		if e.verb == add && e.err == nil {
			l.removable[e.key] = append(l.removable[e.key], e.value)
		}
	}
	return token
}

func (l *load) work(ctx context.Context, caller int, r *rand.Rand) {
	c, next := l.callers[caller], time.After(0)
	for {
		select {
		case <-ctx.Done():
			return
		case h := <-l.inboxes[caller]:
			reads := readsOf(false, h.key)
			for _, e := range reads {
				e.handed = true
			}
			l.run(c, waitTimeout, h.token, reads...)
		case <-next:
			if r.IntN(5) < 2 {
				l.writeOne(caller, r)
			} else {
				l.run(c, waitTimeout, tao.Token{}, readsOf(r.IntN(2) == 0, l.anyKey(r), l.anyKey(r))...)
			}
			next = time.After(time.Duration(r.Int64N(int64(2 * pause))))
		}
	}
}

func (l *load) anyKey(r *rand.Rand) string {
	if r.IntN(4) == 0 {
		return l.key(listKey, len(l.lasting)+int(now()/youngFor))
	}
	return l.lasting[r.IntN(len(l.lasting))]
}

func (l *load) writeOne(caller int, r *rand.Rand) {
	e, within := l.write(set, l.anyKey(r)), waitTimeout
	if strings.HasPrefix(e.key, listKey) {
		l.mu.Lock()
		if edges := l.removable[e.key]; r.IntN(2) == 0 && len(edges) > 0 {
			e.verb, e.value, l.removable[e.key] = remove, edges[0], edges[1:]
		} else {
			e.verb = add
		}
		l.mu.Unlock()
	}
	e.retriable, e.shortDeadline = r.IntN(2) == 0, r.IntN(20) == 0
	if e.shortDeadline {
		within = time.Duration(r.Int64N(int64(5 * time.Millisecond)))
	}
	if token := l.run(l.callers[caller], within, tao.Token{}, e); e.err == nil {
		select {
		case l.inboxes[(caller+1+r.IntN(len(l.callers)-1))%len(l.callers)] <- handover{e.key, token}:
		default: // it is busy, or stuck
		}
	}
}

// since returns the calls that began at or after a time, and have ended.
func (l *load) since(start time.Duration) []*event {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(l.events), func(e *event) bool { return e.start < start })
}

func (l *load) keys() (keys []string) {
	for _, e := range l.since(0) {
		keys = append(keys, e.key)
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

// awaitService returns once each of these has made a new write, a strong read and a cached one.
func (l *load) awaitService(callers ...*caller) {
	l.t.Helper()
	start := now()
	for _, c := range callers {
		eventually(l.t, c.name+" is served", func() error {
			var wrote, strong, cached bool
			var last error
			for _, e := range l.since(start) {
				if e.caller == c.name && e.err != nil {
					last = e.err
				} else if e.caller == c.name {
					wrote, strong, cached = wrote || e.verb.writes(), strong || e.strong, cached || (!e.verb.writes() && !e.strong)
				}
			}
			return unless(wrote && strong && cached, "wrote %t, strong read %t, cached read %t; last error: %v", wrote, strong, cached, last)
		})
	}
}
