package system

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/coder/websocket"
	"github.com/google/uuid"

	"github.com/taograph/taograph/gremlin/graphbinary"
	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/gremlin/message"
)

// gremlinPool has the sockets that are free. It speaks as TinkerPop's drivers do: bytecode in GraphBinary, with
// the server's own size of batch.
type gremlinPool chan *gremlinSocket

type gremlinSocket struct {
	conn  *websocket.Conn
	frame bytes.Buffer
}

func dialGremlin(ctx context.Context, addr string, sockets int) (gremlinPool, error) {
	pool := make(gremlinPool, sockets)
	for range sockets {
		conn, _, err := websocket.Dial(ctx, "ws://"+addr+"/gremlin", nil) //nolint:bodyclose // the library does
		if err != nil {
			return pool, err
		}
		conn.SetReadLimit(-1)
		pool <- &gremlinSocket{conn: conn}
	}
	return pool, nil
}

func (p gremlinPool) close() {
	for len(p) > 0 {
		_ = (<-p).conn.CloseNow() // its server is about to be killed
	}
}

// submit runs a traversal whose results are distinct strings.
func (p gremlinPool) submit(ctx context.Context, traversal *gtype.Bytecode, take func(id []byte) error) error {
	s := <-p
	defer func() { p <- s }()
	g := gtype.String("g")
	frame, err := graphbinary.AppendRequest(append([]byte{byte(len(graphbinary.MediaType))}, graphbinary.MediaType...), message.Request{
		ID: uuid.NullUUID{UUID: uuid.New(), Valid: true}, Op: "bytecode", Processor: "traversal",
		Args: gtype.NewMap(
			gtype.Entry{Key: gtype.String("gremlin"), Value: traversal},
			gtype.Entry{Key: gtype.String("aliases"), Value: gtype.NewMap(gtype.Entry{Key: g, Value: g})},
		),
	})
	if err != nil {
		return err
	}
	if err := s.conn.Write(ctx, websocket.MessageBinary, frame); err != nil {
		return err
	}
	for status := message.Partial; status == message.Partial && err == nil; {
		status, err = s.receive(ctx, take)
	}
	return err
}

// The bytes of a response that has results, and no message or attributes.
const (
	statusAt = 1 + 1 + 16 // past the version and the request's id
	// listHead has an empty message, two empty maps, and a list's type. Its length follows.
	listHead = "\x00\x00\x00\x00\x00" + "\x00\x00\x00\x00" + "\x00\x00\x00\x00" + "\x09\x00"
	// resultHead has a traverser's type, a bulk of 1, and a string's type. Its length follows.
	resultHead = "\x21\x00" + "\x00\x00\x00\x00\x00\x00\x00\x01" + "\x03\x00"
)

// receive reads the strings where they lie, as MySQL's driver reads its rows. The client shares the servers' cores, and
// graphbinary's decoder, which makes a value of each, would take a third of them.
func (s *gremlinSocket) receive(ctx context.Context, take func([]byte) error) (message.Status, error) {
	_, r, err := s.conn.Reader(ctx)
	if err != nil {
		return 0, err
	}
	s.frame.Reset()
	if _, err := s.frame.ReadFrom(r); err != nil {
		return 0, err
	}
	frame := s.frame.Bytes()
	results, rest, ok := cutLength(frame[min(len(frame), statusAt+4):], listHead)
	for ; ok && results > 0; results-- {
		var length int
		length, rest, ok = cutLength(rest, resultHead)
		if ok = ok && length <= len(rest); ok {
			ok, rest = take(rest[:length]) == nil, rest[length:]
		}
	}
	if !ok || len(rest) > 0 {
		response, err := graphbinary.DecodeResponse(ctx, frame)
		return 0, errors.Join(err, fmt.Errorf("a response is no list of ids: status %d, %s", response.Status, response.Message))
	}
	return message.Status(binary.BigEndian.Uint32(frame[statusAt:])), nil
}

func cutLength(b []byte, head string) (length int, rest []byte, ok bool) {
	if len(b) < len(head)+4 || string(b[:len(head)]) != head {
		return 0, nil, false
	}
	return int(binary.BigEndian.Uint32(b[len(head):])), b[len(head)+4:], true
}
