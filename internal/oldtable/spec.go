// Package oldtable reads and writes an application's own MySQL table, or a family of them, as associations.
// Every row is decoded in one place, from text that the server makes, so all who read it agree.
package oldtable

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/taograph/taograph/internal/fault"
)

// Spec is migrate.Table, which describes its fields.
type Spec struct {
	URL, Name, Columns   string
	Where, Deleted       string
	FromPrefix, ToPrefix string
	TimeUnit, Zone       string
}

// mapping is a Spec, parsed.
type mapping struct {
	Spec
	patterns       []pattern
	from, to, time string
	props          []field
	unit           time.Duration // of epoch times; zero goes by their size
	zone           *time.Location
}

type pattern struct{ schema, table string }

type field struct{ name, column string }

var units = map[string]time.Duration{"": 0, "s": time.Second, "ms": time.Millisecond, "us": time.Microsecond, "ns": time.Nanosecond}

func (s Spec) parse(database string) (m mapping, err error) {
	m.Spec = s
	for name := range strings.SplitSeq(s.Name, ",") {
		p := pattern{database, strings.TrimSpace(name)}
		if schema, table, qualified := strings.Cut(p.table, "."); qualified {
			p = pattern{schema, table}
		}
		if _, err := path.Match(p.schema+"."+p.table, ""); err != nil || p.table == "" {
			return m, fault.Invalid.Errorf("the table %s is not a name, or a pattern such as follows_* or shard_*.follows",
				fault.Quote(name))
		}
		m.patterns = append(m.patterns, p)
	}
	var known bool
	m.unit, known = units[s.TimeUnit]
	if !known {
		return m, fault.Invalid.Errorf("the time unit %s is not s, ms, us or ns", fault.Quote(s.TimeUnit))
	}
	if m.zone, err = parseZone(s.Zone); err != nil {
		return m, err
	}
	return m, m.parseColumns()
}

func (m *mapping) parseColumns() error {
	var seen []string
	for item := range strings.SplitSeq(m.Columns, ",") {
		name, column, _ := strings.Cut(item, "=")
		name = strings.TrimSpace(name)
		column = cmp.Or(strings.TrimSpace(column), name)
		if name == "" || slices.Contains(seen, name) {
			return fault.Invalid.Errorf("the columns %s have an empty or repeated name: give them as from=a,to=b,time=t,PROPERTY=c",
				fault.Quote(m.Columns))
		}
		seen = append(seen, name)
		switch name {
		case "from":
			m.from = column
		case "to":
			m.to = column
		case "time":
			m.time = column
		default:
			m.props = append(m.props, field{name, column})
		}
	}
	if m.from == "" || m.to == "" {
		return fault.Invalid.Errorf("the columns %s do not say which are from and to: give them as from=a,to=b,time=t",
			fault.Quote(m.Columns))
	}
	return nil
}

// EndColumns returns the names of the columns from and to.
func (m *mapping) EndColumns() (from, to string) {
	return strings.ToLower(m.from), strings.ToLower(m.to)
}

// Covers reports whether a pair has the prefixes, and so may be a row.
func (m *mapping) Covers(p Pair) bool {
	return strings.HasPrefix(p.From, m.FromPrefix) && strings.HasPrefix(p.To, m.ToPrefix)
}
