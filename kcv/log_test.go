package kcv

import (
	"reflect"
	"testing"
)

// These bytes are on users' disks: a change to them needs a new recordFormat.
const sampleRecord = "\x01\x03" +
	"\x01s\x01a\x01\x00\x01h\x01\x01x\x02\x01y\x011\x01z\x00" +
	"\x00\x01b\xac\x02\x04note" +
	"\x01t\x01a\x02\x00\x00\x00\x00" +
	"\x02hi"

func TestRecordFormat(t *testing.T) {
	want := []Change{
		{Mutation: Mutation{Row{"s", "a"}, []string{"x"}, []Entry{{"y", "1"}, {"z", ""}}}, Header: Header{1, "h"}},
		{Mutation: Mutation{Row: Row{"s", "b"}}, Header: Header{Version: 300}, Note: "note"},
		{Mutation: Mutation{Row: Row{"t", "a"}}, Header: Header{Version: 2}},
	}
	if got := encodeRecord(want, "hi"); got != sampleRecord {
		t.Errorf("encoded as %q, want %q", got, sampleRecord)
	}
	if got, note, ok := decodeRecord(sampleRecord); !ok || note != "hi" || !reflect.DeepEqual(got, want) {
		t.Errorf("decoded as %v, %t", got, ok)
	}
	damaged := []string{sampleRecord + "\x00", "\x02" + sampleRecord[1:]}
	for i := range len(sampleRecord) {
		damaged = append(damaged, sampleRecord[:i])
	}
	for _, body := range damaged {
		if _, _, ok := decodeRecord(body); ok {
			t.Errorf("%q was taken for a record", body)
		}
	}
}

func FuzzRecord(f *testing.F) {
	f.Add(sampleRecord)
	f.Add("\x01\xff\xff\xff\xff\xff\xff\xff\xff\x7f")
	f.Fuzz(func(t *testing.T, body string) {
		changes, note, ok := decodeRecord(body)
		if len(changes) > len(body) {
			t.Fatalf("%d bytes gave %d changes", len(body), len(changes))
		}
		if !ok {
			return
		}
		if again, _, ok := decodeRecord(encodeRecord(changes, note)); !ok || !reflect.DeepEqual(again, changes) {
			t.Fatalf("%v came back as %v, %t", changes, again, ok)
		}
	})
}
