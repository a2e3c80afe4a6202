package gtype

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
)

// rank is the place of a value's kind in the order of all values. Only values of one rank can be compared.
type rank uint8

const (
	nullRank rank = iota
	boolRank
	numberRank
	dateRank
	stringRank
	uuidRank
	vertexRank
	edgeRank
	vertexPropertyRank
	propertyRank
	pathRank
	setRank
	listRank
	mapRank
	entryRank
	otherRank
)

func rankOf(v Value) rank {
	switch v := v.(type) {
	case nil:
		return nullRank
	case Bool:
		return boolRank
	case Byte, Short, Int, Long, Float, Double, BigInt, BigDecimal:
		return numberRank
	case DateTime, Date, Timestamp:
		return dateRank
	case String:
		return stringRank
	case UUID:
		return uuidRank
	case *Vertex:
		return vertexRank
	case *Edge:
		return edgeRank
	case *Property:
		if v.OfVertex() {
			return vertexPropertyRank
		}
		return propertyRank
	case *Path:
		return pathRank
	case *Set, *BulkSet:
		return setRank
	case List:
		return listRank
	case *Map:
		return mapRank
	case Entry:
		return entryRank
	case sorted:
		return v.rank
	}
	return otherRank
}

// Equal is what P.eq tests. Numbers are equal whatever their types, and NaN equals nothing.
func Equal(a, b Value) bool {
	if x, ok := a.(String); ok {
		y, ok := b.(String)
		return ok && x == y
	}
	if length(a) != length(b) {
		return false
	}
	c, ok := Compare(a, b)
	return ok && c == 0
}

// length is that of a list or a map, and otherwise 0.
func length(v Value) int {
	switch v := v.(type) {
	case List:
		return len(v)
	case *Map:
		return v.Len()
	}
	return 0
}

// Compare is what P.lt and its like test. ok is false for values of different kinds, and for NaN.
func Compare(a, b Value) (c int, ok bool) { return compare(a, b, false) }

// Order is how order() sorts any two values: by kind, and then as Compare does, with NaN after all numbers.
func Order(a, b Value) int {
	switch x := a.(type) { // for speed
	case String:
		if y, ok := b.(String); ok {
			return strings.Compare(string(x), string(y))
		}
	case Int:
		if y, ok := b.(Int); ok {
			return cmp.Compare(x, y)
		}
	case Long:
		if y, ok := b.(Long); ok {
			return cmp.Compare(x, y)
		}
	}
	c, _ := compare(a, b, true)
	return c
}

// compare always succeeds if it is total.
func compare(a, b Value, total bool) (c int, ok bool) {
	kind := rankOf(a)
	if other := rankOf(b); kind != other {
		return cmp.Compare(kind, other), total
	}
	switch kind {
	case nullRank:
		return 0, true
	case boolRank:
		return compareBools(bool(a.(Bool)), bool(b.(Bool))), true
	case numberRank:
		if IsNaN(a) || IsNaN(b) {
			return compareBools(IsNaN(a), IsNaN(b)), total
		}
		return compareNumbers(a, b, total), true
	case dateRank:
		x, _ := TimeOf(a)
		y, _ := TimeOf(b)
		return x.Compare(y), true
	case stringRank:
		return cmp.Compare(a.(String), b.(String)), true
	case uuidRank:
		x, y := a.(UUID), b.(UUID)
		return bytes.Compare(x[:], y[:]), true
	case vertexRank:
		return cmp.Compare(a.(*Vertex).ID, b.(*Vertex).ID), true
	case edgeRank:
		return cmp.Compare(a.(*Edge).ID(), b.(*Edge).ID()), true
	case otherRank:
		return compareOthers(a, b, total)
	}
	x, y := parts(a), parts(b)
	for i := range min(len(x), len(y)) {
		if c, ok := compare(x[i], y[i], total); c != 0 || !ok {
			return c, ok
		}
	}
	return cmp.Compare(len(x), len(y)), true
}

func compareBools(a, b bool) int {
	switch {
	case a == b:
		return 0
	case b:
		return -1
	}
	return 1
}

// parts returns the values by which one that holds others is compared.
func parts(v Value) List {
	switch v := v.(type) {
	case *Property:
		if v.OfVertex() {
			return List{v.Owner, String(v.Key), Int(v.Index)}
		}
		return List{String(v.Key), v.Value}
	case Entry:
		return List{v.Key, v.Value}
	case sorted:
		return v.parts
	case *Map, *Set, *BulkSet:
		return presort(v).(sorted).parts
	}
	elements, _ := Elements(v)
	return elements
}

// sorted stands for a collection whose sets and maps are in order, however deep. To sort each as it was reached would take
// time that grows as a power of the depth.
type sorted struct {
	rank  rank
	parts List
}

// TypeName implements Value.
func (sorted) TypeName() string { return "Collection" }

func presort(v Value) Value {
	var own List
	kind := rankOf(v)
	switch v := v.(type) {
	case *Map:
		own = make(List, v.Len())
		for i, e := range v.entries {
			own[i] = e
		}
	case Entry:
		return Entry{presort(v.Key), presort(v.Value)}
	case List, *Path, *Set, *BulkSet:
		elements, _ := Elements(v)
		own = slices.Clone(elements)
	default:
		return v
	}
	for i, part := range own {
		own[i] = presort(part)
	}
	if kind == mapRank || kind == setRank {
		slices.SortFunc(own, Order)
	}
	return sorted{kind, own}
}

func compareOthers(a, b Value, total bool) (c int, ok bool) {
	if c := cmp.Compare(a.TypeName(), b.TypeName()); c != 0 {
		return c, total
	}
	switch x := a.(type) {
	case Char:
		return cmp.Compare(x, b.(Char)), true
	case Binary:
		return cmp.Compare(x, b.(Binary)), true
	case Temporal:
		return x.Time().Compare(b.(Temporal).Time()), true
	case Duration:
		y := b.(Duration)
		return cmp.Or(cmp.Compare(x.Seconds, y.Seconds), cmp.Compare(x.Nanos, y.Nanos)), true
	}
	c = cmp.Compare(KeyOf(a).Text, KeyOf(b).Text)
	return c, total || c == 0
}
