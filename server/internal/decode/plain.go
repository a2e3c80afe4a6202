package decode

import (
	"reflect"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/taograph/taograph/internal/calls"
	"github.com/taograph/taograph/internal/enc"
	"github.com/taograph/taograph/internal/valid"
	"github.com/taograph/taograph/kcv"
	"github.com/taograph/taograph/tao"
)

// The JSON library takes four times as long over a cached read as the cache does. So this file reads the usual ones:
// strings without escapes, counts, booleans and lists of those. It reports no errors. At anything else it gives up,
// and the library reads the whole body.

// plainField is a field of a request.
type plainField struct {
	name  string
	index []int
}

// plainFields has those of the calls of tao.API, and of a batch.
var plainFields = func() map[*calls.Call][]plainField {
	all := map[*calls.Call][]plainField{}
	for _, c := range calls.Table {
		if c.Placement == calls.ByScope {
			for _, f := range calls.Fields(c.Request) {
				all[c] = append(all[c], plainField{f.JSON, f.Index})
			}
		}
	}
	return all
}()

// plainJSON returns nil if it gives up. The strings of the request share the body's memory.
func plainJSON(c *calls.Call, body []byte) (request any) {
	s := scanner{enc.Freeze(body)}
	request = s.request(c)
	s.skipSpace()
	if s.rest != "" {
		return nil
	}
	return request
}

type scanner struct{ rest string }

func (s *scanner) request(c *calls.Call) any {
	fields := plainFields[c]
	if fields == nil || !s.take('{') {
		return nil
	}
	request := reflect.New(c.Request)
	var seen uint64
	for !s.take('}') {
		if seen != 0 && !s.take(',') {
			return nil
		}
		name, ok := s.name()
		i := 0
		for i < len(fields) && fields[i].name != name {
			i++
		}
		if !ok || i == len(fields) || seen&(1<<i) != 0 {
			return nil
		}
		seen |= 1 << i
		if !s.value(request.Elem().FieldByIndex(fields[i].index).Addr().Interface()) {
			return nil
		}
	}
	return request.Interface()
}

func (s *scanner) value(into any) (ok bool) {
	switch into := into.(type) {
	case *string:
		*into, ok = s.text()
	case *int:
		*into, ok = s.count()
	case *bool:
		*into = s.word("true")
		ok = *into || s.word("false")
	case *[]string:
		*into, ok = plainList(s, (*scanner).text)
	case *[]tao.Token:
		*into, ok = plainList(s, (*scanner).token)
	case *[]calls.Member:
		*into, ok = plainList(s, (*scanner).member)
	}
	return ok
}

// plainList leaves a long list to the library, which holds it to its limit.
func plainList[T any](s *scanner, item func(*scanner) (T, bool)) (list []T, ok bool) {
	if !s.take('[') {
		return nil, false
	}
	for !s.take(']') {
		if len(list) == valid.MaxPage || len(list) > 0 && !s.take(',') {
			return nil, false
		}
		next, ok := item(s)
		if !ok {
			return nil, false
		}
		list = append(list, next)
	}
	return list, true
}

func (s *scanner) member() (m calls.Member, ok bool) {
	if !s.take('{') {
		return m, false
	}
	name, ok := s.name()
	m.Row = calls.Named(name)
	if !ok || m.Row == nil || m.Row.Kind == nil {
		return m, false
	}
	m.Request, ok = s.request(m.Row).(tao.Call)
	return m, ok && s.take('}')
}

func (s *scanner) token() (tao.Token, bool) {
	text, ok := s.text()
	token, err := kcv.ParseToken(text)
	return token, ok && err == nil
}

func (s *scanner) name() (string, bool) {
	name, ok := s.text()
	return name, ok && s.take(':')
}

func (s *scanner) text() (string, bool) {
	if !s.take('"') {
		return "", false
	}
	var bits byte
	for i := range len(s.rest) {
		c := s.rest[i]
		if c == '"' {
			text := s.rest[:i]
			s.rest = s.rest[i+1:]
			return text, bits < utf8.RuneSelf || utf8.ValidString(text)
		}
		if c < ' ' || c == '\\' {
			break
		}
		bits |= c
	}
	return "", false
}

func (s *scanner) count() (int, bool) {
	s.skipSpace()
	end := 0
	for end < len(s.rest) && '0' <= s.rest[end] && s.rest[end] <= '9' {
		end++
	}
	digits := s.rest[:end]
	s.rest = s.rest[end:]
	n, err := strconv.Atoi(digits)
	return n, err == nil && (digits[0] != '0' || end == 1)
}

func (s *scanner) word(word string) (found bool) {
	s.skipSpace()
	s.rest, found = strings.CutPrefix(s.rest, word)
	return found
}

// take passes over c, if that comes next.
func (s *scanner) take(c byte) bool {
	s.skipSpace()
	if s.rest == "" || s.rest[0] != c {
		return false
	}
	s.rest = s.rest[1:]
	return true
}

func (s *scanner) skipSpace() {
	for s.rest != "" && (s.rest[0] == ' ' || s.rest[0] == '\n' || s.rest[0] == '\t' || s.rest[0] == '\r') {
		s.rest = s.rest[1:]
	}
}
