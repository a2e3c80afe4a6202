package system

import (
	"bytes"
	"context"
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

func (p gremlinPool) submit(ctx context.Context, traversal *gtype.Bytecode, take func(gtype.Traverser) error) error {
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
	for {
		response, err := s.receive(ctx)
		if err != nil {
			return err
		}
		results, _ := response.Data.(gtype.List)
		for _, result := range results {
			t, _ := result.(gtype.Traverser) // anything else fails the check of the answer
			if err := take(t); err != nil {
				return err
			}
		}
		switch response.Status {
		case message.Partial:
		case message.Success, message.NoContent:
			return nil
		default:
			return fmt.Errorf("status %d: %s", response.Status, response.Message)
		}
	}
}

func (s *gremlinSocket) receive(ctx context.Context) (message.Response, error) {
	_, r, err := s.conn.Reader(ctx)
	if err != nil {
		return message.Response{}, err
	}
	s.frame.Reset()
	if _, err := s.frame.ReadFrom(r); err != nil {
		return message.Response{}, err
	}
	return graphbinary.DecodeResponse(ctx, s.frame.Bytes())
}
