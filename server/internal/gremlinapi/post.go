package gremlinapi

import (
	"cmp"
	"context"
	"net/http"
	"strings"

	"github.com/google/uuid"

	"github.com/taograph/taograph/gremlin/message"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/tenant"
)

// Post answers the body of a POST, with all the results in one response. ctx has the caller, the tenant and a lease.
// The reply counts against that lease, or against one that lasts until send returns.
func (h *Handler) Post(ctx context.Context, header http.Header, body []byte, send func(mediaType string, reply []byte)) error {
	f, mediaType, err := accepted(header.Get("Accept"))
	var m message.Request
	if err == nil {
		m, err = h.decodePost(ctx, header.Get("Content-Type"), body)
	}
	var r *request
	if err == nil {
		r, err = readRequest(m, f, driverOf(header.Get("User-Agent")), tenant.From(ctx))
	}
	if err == nil && r.session != "" {
		err = fault.Invalid.Errorf("a session needs a WebSocket: each POST is a transaction of its own")
	}
	if err != nil {
		return h.dispatcher.Unread(ctx, tenant.From(ctx), err)
	}
	ctx, release, err := h.prepare(ctx, r)
	defer release()
	if err != nil {
		return err
	}
	out := &results{request: r, ctx: ctx, writer: f.writer(r.driver)}
	token, err := h.dispatcher.Gremlin(ctx, r.Request, nil, out.add)
	if err != nil {
		return despite(token, err)
	}
	response := outcome(token, nil)
	response.ID = m.ID
	if !m.ID.Valid {
		response.ID = uuid.NullUUID{UUID: uuid.New(), Valid: true}
	}
	reply, err := out.writer.AppendResponse(nil, response, &out.batch)
	if err == nil {
		send(mediaType, reply)
	}
	return err
}

// decodePost takes any body for JSON unless it is said to be GraphBinary, since curl calls it a form.
func (h *Handler) decodePost(ctx context.Context, contentType string, body []byte) (message.Request, error) {
	f, _ := formatOf(contentType)
	if framed, rest, err := cutMediaType(body); err == nil { // as Java's driver sends it
		f, body = framed, rest
	}
	return h.decode(ctx, f, body)
}

// accepted returns the first format of an Accept header that we have, and what to call it.
func accepted(header string) (_ format, mediaType string, refusal error) {
	for choice := range strings.SplitSeq(header, ",") {
		choice = strings.TrimSpace(choice)
		f, err := formatOf(choice)
		switch {
		case choice == "", strings.HasPrefix(choice, "*/*"), strings.HasPrefix(choice, "application/*"):
			return typedJSON, jsonMedia, nil
		case err == nil && strings.HasPrefix(choice, jsonMedia):
			return f, jsonMedia, nil
		case err == nil:
			return f, mediaTypes[f], nil
		}
		refusal = cmp.Or(refusal, err)
	}
	return typedJSON, "", refusal
}
