package tree

import (
	"crypto/sha256"
	"encoding/binary"
	"slices"
	"strings"

	"github.com/taograph/taograph/internal/enc"
)

// fanOut is low because a node that overflows rewrites all of its children.
const fanOut = 4

// node is named by the path to it, with a digit for each branch.
type node struct {
	name     string
	entries  []Entry // by id
	children [fanOut]summary
}

// branch returns the child of n under which an id belongs. Callers choose ids, and must not be able to make a path long.
func (n *node) branch(id string) int { return branchAt(len(n.name), id) }

func branchAt(depth int, id string) int {
	var short [64]byte
	hash := sha256.Sum256(append(short[:0], id...))
	return int(hash[depth/4%len(hash)]>>(depth%4*2)) % fanOut
}

func (n *node) child(branch int) string { return n.name + string(rune('0'+branch)) }

func (n *node) find(id string) (int, bool) {
	return slices.BinarySearchFunc(n.entries, id, func(e Entry, id string) int { return strings.Compare(e.ID, id) })
}

func (n *node) has(id string) bool {
	_, found := n.find(id)
	return found
}

func (n *node) size() (bytes int) {
	for _, e := range n.entries {
		bytes += e.size()
	}
	return bytes
}

// overwrite merges in some entries, which are in the order of ids.
func (n *node) overwrite(newer []Entry) {
	older := n.entries
	merged := make([]Entry, 0, len(older)+len(newer))
	for _, e := range newer {
		for len(older) > 0 && older[0].ID <= e.ID {
			if older[0].ID != e.ID {
				merged = append(merged, older[0])
			}
			older = older[1:]
		}
		merged = append(merged, e)
	}
	n.entries = append(merged, older...)
}

// prune drops the entries that will never count again. A count of 0 stays while there may be an older entry below
// that time alone would not remove.
func (n *node) prune(t Times) {
	n.entries = slices.DeleteFunc(n.entries, func(e Entry) bool {
		return e.Due == Never && (e.Newest < t.Low || e.Count == 0 && n.children[n.branch(e.ID)].empty())
	})
}

func (n *node) summary() summary {
	s := summary{due: Never}
	for _, child := range n.children {
		for _, e := range child.steps {
			e.Due = child.due
			s.add(e)
		}
	}
	for _, e := range n.entries {
		s.add(e)
	}
	for i := range s.steps { // or it would keep the node in memory
		s.steps[i].ID = strings.Clone(s.steps[i].ID)
	}
	return s
}

// encode returns nothing for a node that need not be stored.
func (n *node) encode() string {
	if len(n.entries) == 0 && !slices.ContainsFunc(n.children[:], func(s summary) bool { return !s.empty() }) {
		return ""
	}
	b := make([]byte, 0, n.size()+1024)
	for _, child := range n.children {
		b = appendEntries(b, child.steps)
		if !child.empty() {
			b = binary.AppendVarint(b, Never-child.due)
		}
	}
	return enc.Freeze(appendEntries(b, n.entries))
}

func decodeNode(name, stored string) (_ *node, ok bool) {
	n := &node{name: name}
	if stored == "" {
		return n, true
	}
	r := enc.NewReader(stored)
	for i := range n.children {
		child := &n.children[i]
		child.steps = readEntries(&r)
		if !child.empty() {
			child.due = Never - r.Varint()
		}
	}
	n.entries = readEntries(&r)
	for i := 1; i < len(n.entries); i++ {
		if n.entries[i-1].ID >= n.entries[i].ID {
			return nil, false
		}
	}
	return n, r.Done()
}
