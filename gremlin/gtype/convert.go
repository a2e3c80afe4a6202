package gtype

// Conversion returns another value for one.
type Conversion func(Value) (Value, error)

// ConvertParts returns a copy of a collection with its values converted, and any other value as it is.
func ConvertParts(v Value, convert Conversion) (_ Value, err error) {
	switch v := v.(type) {
	case List:
		return v.Convert(convert)
	case *Map:
		return v.Convert(convert)
	case Entry:
		pair, err := List{v.Key, v.Value}.Convert(convert)
		return Entry{pair[0], pair[1]}, err
	case *Set:
		items, err := v.items.Convert(convert)
		return NewSet(items...), err
	case *BulkSet:
		items, err := v.items.Convert(convert)
		converted := new(BulkSet)
		for i := 0; i < len(items) && err == nil; i++ {
			_, err = converted.Add(items[i], v.bulks[i])
		}
		return converted, err
	case *Path:
		objects, err := v.Objects.Convert(convert)
		return &Path{objects, v.Labels}, err
	case *Tree:
		children, err := v.Children.Convert(convert)
		return &Tree{*children}, err
	case *Graph:
		converted := new(Graph)
		if converted.Vertices, err = v.Vertices.Convert(convert); err == nil {
			converted.Edges, err = v.Edges.Convert(convert)
		}
		return converted, err
	}
	return v, nil
}

// Convert returns a copy of l with its values converted.
func (l List) Convert(convert Conversion) (converted List, err error) {
	converted = make(List, len(l))
	for i := 0; i < len(l) && err == nil; i++ {
		converted[i], err = convert(l[i])
	}
	return converted, err
}

// Convert returns a copy of m with its keys and its values converted.
func (m *Map) Convert(convert Conversion) (*Map, error) {
	converted := &Map{entries: make([]Entry, 0, m.Len())}
	for _, e := range m.entries {
		key, err := convert(e.Key)
		if err != nil {
			return converted, err
		}
		value, err := convert(e.Value)
		if err != nil {
			return converted, err
		}
		converted.Put(key, value)
	}
	return converted, nil
}
