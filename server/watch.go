package server

import (
	"bufio"
	"cmp"
	"context"
	"net/http"
	"reflect"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/internal/rpc/pb"
	"github.com/taograph/taograph/internal/rpc/wire"
	"github.com/taograph/taograph/tao"
	"github.com/taograph/taograph/tenant"
)

var watchCall = download(task{name: "watch", role: tenant.Read}, "Follow every commit, a line for each", linesMedia, reflect.TypeFor[graph.Commit](),
	func(m *pb.WatchRequest, f *fields) watch { return watch{f.after(m.After)} }, watchHTTP, watchGRPC)

// lastLineTimeout is how long a watch's reader may hold up a stop.
const lastLineTimeout = time.Second

type watch struct {
	After tokens `json:"after,omitempty"`
}

// tokens is a list of tokens. In JSON, one token may stand for it.
type tokens []tao.Token

// UnmarshalJSONFrom implements json.UnmarshalerFrom.
func (t *tokens) UnmarshalJSONFrom(d *jsontext.Decoder) error {
	if d.PeekKind() == '"' {
		*t = make(tokens, 1)
		return json.UnmarshalDecode(d, &(*t)[0])
	}
	return json.UnmarshalDecode(d, (*[]tao.Token)(t))
}

// run sends commits until ctx ends or something fails.
func (w watch) run(ctx context.Context, a tao.Admin, send func(graph.Commit) error) error {
	var after tao.Token
	for _, token := range w.After {
		after = after.Merge(token)
	}
	for commit, err := range a.Watch(ctx, after) {
		if err = cmp.Or(err, ctx.Err()); err == nil {
			err = send(commit)
		}
		if err != nil {
			return err
		}
	}
	return ctx.Err()
}

func watchHTTP(ctx context.Context, s *Server, w watch, out *flow) error {
	return s.untilStop(ctx, func(ctx context.Context) error {
		reply := http.NewResponseController(out.w)
		defer context.AfterFunc(ctx, func() { _ = reply.SetWriteDeadline(time.Now().Add(lastLineTimeout)) })() // fails only if the client has gone
		buffer := bufio.NewWriterSize(out, 32<<10)
		e := jsontext.NewEncoder(buffer, encodingOptions)
		return w.run(ctx, s.db, func(c graph.Commit) error { return cmp.Or(json.MarshalEncode(e, c), buffer.Flush()) })
	})
}

func watchGRPC(ctx context.Context, s *Server, w watch, send func(*pb.WatchResponse) error) error {
	return s.untilStop(ctx, func(ctx context.Context) error {
		return w.run(ctx, s.db, func(c graph.Commit) error {
			at := timestamppb.New(c.Time)
			parts := chunker[*pb.Change]{send: func(part []*pb.Change) error { return send(&pb.WatchResponse{Time: at, Changes: part}) }}
			for _, change := range c.Changes {
				if err := parts.add(wire.Change(change)); err != nil {
					return err
				}
			}
			return send(&pb.WatchResponse{Token: c.Token.String(), Time: at, Changes: parts.rest})
		})
	})
}
