package formats

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph"
	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/kcv"
	"github.com/taograph/taograph/kcv/mysql"
	"github.com/taograph/taograph/kcv/pebble"
	"github.com/taograph/taograph/tao"
)

// notes is what callers kept of one store: all that is random, or opaque to them.
type notes struct {
	// First is from before any data, and Late from before the last few writes, the last of which gave Last.
	First, Late, Last tao.Token
	// Spread covers two logs of the tenant acme.
	Spread  tao.Token
	Cursors map[string]string
	// Generated is the id that addNote got.
	Generated string
	// Job was left unfinished.
	Job                                string
	OperatorKey, ReaderKey, RevokedKey string
}

const schema = `
vertices:
  user:
    properties:
      email: {type: string, required: true}
      tags: {type: string, cardinality: set}
    indexes:
      - {name: by_email, on: [email], unique: true}
      - {name: by_tag, on: [tags]}
      - {name: by_city_age, on: [city, age], ordered: true}
  note: {}
edges:
  follows: {inverse: followed_by, filters: [status, rank], tombstones: 876000h}
  friend: {symmetric: true}
  viewed: {one_way: true}
  paid: {inverse: paid_by, multiplicity: multi, properties: {amount: {type: float}}}
  owns: {from: user, to: note, inverse: owned_by, multiplicity: one_to_many}
  likes: {inverse: liked_by}
`

const (
	annProps = `{"email":"ann@example.com","city":"Oslo","age":31,"tags":["tea","go"],"big":9007199254740993,"deep":{"list":[1.50,null,true,"é"]}}`
	// fans follow star: too many for a list's header.
	fans = 40
	// likes are of the id viral: too many for one step of a job.
	likes = 1100
)

// oddID has what an encoding could trip over.
const oddID = "Ann 订单\x01/ "

// bigProps makes a log record that MySQL keeps in parts.
var bigProps = tao.Props(`{"text":"` + strings.Repeat("tea ", 75_000) + `"}`)

// These writes are sent again, long after.
var (
	addNote   = tao.ObjectAdd{Type: "note", Props: `{"text":"once"}`, RequestID: "add-note"}
	addFriend = tao.AssocAdd{From: "cy", Type: "friend", To: "ann", Time: day(5), RequestID: "add-friend"}
)

// ownRow is in a store of the program's own.
var ownRow = kcv.Row{Store: "orders", Key: "ann\x00\xff"}

// firstPages are the calls whose cursors are kept, each with a way to give it one.
var firstPages = map[string]func(cursor string) tao.Call{
	"short": func(c string) tao.Call { return tao.AssocRange{From: "ann", Type: "follows", Limit: 1, Cursor: c} },
	"long":  func(c string) tao.Call { return tao.AssocRange{From: "star", Type: "followed_by", Limit: 2, Cursor: c} },
	"oldest": func(c string) tao.Call {
		return tao.AssocRange{From: "star", Type: "followed_by", OldestFirst: true, Limit: 2, Cursor: c}
	},
	"filtered": func(c string) tao.Call {
		return tao.AssocRange{From: "star", Type: "followed_by", Where: `{"status":"muted"}`, Limit: 2, Cursor: c}
	},
	"ordered": func(c string) tao.Call {
		return tao.AssocRange{From: "star", Type: "followed_by", OrderBy: "rank", Limit: 2, Cursor: c}
	},
	"union": func(c string) tao.Call {
		return tao.AssocUnion{Lists: []tao.List{{From: "ann", Type: "follows"}, {From: "bob", Type: "friend"}}, Limit: 2, Cursor: c}
	},
	"feed": func(c string) tao.Call {
		return tao.AssocFeed{From: "bob", Via: "friend", Type: "follows", Limit: 1, Cursor: c}
	},
	"find": func(c string) tao.Call {
		return tao.ObjectFind{Find: graph.Find{Type: "user", Where: `{"city":"Oslo"}`, OrderBy: "age", Limit: 1, Cursor: c}}
	},
}

func fan(n int) string { return fmt.Sprint("fan:", n) }

// fill writes the data set to an empty store, and closes it.
func fill(t *testing.T, store string) (n notes, backup []byte) {
	s := session{must(taograph.Open(t.Context(), store, options)), t, t.Context()}
	must(s.SchemaApply(s.ctx, must(graph.ParseSchema(strings.NewReader(schema)))))
	s.fillGraph(&n)
	s.fillCatalog()
	s.fillTenants(&n, isMySQL(store))
	s.prolongRequestIDs()
	n.Cursors = map[string]string{}
	for name, call := range firstPages {
		_, n.Cursors[name] = s.page(call(""))
		require.NotEmpty(t, n.Cursors[name], name)
	}
	require.NoError(t, s.Close())
	return n, leaveJob(t, store, &n)
}

func isMySQL(store string) bool { return strings.HasPrefix(store, "mysql://") }

func (s session) fillGraph(n *notes) {
	n.First = s.write(tao.ObjectAdd{ID: "ann", Type: "user", Props: annProps})
	s.write(
		tao.ObjectAdd{ID: "bob", Type: "user", Props: `{"email":"bob@example.com","city":"Oslo","age":-2.5,"tags":["tea"]}`},
		tao.ObjectAdd{ID: "cy", Type: "user", Props: `{"email":"cy@example.com","city":"Lima","age":40}`},
		tao.ObjectAdd{ID: "shy", Type: "user", Props: `{"email":"shy@example.com"}`},
		tao.ObjectAdd{ID: "essay", Type: "note", Props: bigProps},
		tao.ObjectAdd{ID: "erased", Type: "note"},
		tao.AssocAdd{From: "ann", Type: "follows", To: "bob", Time: day(1), Props: `{"status":"new"}`},
		tao.AssocAdd{From: "ann", Type: "follows", To: oddID, Time: time.Date(1960, 1, 1, 0, 0, 0, 0, time.UTC)},
		tao.AssocAdd{From: "ann", Type: "follows", To: "shy", Time: day(2)},
		tao.AssocAdd{From: "ann", Type: "follows", To: "cy", Time: day(3)},
		tao.AssocAdd{From: "ann", Type: "follows", To: "gone", Time: day(4)},
		tao.AssocAdd{From: "ann", Type: "follows", To: "erased"},
		tao.AssocAdd{From: "bob", Type: "friend", To: "ann", Time: day(4)},
		tao.AssocAdd{From: "ann", Type: "viewed", To: "essay"},
		tao.AssocAdd{From: "ann", Type: "owns", To: "essay"},
	)
	must(s.Batch(s.ctx, tao.Batch{Atomic: true, Calls: []tao.Call{ // in one commit, so that both have version 1
		tao.AssocAdd{From: "ann", Type: "paid", To: "bob", Key: "rent", Time: day(6), Props: `{"amount":700.25}`},
		tao.AssocAdd{From: "ann", Type: "paid", To: "bob", Key: "tea", Time: day(7), Props: `{"amount":3}`},
	}}))
	s.write(tao.ObjectPurge{ID: "erased"}, addFriend)
	n.Generated = must(s.ObjectAdd(s.ctx, addNote)).ID

	var many []tao.Call
	for i := range fans {
		status := []string{"muted", "new", "new", "new"}[i%4]
		props := tao.Props(fmt.Sprintf(`{"status":%q,"rank":%d}`, status, 20-i))
		many = append(many, tao.AssocAdd{From: fan(i), Type: "follows", To: "star", Time: day(i), Props: props})
	}
	for i := range likes {
		many = append(many, tao.AssocAdd{From: fan(i), Type: "likes", To: "viral", Time: day(1)})
	}
	n.Late = must(s.Batch(s.ctx, tao.Batch{Calls: many, Atomic: true})).Token
	n.Last = s.write(
		tao.AssocUpdate{From: "ann", Type: "follows", To: "bob", Props: `{"status":"close"}`},
		tao.AssocDelete{From: "ann", Type: "follows", To: "gone", Time: day(10), IfNewer: true},
		tao.ObjectHide{ID: "shy"},
		tao.ObjectUpdate{ID: "cy", Props: `{"age":41}`},
	)

	db := must(s.KCV(s.ctx))
	require.NoError(s.t, db.OpenStore(s.ctx, ownRow.Store))
	must(db.Update(s.ctx, func(tx *kcv.Tx) error {
		return tx.Mutate(kcv.Mutation{Row: ownRow, Put: []kcv.Entry{{Column: "\x00", Value: "tea"}}})
	}))
}

// prolongRequestIDs is the one change that is made behind the API's back: no setting keeps a request id past a day.
func (s session) prolongRequestIDs() {
	db, expiry := must(s.KCV(s.ctx)), regexp.MustCompile(`"expires":\d+`)
	var changes []kcv.Mutation
	for cell, err := range db.Scan(s.ctx, "system_properties", "request/", "request0") {
		require.NoError(s.t, err)
		if expiry.MatchString(cell.Value) {
			value := expiry.ReplaceAllString(cell.Value, fmt.Sprint(`"expires":`, time.Now().Add(century).UnixMicro()))
			changes = append(changes, kcv.Mutation{Row: kcv.Row{Store: "system_properties", Key: cell.Key}, Put: []kcv.Entry{{Column: cell.Column, Value: value}}})
		}
	}
	require.Len(s.t, changes, 2)
	must(db.Update(s.ctx, func(tx *kcv.Tx) error { return tx.Mutate(changes...) }))
}

// leaveJob hides viral, loses the database after the job's first step, and backs up what is left.
func leaveJob(t *testing.T, store string, n *notes) []byte {
	backend := failingBackend{commits: new(atomic.Int64)}
	if isMySQL(store) {
		backend.Backend = must(mysql.Open(t.Context(), store))
	} else {
		backend.Backend = must(pebble.Open(store))
	}
	backend.commits.Store(2) // the mark, and one step
	s := session{must(taograph.OpenOn(t.Context(), backend, options)), t, t.Context()}
	n.Job = must(s.ObjectHide(s.ctx, tao.ObjectHide{ID: "viral"})).Job
	job := must(s.JobList(s.ctx))[0]
	require.Equal(t, n.Job, job.ID)
	require.Equal(t, graph.JobRunning, job.State)
	require.Positive(t, job.Changed)
	var backup bytes.Buffer
	must(s.Backup(s.ctx, &backup))
	require.NoError(t, errors.Join(s.Close(), backend.Close()))
	return backup.Bytes()
}

// failingBackend lets the default tenant have so many commits.
type failingBackend struct {
	kcv.Backend
	commits *atomic.Int64
}

func (b failingBackend) Open(ctx context.Context, namespace string, o kcv.Options) (kcv.Driver, error) {
	d, err := b.Backend.Open(ctx, namespace, o)
	if err != nil || namespace != "default" {
		return d, err
	}
	return failingDriver{d, b.commits}, nil
}

type failingDriver struct {
	kcv.Driver
	commits *atomic.Int64
}

func (d failingDriver) Write(ctx context.Context, rows []kcv.Row, compute kcv.Compute) (kcv.Receipt, error) {
	if d.commits.Load() <= 0 {
		return kcv.Receipt{}, kcv.ErrUnavailable
	}
	receipt, err := d.Driver.Write(ctx, rows, compute)
	if err == nil {
		d.commits.Add(-1)
	}
	return receipt, err
}
