package main

import (
	"reflect"
	"slices"
	"strings"

	"github.com/taograph/taograph/internal/calls"
	"github.com/taograph/taograph/internal/valid"
)

func typescriptFiles(s *sdk) map[string][]byte {
	const dir = "sdk/typescript/src/generated/"
	ts := typescript{s}
	return map[string][]byte{
		dir + "types.ts": ts.types(), dir + "table.ts": ts.table(), dir + "calls.ts": ts.methods(), dir + "errors.ts": ts.errors(),
	}
}

type typescript struct{ *sdk }

func typescriptFile(imports ...string) *text {
	out := new(text)
	out.line("// %s\n", generatedNotice)
	for _, line := range imports {
		out.line("%s", line)
	}
	return out
}

// typescriptTypes has each as it is sent, and as it is returned.
var typescriptTypes = map[reflect.Type][2]string{
	timeType:      {"Time | Date", "Time"},
	durationType:  {"Duration", "Duration"},
	tokenType:     {"string", "string"},
	tokensType:    {"string | readonly string[]"},
	propsType:     {"object", "Props"},
	jsonType:      {"", "Json"},
	bytesType:     {"Uint8Array"},
	refsType:      {"EntityRefInput | readonly EntityRefInput[] | null", "EntityRef | EntityRef[] | null"},
	memberType:    {"BatchCall"},
	outcomeType:   {"", "Responses[keyof Responses] | TaographError"},
	whereType:     {"Where"},
	incrementType: {"Readonly<Record<string, number | bigint>>"},
	setOrListType: {"string | ListName"},
}

func (ts typescript) typeOf(t reflect.Type, sent bool) string {
	if forms, special := typescriptTypes[t]; special && sent {
		return forms[0]
	} else if special {
		return forms[1]
	}
	switch t.Kind() {
	case reflect.Pointer:
		return ts.typeOf(t.Elem(), sent)
	case reflect.Slice:
		item := ts.typeOf(t.Elem(), sent)
		if strings.Contains(item, " ") {
			item = "(" + item + ")"
		}
		if sent {
			return "readonly " + item + "[]"
		}
		return item + "[]"
	case reflect.Map:
		return "Record<string, " + ts.typeOf(t.Elem(), sent) + ">"
	case reflect.Struct:
		if sent {
			return ts.byType[t].sentName()
		}
		return ts.byType[t].name
	case reflect.String:
		return "string"
	case reflect.Bool:
		return "boolean"
	}
	return "number"
}

func (ts typescript) declare(out *text, name string, fields []field, sent bool) {
	out.line("\nexport interface %s {", name)
	for _, f := range fields {
		switch typ := ts.typeOf(f.typ, sent); {
		case sent && !f.required:
			out.line("  %s?: %s | undefined;", f.name, typ)
		case !sent && f.omitted:
			out.line("  %s?: %s;", f.name, typ)
		default:
			out.line("  %s: %s;", f.name, typ)
		}
	}
	out.line("}")
}

func (ts typescript) types() []byte {
	out := typescriptFile(`import type { TaographError } from "../error";`,
		`import type { Duration, Json, Props, Time, Where } from "../values";`)
	for _, c := range ts.calls {
		if len(c.request) > 0 {
			ts.declare(out, c.Title()+"Request", c.request, true)
		}
	}
	for _, r := range ts.records {
		if r.returned {
			ts.declare(out, r.name, r.fields, false)
		}
		if r.sent {
			ts.declare(out, r.sentName(), r.fields, true)
		}
	}
	data := ts.calls[:len(calls.Data)]
	out.line("\n/** The request of each call that a batch can hold. */\nexport interface Requests {")
	for _, c := range data {
		out.line("  %s: %sRequest;", c.Name, c.Title())
	}
	out.line("}\n\n/** The reply to each of those. */\nexport interface Responses {")
	for _, c := range data {
		out.line("  %s: %s;", c.Name, c.reply.name)
	}
	out.line("}\n%s", typescriptBatch)
	return out.bytes()
}

const typescriptBatch = `
/** One call of a batch, under its name. */
export type BatchCall = { [Name in keyof Requests]: Record<Name, Requests[Name]> }[keyof Requests];

/** Refuses unknown fields, which a type that is inferred would let through. */
export type Known<Call> = {
  [Name in keyof Call]: Name extends keyof Requests ? Record<Exclude<keyof Call[Name], keyof Requests[Name]>, never> : never;
};

/** A batch of these calls. */
export interface BatchOf<Calls extends readonly BatchCall[]> extends Omit<BatchRequest, "calls"> {
  calls: Calls & { [I in keyof Calls]: Known<Calls[I]> };
}

export type ResponseTo<Call> = Call extends unknown ? Responses[keyof Call & keyof Responses] : never;

/** The reply to it, with the type of each result. */
export interface BatchResponseTo<Calls extends readonly BatchCall[], Failure> extends Omit<BatchResponse, "results"> {
  results: { -readonly [I in keyof Calls]: ResponseTo<Calls[I]> | Failure };
}`

func (ts typescript) table() []byte {
	out := typescriptFile(`import type { TaographError } from "../error";`, `import type { Row } from "../row";`,
		`import * as errors from "./errors";`)
	out.line("\nexport const maxRequestBytes = %d;\n", valid.MaxRequest)
	out.line("/** Finds a step that writes in a query in Gremlin. */")
	out.line("export const writingStep = /%s/;\n", strings.ReplaceAll(writingStep(), "/", `\/`))
	out.line("export const table = {")
	for _, c := range ts.calls {
		out.line("  %s: { name: %q, travel: %q, global: %t, writes: %t, takesRequestId: %t, takesAfter: %t },",
			c.Name, c.Name, c.travel(), c.Placement == calls.Global, c.Writes(), c.takes("request_id"), c.takes("strong"))
	}
	out.line("} satisfies Record<string, Row>;")
	codes, classes := errorClasses()
	out.line("\nexport const errorClasses = new Map<string, typeof TaographError>([")
	for _, code := range codes {
		out.line("  [%q, errors.%s],", code, classes[code])
	}
	out.line("]);")
	return out.bytes()
}

const typescriptBase = `
/** A method for each call. The manual's page on the API describes their fields. */
export abstract class Calls {
  protected abstract call<Reply>(row: Row, request: object, options?: CallOptions): Promise<Reply>;
  protected abstract pages<Item>(row: Row, request: object, items: string, cursor: string, options?: CallOptions): AsyncGenerator<Item>;
  protected abstract exported<Item>(row: Row, request: object, options?: CallOptions): AsyncGenerator<Item>;
  protected abstract commits(row: Row, request: t.WatchRequest, options?: CallOptions): AsyncGenerator<t.Commit>;
  protected abstract download(row: Row, options?: CallOptions): Promise<Backup>;
  protected abstract upload<Reply>(row: Row, file: Bytes, options?: RestoreOptions): Promise<Reply>;`

func (ts typescript) methods() []byte {
	out := typescriptFile(`import type { TaographError } from "../error";`,
		`import type { Backup, Bytes, CallOptions, RestoreOptions } from "../options";`,
		`import type { Row } from "../row";`, `import { table } from "./table";`, `import type * as t from "./types";`)
	out.line(typescriptBase)
	for _, c := range ts.calls {
		ts.method(out, c)
	}
	out.line("}")
	return out.bytes()
}

func (ts typescript) method(out *text, c *sdkCall) {
	const options = "options?: CallOptions"
	name, row := strings.ToLower(c.Name[:1])+c.Title()[1:], "table."+c.Name
	requestType, reply := "t."+c.Title()+"Request", "undefined"
	if c.reply != nil {
		reply = "t." + c.reply.name
	}
	params, request := "request: "+requestType+", "+options, "request"
	if len(c.request) == 0 {
		params, request = options, "{}"
	} else if !slices.ContainsFunc(c.request, func(f field) bool { return f.required }) {
		params = "request: " + requestType + " = {}, " + options
	}
	returns, body := "Promise<"+reply+">", "call("+row+", "+request
	switch {
	case c.Form == calls.Export:
		returns, body = "AsyncGenerator<"+reply+">", "exported("+row+", "+request
	case c.Form == calls.Watch:
		returns, body = "AsyncGenerator<"+reply+">", "commits("+row+", "+request
	case c.Form == calls.Backup:
		returns, body = "Promise<Backup>", "download("+row
	case c.Form == calls.Restore:
		params, body = "file: Bytes, options?: RestoreOptions", "upload("+row+", file"
	case c.IsBatch():
		name += "<const Members extends readonly t.BatchCall[]>"
		params, returns = "request: t.BatchOf<Members>, "+options, "Promise<t.BatchResponseTo<Members, TaographError>>"
	}
	out.line("\n  /** %s */", c.doc())
	if c.IsBatch() {
		out.line("  %s(request: t.BatchOf<Members> & { atomic: true }, %s): Promise<t.BatchResponseTo<Members, never>>;", name, options)
		out.line("  %s(%s): %s;", name, params, returns)
	}
	if c.takes("count") {
		out.line(`  %s(request: %s & { count: true }, %s): Promise<{ count: number }>;`, name, requestType, options)
		out.line(`  %s(request: %s & { count?: false }, %s): Promise<t.AssocPage>;`, name, requestType, options)
		out.line(`  %s(%s): %s;`, name, params, returns)
	}
	out.line("  %s(%s): %s {\n    return this.%s, options);\n  }", name, params, returns, body)
	if c.items == nil {
		return
	}
	if c.takes("count") {
		params = `request: Omit<` + requestType + `, "count">, ` + options
	}
	out.line("\n  /** Yields the %s of every page of {@link %s}. `limit` is the size of a page. */", c.items.name, name)
	out.line("  iter%s(%s): AsyncGenerator<t.%s> {", c.Title(), params, ts.typeOf(c.items.typ.Elem(), false))
	out.line("    return this.pages(%s, request, %q, %q, options);\n  }", row, c.items.name, c.nextCursor.name)
}

func (typescript) errors() []byte {
	out := typescriptFile(`import { TaographError } from "../error";`)
	codes, classes := errorClasses()
	for _, code := range codes {
		out.line("\nexport class %s extends TaographError {", classes[code])
		out.line("  override readonly name = %q;\n  override readonly code = %q;\n}", classes[code], code)
	}
	return out.bytes()
}
