package mysql

import (
	"context"
	"sync"
	"time"
)

// keepAlive pings on a writer's connection between its statements. The server can then end a silent session soon, which
// frees a frozen process's locks, and spare that of a process that is only computing or idle. A nil one does nothing.
type keepAlive struct {
	ping   func(context.Context) error
	sever  func()
	length time.Duration // how long the pings go on

	mu    sync.Mutex // held during a ping
	until time.Time
	timer *time.Timer
}

const pingInterval = frozenIdle / 4

// start is for a connection with no statement under way.
func (k *keepAlive) start() {
	if k == nil {
		return
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	k.until = time.Now().Add(k.length)
	if k.timer == nil {
		k.timer = time.AfterFunc(pingInterval, k.tick)
	} else {
		k.timer.Reset(pingInterval)
	}
}

// stop returns once the connection is free for a statement.
func (k *keepAlive) stop() {
	if k == nil {
		return
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	k.until = time.Time{}
}

func (k *keepAlive) tick() {
	k.mu.Lock()
	defer k.mu.Unlock()
	if time.Now().After(k.until) {
		return
	}
	defer time.AfterFunc(frozenIdle, k.sever).Stop()
	if k.ping(context.Background()) == nil { // otherwise the next statement fails too
		k.timer.Reset(pingInterval)
	}
}
