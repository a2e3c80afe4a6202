package stream

import (
	"encoding/binary"
	"strings"
	"time"

	"github.com/taograph/taograph/graph/list"
	"github.com/taograph/taograph/internal/calls"
	"github.com/taograph/taograph/internal/enc"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/memory"
	"github.com/taograph/taograph/internal/valid"
	"github.com/taograph/taograph/kcv"
	"github.com/taograph/taograph/tao/op"
	"github.com/taograph/taograph/tenant"
)

// A request, a call and a result are each a mask of the fields that are set, then those
// fields in order. A later release may add fields at the end of a mask: an older server
// refuses them by name, and a server sends only those that the call asked for.

// mask gathers whether each field is set, from the lowest bit up.
func mask(set ...bool) (m uint64) {
	for i, s := range set {
		var bit uint64 // written so that it compiles without a branch
		if s {
			bit = 1
		}
		m |= bit << (i & 63)
	}
	return m
}

func appendText(b []byte, s string) []byte {
	if s == "" {
		return b
	}
	return enc.AppendString(b, s)
}

func appendNumber(b []byte, n int64, set bool) []byte {
	if !set {
		return b
	}
	return binary.AppendVarint(b, n)
}

func appendToken(b []byte, t kcv.Token) []byte {
	var room [48]byte
	packed, _ := t.AppendBinary(room[:0]) // cannot fail
	return append(binary.AppendUvarint(b, uint64(len(packed))), packed...)
}

// appendRequest appends r.
func appendRequest(b []byte, r *op.Request) []byte {
	require := r.Require.JSON()
	b = binary.AppendUvarint(b, mask(r.Strong, r.Atomic, require != "", r.RequestID != "", r.Routed, r.Timeout != 0, r.Role != ""))
	b = appendText(appendText(b, require), r.RequestID)
	b = appendText(appendNumber(b, int64(r.Timeout), r.Timeout != 0), string(r.Role))
	b = enc.AppendString(b, r.Tenant)
	b = appendToken(binary.AppendUvarint(b, uint64(len(r.After)+1)), r.Own)
	for _, t := range r.After {
		b = appendToken(b, t)
	}
	b = binary.AppendUvarint(b, uint64(len(r.Calls)))
	for i := range r.Calls {
		b = appendCall(b, &r.Calls[i])
	}
	return b
}

func appendCall(b []byte, c *op.Call) []byte {
	body := c.Body.JSON()
	fields := mask(
		c.ID != "", c.Type != "", c.Limit != 0, c.Peers != nil, c.To != "", c.Props != "", c.Time.Set,
		c.High.Set, c.Low.Set, c.Offset != 0, c.After.Peer != "", c.NewType != "", c.IfAbsent, c.IfNewer, c.Oldest,
		c.Replace, c.AfterKey != "", c.Key != "", c.RequestID != "", c.Where != "", c.OrderBy != "", body != "", c.AsOf.Set,
		c.Increment != "")
	b = binary.AppendUvarint(append(b, c.Kind.Number), fields)
	b = appendNumber(appendText(appendText(b, c.ID), c.Type), int64(c.Limit), c.Limit != 0)
	if c.Peers != nil {
		b = binary.AppendUvarint(b, uint64(len(c.Peers)))
		for _, peer := range c.Peers {
			b = enc.AppendString(b, peer)
		}
	}
	if fields < 1<<4 { // as in most reads
		return b
	}
	b = appendText(appendText(b, c.To), c.Props)
	for _, t := range [...]op.Time{c.Time, c.High, c.Low} {
		b = appendNumber(b, t.Micros, t.Set)
	}
	b = appendNumber(b, int64(c.Offset), c.Offset != 0)
	if c.After.Peer != "" {
		b = c.After.Append(b)
	}
	for _, text := range [...]string{c.NewType, c.AfterKey, c.Key, c.RequestID, c.Where, c.OrderBy, body} {
		b = appendText(b, text)
	}
	return appendText(appendNumber(b, c.AsOf.Micros, c.AsOf.Set), c.Increment)
}

// decoder reads requests and replies. What it returns shares memory with its input.
type decoder struct {
	r    enc.Reader
	mask uint64 // of the fields still to be read

	peers []string // backs the Peers of the last request
	// lease, unless nil, pays for those: an id of one byte takes many. refusal is why it could not.
	lease   *memory.Lease
	refusal error
	// Tokens repeat, so the last one is kept rather than allocated again.
	token     kcv.Token
	tokenText string
}

func (d *decoder) flag() bool {
	set := d.mask&1 != 0
	d.mask >>= 1
	return set
}

func (d *decoder) text() string {
	if d.flag() {
		return d.r.Text()
	}
	return ""
}

func (d *decoder) body() *op.Body { return op.ReceivedBody(d.text()) }

func (d *decoder) number() (n int64, set bool) {
	if d.flag() {
		return d.r.Varint(), true
	}
	return 0, false
}

func (d *decoder) int() int {
	n, _ := d.number()
	return int(n)
}

func (d *decoder) time() (t op.Time) {
	t.Micros, t.Set = d.number()
	return t
}

// end fails if the mask names fields that this release does not know.
func (d *decoder) end() {
	if d.mask != 0 {
		d.r.Fail()
	}
}

func (d *decoder) readToken() kcv.Token {
	text := d.r.Text()
	if text == "" {
		return kcv.Token{}
	}
	if text != d.tokenText {
		if d.token.UnmarshalBinary([]byte(text)) != nil {
			d.r.Fail()
			return kcv.Token{}
		}
		d.tokenText = strings.Clone(text)
	}
	return d.token
}

// Request decodes into r, reusing its slices. r is valid until the next use of d.
func (d *decoder) Request(body string, r *op.Request) error {
	d.r, d.peers, d.refusal = enc.NewReader(body), d.peers[:0], nil
	d.mask = d.r.Uvarint()
	*r = op.Request{
		Strong: d.flag(), Atomic: d.flag(), Require: d.body(), RequestID: d.text(),
		Routed: d.flag(), Timeout: time.Duration(d.uint()), Role: tenant.Role(d.text()),
		Tenant: d.r.Text(), Calls: r.Calls[:0], After: r.After[:0],
	}
	d.end()
	tokens := d.r.Count()
	if tokens > valid.MaxTokens+1 {
		d.r.Fail()
	}
	for ; tokens > 0 && d.r.OK(); tokens-- {
		if t := d.readToken(); !t.IsZero() {
			r.After = append(r.After, t)
		}
	}
	count := d.r.Count()
	if err := valid.Batch(count); err != nil {
		return err
	}
	for i := 0; i < count && d.r.OK(); i++ {
		r.Calls = append(r.Calls, op.Call{})
		d.call(&r.Calls[i])
	}
	if d.refusal != nil {
		return d.refusal
	}
	if !d.r.Done() {
		return fault.Invalid.Errorf("the request is damaged, or uses something that this server's release lacks")
	}
	return nil
}

func (d *decoder) call(c *op.Call) {
	c.Kind = calls.Numbered(d.r.Byte())
	if c.Kind == nil {
		d.r.Fail()
	}
	d.mask = d.r.Uvarint()
	c.ID, c.Type, c.Limit = d.text(), d.text(), d.int()
	if d.flag() {
		start := len(d.peers)
		n := d.r.Count()
		if d.lease != nil {
			d.refusal = d.lease.TryTake(n * peerBytes)
		}
		if d.refusal != nil {
			d.r.Fail()
			return
		}
		for ; n > 0; n-- {
			d.peers = append(d.peers, d.r.Text())
		}
		c.Peers = d.peers[start:len(d.peers):len(d.peers)]
	}
	if d.mask == 0 { // as in most reads
		return
	}
	c.To, c.Props, c.Time, c.High, c.Low, c.Offset = d.text(), d.text(), d.time(), d.time(), d.time(), d.int()
	if d.flag() {
		c.After = list.ReadPlace(&d.r)
	}
	c.NewType, c.IfAbsent, c.IfNewer, c.Oldest = d.text(), d.flag(), d.flag(), d.flag()
	c.Replace, c.AfterKey, c.Key, c.RequestID = d.flag(), d.text(), d.text(), d.text()
	c.Where, c.OrderBy, c.Body = d.text(), d.text(), d.body()
	c.AsOf, c.Increment = d.time(), d.text()
	d.end()
}

// appendReply appends the error of a request or, if there is none, its results.
func appendReply(b []byte, results []op.Result, err error) []byte {
	b = appendResult(b, &op.Result{Err: err})
	if err != nil {
		return b
	}
	for i := range results {
		b = appendResult(b, &results[i])
	}
	return b
}

func appendResult(b []byte, r *op.Result) []byte {
	var unmet *int64
	if r.Err != nil {
		unmet = fault.RequirementOf(r.Err)
	}
	fields := mask(
		r.Edges != "", r.More, r.Count != 0, r.Type != "", r.Props != "", r.Version != 0, r.Err != nil,
		!r.Token.IsZero(), r.Created, r.Deleted, r.ID != "", r.Key != "", r.Job != "", r.Body != nil, r.Trimmed, unmet != nil)
	b = binary.AppendUvarint(b, fields)
	b = appendNumber(appendText(b, string(r.Edges)), int64(r.Count), r.Count != 0)
	b = appendNumber(appendText(appendText(b, r.Type), r.Props), int64(r.Version), r.Version != 0)
	if fields < 1<<6 { // as for most reads
		return b
	}
	if r.Err != nil {
		b = enc.AppendString(enc.AppendString(b, string(fault.CodeOf(r.Err))), r.Err.Error())
		by, wait := fault.RefusalOf(r.Err)
		b = binary.AppendUvarint(enc.AppendString(b, string(by)), uint64(wait.Seconds()))
	}
	if !r.Token.IsZero() {
		b = appendToken(b, r.Token)
	}
	b = appendText(appendText(appendText(appendText(b, r.ID), r.Key), r.Job), r.Body.JSON())
	if unmet != nil { // a client that lacks the field has the error by then, and reads no further
		b = binary.AppendVarint(b, *unmet)
	}
	return b
}

// Reply decodes into results, and returns the error that the request failed with.
func (d *decoder) Reply(body string, results []op.Result) error {
	d.r = enc.NewReader(body)
	var whole op.Result
	d.result(&whole)
	if whole.Err != nil {
		return whole.Err
	}
	for i := range results {
		d.result(&results[i])
	}
	if !d.r.Done() {
		return fault.Internal.Errorf("the server's reply is damaged")
	}
	return nil
}

func (d *decoder) result(r *op.Result) {
	d.mask = d.r.Uvarint()
	*r = op.Result{Edges: list.Edges(d.text()), More: d.flag(), Count: d.uint(), Type: d.text(), Props: d.text(), Version: d.uint()}
	if d.mask == 0 { // as for most reads
		return
	}
	if d.flag() {
		r.Err = fault.Code(d.r.Text()).Relay(d.r.Text(), fault.Guard(d.r.Text()), time.Duration(d.r.Uvarint())*time.Second)
	}
	if d.flag() {
		r.Token = d.readToken()
	}
	r.Created, r.Deleted, r.ID, r.Key, r.Job, r.Body = d.flag(), d.flag(), d.text(), d.text(), d.text(), d.body()
	r.Trimmed = d.flag()
	if index, unmet := d.number(); unmet && r.Err != nil {
		r.Err = fault.RelayUnmet(int(index), r.Err.Error())
	}
	d.end()
}

func (d *decoder) uint() uint64 {
	n, _ := d.number()
	return uint64(n)
}
