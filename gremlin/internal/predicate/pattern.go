package predicate

import (
	"context"
	"regexp"
	"regexp/syntax"
	"strings"

	"github.com/taograph/taograph/internal/fault"
)

// A regular expression costs up to its size times the length of the text.
const (
	maxPattern = 4 << 10
	// maxPatternSize bounds one with its counted repeats written out.
	maxPatternSize = 16 << 10
	// longMatch is the cost from which a match looks at its deadline as it goes, which makes it slower.
	longMatch = 1 << 22
)

var errLargePattern = fault.TooLarge.Errorf("a regular expression is past the limit of %d KiB, or of %d KiB with its repeats written out",
	maxPattern>>10, maxPatternSize>>10)

type pattern struct {
	*regexp.Regexp
	size int
}

func compilePattern(name, text string) (p pattern, _ error) {
	if len(text) > maxPattern {
		return p, errLargePattern
	}
	parsed, err := syntax.Parse(text, syntax.Perl)
	if err == nil {
		if p.size = sizeOf(parsed); p.size > maxPatternSize {
			return p, errLargePattern
		}
		p.Regexp, err = regexp.Compile(text)
	}
	if err != nil {
		return p, fault.Invalid.Errorf("%s() takes the syntax of RE2, which has no look-around or back-references: %w", name, err)
	}
	return p, nil
}

// sizeOf cannot overflow, since the parser refuses nested repeats of more than 1,000 in all.
func sizeOf(re *syntax.Regexp) int {
	size := 1
	if re.Op == syntax.OpLiteral {
		size = len(re.Rune)
	}
	for _, part := range re.Sub {
		size += sizeOf(part)
	}
	return size * max(1, re.Min, re.Max)
}

func (p pattern) matches(ctx context.Context, text string) bool {
	switch {
	case ctx.Err() != nil:
		return false
	case len(text) < longMatch/p.size:
		return p.MatchString(text)
	}
	return p.MatchReader(untilDone{ctx, strings.NewReader(text)})
}

// untilDone is a text that ends with a context.
type untilDone struct {
	ctx  context.Context
	text *strings.Reader
}

func (u untilDone) ReadRune() (r rune, size int, _ error) {
	if err := u.ctx.Err(); err != nil {
		return 0, 0, err
	}
	return u.text.ReadRune()
}
