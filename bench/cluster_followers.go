package main

import (
	"context"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/taograph/taograph/bench/internal/gen"
	"github.com/taograph/taograph/bench/internal/system"
)

const (
	commitsPerSecond = 200
	coldCallers      = 4 // on each node
	// commitLists is where the lists of the commits begin, past those of underLoad's writers.
	commitLists = 100
)

// followerCost is what a number of followers costs MySQL, and how long the last waits for a commit.
type followerCost struct {
	Followers int `json:"followers"`
	// These count all of MySQL's statements, whatever they were for.
	SQLPerList  float64 `json:"sql_per_cold_list"`
	SQLPerWrite float64 `json:"sql_per_write"`
	SQLAtRest   float64 `json:"sql_per_s_at_rest"`
	// These run until every node has shown a write, from its acknowledgement and from its sending.
	FromAck  spread `json:"from_ack"`
	FromSend spread `json:"from_send"`
}

type spread struct {
	P50 float64 `json:"p50_us"`
	P99 float64 `json:"p99_us"`
}

func spreadOf(times []time.Duration) spread {
	return spread{percentile(times, 50), percentile(times, 99)}
}

func (s spread) String() string {
	return "p50 " + figure(s.P50) + " µs, p99 " + figure(s.P99) + " µs"
}

func (f followerCost) note() string {
	return fmt.Sprintf("followers %d: MySQL ran %s statements a cold list that every node read, %s a write, and %s a second at rest."+
		" The last node showed a write %s after its acknowledgement, and %s after its sending.",
		f.Followers, figure(f.SQLPerList), figure(f.SQLPerWrite), figure(f.SQLAtRest), f.FromAck, f.FromSend)
}

func (c *clusterLab) followerCosts(ctx context.Context) (rows []row, err error) {
	for followers := 0; followers <= c.maxFollowers; followers = max(1, 2*followers) {
		f, err := c.followerCost(ctx, followers)
		if err != nil {
			return nil, fmt.Errorf("%d followers: %w", followers, err)
		}
		rows = append(rows, noteRow(c.name, row{Followers: &f}))
	}
	return rows, nil
}

func (c *clusterLab) followerCost(ctx context.Context, followers int) (f followerCost, err error) {
	f.Followers = followers
	if err := c.nodes.Form(ctx, c.binary, followers); err != nil {
		return f, err
	}
	leader, err := c.nodes.LogLeader(ctx)
	if err != nil {
		return f, err
	}
	nodes := make([]system.Pinned, 1+followers)
	for i := range nodes {
		if nodes[i], err = c.nodes.Pin(i); err != nil {
			return f, err
		}
	}
	// The first write has every node open the tenant, and cache the list.
	commits := commitTimer{lab: c, list: commitLists + followers, leader: nodes[leader], nodes: nodes}
	if _, _, err := commits.next(ctx); err != nil {
		return f, err
	}
	if f.SQLPerList, err = c.statements(ctx, float64(c.coldLists), func() error { return c.readCold(ctx, nodes) }); err != nil {
		return f, err
	}
	f.SQLPerWrite, err = c.statements(ctx, float64(c.commits), func() (err error) {
		f.FromAck, f.FromSend, err = commits.steadily(ctx)
		return err
	})
	if err != nil {
		return f, err
	}
	rest := max(c.loadAfterFault, time.Millisecond)
	f.SQLAtRest, err = c.statements(ctx, rest.Seconds(), func() error { return pause(ctx, rest) })
	return f, err
}

// statements returns how many MySQL ran meanwhile, divided by per.
func (c *clusterLab) statements(ctx context.Context, per float64, during func() error) (float64, error) {
	before, err := c.nodes.Statements(ctx)
	if err != nil {
		return 0, err
	}
	if err := during(); err != nil {
		return 0, err
	}
	after, err := c.nodes.Statements(ctx)
	return float64(after-before) / per, err
}

// readCold has every node read the same lists, one a request, since the misses of a batch share a statement.
func (c *clusterLab) readCold(ctx context.Context, nodes []system.Pinned) error {
	group, ctx := errgroup.WithContext(ctx)
	for _, node := range nodes {
		for caller := range coldCallers {
			group.Go(func() (err error) {
				for i := caller; i < c.coldLists && err == nil; i += coldCallers {
					ops := []gen.Op{{Kind: gen.Range, List: gen.List{ID: c.graph.Vertices[i].ID}, Limit: 20}}
					answers := make([]gen.Answer, 1)
					if err = node.Do(ctx, ops, answers); err == nil {
						err = c.graph.Verify(ops, answers)
					}
				}
				return err
			})
		}
	}
	return group.Wait()
}

// commitTimer adds edges to one list, and watches its count on every node.
type commitTimer struct {
	lab    *clusterLab
	list   int
	leader system.Pinned
	nodes  []system.Pinned
	count  int64
}

func (t *commitTimer) steadily(ctx context.Context) (fromAck, fromSend spread, err error) {
	acked, sent := make([]time.Duration, t.lab.commits), make([]time.Duration, t.lab.commits)
	start := time.Now()
	for i := range acked {
		time.Sleep(time.Until(start.Add(time.Duration(i) * time.Second / commitsPerSecond)))
		if acked[i], sent[i], err = t.next(ctx); err != nil {
			return fromAck, fromSend, err
		}
	}
	return spreadOf(acked), spreadOf(sent), nil
}

// next reads without a token, which would make a node fetch the write in place of waiting for it.
func (t *commitTimer) next(ctx context.Context) (fromAck, fromSend time.Duration, err error) {
	add, sent := t.lab.add(t.list), time.Now()
	if err := t.leader.Do(ctx, []gen.Op{add}, make([]gen.Answer, 1)); err != nil {
		return 0, 0, err
	}
	acked := time.Now()
	t.count++
	var polling errgroup.Group
	for i, node := range t.nodes {
		polling.Go(func() error {
			for answers := make([]gen.Answer, 1); answers[0].Count != t.count; {
				if err := node.Do(ctx, []gen.Op{{Kind: gen.Count, List: add.List}}, answers); err != nil {
					return err
				}
				if got := answers[0].Count; got > t.count || got < t.count-1 || time.Since(acked) > requestTimeout {
					return fmt.Errorf("node %d counts %d edges after %d were added", i, got, t.count)
				}
			}
			return nil
		})
	}
	err = polling.Wait()
	shown := time.Now()
	return shown.Sub(acked), shown.Sub(sent), err
}
