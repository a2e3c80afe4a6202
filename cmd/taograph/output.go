package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"unicode"
	"unicode/utf16"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// print writes a reply to standard output: as JSON under --json, and otherwise by calling text.
func (a *app) print(reply any, text func()) error {
	if !a.JSON {
		text()
		return nil
	}
	return writeJSON(a.stdout, reply)
}

func writeJSON(w io.Writer, v any) error {
	line, err := json.Marshal(v, json.Deterministic(true), jsontext.AllowInvalidUTF8(true), jsontext.PreserveRawStrings(true))
	if err == nil {
		_, err = w.Write(append(line, '\n'))
	}
	return err
}

// row writes one line of tab-separated cells to standard output.
func (a *app) row(cells ...string) {
	for i, cell := range cells {
		cells[i] = oneLine(cell)
	}
	fmt.Fprintln(a.stdout, strings.Join(cells, "\t"))
}

// note writes one line to standard error.
func (a *app) note(text string) { fmt.Fprintln(a.stderr, oneLine(text)) }

// showID quotes an id that could not be told from another, or from the text around it.
func showID(id string) string {
	if strings.HasPrefix(id, `"`) || strings.ContainsFunc(id, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }) {
		return strconv.Quote(id)
	}
	return id
}

// field returns name=value and a space, or nothing if the value is empty.
func field(name, value string) string {
	if value == "" {
		return ""
	}
	return name + "=" + showID(value) + " "
}

// oneLine escapes what could end a line or steer a terminal, in a way that keeps JSON valid.
func oneLine(text string) string {
	var b strings.Builder
	for _, r := range text {
		if unicode.IsGraphic(r) {
			b.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&b, `\u%04x`, unit)
		}
	}
	return b.String()
}

// hidePasswords takes out of a message the password of any URL or DSN that the command was
// given, since one in the wrong place comes back in an error about something else.
func hidePasswords(message string, args []string) string {
	for _, arg := range slices.Concat(args, os.Environ()) {
		at := strings.LastIndex(arg, "@")
		if at < 0 || !strings.Contains(arg, "/") && !strings.Contains(arg[at:], ":") { // an id such as user:a@example.com
			continue
		}
		login := arg[:at]
		if scheme := strings.Index(login, ":"); scheme >= 0 && strings.HasPrefix(login[scheme:], "://") {
			login = login[scheme+1:]
		}
		if _, password, _ := strings.Cut(login, ":"); password != "" {
			quoted := strconv.Quote(password)
			message = strings.NewReplacer(":"+password+"@", ":xxxxx@", ":"+quoted[1:len(quoted)-1]+"@", ":xxxxx@").Replace(message)
		}
	}
	return message
}

// interrupted rewords the error of a command that a signal stopped.
func interrupted(err error) error {
	return errors.New(strings.ReplaceAll(err.Error(), "context canceled", "interrupted"))
}

var errClosedPipe = errors.New("standard output is closed")

// pipeWriter tells a reader that has left, as head does, from a broken network connection.
type pipeWriter struct{ io.Writer }

func (w pipeWriter) Write(p []byte) (int, error) {
	n, err := w.Writer.Write(p)
	if errors.Is(err, syscall.EPIPE) {
		err = errClosedPipe
	}
	return n, err
}

// count returns a number with its noun, such as "1 row" or "2 rows".
func count(n int64, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}
