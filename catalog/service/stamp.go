package service

import (
	"crypto/sha256"
	"encoding/hex"
	"time"
)

// Events may come in any order and more than once, and most tell only a part of the truth. So:
//
//  1. Every event adds what it names. Each such fact keeps the stamp of the latest event that named it.
//  2. Complete evidence, which is what a completed run said, also moves a cut-off to its own stamp. A
//     fact holds unless its stamp is before the cut-off.
//
// Stamps and cut-offs only ever grow, so the order in which they come does not matter.

// timestamp is a time, and then a letter that decides between equal times.
type timestamp string

const timeLayout = "20060102T150405.000000000"

// The letters. Where a job reads and alters one table, what it says of its output is the later.
const (
	asInput  timestamp = "i"
	asOutput timestamp = "o"
	// justAfter is for a name that an event gives anew. It outlasts a DROP or a RENAME of that instant.
	justAfter timestamp = "~"
)

// beforeAll stamps what no event has dated.
const beforeAll timestamp = "0"

func timestampOf(t time.Time) timestamp { return timestamp(t.UTC().Format(timeLayout)) }

// time leaves out the letter.
func (s timestamp) time() timestamp { return s[:min(len(s), len(timeLayout))] }

const digestBytes = 12

func digest(parts ...string) string {
	sum := sha256.Sum256([]byte(encode(parts)))
	return hex.EncodeToString(sum[:digestBytes])
}
