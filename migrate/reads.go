package migrate

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/taograph/taograph/internal/backoff"
	"github.com/taograph/taograph/tao"
)

// maxComparisons bounds what comparing adds to the load of both sides.
const maxComparisons = 32

// recheckPauses are the pauses before a difference is looked at again. They outlast a write in flight.
var recheckPauses = [...]time.Duration{100 * time.Millisecond, 400 * time.Millisecond, 1500 * time.Millisecond}

// AssocGet implements [Assocs].
func (p *Proxy) AssocGet(ctx context.Context, c tao.AssocGet) ([]tao.Assoc, error) {
	c.To, c.After = slices.Clone(c.To), slices.Clone(c.After) // a comparison outlives the call
	return read(ctx, p, c.Type, c, Assocs.AssocGet, showAssocs)
}

// AssocRange implements [Assocs]. A cursor holds from one phase to the next. The old table takes no Where or OrderBy,
// and none of the fields that join.
func (p *Proxy) AssocRange(ctx context.Context, c tao.AssocRange) (tao.Page, error) {
	c.After = slices.Clone(c.After)
	return read(ctx, p, c.Type, c, Assocs.AssocRange, showPage)
}

// AssocTimeRange implements [Assocs].
func (p *Proxy) AssocTimeRange(ctx context.Context, c tao.AssocTimeRange) (tao.Page, error) {
	c.After = slices.Clone(c.After)
	return read(ctx, p, c.Type, c, Assocs.AssocTimeRange, showPage)
}

// AssocCount implements [Assocs].
func (p *Proxy) AssocCount(ctx context.Context, c tao.AssocCount) (int64, error) {
	c.After = slices.Clone(c.After)
	return read(ctx, p, c.Type, c, Assocs.AssocCount, func(n int64) string { return fmt.Sprint(n) })
}

// showAssocs leaves out versions and update times, which the old table does not have.
func showAssocs(assocs []tao.Assoc) string {
	var b strings.Builder
	for _, a := range assocs {
		fmt.Fprintf(&b, "%q %s %s; ", a.To, a.Time.Format(time.RFC3339Nano), a.Props)
	}
	return b.String()
}

func showPage(p tao.Page) string { return showAssocs(p.Assocs) + p.NextCursor }

func read[C, R any](
	ctx context.Context, p *Proxy, edgeType string, call C, ask func(Assocs, context.Context, C) (R, error), show func(R) string,
) (answer R, err error) {
	phase := p.phaseOf(ctx)
	if phase == GraphOnly {
		return ask(p.graph, ctx, call)
	} else if err := p.checkType(edgeType); err != nil {
		return answer, err
	}
	var failure error
	if phase == ServeGraph {
		brief, cancel := context.WithTimeout(ctx, p.o.Patience)
		defer cancel()
		answer, failure = ask(p.graph, brief, call)
		if failure == nil || ctx.Err() != nil {
			return answer, failure
		}
	}
	if answer, err = ask(p.old, ctx, call); err == nil && failure != nil {
		p.note(&p.stats.FailedReads, Sample{Kind: "read", Call: fmt.Sprintf("%T%+[1]v", call), Graph: failure.Error()})
	}
	if err == nil && phase == CompareReads {
		p.compare(ctx, fmt.Sprintf("%T%+[1]v", call), show(answer), func(ctx context.Context, side Assocs) (string, error) {
			again, err := ask(side, ctx, call)
			return show(again), err
		})
	}
	return answer, err
}

// compare returns at once. A difference counts only if neither side's answer changes while it is looked at again.
func (p *Proxy) compare(ctx context.Context, call, old string, ask func(context.Context, Assocs) (string, error)) {
	select {
	case p.comparing <- struct{}{}:
	default:
		p.count(&p.stats.Skipped)
		return
	}
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	look := func(side Assocs) (string, error) {
		brief, cancel := context.WithTimeout(ctx, p.o.Patience)
		defer cancel()
		return ask(brief, side)
	}
	go func() {
		defer func() { <-p.comparing }()
		defer cancel()
		defer context.AfterFunc(p.ctx, cancel)()
		graph, err := look(p.graph)
		steady := true
		for i := 0; err == nil && graph != old && steady && i < len(recheckPauses); i++ {
			backoff.Sleep(ctx, recheckPauses[i])
			wasOld, wasGraph := old, graph
			if old, err = look(p.old); err == nil {
				graph, err = look(p.graph)
			}
			steady = old == wasOld && graph == wasGraph
		}
		switch {
		case ctx.Err() != nil:
		case err != nil:
			p.note(&p.stats.FailedReads, Sample{Kind: "read", Call: call, Graph: err.Error()})
		case graph == old:
			p.count(&p.stats.Agreed)
		case steady:
			p.note(&p.stats.Differences, Sample{Kind: "difference", Call: call, Old: old, Graph: graph})
		default:
			p.count(&p.stats.Skipped)
		}
	}()
}
