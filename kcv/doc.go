// Package kcv is a key-column-value store with serializable transactions and an
// ordered log of changes. It knows nothing of graphs and is useful alone.
//
// A [Backend] (see the packages kcv/mysql and kcv/pebble) holds namespaces. [Open]
// gives one as a [DB]. A namespace has named stores; a store maps a key to a row;
// a row is columns in byte order, each with a value. Keys, columns and values are
// arbitrary bytes held in Go strings, so nothing that is returned ever expires.
//
// Every row that was ever written has a [Header] with a version that only grows,
// even when all its columns are deleted, unless a writer erases it (see [Change]).
//
// There are two ways to write. A [Tx] buffers its writes, remembers what it read,
// and holds no connection or lock until it commits. [DB.Write] is the primitive
// under it: lock rows, read them, compute a batch, commit. Either way a commit
// appends one [Record] to the namespace's log, which [DB.Log] reads.
package kcv
