package client

import (
	"cmp"
	"context"
	"errors"
	"io"
	"iter"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/internal/backoff"
	"github.com/taograph/taograph/internal/calls"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/rpc/pb"
	"github.com/taograph/taograph/internal/rpc/wire"
	"github.com/taograph/taograph/tao"
)

// receive yields the messages that answer a call. It stops after yielding an error.
func receive[M proto.Message](ctx context.Context, c *Client, name string, request any) iter.Seq2[M, error] {
	return func(yield func(M, error) bool) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		var none M
		row := calls.Named(name)
		messages, err := c.open(ctx, row, newRequest(ctx, row, request))
		if err != nil {
			yield(none, err)
			return
		}
		for {
			m := wire.NewResponse(row)
			err := messages.RecvMsg(m)
			if err != nil && !errors.Is(err, io.EOF) {
				yield(none, c.failed(ctx, false, err))
			}
			if err != nil || !yield(m.(M), nil) {
				return
			}
		}
	}
}

// export yields the items of an export, of which each message holds some.
func export[T any](ctx context.Context, c *Client, name string, request any) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for m, err := range receive[proto.Message](ctx, c, name, request) {
			var items []T
			if err == nil {
				err = wire.FromProto(m, &items)
			}
			if err != nil {
				yield(*new(T), err)
				return
			}
			for _, item := range items {
				if !yield(item, nil) {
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
	return export[tao.Assoc](ctx, c, "export_edges", s)
}

// ExportGraph implements [tao.Admin].
func (c *Client) ExportGraph(ctx context.Context) iter.Seq2[graph.Element, error] {
	return export[graph.Element](ctx, c, "export_graph", calls.GraphExport{})
}

// ExportGraphWithTags implements [tao.Admin].
func (c *Client) ExportGraphWithTags(ctx context.Context) iter.Seq2[graph.Element, error] {
	return export[graph.Element](ctx, c, "export_graph", calls.GraphExport{Tags: true})
}

// ObjectExport implements [tao.Admin].
func (c *Client) ObjectExport(ctx context.Context, id string) iter.Seq2[graph.Element, error] {
	return export[graph.Element](ctx, c, "object_export", calls.ExportedID{ID: id})
}

// ObjectExportWithPrivate implements [tao.Admin].
func (c *Client) ObjectExportWithPrivate(ctx context.Context, id string) iter.Seq2[graph.Element, error] {
	return export[graph.Element](ctx, c, "object_export", calls.ExportedID{ID: id, Private: true})
}

const resumePause = 200 * time.Millisecond

// Watch implements [tao.Admin]. Once it has yielded its first mark, it outlives a broken connection
// or a restart: it resumes from its last token, and yields [tao.ErrUnavailable] only after 30 seconds
// without success.
func (c *Client) Watch(ctx context.Context, after tao.Token) iter.Seq2[graph.Commit, error] {
	return c.WatchSelected(ctx, graph.WatchSelection{After: after})
}

// WatchSelected implements [tao.Admin]. It resumes as Watch does.
func (c *Client) WatchSelected(ctx context.Context, s graph.WatchSelection) iter.Seq2[graph.Commit, error] {
	return func(yield func(graph.Commit, error) bool) {
		rest := s
		var began, giveUp time.Time
		for {
			heard := false
			err := c.watch(ctx, rest, func(commit graph.Commit) bool {
				rest.After, heard = commit.Token, true
				began = cmp.Or(began, commit.Time)
				if commit.Time.After(began) { // the names that were given are from after any earlier rename
					rest.Types = renamed(rest.Types, commit.Changes)
				}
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

// renamed returns some names of types as they are after some changes.
func renamed(names []string, changes []graph.Change) []string {
	for _, c := range changes {
		if i := slices.Index(names, c.Type); c.NewName != "" && i >= 0 {
			names = slices.Clone(names)
			names[i] = c.NewName
		}
	}
	return names
}

// watch yields the whole commits of one stream. It returns nil only once yield has refused one.
func (c *Client) watch(ctx context.Context, s graph.WatchSelection, yield func(graph.Commit) bool) error {
	request := calls.WatchRequest{Since: s.Since, Types: s.Types}
	if !s.After.IsZero() {
		request.After = calls.Tokens{s.After}
	}
	var changes []graph.Change
	for m, err := range receive[*pb.WatchResponse](ctx, c, "watch", request) {
		var part graph.Commit
		if err == nil {
			err = wire.FromProto(m, &part)
		}
		if err != nil {
			return err
		}
		changes = append(changes, part.Changes...)
		if m.Token == "" { // only the last part of a commit has one
			continue
		}
		part.Changes, changes = changes, nil
		if !yield(part) {
			return nil
		}
	}
	return errCutShort
}

var errCutShort = fault.Unavailable.Errorf("the server's reply ended too soon: try again")

// Backup implements [tao.Admin].
func (c *Client) Backup(ctx context.Context, w io.Writer) (graph.BackupInfo, error) {
	for m, err := range receive[*pb.BackupResponse](ctx, c, "backup", struct{}{}) {
		if err == nil {
			_, err = w.Write(m.Data)
		}
		if err != nil {
			return graph.BackupInfo{}, err
		}
		if m.Info != nil {
			return backupInfo(m.Info)
		}
	}
	return graph.BackupInfo{}, errCutShort
}

// Restore implements [tao.Admin].
func (c *Client) Restore(ctx context.Context, r io.Reader, o graph.RestoreOptions) (graph.BackupInfo, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	upload, err := c.open(ctx, calls.Named("restore"), &pb.RestoreRequest{Tenant: tenantOf(ctx), Replace: o.Replace})
	if err != nil {
		return graph.BackupInfo{}, err
	}
	// The server changes nothing before it has the whole file. If sending fails, receiving says why.
	sentAll := false
	for {
		data, err := io.ReadAll(io.LimitReader(r, wire.Chunk))
		if err != nil {
			return graph.BackupInfo{}, err
		}
		sentAll = len(data) == 0
		if sentAll || upload.SendMsg(&pb.RestoreRequest{Data: data}) != nil {
			break
		}
	}
	var response pb.RestoreResponse
	if err := cmp.Or(upload.CloseSend(), upload.RecvMsg(&response)); err != nil {
		return graph.BackupInfo{}, c.failed(ctx, sentAll, err)
	}
	return backupInfo(response.GetInfo())
}

func backupInfo(m *pb.BackupInfo) (info graph.BackupInfo, _ error) {
	err := wire.FromProto(cmp.Or(m, &pb.BackupInfo{}), &info)
	return info, err
}
