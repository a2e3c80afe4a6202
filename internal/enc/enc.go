// Package enc holds the few binary primitives that rows, log records, tokens
// and stream frames are made of. It reads from strings, so that whatever it
// returns shares memory with its input and cannot be changed.
package enc

import (
	"encoding/base64"
	"encoding/binary"
	"hash/crc32"
	"unsafe"
)

// AppendString appends s behind its length.
func AppendString(b []byte, s string) []byte {
	return append(binary.AppendUvarint(b, uint64(len(s))), s...)
}

// Freeze returns b as a string without copying it. The caller must not change
// b for as long as the string is in use.
func Freeze(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// Uint64 returns the big-endian number at the start of s.
func Uint64(s string) uint64 {
	_ = s[7]
	return uint64(s[0])<<56 | uint64(s[1])<<48 | uint64(s[2])<<40 | uint64(s[3])<<32 |
		uint64(s[4])<<24 | uint64(s[5])<<16 | uint64(s[6])<<8 | uint64(s[7])
}

// Uint32 returns the big-endian number at the start of s.
func Uint32(s string) uint32 {
	_ = s[3]
	return uint32(s[0])<<24 | uint32(s[1])<<16 | uint32(s[2])<<8 | uint32(s[3])
}

// Reader consumes a string. After the first bad read it yields zeros and OK is
// false, so a decoder checks once, at its end.
type Reader struct {
	input string
	at    int // an offset, since to store a shorter string would take a write barrier for each field
	bad   bool
}

// NewReader returns a Reader of s.
func NewReader(s string) Reader { return Reader{input: s} }

// OK reports whether every read so far succeeded.
func (r *Reader) OK() bool { return !r.bad }

// More reports whether there is input left.
func (r *Reader) More() bool { return r.at < len(r.input) }

// Done reports whether the whole input was read without fault.
func (r *Reader) Done() bool { return !r.bad && !r.More() }

// Rest returns the input that is left, without consuming it.
func (r *Reader) Rest() string { return r.input[r.at:] }

func (r *Reader) left() uint64 { return uint64(len(r.input) - r.at) }

// Fail marks the input as bad.
func (r *Reader) Fail() { r.at, r.bad = len(r.input), true }

// Take reads n bytes.
func (r *Reader) Take(n uint64) string {
	if n > r.left() {
		r.Fail()
		return ""
	}
	start := r.at
	r.at += int(n)
	return r.input[start:r.at]
}

// Byte reads one byte.
func (r *Reader) Byte() byte {
	if s := r.Take(1); s != "" {
		return s[0]
	}
	return 0
}

// Uint64 reads eight big-endian bytes.
func (r *Reader) Uint64() uint64 {
	if s := r.Take(8); s != "" {
		return Uint64(s)
	}
	return 0
}

// Uvarint reads what binary.AppendUvarint wrote.
func (r *Reader) Uvarint() uint64 {
	var v uint64
	for at, shift := r.at, uint(0); uint(at) < uint(len(r.input)); at, shift = at+1, shift+7 {
		c := r.input[at]
		if shift == 63 && c > 1 { // past 64 bits
			break
		}
		v |= uint64(c&0x7f) << (shift & 63)
		if c < 0x80 {
			r.at = at + 1
			return v
		}
	}
	r.Fail()
	return 0
}

// Varint reads what binary.AppendVarint wrote.
func (r *Reader) Varint() int64 {
	u := r.Uvarint()
	return int64(u>>1) ^ -int64(u&1)
}

// Text reads what AppendString wrote.
func (r *Reader) Text() string {
	if at := r.at; uint(at) < uint(len(r.input)) && r.input[at] < 0x80 { // as nearly always
		r.at++
		return r.Take(uint64(r.input[at]))
	}
	return r.Take(r.Uvarint())
}

// Count reads a number of items that each take at least a byte, so that damaged
// input cannot ask for more memory than its own size warrants.
func (r *Reader) Count() int {
	n := r.Uvarint()
	if n > r.left() {
		r.Fail()
		return 0
	}
	return int(n)
}

var sealing = base64.RawURLEncoding.Strict()

// Seal turns body into text that is safe in a URL and shows damage. The text
// opens only with the same scope, which is not stored in it.
func Seal(body []byte, scope string) string {
	// One allocation has the sealed body, which writes over the scope once that is summed, and then the text.
	size := len(body) + crc32.Size
	b := make([]byte, 0, size+max(len(scope), sealing.EncodedLen(size)))
	b = append(append(b, body...), scope...)
	b = binary.BigEndian.AppendUint32(b[:len(body)], crc32.ChecksumIEEE(b))
	return Freeze(sealing.AppendEncode(b, b)[size:])
}

// Unseal returns the body that Seal was given.
func Unseal(text, scope string) (body string, ok bool) {
	b, err := sealing.DecodeString(text)
	n := len(b) - crc32.Size
	if err != nil || n < 0 || binary.BigEndian.Uint32(b[n:]) != checksum(b[:n], scope) {
		return "", false
	}
	return Freeze(b[:n]), true
}

func checksum(body []byte, scope string) uint32 {
	return crc32.Update(crc32.ChecksumIEEE(body), crc32.IEEETable, []byte(scope))
}
