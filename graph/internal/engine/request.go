package engine

import (
	"crypto/sha256"
	"io"
	"reflect"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/valid"
	"github.com/taograph/taograph/kcv"
)

// Request ids are remembered in columns named by their hashes, spread over 4,096 rows so that
// writers seldom wait for each other.
const (
	requestPrefix   = "request/"
	requestLifetime = 24 * time.Hour
)

// once makes a transaction take effect one time.
type once struct {
	id          string
	row         kcv.Row
	column      string
	fingerprint []byte
	ops         []Op // as they were given
}

// receipt is what is remembered of a request.
type receipt struct {
	Expires     int64    `json:"expires"`
	Fingerprint []byte   `json:"fingerprint"`
	Effects     []Effect `json:"effects"`
}

// instants keeps the time zone of a process out of a fingerprint.
var instants = json.WithMarshalers(json.MarshalFunc(func(t time.Time) ([]byte, error) { return json.Marshal(t.UnixMicro()) }))

func newOnce(t Transaction) (*once, error) {
	if err := valid.RequestID(t.RequestID); err != nil {
		return nil, err
	}
	// Zero fields are left out, so that a release that adds a field keeps the fingerprints.
	fingerprint := sha256.New()
	for _, op := range t.Ops {
		_, _ = io.WriteString(fingerprint, storedName(op)) // a hash takes any write
		if err := json.MarshalWrite(fingerprint, op, json.OmitZeroStructFields(true), instants); err != nil {
			return nil, fault.Invalid.Errorf("the write cannot be encoded: %w", err)
		}
	}
	hash := sha256.Sum256([]byte(t.RequestID))
	row := kcv.Row{Store: layout.SystemRows, Key: requestPrefix + string([]byte{hash[0], hash[1] & 15})}
	return &once{t.RequestID, row, string(hash[2:22]), fingerprint.Sum(nil)[:12], t.Ops}, nil
}

// storedName is what a fingerprint calls an Op. Format 1 has a * before one that was given as a pointer.
func storedName(op Op) string {
	if reflect.TypeOf(op).Kind() == reflect.Pointer {
		return "*graph." + op.name()
	}
	return "graph." + op.name()
}

// replay reports whether the request was seen before, and if so sets the outcome.
func (o *once) replay(d *draft, outcome *Outcome) bool {
	var r receipt
	if c := d.get(d.row(o.row), o.column); !c.present || json.Unmarshal([]byte(c.value), &r) != nil || r.Expires <= d.now {
		return false
	}
	if outcome.Effects = r.Effects; !slices.Equal(r.Fingerprint, o.fingerprint) {
		*outcome = Outcome{Err: fault.Conflict.Errorf("the request_id %s was used for another write: give each its own", fault.Quote(o.id))}
	}
	o.eachGivenID(outcome.Effects, func(e *Effect, id string) { e.ID = id })
	return true
}

func (o *once) record(d *draft, effects []Effect) {
	effects = slices.Clone(effects)
	o.eachGivenID(effects, func(e *Effect, _ string) { e.ID = "" })
	data, err := json.Marshal(receipt{d.now + requestLifetime.Microseconds(), o.fingerprint, effects})
	d.damaged(err)
	d.put(d.row(o.row), o.column, string(data))
}

// eachGivenID visits the effects whose ids the caller chose. A receipt leaves those out: they can be
// long, and a repeat brings them along.
func (o *once) eachGivenID(effects []Effect, visit func(*Effect, string)) {
	for i, op := range o.ops {
		if add, ok := op.(AddVertex); ok && add.ID != "" && i < len(effects) {
			visit(&effects[i], add.ID)
		}
	}
}
