package mysql

import (
	"context"
	"database/sql"
	"errors"
	"slices"

	"github.com/jmoiron/sqlx"
)

// stuckSeconds is how long a commit takes before it counts as held up.
const stuckSeconds = 5

// process is a session, as the server lists it.
type process struct {
	ID       uint64
	Database sql.NullString
	Seconds  sql.NullInt64
	SQL      sql.NullString
}

type processList []process

// listProcesses gives at least the user's own. It uses SHOW, since information_schema needs room on
// the disk, which may be full.
func listProcesses(ctx context.Context, on *sqlx.Conn) (all processList, _ error) {
	rows, err := on.QueryContext(ctx, "SHOW PROCESSLIST")
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	columns, err := rows.Columns()
	for err == nil && rows.Next() {
		var p process
		into := []any{&p.ID, new(sql.RawBytes), new(sql.RawBytes), &p.Database, new(sql.RawBytes), &p.Seconds, new(sql.RawBytes), &p.SQL}
		for len(into) < len(columns) { // MariaDB and Percona add their own
			into = append(into, new(sql.RawBytes))
		}
		err = rows.Scan(into...)
		all = append(all, p)
	}
	return all, errors.Join(err, rows.Err())
}

func (all processList) find(id uint64) (process, bool) {
	i := slices.IndexFunc(all, func(p process) bool { return p.ID == id })
	if i < 0 {
		return process{}, false
	}
	return all[i], true
}

// stuck reports whether the server holds up its commit. That is what MySQL does, with no error, while
// its binary log's disk is full or no semi-synchronous replica answers.
func (p process) stuck() bool { return p.SQL.String == "COMMIT" && p.Seconds.Int64 >= stuckSeconds }
