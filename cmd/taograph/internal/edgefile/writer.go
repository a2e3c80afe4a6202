package edgefile

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"strings"
	"time"
	"unicode"

	"github.com/taograph/taograph/cmd/taograph/internal/textfile"
)

// guard goes before an id that a spreadsheet would run as a formula. It also goes before that
// row's props, where no valid file has one, so a Reader never takes it off someone else's id.
const guard = "'"

// A Writer writes edges as CSV with the columns from,to,time,props, which a Reader gives back exactly.
type Writer struct {
	out   *bufio.Writer
	row   []byte
	keyed bool
}

// NewWriter returns a Writer on w. Nothing is certain to reach w before Flush.
// If keyed, there is a fifth column, edge_key.
func NewWriter(w io.Writer, keyed bool) *Writer {
	out, header := bufio.NewWriterSize(w, 64<<10), "from,to,time,props"
	if keyed {
		header += "," + keyName
	}
	_, _ = out.WriteString(header + "\n") // only fills the buffer
	return &Writer{out: out, keyed: keyed}
}

// Write adds one edge, ignoring its Line. It refuses ids and times that could not be read back.
func (w *Writer) Write(e Edge) error {
	for _, id := range [...]string{e.From, e.To} {
		if err := textfile.CheckID(id); err != nil {
			return fmt.Errorf("the id %s %w", textfile.Show(id), err)
		}
	}
	when := e.Time.UTC()
	if year := when.Year(); year < 0 || year > 9999 {
		return fmt.Errorf("the edge from %s to %s is dated in the year %d, which ISO 8601 cannot hold",
			textfile.Show(e.From), textfile.Show(e.To), year)
	}
	if e.Props != "" && e.Props[0] != '{' {
		return fmt.Errorf("the properties %s are not a JSON object", textfile.Show(e.Props))
	}
	if isFormula(e.From) || isFormula(e.To) || isFormula(e.Key) {
		e.From, e.To, e.Key, e.Props = guardID(e.From), guardID(e.To), guardID(e.Key), guard+cmp.Or(e.Props, "{}")
	}
	b := append(appendCell(w.row[:0], e.From), ',')
	b = append(appendCell(b, e.To), ',')
	if !when.IsZero() {
		b = when.AppendFormat(b, time.RFC3339Nano)
	}
	b = appendCell(append(b, ','), e.Props)
	if w.keyed {
		b = appendCell(append(b, ','), e.Key)
	}
	w.row = append(b, '\n')
	_, err := w.out.Write(w.row)
	return err
}

// Flush writes out what is buffered.
func (w *Writer) Flush() error {
	return w.out.Flush()
}

// isFormula looks past spaces, which a spreadsheet may trim.
func isFormula(id string) bool {
	id = strings.TrimLeft(id, " \n")
	return id != "" && strings.IndexByte("=+-@\t\r", id[0]) >= 0
}

func guardID(id string) string {
	if isFormula(id) || strings.HasPrefix(id, guard) {
		return guard + id
	}
	return id
}

// appendCell quotes all but the plainest text, so that a Reader has nothing to trim, skip or doubt.
func appendCell(b []byte, text string) []byte {
	if isPlain(text) {
		return append(b, text...)
	}
	b = append(b, '"')
	b = append(b, strings.ReplaceAll(text, `"`, `""`)...)
	return append(b, '"')
}

func isPlain(text string) bool {
	for i, c := range text {
		if !unicode.IsLetter(c) && !unicode.IsDigit(c) && (i == 0 || !strings.ContainsRune("_-.:/@", c)) {
			return false
		}
	}
	return textfile.Damage(cell{Text: text}) == ""
}
