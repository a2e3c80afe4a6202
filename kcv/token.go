package kcv

import (
	"cmp"
	"encoding/binary"
	"iter"
	"math"

	"github.com/taograph/taograph/internal/enc"
	"github.com/taograph/taograph/internal/fault"
)

// Token is a set of positions, at most one of each log, in a form that can be
// compared with ==, stored and sent as text. The zero Token is the empty set.
type Token struct {
	packed string // positions in the order of their logs; big-endian, so they compare as strings
}

const (
	tokenFormat  = 1
	tokenScope   = "token"
	positionSize = 24
	// maxTokenText is far above what a tenant's databases need.
	maxTokenText = 64 << 10
)

// Token returns the token of p alone.
func (p Position) Token() Token {
	if p == (Position{}) {
		return Token{}
	}
	b := make([]byte, 0, positionSize)
	for _, n := range [...]uint64{p.Log, p.Seq, p.Commit} {
		b = binary.BigEndian.AppendUint64(b, n)
	}
	return Token{enc.Freeze(b)}
}

func firstPosition(packed string) Position {
	return Position{Log: enc.Uint64(packed), Seq: enc.Uint64(packed[8:]), Commit: enc.Uint64(packed[16:])}
}

// Positions yields the positions in t.
func (t Token) Positions() iter.Seq[Position] {
	return func(yield func(Position) bool) {
		for s := t.packed; s != "" && enc.Uint64(s) < bookmarkLog && yield(firstPosition(s)); {
			s = s[positionSize:]
		}
	}
}

// A bookmark is packed as positions in this log and the next, which sort last and do not exist.
const bookmarkLog = math.MaxUint64 - 1

// Bookmark lets a reader of the log resume in the middle of the work that one record gives it. To all else, a
// token means the same with or without one.
type Bookmark struct {
	For         uint64 // the number of that record
	Tag         uint64 // the reader's own
	Seq, Commit uint64 // of the earlier record that the reader has got to
}

// WithBookmark returns t with b.
func (t Token) WithBookmark(b Bookmark) Token {
	return t.Merge(Position{bookmarkLog, b.For, b.Tag}.Token()).Merge(Position{bookmarkLog + 1, b.Seq, b.Commit}.Token())
}

// Bookmark returns that of t, or the zero Bookmark.
func (t Token) Bookmark() Bookmark {
	packed := t.packed[max(len(t.packed)-2*positionSize, 0):]
	if len(packed) < 2*positionSize || enc.Uint64(packed) != bookmarkLog {
		return Bookmark{}
	}
	owner, reached := firstPosition(packed), firstPosition(packed[positionSize:])
	return Bookmark{For: owner.Seq, Tag: owner.Commit, Seq: reached.Seq, Commit: reached.Commit}
}

// IsZero reports whether t is empty.
func (t Token) IsZero() bool { return t.packed == "" }

// Merge returns a token that covers both t and u: of each log, the later position.
func (t Token) Merge(u Token) Token {
	a, b := t.packed, u.packed
	if a == "" || b == "" || (len(a)+len(b) == 2*positionSize && a[:8] == b[:8]) {
		return Token{max(a, b)} // the usual cases allocate nothing
	}
	merged := make([]byte, 0, len(a)+len(b))
	for a != "" && b != "" {
		p, q := a[:positionSize], b[:positionSize]
		switch cmp.Compare(p[:8], q[:8]) {
		case -1:
			merged = append(merged, p...)
			a = a[positionSize:]
		case 1:
			merged = append(merged, q...)
			b = b[positionSize:]
		default:
			merged = append(merged, max(p, q)...)
			a, b = a[positionSize:], b[positionSize:]
		}
	}
	return Token{enc.Freeze(append(append(merged, a...), b...))}
}

// String returns t as text that is safe in a URL, empty for the zero Token.
func (t Token) String() string {
	if t.IsZero() {
		return ""
	}
	return enc.Seal(append([]byte{tokenFormat}, t.packed...), tokenScope)
}

// ParseToken reads what [Token.String] wrote. Damaged text is ErrInvalid.
func ParseToken(text string) (Token, error) {
	if text == "" {
		return Token{}, nil
	}
	var t Token
	if len(text) <= maxTokenText {
		body, ok := enc.Unseal(text, tokenScope)
		if ok && len(body) > 1 && body[0] == tokenFormat && t.UnmarshalBinary([]byte(body[1:])) == nil {
			return t, nil
		}
	}
	return Token{}, fault.Invalid.Errorf("the token %s is damaged: pass it exactly as a write returned it", fault.Quote(text))
}

// MarshalText implements encoding.TextMarshaler.
func (t Token) MarshalText() ([]byte, error) { return []byte(t.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (t *Token) UnmarshalText(text []byte) (err error) {
	*t, err = ParseToken(string(text))
	return err
}

// AppendBinary implements encoding.BinaryAppender. The binary form has no
// checksum and no format version: it is for use inside something that has them.
func (t Token) AppendBinary(b []byte) ([]byte, error) { return append(b, t.packed...), nil }

// UnmarshalBinary implements encoding.BinaryUnmarshaler.
func (t *Token) UnmarshalBinary(b []byte) error {
	packed := string(b)
	ok := len(packed)%positionSize == 0
	for i := positionSize; ok && i < len(packed); i += positionSize {
		ok = enc.Uint64(packed[i-positionSize:]) < enc.Uint64(packed[i:])
	}
	if !ok {
		return fault.Invalid.Errorf("the token is damaged")
	}
	t.packed = packed
	return nil
}
