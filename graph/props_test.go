package graph

import (
	"encoding/json"
	"fmt"
	"testing"
	"time"
)

type settings struct {
	Private  bool
	UserName string
	Muted    bool          `json:"muted,omitempty"`
	Rank     int           `json:"rank,omitempty"`
	Verified bool          `json:"verified,string"`
	Pause    time.Duration `json:"pause"`
}

func TestUnmarshalAgreesWithEncodingJSON(t *testing.T) {
	for _, text := range []string{
		`{"private":true}`,
		`{"USERNAME":"ada","Muted":true}`,
		`{"user_name":"another field"}`,
		`{"private":false,"Private":true}`,
		`{"rank":null}`,
		`{"verified":"true","pause":1000}`,
	} {
		got, want := settings{Rank: 7}, settings{Rank: 7}
		ok(t, Props(text).Unmarshal(&got))
		ok(t, json.Unmarshal([]byte(text), &want))
		prints(t, got, fmt.Sprint(want))
	}
}

func TestMarshalPropsAgreesWithEncodingJSON(t *testing.T) {
	for _, s := range []settings{{Muted: true, Rank: 1}, {true, "ada", true, 1, true, time.Second}} {
		got, err := MarshalProps(s)
		ok(t, err)
		want, err := json.Marshal(s)
		ok(t, err)
		prints(t, got, string(want))
	}
}

func TestMarshalPropsLetsAnUpdateSetZeroValues(t *testing.T) {
	got, err := MarshalProps(struct {
		Tags  []string
		Muted bool `json:"muted,omitempty"`
	}{})
	ok(t, err)
	prints(t, got, `{"Tags":[],"muted":false}`)
}
