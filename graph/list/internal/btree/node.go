package btree

import (
	"encoding/binary"

	"github.com/taograph/taograph/internal/enc"
	"github.com/taograph/taograph/kcv"
)

// node is a node, decoded.
type node struct {
	level    byte
	children []child
	entries  []Entry // of a leaf, or those that wait in an inner node

	// These say what a write has done to it.
	shrunk bool
	grewAt end
}

// child is what a node knows of one beneath it.
type child struct {
	last  string
	count uint64 // 0 in a buffered tree
	node  *node  // while it is being changed
}

func (n *node) empty() bool { return len(n.children)+len(n.entries) == 0 }

// last returns the last key under n.
func (n *node) last() (key string) {
	if len(n.children) > 0 {
		key = n.children[len(n.children)-1].last
	}
	if len(n.entries) > 0 {
		key = max(key, n.entries[len(n.entries)-1].Key)
	}
	return key
}

// count returns the number of entries under n that its parent is to know of.
func (n *node) count(s *Shape) uint64 {
	if !s.counted() {
		return 0
	}
	total := uint64(len(n.entries))
	for _, c := range n.children {
		total += c.count
	}
	return total
}

// share returns which of some entries of n belong under a child.
func (n *node) share(i int, entries []Entry) []Entry {
	if i+1 < len(n.children) {
		entries = entries[:through(entries, n.children[i].last)]
	}
	if i > 0 {
		entries = entries[through(entries, n.children[i-1].last):]
	}
	return entries
}

// encode writes the level, the children of an inner node behind their length, and the entries. A key is
// the length of what it shares with the one before, and the rest.
func (n *node) encode() string {
	b := append(make([]byte, 0, 8+24*len(n.children)+weightOf(n.entries)), n.level)
	previous := ""
	if n.level > 0 {
		children := make([]byte, 0, 24*len(n.children))
		for _, c := range n.children {
			children = binary.AppendUvarint(appendKey(children, previous, c.last), c.count)
			previous = c.last
		}
		b = enc.AppendString(b, enc.Freeze(children))
	}
	previous = ""
	for _, e := range n.entries {
		b = enc.AppendString(appendKey(b, previous, e.Key), e.Value)
		previous = e.Key
	}
	return enc.Freeze(b)
}

func appendKey(b []byte, previous, key string) []byte {
	shared := 0
	for shared < len(previous) && shared < len(key) && previous[shared] == key[shared] {
		shared++
	}
	return enc.AppendString(binary.AppendUvarint(b, uint64(shared)), key[shared:])
}

// keyReader reads the keys of a section. Its caller reads what follows each.
type keyReader struct {
	r   enc.Reader
	key []byte // is overwritten by the next
}

func sections(stored string) (level byte, children, entries keyReader) {
	entries.r = enc.NewReader(stored)
	level = entries.r.Byte()
	if level > 0 {
		children.r = enc.NewReader(entries.r.Text())
	}
	return level, children, entries
}

func (k *keyReader) next() bool {
	if !k.r.More() {
		return false
	}
	shared, rest := k.r.Uvarint(), k.r.Text()
	ascends := shared <= uint64(len(k.key)) && rest > enc.Freeze(k.key[shared:])
	if !ascends || int(shared)+len(rest) > kcv.MaxColumn {
		k.r.Fail()
		return false
	}
	if k.key == nil {
		k.key = make([]byte, 0, 64)
	}
	k.key = append(k.key[:shared], rest...)
	return true
}

// maxItems is far above what any shape allows. It keeps damage from taking much memory.
const maxItems = 1 << 14

func decode(stored string) (n *node, ok bool) {
	level, children, entries := sections(stored)
	n = &node{level: level, entries: make([]Entry, 0, min(len(entries.r.Rest())/12, maxItems))}
	keys := make([]byte, 0, min(len(stored), maxItems))
	keep := func(key []byte) string {
		keys = append(keys, key...)
		return enc.Freeze(keys[len(keys)-len(key):])
	}
	for len(n.children) < maxItems && children.next() {
		n.children = append(n.children, child{last: keep(children.key), count: children.r.Uvarint()})
	}
	for len(n.entries) < maxItems && entries.next() {
		n.entries = append(n.entries, Entry{keep(entries.key), entries.r.Text()})
	}
	return n, children.r.Done() && entries.r.Done() && !n.empty() && (level == 0 || len(n.children) > 0)
}

// Entries returns those in a stored node.
func Entries(stored string) (entries []Entry, ok bool) {
	n, ok := decode(stored)
	return n.entries, ok
}

// MapValues returns a stored node with other values. A damaged one stays as it is.
func MapValues(stored string, change func(value string) string) string {
	n, ok := decode(stored)
	if !ok {
		return stored
	}
	for i, e := range n.entries {
		n.entries[i].Value = change(e.Value)
	}
	return n.encode()
}
