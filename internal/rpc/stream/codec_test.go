package stream

import (
	"errors"
	"reflect"
	"strconv"
	"testing"

	"github.com/taograph/taograph/internal/calls"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/kcv"
	"github.com/taograph/taograph/tao/op"
)

var token = kcv.Position{Log: 1, Seq: 2, Commit: 3}.Token()

// fill gives every field under v a value of its own, so that one that the codec forgets shows.
func fill(v reflect.Value, n *int) {
	*n++
	switch {
	case v.Type() == reflect.TypeFor[kcv.Token]():
		v.Set(reflect.ValueOf(token))
	case v.Type() == reflect.TypeFor[*op.Kind]():
		v.Set(reflect.ValueOf(calls.Data[*n%len(calls.Data)].Kind))
	case v.Type() == reflect.TypeFor[*op.Body]():
		v.Set(reflect.ValueOf(op.ReceivedBody(strconv.Itoa(*n))))
	case v.Kind() == reflect.Struct:
		for i := range v.NumField() {
			fill(v.Field(i), n)
		}
	case v.Kind() == reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 2, 2))
		fill(v.Index(0), n)
		fill(v.Index(1), n)
	case v.Kind() == reflect.String:
		v.SetString(string(rune('A' + *n)))
	case v.Kind() == reflect.Bool:
		v.SetBool(true)
	case v.CanInt():
		v.SetInt(int64(-*n))
	case v.CanUint():
		v.SetUint(uint64(*n))
	}
}

func fullRequest() (r op.Request) {
	fill(reflect.ValueOf(&r).Elem(), new(int))
	r.Merged = false // which a server sets for itself
	r.Calls = append(r.Calls, op.Call{Kind: calls.Data[0].Kind})
	return r
}

func TestEveryFieldCrossesTheStream(t *testing.T) {
	var d decoder
	var got op.Request
	want := fullRequest()
	body := string(appendRequest(nil, &want))
	want.After, want.Own = append([]kcv.Token{want.Own}, want.After...), kcv.Token{}
	if err := d.Request(body, &got); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v\nwant %+v", got, err, want)
	}
	for n := range len(body) {
		if err := d.Request(body[:n], &got); !errors.Is(err, fault.Invalid) {
			t.Errorf("a request cut to %d bytes gave %v", n, err)
		}
	}

	var sent []op.Result
	fill(reflect.ValueOf(&sent).Elem(), new(int))
	sent = append(sent, op.Result{}, op.Result{Err: fault.NotFound.New("gone")})
	received := make([]op.Result, len(sent))
	if err := d.Reply(string(appendReply(nil, sent, nil)), received); err != nil || !reflect.DeepEqual(received, sent) {
		t.Errorf("got %+v, %v\nwant %+v", received, err, sent)
	}
}

func FuzzRequest(f *testing.F) {
	f.Add(string(appendRequest(nil, new(fullRequest()))))
	f.Fuzz(func(t *testing.T, body string) {
		var first, second op.Request
		if new(decoder).Request(body, &first) != nil {
			return
		}
		again := string(appendRequest(nil, &first))
		if err := new(decoder).Request(again, &second); err != nil || string(appendRequest(nil, &second)) != again {
			t.Fatalf("%+v came back as %+v, %v", first, second, err)
		}
	})
}
