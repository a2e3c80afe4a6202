package edgefile

import (
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/taograph/taograph/cmd/taograph/internal/textfile"
)

// Options decide what a file leaves open. The zero value works everything out from the file.
// Each field is a flag of the import command, and error messages call it by that name.
type Options struct {
	Columns    []string // --columns: from, to, time, props, "-" to skip, or a property's name
	FromPrefix string   // --from-prefix
	ToPrefix   string   // --to-prefix
	Delimiter  string   // --delimiter: tab, space, comma, semicolon, pipe, or one character
	Header     string   // --header: yes or no
	Comments   string   // --comments: yes or no; whether lines that start with # or % are comments
	Skip       int      // --skip: lines to pass over at the top
	LiteralIDs bool     // --literal-ids: accept ids that look damaged, such as 4.39805E+12
	TimeUnit   string   // --time-unit: s, ms, us or ns
	DateOrder  string   // --date-order: dmy, mdy or ymd
	Decimal    string   // --decimal: point or comma, the decimal mark of properties
	Zone       string   // --time-zone: the IANA zone of times that name none; UTC if empty
}

const yes, no = "yes", "no"

func (o Options) validate() error {
	for _, c := range []struct {
		flag, value string
		allowed     []string
	}{
		{"--header", o.Header, []string{yes, no}},
		{"--comments", o.Comments, []string{yes, no}},
		{"--decimal", o.Decimal, []string{point, comma}},
		{"--time-unit", o.TimeUnit, []string{"s", "ms", "us", "ns"}},
		{"--date-order", o.DateOrder, []string{"dmy", "mdy", "ymd"}},
	} {
		if c.value != "" && !slices.Contains(c.allowed, c.value) {
			return fmt.Errorf("%s is %q; give one of %s", c.flag, c.value, strings.Join(c.allowed, ", "))
		}
	}
	if o.Skip < 0 {
		return fmt.Errorf("--skip is %d; give a number of lines, 0 or more", o.Skip)
	}
	for _, s := range append([]string{o.FromPrefix, o.ToPrefix}, o.Columns...) {
		if !utf8.ValidString(s) || strings.Contains(s, "\x00") {
			return fmt.Errorf("--from-prefix, --to-prefix and --columns take UTF-8 without NUL, which %s is not", textfile.Show(s))
		}
	}
	return nil
}

func (o Options) location() (*time.Location, error) {
	zone, err := textfile.LoadZone(o.Zone)
	if err != nil {
		return nil, fmt.Errorf("--time-zone %q is not known; give a name such as Europe/Berlin or UTC", o.Zone)
	}
	return zone, nil
}
