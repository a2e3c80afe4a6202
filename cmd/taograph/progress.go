package main

import (
	"os"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

// progress shows how much of an input has been read, if standard error is a terminal.
// A failure to draw it is no reason to stop, so errors are ignored.
type progress struct {
	in  *input
	bar *progressbar.ProgressBar
}

func (a *app) newProgress(in *input) progress {
	if file, ok := a.stderr.(*os.File); !ok || !term.IsTerminal(int(file.Fd())) {
		return progress{}
	}
	return progress{in, progressbar.NewOptions64(in.size,
		progressbar.OptionSetWriter(a.stderr),
		progressbar.OptionSetWidth(20),
		progressbar.OptionShowBytes(true),
		progressbar.OptionSetSpinnerChangeInterval(0), // or it would go on drawing by itself
	)}
}

func (p progress) show(rows int64) {
	if p.bar == nil {
		return
	}
	read := p.in.read.Load()
	if p.in.size > 0 {
		read = min(read, p.in.size-1) // reading runs ahead of storing, and a full bar stops drawing
	}
	p.bar.Describe(count(rows, "row"))
	_ = p.bar.Set64(read)
}

func (p progress) clear() {
	if p.bar != nil {
		_ = p.bar.Clear()
	}
}
