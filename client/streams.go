package client

import (
	"context"
	"errors"
	"io"
	"iter"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"

	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/internal/backoff"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/rpc/pb"
	"github.com/taograph/taograph/internal/rpc/wire"
	"github.com/taograph/taograph/kcv"
	"github.com/taograph/taograph/tao"
)

// streamMethod is a method of the service that answers with a stream.
type streamMethod[Req, Resp any] = func(context.Context, Req, ...grpc.CallOption) (grpc.ServerStreamingClient[Resp], error)

// receive yields the messages of a stream. It stops after yielding an error.
func receive[Req proto.Message, Resp any](ctx context.Context, c *Client, method streamMethod[Req, Resp], req Req) iter.Seq2[*Resp, error] {
	return func(yield func(*Resp, error) bool) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		messages, err := invoke(ctx, c, reads, method, req)
		if err != nil {
			yield(nil, err)
			return
		}
		for {
			m, err := messages.Recv()
			if err != nil && !errors.Is(err, io.EOF) {
				yield(nil, c.failed(ctx, reads, err))
			}
			if err != nil || !yield(m, nil) {
				return
			}
		}
	}
}

// unpack yields the items in each of some messages.
func unpack[Resp, M, T any](messages iter.Seq2[Resp, error], items func(Resp) []M, from func(M) T) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for m, err := range messages {
			if err != nil {
				yield(*new(T), err)
				return
			}
			for _, item := range items(m) {
				if !yield(from(item), nil) {
					return
				}
			}
		}
	}
}

// ExportEdges implements [tao.Admin].
func (c *Client) ExportEdges(ctx context.Context, edgeType string) iter.Seq2[tao.Assoc, error] {
	return c.ExportSelectedEdges(ctx, graph.EdgeSelection{Type: edgeType})
}

// ExportSelectedEdges implements [tao.Admin]. A server that is too old for an ID or Hidden refuses them.
func (c *Client) ExportSelectedEdges(ctx context.Context, s graph.EdgeSelection) iter.Seq2[tao.Assoc, error] {
	messages := receive(ctx, c, c.rpc.ExportEdges, &pb.ExportEdgesRequest{Tenant: tenantOf(ctx), Type: s.Type, Id: s.ID, Hidden: s.Hidden})
	return unpack(messages, (*pb.ExportEdgesResponse).GetAssocs, wire.FromAssoc)
}

// ExportGraph implements [tao.Admin].
func (c *Client) ExportGraph(ctx context.Context) iter.Seq2[graph.Element, error] {
	messages := receive(ctx, c, c.rpc.ExportGraph, &pb.ExportGraphRequest{Tenant: tenantOf(ctx)})
	return unpack(messages, (*pb.ExportGraphResponse).GetElements, wire.FromElement)
}

// ObjectExport implements [tao.Admin].
func (c *Client) ObjectExport(ctx context.Context, id string) iter.Seq2[graph.Element, error] {
	messages := receive(ctx, c, c.rpc.ObjectExport, &pb.ObjectExportRequest{Tenant: tenantOf(ctx), Id: id})
	return unpack(messages, (*pb.ObjectExportResponse).GetElements, wire.FromElement)
}

const resumePause = 200 * time.Millisecond

// Watch implements [tao.Admin]. Once it has yielded its first mark, it outlives a broken connection
// or a restart: it resumes from its last token, and yields [tao.ErrUnavailable] only after 30 seconds
// without success.
func (c *Client) Watch(ctx context.Context, after tao.Token) iter.Seq2[graph.Commit, error] {
	return func(yield func(graph.Commit, error) bool) {
		last := after
		var giveUp time.Time
		for {
			heard := false
			err := c.watch(ctx, last, func(commit graph.Commit) bool {
				last, heard = commit.Token, true
				return yield(commit, nil)
			})
			if err == nil {
				return
			}
			if heard {
				giveUp = time.Now().Add(c.resumeFor)
			}
			if !errors.Is(err, tao.ErrUnavailable) || time.Now().After(giveUp) || c.rpc.Closed() {
				yield(graph.Commit{}, err)
				return
			}
			if !backoff.Sleep(ctx, resumePause) {
				yield(graph.Commit{}, ctx.Err())
				return
			}
		}
	}
}

// watch yields the whole commits of one stream. It returns nil only once yield has refused one.
func (c *Client) watch(ctx context.Context, after tao.Token, yield func(graph.Commit) bool) error {
	request := &pb.WatchRequest{Tenant: tenantOf(ctx)}
	if !after.IsZero() {
		request.After = []string{after.String()}
	}
	var changes []graph.Change
	for m, err := range receive(ctx, c, c.rpc.Watch, request) {
		if err != nil {
			return err
		}
		if changes = append(changes, wire.Each(m.Changes, wire.FromChange)...); m.Token == "" {
			continue
		}
		token, err := kcv.ParseToken(m.Token)
		if err != nil || !yield(graph.Commit{Token: token, Time: m.Time.AsTime(), Changes: changes}) {
			return err
		}
		changes = nil
	}
	return errCutShort
}

var errCutShort = fault.Unavailable.Errorf("the server's reply ended too soon: try again")

// Backup implements [tao.Admin].
func (c *Client) Backup(ctx context.Context, w io.Writer) (graph.BackupInfo, error) {
	for m, err := range receive(ctx, c, c.rpc.Backup, &pb.BackupRequest{Tenant: tenantOf(ctx)}) {
		if err == nil {
			_, err = w.Write(m.Data)
		}
		if err != nil {
			return graph.BackupInfo{}, err
		}
		if m.Info != nil {
			return wire.FromBackupInfo(m.Info), nil
		}
	}
	return graph.BackupInfo{}, errCutShort
}

// Restore implements [tao.Admin].
func (c *Client) Restore(ctx context.Context, r io.Reader, o graph.RestoreOptions) (graph.BackupInfo, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	open := func(ctx context.Context, _ *pb.RestoreRequest, o ...grpc.CallOption) (pb.Taograph_RestoreClient, error) {
		return c.rpc.Restore(ctx, o...)
	}
	part := &pb.RestoreRequest{Tenant: tenantOf(ctx), Replace: o.Replace}
	upload, err := invoke(ctx, c, reads, open, part)
	if err != nil {
		return graph.BackupInfo{}, err
	}
	// The server changes nothing before it has the whole file. If Send fails, CloseAndRecv says why.
	sent := reads
	for sent == reads && upload.Send(part) == nil {
		data, err := io.ReadAll(io.LimitReader(r, wire.Chunk))
		if err != nil {
			return graph.BackupInfo{}, err
		}
		if part = (&pb.RestoreRequest{Data: data}); len(data) == 0 {
			sent = writes
		}
	}
	reply, err := upload.CloseAndRecv()
	if err != nil {
		return graph.BackupInfo{}, c.failed(ctx, sent, err)
	}
	return wire.FromBackupInfo(reply.Info), nil
}
