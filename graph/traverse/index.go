package traverse

// Index numbers keys from 0, in the order in which they are added. The zero value is empty.
type Index struct {
	// Vertices are most keys, and a map with strings for keys is the fastest.
	vertices map[string]int
	others   map[Key]int
}

// Len returns the number of keys.
func (x *Index) Len() int { return len(x.vertices) + len(x.others) }

// Find returns the number of a key.
func (x *Index) Find(k Key) (n int, found bool) {
	if k.Kind == VertexKey {
		n, found = x.vertices[k.Text]
	} else {
		n, found = x.others[k]
	}
	return n, found
}

// Add returns the number of a key, and whether it is new.
func (x *Index) Add(k Key) (n int, added bool) {
	if n, found := x.Find(k); found {
		return n, false
	}
	n = x.Len()
	switch {
	case k.Kind == VertexKey && x.vertices == nil:
		x.vertices = map[string]int{k.Text: n}
	case k.Kind == VertexKey:
		x.vertices[k.Text] = n
	case x.others == nil:
		x.others = map[Key]int{k: n}
	default:
		x.others[k] = n
	}
	return n, true
}
