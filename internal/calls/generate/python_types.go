package main

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/taograph/taograph/internal/calls"
)

const pythonTypesHead = `"""The replies, as dataclasses, and the parts of requests, as typed dicts with the names of the HTTP API."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import TypeAlias, TypedDict

from ._error import TaographError
from ._json import Reply, Sendable, one_or_many, parse_time
from ._values import JSON as JSON
from ._values import Condition as Condition
from ._values import Where as Where`

func (py python) types() []byte {
	out := pythonFile(pythonTypesHead)
	for _, r := range py.records {
		if r.returned {
			py.dataclass(out, r)
		}
		if r.sent {
			py.typedDict(out, r.sentName(), r.fields)
		}
	}
	data := py.calls[:len(calls.Data)]
	var results []string
	for _, c := range data {
		py.typedDict(out, c.Title()+"Request", c.request)
		if !slices.Contains(results, c.reply.name) {
			results = append(results, c.reply.name)
		}
	}
	out.line("\n\nclass BatchCall(TypedDict, total=False):\n    \"\"\"One call of a batch, under its name.\"\"\"\n")
	for _, c := range data {
		out.line("    %s: %sRequest", c.Name, c.Title())
	}
	out.line("\n\nBatchResult: TypeAlias = (\n    TaographError")
	for _, name := range results {
		out.line("    | %s", name)
	}
	out.line(")\n\n_RESULTS: dict[str, Callable[[Reply], BatchResult]] = {")
	for _, c := range data {
		out.line("    %q: %s._from_json,", c.Name, c.reply.name)
	}
	out.line("}")
	return out.bytes()
}

// typedDict has a base for the required keys and one for the others, since Python 3.10 cannot mark them one by one.
func (py python) typedDict(out *text, name string, fields []field) {
	var bases string
	for _, required := range []bool{true, false} {
		part := slices.DeleteFunc(slices.Clone(fields), func(f field) bool { return f.required != required })
		if len(part) == 0 {
			continue
		}
		base := "_" + name + map[bool]string{true: "Required", false: "Optional"}[required]
		out.line("\n\n%s = TypedDict(%q, {", base, base)
		for _, f := range part {
			if required {
				out.line("    %q: %q,", f.name, py.typeOf(f.typ, "", true))
			} else {
				out.line("    %q: %q,", f.name, py.typeOf(f.typ, "", true)+" | None")
			}
		}
		out.line("}, total=%s)", pythonBool(required))
		if bases != "" {
			bases += ", "
		}
		bases += base
	}
	out.line("\n\nclass %s(%s):\n    pass", name, bases)
}

func (py python) dataclass(out *text, r *record) {
	base, params := "", "json: Reply"
	if r.sent {
		base = "(Sendable)"
	}
	if slices.ContainsFunc(r.fields, func(f field) bool { return f.typ == reflect.SliceOf(outcomeType) }) {
		params += ", names: Sequence[str]"
	}
	out.line("\n\n@dataclass(slots=True, kw_only=True)\nclass %s%s:", r.name, base)
	for _, f := range r.fields {
		if absent(r, f) == "None" {
			out.line("    %s: %s | None = None", pythonName(f.name), py.typeOf(f.typ, "", false))
		} else {
			out.line("    %s: %s", pythonName(f.name), py.typeOf(f.typ, "", false))
		}
	}
	out.line("\n    @staticmethod\n    def _from_json(%s) -> %s:\n        return %[2]s(", params, r.name)
	for _, f := range r.fields {
		member := fmt.Sprintf("json[%q]", f.name)
		value := py.decode(f.typ, member)
		switch {
		case f.omitted && value == member:
			value = strings.Replace(fmt.Sprintf("json.get(%q, %s)", f.name, absent(r, f)), ", None)", ")", 1)
		case f.omitted:
			value += fmt.Sprintf(" if %q in json else %s", f.name, absent(r, f))
		}
		out.line("            %s=%s,", pythonName(f.name), value)
	}
	out.line("        )")
	if r.sent {
		out.line("\n    def _to_json(self) -> dict[str, object]:\n        return {")
		for _, f := range r.fields {
			out.line("            %q: self.%s,", f.name, pythonName(f.name))
		}
		out.line("        }")
	}
}

// absent returns what stands for a field that a reply has left out. A record that may be sent back has None, since
// to send an empty list may mean something.
func absent(r *record, f field) string {
	switch kind := f.typ.Kind(); {
	case !f.omitted:
		return ""
	case r.sent:
		return "None"
	case kind == reflect.Slice:
		return "[]"
	case kind == reflect.Map, f.typ == propsType:
		return "{}"
	case kind == reflect.Bool:
		return "False"
	case kind == reflect.Int, kind == reflect.Int64, f.typ == reflect.TypeFor[*int64]():
		return "0"
	}
	return "None"
}

// decode returns the expression that makes a value of its JSON.
func (py python) decode(t reflect.Type, json string) string {
	switch kind := t.Kind(); {
	case t == timeType:
		return "parse_time(" + json + ")"
	case t == refsType:
		return "one_or_many(" + json + ", EntityRef._from_json)"
	case t == reflect.SliceOf(outcomeType):
		return "[r if isinstance(r, TaographError) else _RESULTS[name](r) for name, r in zip(names, " + json + ", strict=True)]"
	case kind == reflect.Pointer:
		return py.decode(t.Elem(), json)
	case kind == reflect.Slice && py.decode(t.Elem(), "item") != "item":
		return "[" + py.decode(t.Elem(), "item") + " for item in " + json + "]"
	case kind == reflect.Map && py.decode(t.Elem(), "value") != "value":
		return "{key: " + py.decode(t.Elem(), "value") + " for key, value in " + json + ".items()}"
	case py.byType[t] != nil:
		return py.byType[t].name + "._from_json(" + json + ")"
	}
	return json
}
