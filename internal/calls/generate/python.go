package main

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/taograph/taograph/internal/calls"
	"github.com/taograph/taograph/internal/valid"
)

func pythonFiles(s *sdk) map[string][]byte {
	const dir = "sdk/python/src/taograph/"
	py := python{s}
	return map[string][]byte{
		dir + "types.py": py.types(), dir + "errors.py": py.errors(), dir + "_generated/table.py": py.table(),
		dir + "_generated/calls.py": py.methods(false), dir + "_generated/async_calls.py": py.methods(true),
	}
}

type python struct{ *sdk }

func pythonFile(head string) *text {
	out := new(text)
	out.line("# %s\n%s", generatedNotice, head)
	return out
}

var capital = regexp.MustCompile(`[A-Z]`)

// pythonName returns the name of an argument or an attribute.
func pythonName(name string) string {
	if slices.Contains([]string{"from", "except", "in", "return", "import", "as", "is", "not", "global", "class", "with", "for"}, name) {
		return name + "_"
	}
	return strings.ToLower(capital.ReplaceAllString(name, "_$0"))
}

func pythonBool(b bool) string {
	if b {
		return "True"
	}
	return "False"
}

func (py python) table() []byte {
	out := pythonFile("import re\n\nfrom .. import errors\nfrom .._row import Row\n")
	out.line("MAX_REQUEST_BYTES = %d\n", valid.MaxRequest)
	out.line("# Finds a step that writes in a query in Gremlin.\nWRITING_STEP = re.compile(r\"%s\")\n", writingStep())
	out.line("TABLE = {")
	for _, c := range py.calls {
		out.line("    %q: Row(%q, %q, is_global=%s, writes=%s, takes_request_id=%s, takes_after=%s),", c.Name, c.Name, c.travel(),
			pythonBool(c.Placement == calls.Global), pythonBool(c.Writes()), pythonBool(c.takes("request_id")), pythonBool(c.takes("strong")))
	}
	out.line("}")
	codes, classes := errorClasses()
	out.line("\nERROR_CLASSES: dict[str, type[errors.TaographError]] = {")
	for _, code := range codes {
		out.line("    %q: errors.%s,", code, classes[code])
	}
	out.line("}")
	return out.bytes()
}

func (python) errors() []byte {
	out := pythonFile(`"""An exception for each code."""` + "\n\nfrom ._error import DeadlineExceededError, TaographError\n")
	codes, classes := errorClasses()
	names := []string{"DeadlineExceededError", "TaographError"}
	for _, code := range codes {
		names = append(names, classes[code])
	}
	out.line("__all__ = [")
	for _, name := range slices.Sorted(slices.Values(names)) {
		out.line("    %q,", name)
	}
	out.line("]")
	for _, code := range codes {
		out.line("\n\nclass %s(TaographError):\n    code = %q", classes[code], code)
	}
	return out.bytes()
}

const pythonMethodsHead = `from __future__ import annotations

from collections.abc import %s
from datetime import datetime, timedelta

from .. import types as t
from .._facade import %s
from .._values import Readable, Writable
from .table import TABLE


class %s(%[2]s):
    """A method for each call. The manual's page on the API describes their fields."""`

func (py python) methods(async bool) []byte {
	head := fmt.Sprintf(pythonMethodsHead, "Generator, Mapping, Sequence", "Facade", "Calls")
	if async {
		head = fmt.Sprintf(pythonMethodsHead, "AsyncGenerator, Mapping, Sequence", "AsyncFacade", "AsyncCalls")
	}
	out := pythonFile(head)
	for _, c := range py.calls {
		m := pythonMethod{python: py, out: out, async: async, sdkCall: c}
		m.write()
		if c.items != nil {
			m.writeIterator()
		}
	}
	return out.bytes()
}

type pythonMethod struct {
	python
	*sdkCall
	out   *text
	async bool
}

func (m pythonMethod) write() {
	row := fmt.Sprintf("TABLE[%q]", m.Name)
	reply := "None"
	if m.reply != nil {
		reply = "t." + m.reply.name
	}
	switch m.Form {
	case calls.Export, calls.Watch:
		m.begin("def", m.Name, m.doc(), m.request, m.iterator(reply))
		source := map[calls.Form]string{calls.Export: "export", calls.Watch: "watch"}[m.Form]
		m.out.line("        return self._each(self._state.%s(%s, request, timeout), %s._from_json)", source, row, reply)
	case calls.Backup:
		m.out.line("\n    %s %s(self, file: Writable, *, timeout: float | timedelta | None = None) -> str:", m.keyword(), m.Name)
		m.out.line(`        """Write a backup of the tenant to a file, and return the token of its moment."""`)
		m.out.line("        return %s", m.await("download("+row+", file, timeout)"))
	case calls.Restore:
		m.out.line("\n    %s %s(self, file: Readable, *, replace: bool = False, timeout: float | timedelta | None = None) -> %s:",
			m.keyword(), m.Name, reply)
		m.out.line(`        """%s"""`, m.doc())
		m.out.line("        return %s._from_json(%s)", reply, m.await("upload("+row+", file, replace, timeout)"))
	default:
		m.begin(m.keyword(), m.Name, m.doc(), m.request, reply)
		switch call := m.await("call(" + row + ", request, timeout)"); {
		case m.reply == nil:
			m.out.line("        %s", call)
		case m.IsBatch():
			m.out.line("        names = [name for call in calls for name in call]")
			m.out.line("        return %s._from_json(%s, names)", reply, call)
		default:
			m.out.line("        return %s._from_json(%s)", reply, call)
		}
	}
}

func (m pythonMethod) writeIterator() {
	item := "t." + m.typeOf(m.items.typ.Elem(), "", false)
	doc := fmt.Sprintf("Yield the %s of every page of %s. limit is the size of a page.", m.items.name, m.Name)
	m.begin("def", "iter_"+m.Name, doc, m.pageRequest(), m.iterator(item))
	m.out.line("        pages = self._state.pages(TABLE[%q], request, %q, %q, timeout)", m.Name, m.items.name, m.nextCursor.name)
	m.out.line("        return self._each(pages, %s._from_json)", item)
}

// begin writes a signature, and the statement that gathers its arguments.
func (m pythonMethod) begin(keyword, name, doc string, fields []field, returns string) {
	m.out.line("\n    %s %s(\n        self,\n        *,", keyword, name)
	for _, f := range fields {
		switch typ := m.typeOf(f.typ, "t.", true); {
		case f.name == "timeout": // which is the caller's deadline too
		case f.required:
			m.out.line("        %s: %s,", pythonName(f.name), typ)
		default:
			m.out.line("        %s: %s | None = None,", pythonName(f.name), typ)
		}
	}
	m.out.line("        timeout: float | timedelta | None = None,\n    ) -> %s:", returns)
	m.out.line(`        """%s"""`, doc)
	if len(fields) == 0 {
		m.out.line("        request: dict[str, object] = {}")
		return
	}
	m.out.line("        request: dict[str, object] = {")
	for _, f := range fields {
		m.out.line("            %q: %s,", f.name, pythonName(f.name))
	}
	m.out.line("        }")
}

func (m pythonMethod) keyword() string {
	if m.async {
		return "async def"
	}
	return "def"
}

func (m pythonMethod) await(call string) string {
	if m.async {
		return "await self._state." + call
	}
	return "self._run(self._state." + call + ")"
}

func (m pythonMethod) iterator(item string) string {
	if m.async {
		return "AsyncGenerator[" + item + ", None]"
	}
	return "Generator[" + item + ", None, None]"
}

// pythonTypes has each as it is sent, and as it is returned. # stands where the names of the module types need a prefix.
var pythonTypes = map[reflect.Type][2]string{
	timeType:      {"datetime | str", "datetime"},
	durationType:  {"timedelta | str", "str"},
	tokenType:     {"str", "str"},
	tokensType:    {"str | Sequence[str]"},
	propsType:     {"Mapping[str, object]", "dict[str, JSON]"},
	jsonType:      {"", "JSON"},
	bytesType:     {"bytes"},
	refsType:      {"EntityRefInput | EntityRef | Sequence[EntityRefInput | EntityRef] | None", "EntityRef | list[EntityRef] | None"},
	memberType:    {"#BatchCall"},
	outcomeType:   {"", "BatchResult"},
	whereType:     {"#Where"},
	incrementType: {"Mapping[str, float]"},
	setOrListType: {"str | ListName"},
}

func (py python) typeOf(t reflect.Type, prefix string, sent bool) string {
	if forms, special := pythonTypes[t]; special && sent {
		return strings.ReplaceAll(forms[0], "#", prefix)
	} else if special {
		return forms[1]
	}
	switch kind := t.Kind(); {
	case kind == reflect.Pointer:
		return py.typeOf(t.Elem(), prefix, sent)
	case kind == reflect.Slice && sent:
		return "Sequence[" + py.typeOf(t.Elem(), prefix, sent) + "]"
	case kind == reflect.Slice:
		return "list[" + py.typeOf(t.Elem(), prefix, sent) + "]"
	case kind == reflect.Map && sent:
		return "Mapping[str, " + py.typeOf(t.Elem(), prefix, sent) + "]"
	case kind == reflect.Map:
		return "dict[str, " + py.typeOf(t.Elem(), prefix, sent) + "]"
	case kind == reflect.Struct && sent && py.byType[t].returned:
		return prefix + py.byType[t].sentName() + " | " + prefix + py.byType[t].name
	case kind == reflect.Struct:
		return prefix + py.byType[t].name
	case kind == reflect.String:
		return "str"
	case kind == reflect.Bool:
		return "bool"
	case kind == reflect.Float64:
		return "float"
	}
	return "int"
}
