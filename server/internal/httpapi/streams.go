package httpapi

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"iter"
	"net/http"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/graph/backupfile"
	"github.com/taograph/taograph/internal/calls"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/rpc/wire"
	"github.com/taograph/taograph/server/internal/dispatch"
)

// lastLineTimeout is how long a watch's reader may hold up a stop.
const lastLineTimeout = time.Second

const exportBuffer = 64 << 10

// tokenHeader has the token of a backup's moment.
const tokenHeader = "Taograph-Token"

var errGone = fault.Unavailable.Errorf("the client has gone")

func mediaOf(c *calls.Call) string {
	switch c.Form {
	case calls.Watch:
		return linesMedia
	case calls.Backup:
		return fileMedia
	}
	return jsonMedia
}

// serveDownload answers a call that streams its reply.
func (a *adapter) serveDownload(c *calls.Call, w http.ResponseWriter, r *http.Request) {
	request, ok := a.readRequest(c, w, r)
	if !ok {
		return
	}
	out := &streamedReply{w: w, media: mediaOf(c), endless: c.Form == calls.Watch}
	if c.Form == calls.Export && r.Header.Get("Accept") == linesMedia {
		out.media = linesMedia
	}
	err := a.Serve(r.Context(), c, request, func(ctx context.Context, s calls.Store) error {
		switch c.Form {
		case calls.Watch:
			return writeLines(ctx, out, c.Items(ctx, s, request))
		case calls.Backup:
			buffer := bufio.NewWriterSize(out, wire.Chunk)
			if _, err := s.Backup(ctx, buffer); err != nil {
				return err
			}
			return buffer.Flush()
		}
		if out.media == linesMedia {
			return writeItemLines(out, c.Items(ctx, s, request))
		}
		return writeList(out, calls.Fields(c.Reply)[0].JSON, c.Items(ctx, s, request))
	})
	if err := unlessLate(r.Context(), c, request, nil, err); err != nil {
		out.fail(err)
	}
}

// streamedReply is an HTTP reply that is sent as it is written. Its status goes with the first write.
type streamedReply struct {
	w       http.ResponseWriter
	media   string
	endless bool
	started bool
}

func (f *streamedReply) Write(b []byte) (int, error) {
	if !f.started {
		f.started = true
		f.w.Header().Set("Content-Type", f.media)
		if f.endless {
			f.w.Header().Set("X-Accel-Buffering", "no") // or nginx holds its lines back
		}
		if f.media == fileMedia { // which is buffered, so this has all of the file's start
			f.w.Header().Set(tokenHeader, backupfile.TokenOf(b).String())
		}
	}
	// A stalled export holds a snapshot open. A stalled watch holds one commit: see writeLines.
	if !f.endless {
		startReply(f.w)
	}
	n, err := f.w.Write(b)
	if err != nil || http.NewResponseController(f.w).Flush() != nil {
		return n, errGone
	}
	return n, nil
}

// fail ends the reply so that it cannot pass for a whole one.
func (f *streamedReply) fail(err error) {
	switch {
	case !f.started:
		writeError(f.w, err)
	case f.media == linesMedia:
		failure := calls.Failure{Code: wire.CodeOf(err), Message: err.Error()}
		_ = json.MarshalEncode(jsontext.NewEncoder(f, wire.ReplyJSON), failure) // fails only if the client has gone
	default:
		panic(http.ErrAbortHandler)
	}
}

// writeList closes the document only if items ends well.
func writeList(w io.Writer, field string, items iter.Seq2[any, error]) error {
	buffer := bufio.NewWriterSize(w, exportBuffer)
	e := jsontext.NewEncoder(buffer, wire.ReplyJSON)
	err := cmp.Or(e.WriteToken(jsontext.BeginObject), e.WriteToken(jsontext.String(field)), e.WriteToken(jsontext.BeginArray))
	if err != nil {
		return err
	}
	for item, err := range items {
		if err == nil {
			err = json.MarshalEncode(e, item)
		}
		if err != nil {
			return err
		}
	}
	return cmp.Or(e.WriteToken(jsontext.EndArray), e.WriteToken(jsontext.EndObject), buffer.Flush())
}

// writeItemLines gives each item a line, and adds a last one only if items ends well.
func writeItemLines(w io.Writer, items iter.Seq2[any, error]) error {
	var lines bytes.Buffer // sent only in whole lines, so that a failure's line starts its own
	for item, err := range items {
		if err == nil {
			err = json.MarshalWrite(&lines, item, wire.ReplyJSON)
		}
		lines.WriteByte('\n')
		if err == nil && lines.Len() >= exportBuffer {
			_, err = lines.WriteTo(w)
		}
		if err != nil {
			return err
		}
	}
	lines.WriteString(`{"done":true}` + "\n")
	_, err := lines.WriteTo(w)
	return err
}

// writeLines sends each item at once, until ctx ends or something fails.
func writeLines(ctx context.Context, out *streamedReply, items iter.Seq2[any, error]) error {
	reply := http.NewResponseController(out.w)
	stop := context.AfterFunc(ctx, func() {
		_ = reply.SetWriteDeadline(time.Now().Add(lastLineTimeout)) // fails only if the client has gone
	})
	defer stop()
	buffer := bufio.NewWriterSize(out, 32<<10)
	e := jsontext.NewEncoder(buffer, wire.ReplyJSON)
	for item, err := range items {
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		var stalled *time.Timer
		if limit := dispatch.SendTimeout(item.(*graph.Commit)); limit > 0 {
			stalled = time.AfterFunc(limit, func() { _ = reply.SetWriteDeadline(time.Now()) })
		}
		err := cmp.Or(json.MarshalEncode(e, item), buffer.Flush())
		if stalled != nil {
			stalled.Stop()
		}
		if err != nil {
			return err
		}
	}
	return ctx.Err()
}

func (a *adapter) serveRestore(c *calls.Call, w http.ResponseWriter, r *http.Request) {
	query := r.URL.RawQuery
	if !slices.Contains([]string{"", "replace=true", "replace=false"}, query) {
		a.refuse(w, fault.Invalid.Errorf("restore takes only replace=true or replace=false after ? in its URL, not %s", fault.Quote(query)))
		return
	}
	var info graph.BackupInfo
	err := a.Serve(r.Context(), c, nil, func(ctx context.Context, s calls.Store) (err error) {
		info, err = s.Restore(ctx, upload{r.Body, http.NewResponseController(w)}, graph.RestoreOptions{Replace: query == "replace=true"})
		return err
	})
	if err := unlessLate(r.Context(), c, nil, info, err); err != nil {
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
