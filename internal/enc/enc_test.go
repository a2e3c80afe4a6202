package enc

import (
	"encoding/binary"
	"math"
	"testing"
)

func TestReaderReadsWhatWasAppended(t *testing.T) {
	b := AppendString([]byte{7}, "a\x00b")
	b = binary.BigEndian.AppendUint64(binary.AppendVarint(b, math.MinInt64), 0x0102030405060708)
	read := func(r *Reader) bool {
		return r.Byte() == 7 && r.Text() == "a\x00b" && r.Varint() == math.MinInt64 && r.Uint64() == 0x0102030405060708
	}
	if r := NewReader(string(b)); !read(&r) || !r.Done() {
		t.Error("the values did not come back")
	}
	for n := range len(b) {
		if r := NewReader(string(b[:n])); read(&r) || r.OK() || r.More() {
			t.Errorf("input cut to %d bytes went unnoticed", n)
		}
	}
	if got := Uint32("\x01\x02\x03\x04"); got != 0x01020304 {
		t.Errorf("Uint32 = %#x", got)
	}
}

func TestCountIsBoundedByTheInput(t *testing.T) {
	if r := NewReader("\x02ab"); r.Count() != 2 {
		t.Error("a count that fits was refused")
	}
	if r := NewReader("\x03ab"); r.Count() != 0 || r.OK() {
		t.Error("a count past the input was accepted")
	}
}

func FuzzUvarint(f *testing.F) {
	const nine = "\xff\xff\xff\xff\xff\xff\xff\xff\xff"
	for _, seed := range []string{"", "\x80", "\xac\x02rest", nine + "\x01", nine + "\x02", nine + "\x80\x00"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, input string) {
		want, n := binary.Uvarint([]byte(input))
		r := NewReader(input)
		if got := r.Uvarint(); got != want || r.OK() != (n > 0) || (n > 0 && r.Rest() != input[n:]) {
			t.Fatalf("got %d, %t; encoding/binary gives %d, %d", got, r.OK(), want, n)
		}
	})
}

func TestSealOpensOnlyInItsScope(t *testing.T) {
	text := Seal([]byte("\x00\xff?"), "one")
	if body, ok := Unseal(text, "one"); !ok || body != "\x00\xff?" {
		t.Errorf("got %q, %t", body, ok)
	}
	for _, c := range [][2]string{{text, "two"}, {text[1:], "one"}, {"B" + text[1:], "one"}, {"", "one"}} {
		if _, ok := Unseal(c[0], c[1]); ok {
			t.Errorf("%q opened in the scope %s", c[0], c[1])
		}
	}
}
