package grpcapi

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"iter"
	"slices"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/internal/calls"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/memory"
	"github.com/taograph/taograph/internal/rpc/pb"
	"github.com/taograph/taograph/internal/rpc/wire"
	"github.com/taograph/taograph/server/internal/decode"
	"github.com/taograph/taograph/server/internal/dispatch"
	"github.com/taograph/taograph/tenant"
)

var errGone = fault.Unavailable.Errorf("the client has gone")

func (a *adapter) streaming(c *calls.Call) grpc.StreamDesc {
	uploads := c.Form == calls.Restore
	serve := func(call grpc.ServerStream) error {
		conn := connOf(call.Context())
		conn.Begin()
		defer conn.End()
		if uploads {
			return a.serveRestore(c, call)
		}
		return a.serveDownload(c, call)
	}
	return grpc.StreamDesc{StreamName: wire.Method(c), ClientStreams: uploads, ServerStreams: !uploads, Handler: a.streamHandler(serve)}
}

// serveDownload answers a call that streams its reply.
func (a *adapter) serveDownload(c *calls.Call, call grpc.ServerStream) error {
	raw, lease, err := a.receive(call.Context(), c, call.RecvMsg)
	if err != nil {
		return err
	}
	defer lease.Close()
	ctx := memory.With(call.Context(), lease)
	request, tenantName, err := decode.Proto(ctx, c, raw)
	if err != nil {
		return a.Metrics.Failed(err)
	}
	return a.Serve(tenant.With(ctx, tenantName), c, request, func(ctx context.Context, s calls.Store) error {
		out := &sender{ctx: ctx, call: call, limit: a.StallTimeout}
		switch c.Form {
		case calls.Watch:
			return out.commits(c.Items(ctx, s, request))
		case calls.Backup:
			return out.backup(s)
		}
		return out.export(c, c.Items(ctx, s, request))
	})
}

// sender sends the messages of one reply. After a failure it sends nothing more.
type sender struct {
	ctx    context.Context
	call   grpc.ServerStream
	limit  time.Duration // of a pause
	failed error
}

func (s *sender) send(m proto.Message) error {
	if s.failed == nil {
		s.failed = bounded(s.ctx, s.limit, func() error {
			if s.call.SendMsg(m) != nil {
				return errGone
			}
			return nil
		})
	}
	return s.failed
}

func (s *sender) export(c *calls.Call, items iter.Seq2[any, error]) error {
	template := wire.NewResponse(c).ProtoReflect()
	field := template.Descriptor().Fields().Get(0)
	list := template.NewField(field).List()
	chunks := chunker[proto.Message]{send: func(chunk []proto.Message) error {
		response := template.New()
		into := response.Mutable(field).List()
		for _, m := range chunk {
			into.Append(protoreflect.ValueOfMessage(m.ProtoReflect()))
		}
		return s.send(response.Interface())
	}}
	for item, err := range items {
		if err != nil {
			return err
		}
		m := list.NewElement().Message().Interface()
		wire.ToProto(item, m)
		if err := chunks.add(m); err != nil {
			return err
		}
	}
	if len(chunks.rest) == 0 {
		return nil
	}
	return chunks.send(chunks.rest)
}

// commits sends a large commit in parts, of which only the last has its token.
func (s *sender) commits(commits iter.Seq2[any, error]) error {
	for item, err := range commits {
		if err := cmp.Or(err, s.ctx.Err()); err != nil {
			return err
		}
		commit := item.(*graph.Commit)
		s.limit = dispatch.SendTimeout(commit)
		last := &pb.WatchResponse{}
		wire.ToProto(graph.Commit{Token: commit.Token, Time: commit.Time}, last)
		parts := chunker[*pb.Change]{send: func(part []*pb.Change) error {
			return s.send(&pb.WatchResponse{Time: last.Time, Changes: part})
		}}
		for i := range commit.Changes {
			change := &pb.Change{}
			wire.ToProto(&commit.Changes[i], change)
			if err := parts.add(change); err != nil {
				return err
			}
		}
		last.Changes = parts.rest
		if err := s.send(last); err != nil {
			return err
		}
	}
	return s.ctx.Err()
}

// chunker sends items in groups of up to wire.Chunk bytes. The last group is left in rest.
type chunker[M proto.Message] struct {
	send func([]M) error
	rest []M
	size int
}

func (c *chunker[M]) add(m M) (err error) {
	size := proto.Size(m)
	if len(c.rest) > 0 && c.size+size > wire.Chunk {
		err = c.send(c.rest)
		c.rest, c.size = nil, 0
	}
	c.rest, c.size = append(c.rest, m), c.size+size
	return err
}

func (s *sender) backup(store calls.Store) error {
	buffer := bufio.NewWriterSize(s, wire.Chunk)
	info, err := store.Backup(s.ctx, buffer)
	if err == nil {
		err = buffer.Flush()
	}
	if err != nil {
		return err
	}
	last := &pb.BackupResponse{Info: &pb.BackupInfo{}}
	wire.ToProto(info, last.Info)
	return s.send(last)
}

// Write sends a part of a backup file.
func (s *sender) Write(b []byte) (n int, err error) {
	for part := range slices.Chunk(b, wire.Chunk) {
		if err := s.send(&pb.BackupResponse{Data: part}); err != nil {
			return n, err
		}
		n += len(part)
	}
	return n, nil
}

func (a *adapter) serveRestore(c *calls.Call, call grpc.ServerStream) error {
	parts := &restoreParts{call: call, ctx: call.Context(), limit: a.StallTimeout, lease: a.Lease(call.Context(), "")}
	defer parts.lease.Close()
	first, err := parts.next()
	if errors.Is(err, io.EOF) {
		err = fault.Invalid.Errorf("the restore has no message: send the backup file in the field \"data\"")
	}
	if err != nil {
		return a.Metrics.Failed(err)
	}
	parts.data = first.Data
	ctx := tenant.With(call.Context(), decode.Tenant(first, tenant.Default))
	var info graph.BackupInfo
	err = a.Serve(ctx, c, nil, func(ctx context.Context, s calls.Store) (err error) {
		parts.ctx = ctx // which ends when the caller loses the right to the call
		info, err = s.Restore(ctx, parts, graph.RestoreOptions{Replace: first.Replace})
		return err
	})
	if err != nil {
		return err
	}
	response := &pb.RestoreResponse{}
	wire.ToProto(info, response)
	return call.SendMsg(response)
}

// restoreParts reads the file in the messages of a restore.
type restoreParts struct {
	call  grpc.ServerStream
	ctx   context.Context
	limit time.Duration // of a pause
	lease *memory.Lease // for the message in hand
	data  []byte
}

func (p *restoreParts) next() (*pb.RestoreRequest, error) {
	p.lease.Give(p.lease.Taken())
	ctx := memory.With(p.ctx, p.lease)
	var raw []byte
	err := bounded(ctx, p.limit, func() error {
		message, length, err := wire.NextMessage(ctx, p.call.RecvMsg)
		if err == nil {
			raw, err = decode.Body(ctx, message, length, func([]byte) error { return nil }) // the call is admitted as a whole
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	m := &pb.RestoreRequest{}
	return m, decode.Message(ctx, raw, m)
}

func (p *restoreParts) Read(b []byte) (int, error) {
	for len(p.data) == 0 {
		m, err := p.next()
		if err != nil {
			return 0, err
		}
		if m.Tenant != "" || m.Replace {
			return 0, fault.Invalid.Errorf(`the fields "tenant" and "replace" belong in the first message only`)
		}
		p.data = m.Data
	}
	n := copy(b, p.data)
	p.data = p.data[n:]
	return n, nil
}
