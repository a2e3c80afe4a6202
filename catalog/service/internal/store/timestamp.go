package store

import (
	"crypto/sha256"
	"encoding/hex"
	"time"
)

// Timestamp orders the facts that events give. It is a time, and then a letter that decides between equal times.
//
// Events may come in any order and more than once, and most tell only a part of the truth. So:
//
//  1. Every event adds what it names. Each such fact keeps the timestamp of the latest event that named it.
//  2. Complete evidence, which is what a completed run said, also moves a cut-off to its own timestamp. A
//     fact holds unless its timestamp is before the cut-off.
//
// Timestamps and cut-offs only ever grow, so the order in which they come does not matter.
type Timestamp string

const timeLayout = "20060102T150405.000000000"

// The letters. Where a job reads and alters one table, what it says of its output is the later.
const (
	AsInput  Timestamp = "i"
	AsOutput Timestamp = "o"
	// JustAfter is for a name that an event gives anew. It outlasts a DROP or a RENAME of that instant.
	JustAfter Timestamp = "~"
)

// BeforeAll is the time of what no event has dated.
const BeforeAll Timestamp = "0"

// TimestampOf returns a time without a letter.
func TimestampOf(t time.Time) Timestamp { return Timestamp(t.UTC().Format(timeLayout)) }

// Time leaves out the letter.
func (s Timestamp) Time() Timestamp { return s[:min(len(s), len(timeLayout))] }

const digestBytes = 12

// Digest returns a short hash of some texts. Digests are stored, so it must not change.
func Digest(parts ...string) string {
	sum := sha256.Sum256([]byte(Encode(parts)))
	return hex.EncodeToString(sum[:digestBytes])
}
