package meta

import (
	"cmp"
	"context"
	"time"
)

const (
	defaultLogRetention = 24 * time.Hour
	maxLogRetention     = 100 * 365 * 24 * time.Hour
)

// logSettings has a row of its own.
type logSettings struct {
	Format          int   `json:"format"`
	RetentionMillis int64 `json:"retention_ms,omitzero"`
}

func (s logSettings) retention() time.Duration {
	return cmp.Or(time.Duration(s.RetentionMillis)*time.Millisecond, defaultLogRetention)
}

// LogRetention returns how long the tenants' logs keep a record, and a channel that is closed when that changes.
func (r *Registry) LogRetention() (time.Duration, <-chan struct{}) {
	v := r.view.Load()
	return v.log.retention(), v.logChanged
}

// AskLogRetention stores the retention that a process was started with. It shortens that of a store
// only if no other process can be relying on it.
func (r *Registry) AskLogRetention(ctx context.Context, asked time.Duration) error {
	want := logSettings{Format: format, RetentionMillis: max(1, min(asked, maxLogRetention).Milliseconds())}
	changes := func(stored logSettings) bool {
		return want.retention() > stored.retention() || want.retention() < stored.retention() && (r.created || !r.Shared())
	}
	var err error
	if changes(r.view.Load().log) && !r.Replica() {
		err = r.update(ctx, []string{logKey}, func(e *edit) error {
			if stored, err := get[logSettings](e, logKey); err != nil || !changes(stored) {
				return err
			}
			return put(e, logKey, want)
		})
	}
	if kept, _ := r.LogRetention(); err == nil && kept > want.retention() {
		r.log.Warn("the store keeps its log for longer than this process asked: shorten that with taograph limits set --log-retention",
			"asked", asked, "kept", kept)
	}
	return err
}

func (e *edit) setLogRetention(millis *int64) error {
	if millis == nil {
		return nil
	}
	s := logSettings{Format: format}
	if err := assign(&s.RetentionMillis, millis, "log_retention_ms", 1000, maxLogRetention.Milliseconds()); err != nil {
		return err
	}
	return put(e, logKey, s)
}
