package wire

import (
	"cmp"
	"net/http"
	"strconv"
	"strings"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/taograph/taograph/catalog/reason"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/rpc/pb"
)

// Statuses are what a code travels under.
type Statuses struct {
	HTTP int
	GRPC codes.Code
}

// Codes has every code. For callers that do not read details, only the two kinds of
// exhaustion share a gRPC status.
var Codes = map[fault.Code]Statuses{
	fault.Invalid:         {http.StatusBadRequest, codes.InvalidArgument},
	fault.Unauthenticated: {http.StatusUnauthorized, codes.Unauthenticated},
	fault.Forbidden:       {http.StatusForbidden, codes.PermissionDenied},
	fault.NotFound:        {http.StatusNotFound, codes.NotFound},
	fault.Conflict:        {http.StatusConflict, codes.Aborted},
	fault.TokenLost:       {http.StatusConflict, codes.FailedPrecondition},
	fault.TooLarge:        {http.StatusRequestEntityTooLarge, codes.OutOfRange},
	fault.Overloaded:      {http.StatusTooManyRequests, codes.ResourceExhausted},
	fault.StorageFull:     {http.StatusTooManyRequests, codes.ResourceExhausted},
	fault.Unavailable:     {http.StatusServiceUnavailable, codes.Unavailable},
	fault.OutcomeUnknown:  {http.StatusGatewayTimeout, codes.Unknown},
	fault.Corrupt:         {http.StatusInternalServerError, codes.DataLoss},
	fault.Internal:        {http.StatusInternalServerError, codes.Internal},
}

// CodeOf is fault.CodeOf, held to the keys of Codes.
func CodeOf(err error) fault.Code {
	code := fault.CodeOf(err)
	if _, known := Codes[code]; !known {
		return fault.Internal
	}
	return code
}

// Advise adds the headers that go with an error over HTTP.
func Advise(h http.Header, err error) {
	switch Codes[CodeOf(err)].HTTP {
	case http.StatusUnauthorized:
		h.Set("WWW-Authenticate", "Bearer") // not Basic, at which a browser would prompt and then keep the key
	case http.StatusTooManyRequests:
		_, wait := fault.RefusalOf(err)
		h.Set("Retry-After", strconv.Itoa(max(1, int(wait.Seconds()))))
	}
}

// Error returns err as a message.
func Error(err error) *pb.Error {
	by, wait := fault.RefusalOf(err)
	return &pb.Error{
		Code: string(CodeOf(err)), Message: validText(err.Error()),
		Reason: cmp.Or(string(by), reason.Of(err).Error()), RetryAfterSeconds: int64(wait.Seconds()),
		Requirement: fault.RequirementOf(err),
	}
}

// validText makes a description fit to send, even if it quotes damaged data.
func validText(s string) string { return strings.ToValidUTF8(s, "\uFFFD") }

// Status returns err as a server ends a gRPC call with it.
func Status(err error) error {
	if err == nil {
		return nil
	}
	e := Error(err)
	s := status.New(Codes[fault.Code(e.Code)].GRPC, e.Message)
	if detailed, err := s.WithDetails(e); err == nil {
		s = detailed
	}
	return s.Err()
}

// FromStatus undoes Status. It returns nil if err is not a server's answer, but comes from
// the network or from gRPC.
func FromStatus(err error) error {
	for _, detail := range status.Convert(err).Details() {
		if e, ok := detail.(*pb.Error); ok {
			return FromError(e)
		}
	}
	return nil
}

// FromError undoes Error.
func FromError(e *pb.Error) error {
	if e.Requirement != nil {
		return fault.RelayUnmet(int(*e.Requirement), e.Message)
	}
	if why, known := reason.Named(e.Reason); known {
		return fault.Code(e.Code).Errorf("%w", why.Errorf("%s", e.Message))
	}
	return fault.Code(e.Code).Relay(e.Message, fault.Guard(e.Reason), time.Duration(e.RetryAfterSeconds)*time.Second)
}
