package mysql

import (
	"encoding/binary"
	"slices"
	"strconv"

	"github.com/taograph/taograph/internal/enc"
)

const (
	// maxCells bounds a statement that lists cells. At the longest key and column it
	// stays well within MariaDB's default packet of 16 MiB.
	maxCells = 1000
	// packetBytes is the size past which the statements gathered so far are sent.
	packetBytes = 1 << 20
)

// statement builds SQL. Callers' bytes enter it only as hexadecimal literals, which
// mean the same in every character set and SQL mode. Prepared statements would not
// allow a whole commit in one round trip.
type statement struct{ b []byte }

func (s *statement) String() string { return enc.Freeze(s.b) }

func (s *statement) sql(parts ...string) *statement {
	for _, p := range parts {
		s.b = append(s.b, p...)
	}
	return s
}

func (s *statement) int(n int) *statement {
	s.b = strconv.AppendInt(s.b, int64(n), 10)
	return s
}

func (s *statement) bytes(v string) *statement {
	b := append(slices.Grow(s.b, 2*len(v)+3), "x'"...)
	digits := b[len(b) : len(b)+2*len(v)]
	for i := range len(v) {
		binary.BigEndian.PutUint16(digits[2*i:], hexPairs[v[i]])
	}
	s.b = append(b[:len(b)+len(digits)], '\'')
	return s
}

// hexPairs has the two digits of each byte.
var hexPairs = func() (pairs [256]uint16) {
	const digits = "0123456789abcdef"
	for i := range pairs {
		pairs[i] = uint16(digits[i>>4])<<8 | uint16(digits[i&15])
	}
	return pairs
}()

// next starts another statement in the same round trip.
func (s *statement) next() *statement {
	if len(s.b) > 0 {
		s.b = append(s.b, ';')
	}
	return s
}

func (s *statement) insertInto(table string) *statement {
	return s.sql("INSERT INTO ", table, " (g_key, g_column, g_value) VALUES ")
}

func (s *statement) cell(key, column, value string) *statement {
	return s.sql("(").bytes(key).sql(",").bytes(column).sql(",").bytes(value).sql(")")
}

// address is a cell to find, with a number by which to know it in the result.
type address struct {
	n           int
	key, column string
}

// fromCells writes a FROM clause that finds cells, in order, as t. A join with a
// table of values costs the server half of what an IN list does.
func (s *statement) fromCells(table string, cells []address, mariaDB bool) *statement {
	if len(cells) == 1 {
		return s.sql(" FROM ", table, " t WHERE t.g_key = ").bytes(cells[0].key).sql(" AND t.g_column = ").bytes(cells[0].column)
	}
	// Mostly all are headers, and one value fewer a row is that much less to parse.
	headers := !slices.ContainsFunc(cells, func(c address) bool { return c.column != "" })
	s.sql(" FROM (")
	row := "VALUES ROW("
	if mariaDB { // whose constructor has no ROW, and no usable column names
		s.sql("SELECT ").int(cells[0].n).sql(" column_0,").bytes(cells[0].key).sql(" column_1")
		if !headers {
			s.sql(",").bytes(cells[0].column).sql(" column_2")
		}
		cells = cells[1:]
		row = " UNION ALL VALUES ("
	}
	for _, c := range cells {
		s.sql(row).int(c.n).sql(",").bytes(c.key)
		if !headers {
			s.sql(",").bytes(c.column)
		}
		s.sql(")")
		if mariaDB {
			row = ",("
		} else {
			row = ",ROW("
		}
	}
	s.sql(") v STRAIGHT_JOIN ", table, " t FORCE INDEX (PRIMARY) ON t.g_key = v.column_1 AND t.g_column = ")
	if headers {
		return s.sql("''")
	}
	return s.sql("v.column_2")
}

// selectCells writes a query for the number, column and value of each cell found.
func (s *statement) selectCells(table string, cells []address, mariaDB bool) *statement {
	return s.sql("SELECT ").cellFields(table, cells, mariaDB)
}

func (s *statement) cellFields(table string, cells []address, mariaDB bool) *statement {
	return s.cellNumber(cells).sql(", t.g_column, t.g_value").fromCells(table, cells, mariaDB)
}

func (s *statement) cellNumber(cells []address) *statement {
	if len(cells) == 1 {
		return s.int(cells[0].n)
	}
	return s.sql("v.column_0")
}
