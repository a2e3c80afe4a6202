package system

import (
	"context"

	"github.com/taograph/taograph/tao"
)

// Incrementer is a System that can keep one counter.
type Incrementer interface {
	System
	// NewCounter stores the counter, at 0.
	NewCounter(ctx context.Context) error
	// Increment adds 1 durably, and returns the sum.
	Increment(ctx context.Context) (int64, error)
	// StoredCounter reads it from the database.
	StoredCounter(ctx context.Context) (int64, error)
}

const counterID = "counter"

func viewsIn(props tao.Props) (int64, error) {
	var fields struct{ Views int64 }
	err := props.Unmarshal(&fields)
	return fields.Views, err
}

// NewCounter implements [Incrementer].
func (t *Taograph) NewCounter(ctx context.Context) error {
	_, err := t.client.ObjectAdd(ctx, tao.ObjectAdd{ID: counterID, Type: vertexType})
	return err
}

// Increment implements [Incrementer].
func (t *Taograph) Increment(ctx context.Context) (int64, error) {
	written, err := t.client.ObjectUpdate(ctx, tao.ObjectUpdate{ID: counterID, Increment: `{"views":1}`})
	if err != nil {
		return 0, err
	}
	return viewsIn(written.Values)
}

// StoredCounter implements [Incrementer].
func (t *Taograph) StoredCounter(ctx context.Context) (int64, error) {
	o, err := t.client.ObjectGet(ctx, tao.ObjectGet{ID: counterID, Consistency: tao.Consistency{Strong: true}})
	if err != nil {
		return 0, err
	}
	return viewsIn(o.Props)
}

// LAST_INSERT_ID brings the sum back with the statement's own reply.
var incrementCounter = shape{head: "UPDATE counters SET views = LAST_INSERT_ID(views + 1) WHERE id = 1"}

// NewCounter implements [Incrementer].
func (m *MySQL) NewCounter(ctx context.Context) error {
	if _, err := m.admin.ExecContext(ctx, "CREATE TABLE counters (id BIGINT NOT NULL PRIMARY KEY, views BIGINT NOT NULL)"); err != nil {
		return err
	}
	_, err := m.admin.ExecContext(ctx, "INSERT INTO counters VALUES (1, 0)")
	return err
}

// Increment implements [Incrementer].
func (m *MySQL) Increment(ctx context.Context) (int64, error) {
	stmt, err := m.prepare(ctx, incrementCounter) //nolint:sqlclosecheck // it is closed with the pool
	if err != nil {
		return 0, err
	}
	result, err := stmt.ExecContext(ctx)
	if err != nil {
		return 0, err
	}
	return result.LastInsertId()
}

// StoredCounter implements [Incrementer].
func (m *MySQL) StoredCounter(ctx context.Context) (views int64, err error) {
	err = m.admin.QueryRowContext(ctx, "SELECT views FROM counters WHERE id = 1").Scan(&views)
	return views, err
}
