package server

import (
	"bufio"
	"context"
	"errors"
	"io"
	"net/http"
	"reflect"
	"slices"
	"time"

	"google.golang.org/grpc"

	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/rpc/pb"
	"github.com/taograph/taograph/internal/rpc/wire"
	"github.com/taograph/taograph/tenant"
)

// file stands in the table for a body or a reply that is a backup file.
var file = reflect.TypeFor[[]byte]()

func (c *call) uploads() bool { return c.body == file }

var backupCall = download(task{name: "backup", role: tenant.Admin}, "Get a backup file of the tenant", fileMedia, file,
	func(*pb.BackupRequest, *fields) struct{} { return struct{}{} },
	func(ctx context.Context, s *Server, _ struct{}, out *flow) error {
		_, err := s.backup(ctx, out)
		return err
	},
	func(ctx context.Context, s *Server, _ struct{}, send func(*pb.BackupResponse) error) error {
		info, err := s.backup(ctx, backupParts(send))
		if err != nil {
			return err
		}
		return send(&pb.BackupResponse{Info: wire.BackupInfo(info)})
	})

func (s *Server) backup(ctx context.Context, w io.Writer) (graph.BackupInfo, error) {
	buffer := bufio.NewWriterSize(w, wire.Chunk)
	info, err := storeOf(ctx).Backup(ctx, buffer)
	if err != nil {
		return info, err
	}
	return info, buffer.Flush()
}

// backupParts sends what is written to it.
type backupParts func(*pb.BackupResponse) error

func (send backupParts) Write(b []byte) (n int, err error) {
	for part := range slices.Chunk(b, wire.Chunk) {
		if err := send(&pb.BackupResponse{Data: part}); err != nil {
			return n, err
		}
		n += len(part)
	}
	return n, nil
}

var restoring = task{name: "restore", role: tenant.Admin, effect: writes}

var restoreCall = &call{
	task: restoring, summary: "Make the tenant what a backup file holds",
	body: file, reply: reflect.TypeFor[graph.BackupInfo](), replyMedia: jsonMedia,
	request: descriptor[*pb.RestoreRequest](), response: descriptor[*pb.RestoreResponse](),
	streamHTTP: (*Server).restoreHTTP, streamGRPC: (*Server).restoreGRPC,
}

// restore gives open the context that ends when the caller loses the right to the call.
func (s *Server) restore(ctx context.Context, open func(context.Context) io.Reader, replace bool) (info graph.BackupInfo, err error) {
	err = s.handler.admin(ctx, restoring, func(ctx context.Context) (err error) {
		info, err = storeOf(ctx).Restore(ctx, open(ctx), graph.RestoreOptions{Replace: replace})
		return err
	})
	return info, err
}

func (s *Server) restoreHTTP(w http.ResponseWriter, r *http.Request) {
	query := r.URL.RawQuery
	if !slices.Contains([]string{"", "replace=true", "replace=false"}, query) {
		s.refuse(w, fault.Invalid.Errorf("restore takes only replace=true or replace=false after ? in its URL, not %s", fault.Quote(query)))
		return
	}
	body := func(context.Context) io.Reader { return upload{r.Body, http.NewResponseController(w)} }
	info, err := s.restore(r.Context(), body, query == "replace=true")
	if err != nil {
		writeError(w, err)
		return
	}
	writeJSON(w, http.StatusOK, info)
}

// upload is a body that may take any time, so long as it keeps coming.
type upload struct {
	body    io.Reader
	request *http.ResponseController
}

func (u upload) Read(b []byte) (int, error) {
	_ = u.request.SetReadDeadline(time.Now().Add(bodyTimeout)) // fails only if the client has gone
	n, err := u.body.Read(b)
	if errors.Is(err, io.EOF) {
		_ = u.request.SetReadDeadline(time.Time{}) // or its passing would cancel the call
	} else if err != nil {
		err = fault.Invalid.Errorf("the body cannot be read: %w", err)
	}
	return n, err
}

func (s *Server) restoreGRPC(call grpc.ServerStream) error {
	parts := &restoreParts{call: call, ctx: call.Context(), limit: s.stallTimeout}
	first, err := parts.next()
	if errors.Is(err, io.EOF) {
		err = fault.Invalid.Errorf("the restore has no message: send the backup file in the field \"data\"")
	}
	if err != nil {
		return s.metrics.failed(err)
	}
	parts.data = first.Data
	info, err := s.restore(tenant.With(call.Context(), tenantOf(first, tenant.Default)), parts.during, first.Replace)
	if err != nil {
		return err
	}
	return call.SendMsg(&pb.RestoreResponse{Info: wire.BackupInfo(info)})
}

// restoreParts reads the file in the messages of a restore.
type restoreParts struct {
	call  grpc.ServerStream
	ctx   context.Context
	limit time.Duration // of a pause
	data  []byte
}

func (p *restoreParts) during(ctx context.Context) io.Reader {
	p.ctx = ctx
	return p
}

func (p *restoreParts) next() (*pb.RestoreRequest, error) {
	var raw wire.Raw
	err := onPeer(p.ctx, p.limit, func() error {
		err := p.call.RecvMsg(&raw)
		if err != nil && !errors.Is(err, io.EOF) {
			return errGone
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	m := &pb.RestoreRequest{}
	return m, decodeProto(raw, m)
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
