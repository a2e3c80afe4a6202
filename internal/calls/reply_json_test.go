package calls

import (
	"bytes"
	"io"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/kcv"
	"github.com/taograph/taograph/tao"
)

// scramble goes by reflection, so that a new field of a reply fails the test until the encoder has it.
func scramble(r *rand.Rand, v reflect.Value) {
	pick := func(all ...string) string { return all[r.IntN(len(all))] }
	switch v.Type() {
	case reflect.TypeFor[time.Time]():
		v.Set(reflect.ValueOf(time.UnixMicro(r.Int64N(1<<52) / 1000 * r.Int64N(1001)).UTC()))
		return
	case reflect.TypeFor[tao.Token]():
		v.Set(reflect.ValueOf(kcv.Position{Log: r.Uint64N(2)}.Token()))
		return
	case reflect.TypeFor[tao.Props](), reflect.TypeFor[tao.JSON]():
		v.SetString(pick("{}", `{"n":9007199254740993,"s":"\u00e9 <é>"}`))
		return
	}
	switch v.Kind() {
	case reflect.String:
		v.SetString(pick("", "ada", "é😀\u2028<", "\"\\\n\x00", "\xff"))
	case reflect.Bool:
		v.SetBool(r.IntN(2) == 0)
	case reflect.Int, reflect.Int64:
		v.SetInt(r.Int64() >> r.IntN(64))
	case reflect.Uint64:
		v.SetUint(r.Uint64())
	case reflect.Pointer:
		if r.IntN(3) > 0 {
			v.Set(reflect.New(v.Type().Elem()))
			scramble(r, v.Elem())
		}
	case reflect.Slice:
		if n := r.IntN(4); n > 0 {
			v.Set(reflect.MakeSlice(v.Type(), n, n))
		}
		for _, item := range v.Seq2() {
			scramble(r, item)
		}
	case reflect.Map:
		for _, key := range []string{"b", "é", "a"}[r.IntN(4):] {
			if v.IsNil() {
				v.Set(reflect.MakeMap(v.Type()))
			}
			item := reflect.New(v.Type().Elem()).Elem()
			scramble(r, item)
			v.SetMapIndex(reflect.ValueOf(key), item)
		}
	case reflect.Struct:
		for _, field := range v.Fields() {
			scramble(r, field)
		}
	}
}

func TestRepliesAreEncodedAsTheLibraryWould(t *testing.T) {
	options := json.JoinOptions(json.Deterministic(true), jsontext.AllowInvalidUTF8(true), jsontext.PreserveRawStrings(true))
	e := &ReplyEncoder{Options: options}
	same := func(reply any) {
		want, err := json.Marshal(reply, options)
		require.NoError(t, err)
		var start bytes.Buffer
		rest, err := e.Encode(&start, reply)
		require.NoError(t, err)
		require.Less(t, len(rest), spillBytes+1000)
		require.Equal(t, string(want)+"\n", start.String()+string(rest))
	}
	r := rand.New(rand.NewPCG(3, 4))
	batch := BatchReply{Results: []Outcome{{Err: fault.Overloaded.Refuse(fault.ByQueue, 2*time.Second, "busy")}}}
	for range 60 {
		for _, c := range Data {
			reply := reflect.New(c.Reply).Elem()
			scramble(r, reply)
			same(reply.Interface())
			batch.Results = append(batch.Results, Outcome{Reply: reply.Interface()})
		}
	}
	batch.Results = append(batch.Results, Outcome{Reply: path{[]string{strings.Repeat("long", spillBytes)}}})
	same(batch)
	same(BatchReply{})

	closed, w := io.Pipe()
	require.NoError(t, closed.Close())
	_, err := e.Encode(w, batch)
	require.ErrorIs(t, err, io.ErrClosedPipe)
}
