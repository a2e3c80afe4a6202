package calls

import (
	"io"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/taograph/taograph/tao"
)

// ReplyEncoder writes replies in JSON. The library takes twenty times as long over a page as the cache does, so the
// replies to the usual reads are written by hand. A test holds them to the library's very bytes.
type ReplyEncoder struct {
	// Options are for what is left to the library.
	Options json.Options

	w   io.Writer
	b   []byte
	err error
}

// spillBytes is how much of a reply may wait to be written.
const spillBytes = 256 << 10

// Encode writes the start of a long reply to w, and returns the rest, which for most is all. That is valid until the next call.
func (e *ReplyEncoder) Encode(w io.Writer, reply any) (rest []byte, _ error) {
	if cap(e.b) > 4*spillBytes {
		e.b = nil
	}
	e.w, e.b, e.err = w, e.b[:0], nil
	e.reply(reply)
	e.w, e.b = nil, append(e.b, '\n')
	return e.b, e.err
}

// Write takes the library's output.
func (e *ReplyEncoder) Write(b []byte) (int, error) {
	e.b = append(e.b, b...)
	e.spill()
	return len(b), e.err
}

func (e *ReplyEncoder) spill() {
	if len(e.b) < spillBytes {
		return
	}
	if e.err == nil {
		_, e.err = e.w.Write(e.b)
	}
	e.b = e.b[:0]
}

func (e *ReplyEncoder) reply(reply any) {
	switch r := reply.(type) {
	case count:
		e.b = append(strconv.AppendInt(append(e.b, `{"count":`...), r.Count, 10), '}')
	case object:
		e.b = append(appendObject(append(e.b, `{"object":`...), &r.Object), '}')
	case assocs:
		e.assocs(r.Assocs)
		e.b = append(e.b, '}')
	case tao.Page:
		e.assocs(r.Assocs)
		e.b = append(appendString(e.b, `,"next_cursor":`, r.NextCursor), '}')
	case combined:
		e.reply(r.chosen())
	case BatchReply:
		e.b = append(e.b, `{"results":[`...)
		for i := 0; i < len(r.Results) && e.err == nil; i++ {
			e.b = appendComma(e.b, i)
			e.reply(r.Results[i].chosen())
			e.spill()
		}
		e.b = append(appendString(e.b, `],"token":`, r.Token.String()), '}')
	default:
		if err := json.MarshalWrite(e, reply, e.Options); e.err == nil {
			e.err = err
		}
	}
}

func (e *ReplyEncoder) assocs(list []tao.Assoc) {
	e.b = append(e.b, `{"assocs":[`...)
	for i := 0; i < len(list) && e.err == nil; i++ {
		e.b = appendAssoc(appendComma(e.b, i), &list[i])
		e.spill()
	}
	e.b = append(e.b, ']')
}

func appendAssoc(b []byte, a *tao.Assoc) []byte {
	b = appendString(b, `{"from":`, a.From)
	b = appendString(b, `,"type":`, a.Type)
	b = appendString(b, `,"to":`, a.To)
	if a.Key != "" {
		b = appendString(b, `,"key":`, a.Key)
	}
	b = a.Time.AppendFormat(append(b, `,"time":"`...), time.RFC3339Nano)
	b = append(append(b, `","props":`...), a.Props.String()...)
	b = a.UpdateTime.AppendFormat(append(b, `,"update_time":"`...), time.RFC3339Nano)
	b = strconv.AppendUint(append(b, `","version":`...), a.Version, 10)
	if a.Included == nil {
		return append(b, '}')
	}
	if a.Object != nil {
		b = appendObject(append(b, `,"object":`...), a.Object)
	}
	if len(a.Counts) > 0 {
		b = append(b, `,"counts":{`...)
		for i, name := range slices.Sorted(maps.Keys(a.Counts)) {
			b = strconv.AppendInt(append(appendString(appendComma(b, i), "", name), ':'), a.Counts[name], 10)
		}
		b = append(b, '}')
	}
	if len(a.Linked) > 0 {
		b = append(b, `,"linked":[`...)
		for i, linked := range a.Linked {
			b = strconv.AppendBool(appendComma(b, i), linked)
		}
		b = append(b, ']')
	}
	return append(b, '}')
}

// appendObject relies on stored properties being compact JSON, as appendAssoc does.
func appendObject(b []byte, o *tao.Object) []byte {
	b = appendString(b, `{"id":`, o.ID)
	b = appendString(b, `,"type":`, o.Type)
	b = append(append(b, `,"props":`...), o.Props.String()...)
	return append(strconv.AppendUint(append(b, `,"version":`...), o.Version, 10), '}')
}

func appendString(b []byte, before, s string) []byte {
	b, _ = jsontext.AppendQuote(append(b, before...), s) // which replaces what is not UTF-8
	return b
}

func appendComma(b []byte, index int) []byte {
	if index == 0 {
		return b
	}
	return append(b, ',')
}
