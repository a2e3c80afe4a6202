package main

import (
	"os"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

// progress shows how far a command has got, if standard error is a terminal.
// A failure to draw it is no reason to stop, so errors are ignored.
type progress struct {
	total int64 // -1 if it is not known
	bar   *progressbar.ProgressBar
	over  *progress // unless nil, is drawn in its place for a time, and cleared with it
}

type unit bool

const inBytes, inItems unit = true, false

func (a *app) newProgress(total int64, u unit) progress {
	if file, ok := a.stderr.(*os.File); !ok || !term.IsTerminal(int(file.Fd())) {
		return progress{}
	}
	return progress{total: total, bar: progressbar.NewOptions64(total,
		progressbar.OptionSetWriter(a.stderr),
		progressbar.OptionSetWidth(20),
		progressbar.OptionShowBytes(u == inBytes),
		progressbar.OptionSetSpinnerChangeInterval(0), // or it would go on drawing by itself
	)}
}

// storing returns what shows the parts of bulk loads, each load in a bar that takes the place of another.
func (a *app) storing(other *progress) func(sent, rows int64) {
	var bar progress
	other.over = &bar
	return func(sent, rows int64) {
		if bar.total != rows {
			other.clear()
			bar = a.newProgress(rows, inItems)
		}
		bar.show("storing", sent)
		if sent == rows {
			bar.clear()
			bar = progress{}
		}
	}
}

func (p progress) shown() bool { return p.bar != nil }

func (p progress) show(text string, done int64) {
	if p.bar == nil {
		return
	}
	if p.total > 0 {
		done = min(done, p.total-1) // reading runs ahead of storing, and a full bar stops drawing
	}
	p.bar.Describe(text)
	_ = p.bar.Set64(done)
}

func (p progress) clear() {
	if p.bar != nil {
		_ = p.bar.Clear()
	}
	if p.over != nil {
		p.over.clear()
	}
}
