package pebble

import (
	"encoding/binary"
	"strings"
)

// A column is stored under
//
//	namespace 00 store 00 key 00 01 column
//
// with each 00 of the key written as 00 ff, which keeps the order of keys. The
// log is the store tx_log, with "h" for its head and "r" + number for a record. "q" has the
// span of the trimmed records, and "q" + series the last of them in that series.

const keyEnd = "\x00\x01"

func namespacePrefix(namespace string) []byte { return append([]byte(namespace), 0) }

func storePrefix(namespace, store string) []byte {
	b := make([]byte, 0, 96)
	return append(append(append(append(b, namespace...), 0), store...), 0)
}

func rowPrefix(namespace, store, key string) []byte {
	return append(append(storePrefix(namespace, store), strings.ReplaceAll(key, "\x00", "\x00\xff")...), keyEnd...)
}

// splitKey parses what follows a store's prefix.
func splitKey(stored string) (key, column string) {
	key, column, _ = strings.Cut(stored, keyEnd)
	return strings.ReplaceAll(key, "\x00\xff", "\x00"), column
}

// with returns a copy of prefix with s appended.
func with(prefix []byte, s string) []byte { return append(prefix[:len(prefix):len(prefix)], s...) }

// past returns the least key above all that start with prefix, whose last byte is
// never ff here.
func past(prefix []byte) []byte {
	end := append([]byte(nil), prefix...)
	end[len(end)-1]++
	return end
}

func headKey(namespace string) []byte { return append(storePrefix(namespace, "tx_log"), 'h') }

func spanKey(namespace string) []byte { return append(storePrefix(namespace, "tx_log"), 'q') }

func seriesKey(namespace string, series uint64) []byte {
	return binary.BigEndian.AppendUint64(spanKey(namespace), series)
}

func recordPrefix(namespace string) []byte { return append(storePrefix(namespace, "tx_log"), 'r') }

func recordKey(namespace string, seq uint64) []byte {
	return binary.BigEndian.AppendUint64(recordPrefix(namespace), seq)
}
