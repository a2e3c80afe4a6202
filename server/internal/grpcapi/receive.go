package grpcapi

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"

	"github.com/taograph/taograph/internal/calls"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/memory"
	"github.com/taograph/taograph/internal/rpc/wire"
	"github.com/taograph/taograph/server/internal/decode"
	"github.com/taograph/taograph/server/internal/dispatch"
	"github.com/taograph/taograph/tenant"
)

// tenantBytes is enough of a message to hold the name of its tenant.
const tenantBytes = 64

// peerCall stands for the private method, which is not in the table.
var peerCall = &calls.Call{Placement: calls.Global}

// receive reads the one message of a call, which is nil for the method Catalog. It returns the lease for all of the
// call, which the caller closes unless there is an error.
func (a *adapter) receive(ctx context.Context, c *calls.Call, recvMsg func(any) error) ([]byte, *memory.Lease, error) {
	message, length, err := wire.NextMessage(ctx, recvMsg)
	if errors.Is(err, io.EOF) {
		err = fault.Invalid.Errorf("the call has no message")
	}
	if err != nil {
		return nil, nil, a.Metrics.Failed(err)
	}
	in := bufio.NewReaderSize(message, tenantBytes)
	start, err := in.Peek(tenantBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, nil, a.Metrics.Failed(fault.Invalid.Errorf("the message cannot be read: %w", err))
	}
	tenantName := ""
	if c == nil || c.Placement != calls.Global {
		tenantName = cmp.Or(decode.TenantInProto(start), tenant.Default)
	}
	var lease *memory.Lease
	if c != peerCall || !dispatch.FromNode(ctx) { // the cluster itself must not wait for its tenants
		lease = a.Lease(ctx, tenantName)
	}
	var body []byte
	read := func() (err error) {
		body, err = decode.Body(memory.With(ctx, lease), in, length, func(head []byte) error {
			return a.Precheck(ctx, tenantName, decode.CallsInProto(c, head))
		})
		return err
	}
	if length >= 0 && length <= wire.Chunk {
		err = read()
	} else { // which holds too much to be waited for without end
		err = bounded(ctx, a.StallTimeout, read)
	}
	if err != nil {
		lease.Close()
		return nil, nil, a.Unread(ctx, tenantName, err)
	}
	return body, lease, nil
}
