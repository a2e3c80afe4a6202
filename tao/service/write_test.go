package service

import (
	"reflect"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/tao"
	"github.com/taograph/taograph/tao/op"
)

// The stream's own test then holds its codec to every field of an op.Result.
func TestAllThatAWriteDidReachesItsCaller(t *testing.T) {
	var did graph.Effect
	for _, v := range reflect.ValueOf(&did).Elem().Fields() {
		if v.Kind() == reflect.Bool {
			v.SetBool(true)
		} else {
			v.Set(reflect.ValueOf('x').Convert(v.Type()))
		}
	}
	var result tao.Result
	flat := effect(graph.Outcome{Effects: []graph.Effect{did}}, 0)
	flat.Unpack(&op.Call{Kind: &op.Kind{Effect: op.Changes}}, &result)
	for f, want := range reflect.ValueOf(did).Fields() {
		got := reflect.ValueOf(result.Written).FieldByName(f.Name)
		if f.Name == "Trimmed" { // which only routers need
			got = reflect.ValueOf(flat.Trimmed)
		}
		assert.True(t, got.IsValid() && got.Convert(f.Type).Equal(want), "%s must pass through effect, op.Result and Unpack to tao.Written", f.Name)
	}
}
