package edgefile

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/taograph/taograph/cmd/taograph/internal/graphfile"
	"github.com/taograph/taograph/cmd/taograph/internal/textfile"
)

const (
	maxColumns   = 4096
	maxSuggested = 20 // columns that an error message adds to its --columns
	skipped      = "-"
	keyName      = "edge_key"
)

// columns says what each cell of a row is. An index is -1 where there is no such column.
type columns struct {
	given, names               []string // as they are written, and without their types
	from, to, time, props, key int
	label                      int // Neo4j's :TYPE or Gremlin's ~label
	properties                 []property
	unnamed                    []int // these have to stay empty
	dialect                    graphfile.Dialect
	named                      bool   // the names say which are the ends
	zone                       string // that the header gives the time
}

var rowNumberNames = set("id index row rowid row_id edge edgeid edge_id")

// edgeDialect returns the dialect in which the names declare both ends.
func edgeDialect(names []string) graphfile.Dialect {
	if d := graphfile.DialectOf(names); d.Has(names, graphfile.From) && d.Has(names, graphfile.To) {
		return d
	}
	return graphfile.Plain
}

// newColumns gives each name its role. Types count in a header that declares its ends, and always in --columns.
func newColumns(given []string, byFlag bool) (columns, error) {
	if len(given) > maxColumns {
		return columns{}, fmt.Errorf("%d columns are over the limit of 4,096; put one edge on each line", len(given))
	}
	c := columns{given: given, names: slices.Clone(given), from: -1, to: -1, time: -1, props: -1, key: -1, label: -1}
	c.dialect = edgeDialect(given)
	declared, err := c.readDeclared(byFlag)
	if err == nil && !c.named {
		err = c.findEnds()
	}
	if err == nil {
		err = c.findTime()
	}
	if err != nil {
		return c, err
	}
	seen := map[string]bool{}
	for i, name := range c.names {
		switch {
		case i == c.time:
			c.zone = declared[i].Zone()
		case i == c.from, i == c.to, i == c.label, name == skipped:
		case name == "":
			c.unnamed = append(c.unnamed, i)
		case strings.ContainsAny(name, "\x00\x1b"):
			return c, fmt.Errorf("the column name %s holds a control character; remove it, or save the file as UTF-8", textfile.Show(name))
		case seen[name]:
			return c, fmt.Errorf("two columns are called %s; rename or skip one with --columns", textfile.Show(name))
		case lower(name) == "props" && c.props < 0 && !declared[i].Typed():
			c.props, seen[name] = i, true
		case lower(name) == keyName && c.key < 0:
			c.key, seen[name] = i, true
		default:
			c.properties, seen[name] = append(c.properties, newProperty(i, name, &declared[i])), true
		}
	}
	return c, nil
}

// readDeclared takes the roles and types that the names declare, as :START_ID and year:int do.
func (c *columns) readDeclared(byFlag bool) ([]graphfile.Column, error) {
	declared := make([]graphfile.Column, len(c.given))
	c.named = c.dialect != graphfile.Plain
	places := map[graphfile.Role]*int{graphfile.From: &c.from, graphfile.To: &c.to, graphfile.Type: &c.label, graphfile.Label: &c.label}
	for i, name := range c.given {
		if name == "" {
			continue
		}
		d, err := c.dialect.Column(name)
		if err != nil {
			return nil, err
		}
		if typed, err := graphfile.Neo4j.Column(name); byFlag && !c.named && err == nil && typed.Role == graphfile.Property {
			d = typed
		}
		switch place := places[d.Role]; {
		case place != nil && *place >= 0:
			return nil, fmt.Errorf("%s and %s have the same role; join them, or skip one with --columns",
				textfile.Show(c.given[*place]), textfile.Show(name))
		case place != nil:
			*place = i
		case d.Role == graphfile.Ignored:
			c.names[i] = skipped
		case d.Name != "":
			c.names[i] = d.Name
		}
		declared[i] = d
	}
	return declared, nil
}

func (c *columns) where(match func(name string) bool) []int {
	var found []int
	for i, name := range c.names {
		if name != "" && name != skipped && lower(name) != keyName && match(name) {
			found = append(found, i)
		}
	}
	return found
}

// ends returns the columns named for one end. A plain "source" outranks "source_name".
func (c *columns) ends(words map[string]bool) []int {
	if plain := c.where(func(name string) bool { return words[lower(name)] }); plain != nil {
		return plain
	}
	return c.where(func(name string) bool { return saysEnd(name, words) })
}

func (c *columns) findEnds() error {
	usable := c.where(func(string) bool { return true })
	if len(usable) < 2 {
		return errors.New("an edge takes two columns; name them as in --columns from,to")
	}
	c.from, c.to = usable[0], usable[1]
	froms, tos := c.ends(fromWords), c.ends(toWords)
	mirrorFrom, mirrorTo := mirrored(c.names)
	var doubt string
	c.named = froms != nil && tos != nil || mirrorFrom >= 0
	switch {
	case slices.Contains(froms, c.from) && slices.Contains(tos, c.to):
	case slices.Contains(froms, c.to) && slices.Contains(tos, c.from):
		c.from, c.to = c.to, c.from
	case len(froms) == 1 && len(tos) == 1:
		c.from, c.to = froms[0], tos[0]
	case froms != nil && tos != nil:
		return c.findLiteralEnds()
	case mirrorFrom == c.from && mirrorTo == c.to:
	case mirrorFrom == c.to && mirrorTo == c.from:
		c.from, c.to = c.to, c.from
	case mirrorFrom >= 0:
		doubt = "two further on have such names"
	case slices.Contains(froms, c.to), slices.Contains(tos, c.from),
		len(froms)+len(tos) > 0 && !slices.Contains(froms, c.from) &&
			!slices.Contains(tos, c.to) && !namesBoth(c.names[c.from], c.names[c.to]):
		doubt = "only one end is named, and not in its usual place"
	case saysTime(c.names[c.from]), saysTime(c.names[c.to]):
		doubt = "one of the first two is a time"
	case len(usable) > 2 && rowNumberNames[lower(c.names[c.from])] && isEndName(c.names[usable[2]]):
		doubt = "the first may only number the rows"
	}
	if doubt != "" {
		return c.unclearEnds(doubt)
	}
	return nil
}

// findLiteralEnds lets the very words from and to decide, so that --columns can keep a property called source.
func (c *columns) findLiteralEnds() error {
	from, to := c.called("from"), c.called("to")
	if len(from) != 1 || len(to) != 1 {
		return c.unclearEnds("several have such names")
	}
	c.from, c.to = from[0], to[0]
	return nil
}

func (c *columns) called(word string) []int {
	return c.where(func(name string) bool { return lower(name) == word })
}

func (c *columns) unclearEnds(why string) error {
	return fmt.Errorf("cannot tell which of the columns %s are from and to, as %s; "+
		"name each in order with --columns, such as --columns -,from,to,time",
		textfile.Show(strings.Join(c.names, ",")), why)
}

func (c *columns) findTime() error {
	times := c.called("time")
	if times == nil {
		times = slices.DeleteFunc(c.where(saysTime), func(i int) bool { return i == c.from || i == c.to || i == c.label })
	}
	if len(times) == 0 {
		return nil
	}
	c.time = times[0]
	if len(times) > 1 {
		return fmt.Errorf("%s and %s could both be the time; call one of them time, as in --columns %s",
			textfile.Show(c.names[times[0]]), textfile.Show(c.names[times[1]]), c.suggest(c.time, "time"))
	}
	return nil
}

// suggest returns the value of --columns that gives these columns, with another name for one of them.
func (c *columns) suggest(column int, name string) string {
	roles := c.roles()
	roles[column] = name
	return c.flagValue(roles)
}

// flagValue spells roles for a shell. Declared ends keep their names, on which the other declarations depend.
func (c *columns) flagValue(roles []string) string {
	if c.dialect != graphfile.Plain {
		roles[c.from], roles[c.to] = c.given[c.from], c.given[c.to]
	}
	list := strings.Join(roles, ",")
	if strings.ContainsAny(list, " \t\n'\"`$&|;<>()[]{}*?#!~\\") {
		return "'" + strings.ReplaceAll(list, "'", `'\''`) + "'"
	}
	return list
}

// roles returns the columns' names, with from, to and time in their places.
func (c *columns) roles() []string {
	roles := slices.Clone(c.given)
	for i := range roles {
		switch {
		case i == c.from:
			roles[i] = "from"
		case i == c.to:
			roles[i] = "to"
		case i == c.time:
			roles[i] = "time"
		case roles[i] == "":
			roles[i] = skipped
		}
	}
	return roles
}

// check refuses a row with too few cells, or with something in a column that has no name.
func (c *columns) check(r row) error {
	if len(r.Cells) < len(c.names) {
		return fmt.Errorf("%s has %d of the %d cells expected; "+
			"mend it, give the right --delimiter or --columns, or pass over a title with --skip LINES",
			textfile.Show(r.Text), len(r.Cells), len(c.names))
	}
	if r.Width() <= len(c.names) && !slices.ContainsFunc(c.unnamed, func(i int) bool { return r.At(i) != "" }) {
		return nil
	}
	roles := c.roles()
	for i := len(roles); i < min(r.Width(), len(c.names)+maxSuggested); i++ {
		if !slices.Contains(roles, "time") && looksLikeTime(r.At(i)) {
			roles = append(roles, "time")
		} else {
			roles = append(roles, skipped)
		}
	}
	return fmt.Errorf("%s has a column without a name; "+
		"give --columns %s (- skips a column, a name keeps it as a property), or check --delimiter and the quotes",
		textfile.Show(r.Text), c.flagValue(roles))
}

func (c *columns) timeName() string {
	if c.time < 0 {
		return ""
	}
	return c.names[c.time]
}
