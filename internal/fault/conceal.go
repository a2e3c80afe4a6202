package fault

import (
	"errors"
	"strings"
)

type concealed struct {
	code    Code
	message string
	detail  error
}

func (e *concealed) Error() string { return e.message }
func (e *concealed) Unwrap() error { return e.code }

// Conceal returns an error with this code and message, in place of one that callers must not see, since
// it names a database's host or user. Only Reveal gives that back.
func (c Code) Conceal(detail error, message string) error { return &concealed{c, message, detail} }

// Reveal undoes Conceal, for whoever runs the store. The code is the detail's, unless err has been
// given another since.
func Reveal(err error) error {
	e, ok := errors.AsType[*concealed](err)
	if !ok {
		return err
	}
	detail, code := Reveal(e.detail), CodeOf(err)
	if code == e.code {
		code = CodeOf(detail)
	}
	return code.New(strings.Replace(err.Error(), e.message, detail.Error(), 1))
}
