package engine

import (
	"cmp"
	"crypto/sha256"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/kcv"
)

// Request ids are remembered in columns named by their hashes, spread over 4,096 rows so that
// writers seldom wait for each other.
const (
	RequestPrefix   = "request/" // of the keys of those rows
	RequestLifetime = 24 * time.Hour
)

// Request makes a transaction take effect once.
type Request struct {
	id          string
	row         kcv.Row
	column      string
	fingerprint []byte
}

// NewRequest returns the Request with an id. The fingerprint tells a repeat from another write.
func NewRequest(id string, fingerprint []byte) *Request {
	hash := sha256.Sum256([]byte(id))
	row := kcv.Row{Store: layout.SystemRows, Key: RequestPrefix + string([]byte{hash[0], hash[1] & 15})}
	return &Request{id, row, string(hash[2:22]), fingerprint}
}

// receipt is what is remembered of a request. It leaves out the ids that the caller chose: they can be
// long, and a repeat brings them along.
type receipt struct {
	Expires     int64    `json:"expires"`
	Fingerprint []byte   `json:"fingerprint"`
	Effects     []Effect `json:"effects"`
}

// ReceiptExpired reports whether the value of a request's column had expired at a time.
func ReceiptExpired(stored string, now time.Time) bool {
	var r receipt
	return json.Unmarshal([]byte(stored), &r) == nil && r.Expires < now.UnixMicro()
}

// replay reports whether the request was seen before, and if so sets the outcome.
func (t *Transaction) replay(d *Draft) bool {
	var r receipt
	stored, ok := d.Row(t.Request.row).Get(t.Request.column)
	if !ok || json.Unmarshal([]byte(stored), &r) != nil || r.Expires <= d.Now {
		return false
	}
	if !slices.Equal(r.Fingerprint, t.Request.fingerprint) {
		t.Err = fault.Conflict.Errorf("the request_id %s was used for another write: give each its own", fault.Quote(t.Request.id))
		return true
	}
	t.Effects = r.Effects
	for i := range min(len(t.Ops), len(t.Effects)) {
		t.Effects[i].ID = cmp.Or(t.Ops[i].Traits().GivenID, t.Effects[i].ID)
	}
	return true
}

func (t *Transaction) saveReceipt(d *Draft) {
	effects := slices.Clone(t.Effects)
	for i, op := range t.Ops {
		if op.Traits().GivenID != "" {
			effects[i].ID = ""
		}
	}
	data, err := json.Marshal(receipt{d.Now + RequestLifetime.Microseconds(), t.Request.fingerprint, effects})
	d.fail(err)
	d.Row(t.Request.row).Put(t.Request.column, string(data))
}
