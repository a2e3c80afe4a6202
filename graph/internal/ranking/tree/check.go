package tree

import (
	"context"
	"slices"
)

// Walk gives visit the newest entry of every id, a node at a time, and returns how many nodes are stored. A tree that
// breaks its invariants is ErrDamaged.
func (t *Tree) Walk(ctx context.Context, visit func([]Entry) error) (nodes int, _ error) {
	root, err := t.root(ctx)
	if err != nil || root.encode() == "" {
		return 0, err
	}
	return t.walk(ctx, root, nil, visit)
}

func (t *Tree) walk(ctx context.Context, n *node, above []*node, visit func([]Entry) error) (nodes int, _ error) {
	if !n.inPlace() {
		return 0, ErrDamaged
	}
	dropOlder(n, above)
	if err := visit(n.entries); err != nil {
		return 0, err
	}
	for b, stored := range n.children {
		if stored.empty() {
			continue
		}
		children, err := t.children(ctx, n, b)
		if err != nil {
			return 0, err
		}
		if s := children[b].summary(); s.due != stored.due || !slices.Equal(s.steps, stored.steps) {
			return 0, ErrDamaged
		}
		below, err := t.walk(ctx, children[b], append(above, n), visit)
		if err != nil {
			return 0, err
		}
		nodes += below
	}
	return nodes + 1, nil
}

// inPlace reports whether each entry is on the path of its id.
func (n *node) inPlace() bool {
	for _, e := range n.entries {
		for depth := range len(n.name) {
			if branchAt(depth, e.ID) != int(n.name[depth]-'0') {
				return false
			}
		}
	}
	return true
}
