// Package tree stores an upper bound on the count of each id, so that the highest counts can be found by reading little.
//
// It is a trie by the hash of the id, whose nodes each hold some hundreds of entries. New entries go into the root. A node
// that overflows keeps its best, and passes the others to its children, where they replace those of the same ids. So a
// write costs each entry a small share of one node at each level, and the root is usually all that a search reads.
//
// It keeps these invariants:
//
//  1. An id's entries lie on its one path. The one nearest the root is the newest, and the others mean nothing.
//  2. A node has a summary of each child, which bounds every entry under that. It stays true as time passes.
//
// It stores nothing itself: [Tree.Changes] gives the nodes to be written.
package tree

import (
	"context"
	"iter"
	"slices"

	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/memory"
)

const (
	// A node overflows past nodeBytes, and then keeps its best entries within both of these.
	nodeBytes   = 16 << 10
	keptEntries = 128
	keptBytes   = nodeBytes / 2
	// Once the changed nodes come to changeBytes, work that can wait does. Nodes then overflow only past maxNodeBytes.
	changeBytes  = 1 << 20
	maxNodeBytes = 8 * nodeBytes
	// copies is how many times its size a changed node takes: as it was read, decoded and encoded.
	copies = 6
)

// ErrDamaged is for stored nodes that make no sense.
var ErrDamaged = fault.Corrupt.Errorf("a ranking is damaged: remove it from the schema, and declare it again")

// Reader returns the stored nodes with some names, each empty if it is missing. The name of the root is empty.
type Reader func(ctx context.Context, names []string) ([]string, error)

// Tree is a stored tree at one moment, and the changes that have been made to it.
type Tree struct {
	times Times
	read  Reader

	changed map[string]*node
	bytes   int // of those
	held    memory.Holding
}

// New returns a Tree, which must be closed.
func New(times Times, read Reader) *Tree {
	return &Tree{times: times, read: read, changed: map[string]*node{}}
}

// Close gives back the memory that the changes took from the lease of ctx.
func (t *Tree) Close(ctx context.Context) { t.held.Release(ctx) }

// Changed reports whether there are any changes.
func (t *Tree) Changed() bool { return len(t.changed) > 0 }

// Full reports whether the changes are as many as one commit should have.
func (t *Tree) Full() bool { return t.bytes >= changeBytes }

// Changes yields the name and the bytes of each changed node. One that is empty is to be deleted.
func (t *Tree) Changes() iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		for name, n := range t.changed {
			if !yield(name, n.encode()) {
				return
			}
		}
	}
}

func (t *Tree) save(ctx context.Context, n *node) error {
	if t.changed[n.name] != nil {
		return nil
	}
	t.changed[n.name] = n
	size := max(n.size(), nodeBytes/4) // one that has shrunk was read all the same
	t.bytes += size
	return t.held.Add(ctx, copies*size)
}

func (t *Tree) root(ctx context.Context) (*node, error) {
	if n := t.changed[""]; n != nil {
		return n, nil
	}
	stored, err := t.read(ctx, []string{""})
	if err != nil {
		return nil, err
	}
	n, ok := decodeNode("", stored[0])
	if !ok {
		return nil, ErrDamaged
	}
	return n, nil
}

// children returns those of n at some branches, with one read.
func (t *Tree) children(ctx context.Context, n *node, branches ...int) (children [fanOut]*node, _ error) {
	var names []string
	var unread []int
	for _, b := range branches {
		switch name := n.child(b); {
		case t.changed[name] != nil:
			children[b] = t.changed[name]
		case n.children[b].empty():
			children[b] = &node{name: name}
		default:
			names = append(names, name)
			unread = append(unread, b)
		}
	}
	stored, err := t.read(ctx, names)
	if err != nil {
		return children, err
	}
	for i, b := range unread {
		child, ok := decodeNode(names[i], stored[i])
		if !ok || stored[i] == "" {
			return children, ErrDamaged
		}
		children[b] = child
	}
	return children, nil
}

// Insert gives some ids new entries. It sorts them.
func (t *Tree) Insert(ctx context.Context, entries []Entry) error {
	if len(entries) == 0 {
		return nil
	}
	root, err := t.root(ctx)
	if err != nil {
		return err
	}
	slices.SortFunc(entries, byID)
	return t.insert(ctx, root, entries)
}

func (t *Tree) insert(ctx context.Context, n *node, entries []Entry) error {
	n.overwrite(entries)
	n.prune(t.times)
	if size := n.size(); size > maxNodeBytes || size > nodeBytes && !t.Full() {
		if err := t.passDown(ctx, n); err != nil {
			return err
		}
	}
	return t.save(ctx, n)
}

// kept returns those of some entries, which are in the order of rank, that a node keeps when it overflows.
func kept(ranked []Entry) []Entry {
	size := 0
	for i, e := range ranked {
		size += e.size()
		if i == keptEntries || size > keptBytes {
			return ranked[:i]
		}
	}
	return ranked
}

func (t *Tree) passDown(ctx context.Context, n *node) error {
	best := kept(slices.SortedFunc(slices.Values(n.entries), Compare))
	last := best[len(best)-1]
	var staying []Entry
	var leaving [fanOut][]Entry
	var branches []int
	for _, e := range n.entries {
		if e.Count > 0 && Compare(e, last) <= 0 {
			staying = append(staying, e)
			continue
		}
		b := n.branch(e.ID)
		if leaving[b] == nil {
			branches = append(branches, b)
		}
		leaving[b] = append(leaving[b], e)
	}
	n.entries = staying
	children, err := t.children(ctx, n, branches...)
	if err != nil {
		return err
	}
	for _, b := range branches {
		if err := t.insert(ctx, children[b], leaving[b]); err != nil {
			return err
		}
		n.children[b] = children[b].summary()
	}
	return nil
}

// Remove leaves some ids in no node, unless the tree is Full afterwards.
func (t *Tree) Remove(ctx context.Context, ids ...string) error {
	root, err := t.root(ctx)
	if err == nil {
		_, err = t.remove(ctx, root, ids)
	}
	return err
}

func (t *Tree) remove(ctx context.Context, n *node, ids []string) (changed bool, _ error) {
	var below [fanOut][]string
	for _, id := range ids {
		b := n.branch(id)
		below[b] = append(below[b], id)
		if i, found := n.find(id); found {
			n.entries = slices.Delete(n.entries, i, i+1)
			changed = true
		}
	}
	for b, ids := range below {
		if len(ids) == 0 || n.children[b].empty() || t.Full() {
			continue
		}
		childChanged, err := t.changeChild(ctx, n, b, func(child *node) (bool, error) { return t.remove(ctx, child, ids) })
		if err != nil {
			return false, err
		}
		changed = changed || childChanged
	}
	if !changed {
		return false, nil
	}
	return true, t.save(ctx, n)
}

// changeChild runs change on one child of n, and renews its summary if that has changed it.
func (t *Tree) changeChild(ctx context.Context, n *node, branch int, change func(*node) (bool, error)) (changed bool, _ error) {
	children, err := t.children(ctx, n, branch)
	if err == nil {
		changed, err = change(children[branch])
	}
	if changed {
		n.children[branch] = children[branch].summary()
	}
	return changed, err
}

// dropOlder drops the entries of n whose ids have newer ones above it.
func dropOlder(n *node, above []*node) {
	n.entries = slices.DeleteFunc(n.entries, func(e Entry) bool {
		return slices.ContainsFunc(above, func(a *node) bool { return a.has(e.ID) })
	})
}
