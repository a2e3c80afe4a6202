package system

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/taograph/taograph/bench/internal/gen"
)

// A post's row has its number of likes, and an author's the time of the latest post, as an app that is tuned for reads would keep them.
var socialSchema = []string{
	`CREATE TABLE posts (
		id BIGINT NOT NULL PRIMARY KEY, author BIGINT NOT NULL, time BIGINT NOT NULL, likes BIGINT NOT NULL, data VARBINARY(4096) NOT NULL,
		KEY by_author (author, time DESC), KEY by_time (time DESC, author))`,
	`CREATE TABLE authors (id BIGINT NOT NULL PRIMARY KEY, latest BIGINT NOT NULL)`,
	`CREATE TABLE follows (reader BIGINT NOT NULL, author BIGINT NOT NULL, PRIMARY KEY (reader, author))`,
	`CREATE TABLE mutes (reader BIGINT NOT NULL, author BIGINT NOT NULL, PRIMARY KEY (reader, author))`,
	`CREATE TABLE likes (reader BIGINT NOT NULL, post BIGINT NOT NULL, PRIMARY KEY (reader, post))`,
}

const notMuted = " WHERE f.reader = ? AND NOT EXISTS (SELECT 1 FROM mutes m WHERE m.reader = ? AND m.author = f.author)"

// timelinePlans are the ways to find the ids of a page, from indexes alone. Which is fastest depends on the data.
var timelinePlans = []struct{ name, posts string }{
	{
		"sort the posts of all authors",
		"SELECT p.id, p.time FROM follows f STRAIGHT_JOIN posts p FORCE INDEX (by_author) ON p.author = f.author" + notMuted,
	}, {
		"sort the newest posts of each author",
		"SELECT p.id, p.time FROM follows f, LATERAL (SELECT id, time FROM posts FORCE INDEX (by_author) WHERE author = f.author" +
			" ORDER BY time DESC LIMIT 20) p" + notMuted,
	}, {
		"sort the posts of the latest authors",
		"SELECT p.id, p.time FROM (SELECT a.id FROM follows f STRAIGHT_JOIN authors a ON a.id = f.author" + notMuted +
			" ORDER BY a.latest DESC LIMIT 20) a STRAIGHT_JOIN posts p FORCE INDEX (by_author) ON p.author = a.id",
	}, {
		"scan all posts by time",
		"SELECT p.id, p.time FROM posts p FORCE INDEX (by_time) STRAIGHT_JOIN follows f ON f.author = p.author" + notMuted,
	},
}

// LoadSocial implements [Timelines]. It ends by trying each plan, and keeps the fastest.
func (m *MySQL) LoadSocial(ctx context.Context, s *gen.Social) error {
	for _, table := range socialSchema {
		if _, err := m.admin.ExecContext(ctx, table); err != nil {
			return err
		}
	}
	values := map[string][]any{}
	for _, p := range s.Posts {
		values["posts"] = append(values["posts"], p.ID, p.Author, p.Time, p.Likes, p.Data)
	}
	for n, r := range s.Readers {
		for table, peers := range map[string][]int64{"follows": r.Follows, "mutes": r.Muted, "likes": r.Likes} {
			for _, peer := range peers {
				values[table] = append(values[table], n, peer)
			}
		}
	}
	for table, columns := range map[string]int{"posts": 5, "follows": 2, "mutes": 2, "likes": 2} {
		insert := shape{head: "INSERT INTO " + table + " VALUES ", part: "(?" + strings.Repeat(", ?", columns-1) + ")", between: ","}
		for chunk := range slices.Chunk(values[table], columns*loadBatch) {
			if _, err := (session{m: m}).exec(ctx, insert.times(len(chunk)/columns), chunk); err != nil {
				return err
			}
		}
	}
	for _, last := range []string{
		"INSERT INTO authors SELECT author, MAX(time) FROM posts GROUP BY author", "ANALYZE TABLE posts, authors, follows, mutes, likes",
	} {
		if _, err := m.admin.ExecContext(ctx, last); err != nil {
			return err
		}
	}
	return m.pickPlan(ctx, s)
}

// pickPlan goes by the CPU time that each takes for the same pages.
func (m *MySQL) pickPlan(ctx context.Context, s *gen.Social) error {
	const pages = 100
	costs := make([]time.Duration, len(timelinePlans))
	for pass := range 3 { // of which the cheapest counts, since the load leaves work behind
		for m.plan = range timelinePlans {
			before, err := m.Processes().CPU()
			for n := 0; n < pages && err == nil; n++ {
				var page []gen.Shown
				reader := int64(n % len(s.Readers))
				if page, err = m.Timeline(ctx, reader, nil); err == nil {
					err = CheckTimeline(s, reader, page)
				}
			}
			if err != nil {
				return fmt.Errorf("%s: %w", m.Plan(), err)
			}
			after, err := m.Processes().CPU()
			if err != nil {
				return err
			}
			if pass == 0 || after-before < costs[m.plan] {
				costs[m.plan] = after - before
			}
		}
	}
	m.plan = slices.Index(costs, slices.Min(costs))
	return nil
}

// Plan says how a timeline is read.
func (m *MySQL) Plan() string { return timelinePlans[m.plan].name }

// Timeline implements [Timelines], in one statement.
func (m *MySQL) Timeline(ctx context.Context, reader int64, shown []gen.Shown) ([]gen.Shown, error) {
	stmt, err := m.prepare(ctx, shape{ //nolint:sqlclosecheck // it is closed with the pool
		head: "SELECT p.id, p.author, p.time, p.likes, p.data, l.post IS NOT NULL FROM (", part: timelinePlans[m.plan].posts, n: 1,
		tail: " ORDER BY p.time DESC LIMIT 20) page STRAIGHT_JOIN posts p ON p.id = page.id" +
			" LEFT JOIN likes l ON l.reader = ? AND l.post = p.id",
	})
	if err != nil {
		return nil, err
	}
	rows, err := stmt.QueryContext(ctx, reader, reader, reader)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var s gen.Shown
		if err := rows.Scan(&s.ID, &s.Author, &s.Time, &s.Likes, &s.Data, &s.Liked); err != nil {
			return nil, err
		}
		shown = append(shown, s)
	}
	slices.SortFunc(shown, func(a, b gen.Shown) int { return cmp.Compare(b.Time, a.Time) }) // which spares the server a sort
	return shown, rows.Err()
}
