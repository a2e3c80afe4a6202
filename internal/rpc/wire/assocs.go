package wire

import (
	"reflect"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/taograph/taograph/internal/rpc/pb"
	"github.com/taograph/taograph/tao"
)

// pageToProto sets a list of associations with one allocation, where reflection takes three for each, and much of a read's time.
func pageToProto(v, m reflect.Value) {
	assocs, _ := reflect.TypeAssert[[]tao.Assoc](v)
	if len(assocs) == 0 {
		return
	}
	room := make([]struct {
		message          pb.Assoc
		time, updateTime timestamppb.Timestamp
	}, len(assocs))
	messages := make([]*pb.Assoc, len(assocs))
	for i := range assocs {
		a, to := &assocs[i], &room[i].message
		messages[i] = to
		if a.Included != nil {
			ToProto(a, to)
			continue
		}
		to.From, to.Type, to.To, to.Key, to.Props, to.Version = a.From, a.Type, a.To, a.Key, a.Props.String(), a.Version
		to.Time, to.UpdateTime = setTime(&room[i].time, a.Time), setTime(&room[i].updateTime, a.UpdateTime)
	}
	*m.Addr().Interface().(*[]*pb.Assoc) = messages
}

func setTime(into *timestamppb.Timestamp, t time.Time) *timestamppb.Timestamp {
	into.Seconds, into.Nanos = t.Unix(), int32(t.Nanosecond())
	return into
}
