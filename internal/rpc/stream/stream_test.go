package stream

import (
	"bytes"
	"context"
	"errors"
	"io"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/taograph/taograph/internal/calls"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/kcv"
	"github.com/taograph/taograph/tao/op"
)

// end is one end of a stream in memory.
type end struct {
	ctx     context.Context
	in, out chan []byte
	sending func() // called before each frame goes
}

func (e end) Send(frame []byte) error {
	e.sending()
	select {
	case e.out <- bytes.Clone(frame):
		return nil
	case <-e.ctx.Done():
		return e.ctx.Err()
	}
}

func (e end) Recv() ([]byte, error) {
	select {
	case frame, open := <-e.in:
		if !open {
			return nil, io.EOF
		}
		return frame, nil
	case <-e.ctx.Done():
		return nil, e.ctx.Err()
	}
}

func (e end) CloseSend() error {
	close(e.out)
	return nil
}

// rig is a client with its server. A count answers with its id; a write waits for the disk.
type rig struct {
	*Memory
	wire, disk chan struct{} // each holds things up until it is closed
	frames     atomic.Int64
	writes     atomic.Int64

	mu    sync.Mutex
	cut   context.CancelFunc // breaks the latest stream
	after []kcv.Token        // of the latest read
	lost  bool
}

var written = kcv.Position{Log: 1, Seq: 1}.Token()

func newRig(t *testing.T) *rig {
	r := &rig{wire: make(chan struct{}), disk: make(chan struct{})}
	client := NewClient(func(ctx context.Context) (ClientConn, error) {
		r.mu.Lock()
		defer r.mu.Unlock()
		ctx, r.cut = context.WithCancel(ctx)
		up, down := make(chan []byte), make(chan []byte)
		go func() { _ = Serve(ctx, end{ctx, up, down, func() {}}, handler{r}, unwatched{}, nil) }()
		return end{ctx, down, up, func() { r.frames.Add(1); <-r.wire }}, nil
	})
	t.Cleanup(client.Close)
	r.Memory = Remember(client)
	return r
}

type unwatched struct{}

func (unwatched) Begin() {}
func (unwatched) End()   {}

type handler struct{ *rig }

func (h handler) Try(r *op.Request, results []op.Result) (bool, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.after = append(h.after[:0], r.After...)
	for i, c := range r.Calls {
		results[i] = op.Result{ID: c.ID}
	}
	return !r.Writes() && !h.lost && len(r.After) < 2, nil
}

func (h handler) Run(_ context.Context, r *op.Request, results []op.Result) error {
	if !r.Writes() {
		return fault.TokenLost.New("lost")
	}
	h.writes.Add(1)
	<-h.disk
	results[0].Token = written
	return nil
}

// start makes a call, and returns when it can get no further.
func (r *rig) start(c op.Call) chan error {
	done := make(chan error, 1)
	go func() {
		results := make([]op.Result, 1)
		err := r.Run(context.Background(), &op.Request{Calls: []op.Call{c}}, results)
		if err == nil && results[0].ID != c.ID {
			err = errors.New("the reply is another call's")
		}
		done <- err
	}()
	synctest.Wait()
	return done
}

func TestWaitingCallsShareAFrameAndASlowOneHoldsUpNone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		write := r.start(op.Call{Kind: calls.Named("assoc_add").Kind})
		var reads []chan error
		for i := range 100 {
			reads = append(reads, r.start(op.Call{Kind: calls.Named("assoc_count").Kind, ID: strconv.Itoa(i)}))
		}
		close(r.wire)
		for _, read := range reads {
			if err := <-read; err != nil {
				t.Fatal(err)
			}
		}
		close(r.disk)
		if err := <-write; err != nil || r.frames.Load() != 2 {
			t.Fatalf("the write gave %v, and the calls took %d frames, want 2", err, r.frames.Load())
		}
	})
}

func TestBrokenStreamRepeatsOnlyWhatIsSafe(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		close(r.wire)
		plain, named := r.start(op.Call{Kind: calls.Named("assoc_add").Kind}), r.start(op.Call{Kind: calls.Named("assoc_add").Kind, RequestID: "once"})
		r.cut()
		if err := <-plain; !errors.Is(err, fault.OutcomeUnknown) {
			t.Errorf("a write that had been sent gave %v", err)
		}
		close(r.disk)
		if err := <-named; err != nil || r.writes.Load() != 3 {
			t.Errorf("a write with a request id gave %v, after %d runs in all, want 3", err, r.writes.Load())
		}
	})
}

func TestReadsCarryTheClientsOwnTokenUntilItIsLost(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		close(r.wire)
		close(r.disk)
		read := op.Call{Kind: calls.Named("assoc_count").Kind}
		if err := errors.Join(<-r.start(op.Call{Kind: calls.Named("assoc_add").Kind}), <-r.start(read)); err != nil || len(r.after) != 1 || r.after[0] != written {
			t.Fatalf("a read after a write carried %v, %v", r.after, err)
		}
		foreign := &op.Request{Calls: []op.Call{read}, After: []kcv.Token{kcv.Position{Log: 2}.Token()}}
		if err := r.Run(t.Context(), foreign, make([]op.Result, 1)); !errors.Is(err, fault.TokenLost) || <-r.start(read) != nil || len(r.after) != 1 {
			t.Fatalf("after a caller's bad token gave %v, a read carried %v", err, r.after)
		}
		r.lost = true
		if err := <-r.start(read); !errors.Is(err, fault.TokenLost) {
			t.Fatalf("got %v", err)
		}
		r.lost = false
		if err := <-r.start(read); err != nil || len(r.after) != 0 {
			t.Fatalf("a read after the loss carried %v, %v", r.after, err)
		}
	})
}
