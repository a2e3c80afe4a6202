// Package prompt reads queries in Gremlin from a terminal, with line editing and a history.
package prompt

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/term"
)

const (
	firstPrompt = "gremlin> "
	morePrompt  = "     ... "
	// maxTyped is the length of a line at which the editor drops what is typed. What is pasted has no limit.
	maxTyped = 4096
)

// Prompt reads from one terminal.
type Prompt struct {
	in      *os.File
	out     io.Writer
	keys    *keys
	editor  *term.Terminal
	history *History
}

// New returns a Prompt on a terminal. Its reads fail once ctx has ended.
func New(ctx context.Context, in *os.File, out io.Writer, history *History) *Prompt {
	p := newPrompt(interruptible{ctx, in}, out, history)
	p.in = in
	return p
}

func newPrompt(in io.Reader, out io.Writer, history *History) *Prompt {
	p := &Prompt{out: out, keys: &keys{in: bufio.NewReader(in)}, history: history}
	p.editor = term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{p.keys, out}, firstPrompt)
	p.editor.History = recall{history}
	return p
}

// Read returns the next query, or io.EOF. It leaves the terminal as it was, so that Ctrl-C is a signal while the query runs.
func (p *Prompt) Read() (string, error) {
	fd := int(p.in.Fd())
	cooked, err := term.MakeRaw(fd)
	if err != nil {
		return "", err
	}
	defer term.Restore(fd, cooked) //nolint:errcheck // fails only if the terminal has gone
	if width, height, err := term.GetSize(fd); err == nil && width > 0 {
		_ = p.editor.SetSize(width, height) // likewise
	}
	p.editor.SetBracketedPasteMode(true)
	defer p.editor.SetBracketedPasteMode(false)
	return p.read()
}

func (p *Prompt) read() (string, error) {
	var lines []string
	for {
		p.editor.SetPrompt(firstPrompt)
		if len(lines) > 0 {
			p.editor.SetPrompt(morePrompt)
		}
		p.keys.interrupted, p.keys.pasted = false, p.keys.pasting
		line, err := p.editor.ReadLine()
		if err != nil && !errors.Is(err, term.ErrPasteIndicator) {
			fmt.Fprint(p.out, "\r\n")
			return "", err
		}
		cut := utf8.RuneCountInString(line) == maxTyped && !p.keys.pasted
		if cut {
			fmt.Fprintf(p.editor, "a line is past the limit of %d characters: break it, or use --file\n", maxTyped-1)
		}
		lines = append(lines, line)
		if p.keys.interrupted || cut {
			lines = nil
		}
		if p.keys.pasting { // the next line may go on with a dot
			continue
		}
		query := strings.Join(lines, "\n")
		switch flat, whole := flatten(query); {
		case flat == "" && whole:
			lines = nil
		case whole && strings.HasPrefix(flat, ":"): // a command of the shell
			return query, nil
		case whole:
			p.history.Add(flat)
			return query, nil
		}
	}
}

// recall is the history as the editor sees it, which would add each line of a query by itself.
type recall struct{ *History }

func (recall) Add(string) {}

const (
	ctrlC      = 3
	ctrlE      = 5
	pasteStart = "\x1b[200~"
	pasteEnd   = "\x1b[201~"
)

// keys gives the editor one key at a time, so that its own state is that at the end of each line. The editor would take Ctrl-C
// for the end of the input.
type keys struct {
	in     *bufio.Reader
	recent string // the last few bytes
	// interrupted says that Ctrl-C ended the line, and pasted that some of it was pasted.
	interrupted, pasted, pasting bool
}

func (k *keys) Read(p []byte) (int, error) {
	key, err := k.in.ReadByte()
	if err != nil {
		return 0, err
	}
	afterReturn := strings.HasSuffix(k.recent, "\r")
	k.recent = k.recent[max(0, len(k.recent)+1-len(pasteStart)):] + string([]byte{key})
	switch {
	case k.recent == pasteStart:
		k.pasting, k.pasted = true, true
	case k.recent == pasteEnd:
		k.pasting = false
	case key == '\n' && afterReturn:
		return 0, nil
	case key == '\n':
		key = '\r'
	case key == ctrlC && !k.pasting:
		k.interrupted = true
		return copy(p, string(rune(ctrlE))+"^C\r"), nil
	}
	p[0] = key
	return 1, nil
}

// interruptible is a reader that a context can leave.
type interruptible struct {
	ctx context.Context
	in  io.Reader
}

func (r interruptible) Read(p []byte) (int, error) {
	var n int
	own, done := make([]byte, len(p)), make(chan error, 1)
	go func() {
		var err error
		n, err = r.in.Read(own)
		done <- err
	}()
	select {
	case err := <-done:
		return copy(p, own[:n]), err
	case <-r.ctx.Done():
		return 0, r.ctx.Err()
	}
}
