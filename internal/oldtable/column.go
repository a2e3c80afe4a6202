package oldtable

import (
	"context"
	"encoding/hex"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/charmap"

	"github.com/taograph/taograph/internal/fault"
)

type kind int

const (
	unknown kind = iota
	integer
	exact // any other number that is not a float
	float
	text
	binary
	document
	datetime
	timestamp
	label // shown as text, and sorted otherwise
)

var kinds = map[string]kind{
	"tinyint": integer, "smallint": integer, "mediumint": integer, "int": integer, "bigint": integer,
	"decimal": exact, "bit": exact, "year": exact, "float": float, "double": float,
	"char": text, "varchar": text, "tinytext": text, "text": text, "mediumtext": text, "longtext": text, "time": text,
	"binary": binary, "varbinary": binary, "tinyblob": binary, "blob": binary, "mediumblob": binary, "longblob": binary,
	"json": document, "datetime": datetime, "date": datetime, "timestamp": timestamp, "enum": label, "set": label,
}

var bits = map[string]uint{"tinyint": 8, "smallint": 16, "mediumint": 24, "int": 32, "bigint": 64}

// highest is the last character of each character set that an id may be in. latin1 also has some beyond it.
var highest = map[string]rune{"utf8mb4": utf8.MaxRune, "utf8mb3": 0xffff, "utf8": 0xffff, "latin1": 0xff, "ascii": 0x7f}

type column struct {
	mapping             *mapping
	name, typ           string
	charset, collation  string
	kind                kind
	unsigned, generated bool
	ordinal             int
	bytes               int // of a string, at most
	digits              int // after the point, or -1 if the type does not say
}

// columnsOf returns those of a table's columns that the user may see.
func (s *Source) columnsOf(ctx context.Context, table Name) (columns []*column, _ error) {
	rows, err := s.Rows(ctx, "SELECT column_name, data_type, column_type, character_set_name, collation_name, generation_expression,"+
		" character_octet_length, COALESCE(datetime_precision, numeric_scale, -1), ordinal_position - 1"+
		" FROM information_schema.columns WHERE"+table.named()+" ORDER BY ordinal_position")
	for _, r := range rows {
		c := &column{
			mapping: &s.mapping, name: r[0], typ: r[1], kind: kinds[r[1]], unsigned: strings.Contains(r[2], "unsigned"),
			charset: r[3], collation: r[4], generated: r[5] != "",
		}
		c.bytes, _ = strconv.Atoi(r[6]) // which is empty for a number
		c.digits, _ = strconv.Atoi(r[7])
		c.ordinal, _ = strconv.Atoi(r[8])
		columns = append(columns, c)
	}
	return columns, err
}

func quote(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }

// textLiteral means the same in every SQL mode, and takes the collation of what it is compared with.
func textLiteral(s string) string { return "_utf8mb4 x'" + hex.EncodeToString([]byte(s)) + "'" }

func (c *column) holdsIDs() bool {
	return c.kind == integer || c.kind == binary || c.kind == text && highest[c.charset] != 0
}

func (c *column) holdsTimes() bool {
	return c.kind == integer || c.kind == exact || c.kind == datetime || c.kind == timestamp
}

// text returns SQL for the value as text, which depends on no setting of the session.
func (c *column) text() string {
	expression := quote(c.name)
	switch c.kind {
	case float: // the server's text of a FLOAT has six digits, and in a UNION that of a DOUBLE is cut to 22 characters
		return expression + " + 0e0"
	case integer, exact:
		expression += " + 0" // which drops ZEROFILL's zeros
	case binary:
		expression = "LOWER(HEX(" + expression + "))"
	case timestamp:
		expression = "UNIX_TIMESTAMP(" + expression + ")"
	}
	return "CONVERT(" + expression + " USING utf8mb4)"
}

func (c *column) keyText() string {
	if c.kind == label {
		return "CONVERT(" + quote(c.name) + " + 0 USING utf8mb4)"
	}
	return c.text()
}

var (
	aNumber   = regexp.MustCompile(`^-?\d+(\.\d+)?([eE][-+]?\d+)?$`)
	anInteger = regexp.MustCompile(`^(0|-?[1-9]\d{0,19})$`)
	someHex   = regexp.MustCompile(`^([0-9a-f]{2})*$`)
)

// literal undoes keyText. It reports false for what the column cannot hold.
func (c *column) literal(value string) (string, bool) {
	switch c.kind {
	case integer:
		return value, anInteger.MatchString(value)
	case exact, float, label:
		return value, aNumber.MatchString(value)
	case binary:
		return "x'" + value + "'", someHex.MatchString(value)
	case timestamp:
		return "FROM_UNIXTIME(" + value + ")", aNumber.MatchString(value)
	}
	return textLiteral(value), utf8.ValidString(value) && !strings.ContainsFunc(value, func(r rune) bool {
		_, western := charmap.Windows1252.EncodeRune(r)
		return highest[c.charset] != 0 && r > highest[c.charset] && (c.charset != "latin1" || !western)
	})
}

// logged returns what text would, for an id in the binary log. That knows neither signs nor character sets.
func (c *column) logged(value any) (string, bool) {
	var raw []byte
	switch v := reflect.ValueOf(value); {
	case !v.IsValid():
		return "", false
	case v.CanUint():
		return strconv.FormatUint(v.Uint(), 10), true
	case v.CanInt() && c.unsigned:
		return strconv.FormatUint(uint64(v.Int())<<(64-bits[c.typ])>>(64-bits[c.typ]), 10), true
	case v.CanInt():
		return strconv.FormatInt(v.Int(), 10), true
	case v.CanConvert(reflect.TypeOf(raw)):
		raw = v.Convert(reflect.TypeOf(raw)).Bytes()
	default:
		return "", false
	}
	switch {
	case c.typ == "binary": // whose padding is left out
		return hex.EncodeToString(raw) + strings.Repeat("00", max(0, c.bytes-len(raw))), true
	case c.kind == binary:
		return hex.EncodeToString(raw), true
	case c.charset == "latin1":
		runes := make([]rune, len(raw))
		for i, b := range raw {
			runes[i] = charmap.Windows1252.DecodeByte(b)
			if runes[i] == utf8.RuneError {
				runes[i] = rune(b)
			}
		}
		return string(runes), true
	}
	return string(raw), true
}

// appendJSON appends a value as a property.
func (c *column) appendJSON(b []byte, value string) ([]byte, error) {
	switch {
	case c.kind == integer, c.kind == exact, c.kind == document:
		return append(b, value...), nil
	case c.kind == float:
		return c.appendFloat(b, value)
	case c.kind == timestamp, c.typ == "datetime":
		t, err := c.parseTime(value)
		return append(t.AppendFormat(append(b, '"'), time.RFC3339Nano), '"'), err
	}
	return jsontext.AppendQuote(b, value)
}

// appendFloat appends the fewest digits that give the column the same value.
func (c *column) appendFloat(b []byte, value string) ([]byte, error) {
	n, err := strconv.ParseFloat(value, 64)
	switch {
	case c.typ == "double":
		return jsontext.AppendFloat(b, n, 64), err
	case c.digits < 0:
		return jsontext.AppendFloat(b, n, 32), err
	}
	shown, _ := strconv.ParseFloat(strconv.FormatFloat(n, 'f', c.digits, 64), 64) // as the server shows a FLOAT(M,D)
	return jsontext.AppendFloat(b, shown, 64), err
}

// fromJSON undoes appendJSON, into a literal.
func (c *column) fromJSON(value jsontext.Value) (literal string, _ error) {
	var s string
	fits := json.Unmarshal(value, &s) == nil
	switch flag, isFlag := map[string]string{"true": "1", "false": "0"}[string(value)]; {
	case value.Kind() == 'n':
		return "NULL", nil
	case c.kind == document:
		return textLiteral(string(value)), nil
	case c.kind == integer && isFlag:
		return flag, nil
	case c.typ == "float" && c.digits < 0: // the server would round twice, and the largest FLOAT out of its range
		n, err := strconv.ParseFloat(string(value), 32)
		literal, fits = strconv.FormatFloat(n, 'e', -1, 64), err == nil
	case c.typ == "decimal": // a bare number with an exponent would go through a DOUBLE
		literal, fits = c.literal(string(value))
		literal = "'" + literal + "'"
	case c.kind == integer, c.kind == exact, c.kind == float:
		literal, fits = c.literal(string(value))
	case c.kind == timestamp, c.typ == "datetime":
		t, err := time.Parse(time.RFC3339Nano, s)
		literal, fits = c.timeLiteral(c.truncate(t)), err == nil
	case c.kind == label:
		literal = textLiteral(s)
	case fits:
		literal, fits = c.literal(s)
	}
	if !fits {
		return "", fault.Invalid.Errorf("the old table's column %s is %s, and cannot hold %.100s", c.name, c.typ, string(value))
	}
	return literal, nil
}
