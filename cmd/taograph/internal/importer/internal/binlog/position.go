// Package binlog reads from MySQL's binary log which pairs of an old table have changed, and when. What
// they have become is read from the table, so that a row means the same however it was found.
package binlog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/oldtable"
)

// Position is a place between two transactions. The zero Position is none.
type Position struct {
	File   string `json:"file"`
	Offset uint32 `json:"offset"`
}

func (p Position) String() string { return fmt.Sprint(p.File, ":", p.Offset) }

// Before compares two positions of one server.
func (p Position) Before(q Position) bool {
	return cmp.Or(cmp.Compare(len(p.File), len(q.File)), cmp.Compare(p.File, q.File), cmp.Compare(p.Offset, q.Offset)) < 0
}

// StartAgain is the way out whenever changes have been missed.
const StartAgain = "run the import with --restart, and then with --repair, which removes the rows that were deleted meanwhile"

const errSyntax = 1064

func errGrant(s *oldtable.Source, cause error) error {
	return fault.Forbidden.Errorf("the user %s may not read the binary log: GRANT REPLICATION SLAVE, REPLICATION CLIENT ON *.* to it (%v)",
		s.Config.User, cause)
}

// ErrIncomplete is a log that the server leaves the table's changes out of. No position from before is of use after it.
var ErrIncomplete = errors.New("the table's changes are missing from the binary log")

func errIncomplete(format string, args ...any) error {
	return fault.Invalid.Errorf("%w: %s", ErrIncomplete, fmt.Sprintf(format, args...))
}

// Status is the state of a log that can be followed.
type Status struct {
	// End is where it ends.
	End Position
	Replica
}

// Current returns the state of the log, or why that cannot be followed. The log must also have the changes of the parents.
func Current(ctx context.Context, s *oldtable.Source, parents ...oldtable.Name) (status Status, err error) {
	if err := checkSettings(ctx, s); err != nil {
		return status, err
	}
	rows, err := s.Rows(ctx, "SHOW BINARY LOG STATUS")
	if oldtable.Number(err) == errSyntax { // before 8.2
		rows, err = s.Rows(ctx, "SHOW MASTER STATUS")
	}
	if fault.CodeOf(err) == fault.Forbidden {
		return status, errGrant(s, err)
	} else if err != nil {
		return status, err
	}
	for _, t := range append(tablesOf(s), parents...) {
		if !passesDatabases(s, t, rows[0][2], rows[0][3]) {
			return status, errIncomplete("%s leaves out the database %s: change binlog-do-db or binlog-ignore-db", s.Config.Addr, t.Schema)
		}
	}
	if status.Replica, err = ReplicaOf(ctx, s, parents...); err == nil && status.IsReplica {
		err = checkLogsUpdates(ctx, s)
	}
	if err != nil {
		return Status{}, err
	}
	offset, err := strconv.ParseUint(rows[0][1], 10, 32)
	status.End = Position{rows[0][0], uint32(offset)}
	return status, err
}

func checkSettings(ctx context.Context, s *oldtable.Source) error {
	rows, err := s.Rows(ctx, "SELECT @@server_uuid, @@log_bin, @@GLOBAL.binlog_format, @@GLOBAL.binlog_row_image")
	if err != nil {
		return err
	}
	const reconnect = "and have the application connect anew"
	switch server, on, format, image := rows[0][0], rows[0][1], rows[0][2], rows[0][3]; {
	case server != s.Server:
		return fault.Conflict.Errorf("%s has become another server, with another binary log: %s", s.Config.Addr, StartAgain)
	case on != "1":
		return errIncomplete("%s keeps none: restart it with log_bin on", s.Config.Addr)
	case format != "ROW":
		return fault.Invalid.Errorf("binlog_format is %s on %s: SET PERSIST binlog_format = ROW, %s", format, s.Config.Addr, reconnect)
	case image == "MINIMAL":
		return fault.Invalid.Errorf("binlog_row_image is MINIMAL on %s: SET PERSIST binlog_row_image = FULL, %s", s.Config.Addr, reconnect)
	}
	return nil
}

func tablesOf(s *oldtable.Source) (names []oldtable.Name) {
	for _, t := range s.Tables {
		names = append(names, t.Name)
	}
	return names
}
