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

// stamp is a time, and then a letter that decides between equal times.
type stamp string

const stampLayout = "20060102T150405.000000000"

// The letters. Where a job reads and alters one table, what it says of its output is the later.
const (
	asInput  stamp = "i"
	asOutput stamp = "o"
	// justAfter is for a name that an event gives anew. It outlasts a DROP or a RENAME of that instant.
	justAfter stamp = "~"
)

// beforeAll stamps what no event has dated.
const beforeAll stamp = "0"

func stampOf(t time.Time) stamp { return stamp(t.UTC().Format(stampLayout)) }

// time leaves out the letter.
func (s stamp) time() stamp { return s[:min(len(s), len(stampLayout))] }

const digestBytes = 12

func digest(parts ...string) string {
	sum := sha256.Sum256([]byte(encode(parts)))
	return hex.EncodeToString(sum[:digestBytes])
}
