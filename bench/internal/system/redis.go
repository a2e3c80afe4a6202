package system

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/redis/go-redis/v9"

	"github.com/taograph/taograph/bench/internal/gen"
	"github.com/taograph/taograph/bench/internal/proc"
	"github.com/taograph/taograph/test/localdb"
)

// Redis holds a list as a sorted set scored by time, and again as a hash by neighbour, since
// a sorted set cannot find a member by a part of it. It serves only reads.
type Redis struct {
	server   *localdb.Server
	client   *redis.Client
	gatherer *redis.AutoPipeliner
}

// StartRedis starts a Redis that writes nothing to disk.
func StartRedis(ctx context.Context) (*Redis, error) {
	server, err := localdb.Start(ctx, localdb.Redis, "--save", "", "--appendonly", "no")
	if err != nil {
		return nil, err
	}
	r := &Redis{server: server, client: redis.NewClient(&redis.Options{Addr: server.Addr})}
	if r.gatherer, err = r.client.AutoPipeline(); err != nil {
		return nil, errors.Join(err, r.Close())
	}
	return r, nil
}

const setKey, hashKey, objectKey = 's', 'h', 'o'

func redisKey(kind byte, l gen.List) string {
	key := append(make([]byte, 0, 24), kind)
	if l.Inverse {
		key = append(key, '-')
	}
	return string(strconv.AppendInt(key, l.ID, 10))
}

// pack puts the time in the member too, which halves the reply: no score has to be sent.
func pack(e gen.Entry) string {
	b := binary.BigEndian.AppendUint64(nil, uint64(e.Peer))
	return string(binary.BigEndian.AppendUint64(b, uint64(e.Time))) + e.Data
}

// scored is exact, since a time in microseconds is below 2^53.
func scored(e gen.Entry) redis.Z { return redis.Z{Score: float64(e.Time), Member: pack(e)} }

func unpack(member string) gen.Entry {
	head := []byte(member[:16])
	return gen.Entry{Peer: int64(binary.BigEndian.Uint64(head)), Time: int64(binary.BigEndian.Uint64(head[8:])), Data: member[16:]}
}

// Load implements [System].
func (r *Redis) Load(ctx context.Context, vertices []gen.Vertex, edges []gen.Edge) error {
	pipe := r.client.Pipeline()
	for chunk := range slices.Chunk(vertices, loadBatch) {
		for _, v := range chunk {
			pipe.Set(ctx, redisKey(objectKey, gen.List{ID: v.ID}), v.Data, 0)
		}
		if _, err := pipe.Exec(ctx); err != nil {
			return err
		}
	}
	for chunk := range slices.Chunk(edges, loadBatch) {
		for _, e := range chunk {
			for _, h := range e.Halves() {
				pipe.ZAdd(ctx, redisKey(setKey, h.List), scored(h.Entry))
				pipe.HSet(ctx, redisKey(hashKey, h.List), strconv.FormatInt(h.Peer, 10), pack(h.Entry))
			}
		}
		if _, err := pipe.Exec(ctx); err != nil {
			return err
		}
	}
	return nil
}

// Weigh stores the answers to these ranges as sorted sets alone, and returns how many bytes Redis took for them.
func (r *Redis) Weigh(ctx context.Context, g *gen.Graph, ranges []gen.Op) (int64, error) {
	before, err := r.memory(ctx)
	if err != nil {
		return 0, err
	}
	pipe := r.client.Pipeline()
	for chunk := range slices.Chunk(ranges, loadBatch) {
		for _, op := range chunk {
			var members []redis.Z
			for _, e := range g.Answer(op).Entries {
				members = append(members, scored(e))
			}
			pipe.ZAdd(ctx, redisKey(setKey, op.List), members...)
		}
		if _, err := pipe.Exec(ctx); err != nil {
			return 0, err
		}
	}
	after, err := r.memory(ctx)
	return after - before, err
}

// memory is what Redis has allocated, less its clients' buffers.
func (r *Redis) memory(ctx context.Context) (int64, error) {
	info := r.client.InfoMap(ctx, "memory")
	used, errUsed := strconv.ParseInt(info.Item("Memory", "used_memory"), 10, 64)
	buffers, errBuffers := strconv.ParseInt(info.Item("Memory", "mem_clients_normal"), 10, 64)
	return used - buffers, errors.Join(info.Err(), errUsed, errBuffers)
}

// Do implements [System]. A request is one pipeline. Single reads from concurrent callers
// are gathered into pipelines, as taograph's client gathers them.
func (r *Redis) Do(ctx context.Context, ops []gen.Op, answers []gen.Answer) error {
	if len(ops) == 1 {
		return decodeRedis(ops[0], sendRedis(ctx, r.gatherer, ops[0]), &answers[0])
	}
	pipe := r.client.Pipeline()
	for _, op := range ops {
		sendRedis(ctx, pipe, op)
	}
	cmds, err := pipe.Exec(ctx)
	if err != nil && !errors.Is(err, redis.Nil) {
		return err
	}
	for i, op := range ops {
		if err := decodeRedis(op, cmds[i], &answers[i]); err != nil {
			return err
		}
	}
	return nil
}

func sendRedis(ctx context.Context, c redis.Cmdable, op gen.Op) redis.Cmder {
	switch op.Kind {
	case gen.Range:
		return c.ZRangeArgs(ctx, redis.ZRangeArgs{Key: redisKey(setKey, op.List), Start: 0, Stop: op.Limit - 1, Rev: true})
	case gen.TimeRange:
		return c.ZRangeArgs(ctx, redis.ZRangeArgs{
			Key: redisKey(setKey, op.List), Start: op.High, Stop: op.Low, ByScore: true, Rev: true, Count: int64(op.Limit),
		})
	case gen.Get:
		return c.HGet(ctx, redisKey(hashKey, op.List), strconv.FormatInt(op.Peer, 10))
	case gen.Count:
		return c.ZCard(ctx, redisKey(setKey, op.List))
	case gen.Object:
		return c.Get(ctx, redisKey(objectKey, op.List))
	}
	return nil
}

func decodeRedis(op gen.Op, cmd redis.Cmder, a *gen.Answer) error {
	switch cmd := cmd.(type) {
	case *redis.StringSliceCmd:
		for _, member := range cmd.Val() {
			a.Entries = append(a.Entries, unpack(member))
		}
	case *redis.IntCmd:
		a.Count = cmd.Val()
	case *redis.StringCmd:
		if op.Kind == gen.Object {
			a.Data = cmd.Val()
		} else if cmd.Err() == nil {
			a.Entries = append(a.Entries, unpack(cmd.Val()))
		}
	default:
		return fmt.Errorf("%s is not a read", op.Kind)
	}
	if err := cmd.Err(); !errors.Is(err, redis.Nil) {
		return err
	}
	return nil
}

// Audit implements [System]. Redis keeps no count apart from a list, so reads show all there is.
func (*Redis) Audit(context.Context, int64) error { return nil }

// WaitIdle implements [System].
func (*Redis) WaitIdle(context.Context) error { return nil }

// Counters implements [System].
func (*Redis) Counters(context.Context) (Counters, error) { return Counters{}, nil }

// Processes implements [System].
func (r *Redis) Processes() proc.Group { return proc.Group{r.server.PID} }

// Close implements [System].
func (r *Redis) Close() error { return errors.Join(r.client.Close(), r.server.Stop()) }
