package binlog

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/oldtable"
)

// Replica is how far a server is behind its primary. It is zero for a primary.
type Replica struct {
	IsReplica bool
	// Lag is in whole seconds.
	Lag time.Duration
	// Stopped, unless nil, says why the lag is not known.
	Stopped error
}

// channel is a row of SHOW REPLICA STATUS.
type channel map[string]string

// get also tries the name that a field had before 8.0.22.
func (c channel) get(name string) string {
	return cmp.Or(c[name], c[strings.NewReplacer("Replica_", "Slave_", "Source", "Master").Replace(name)])
}

// ReplicaOf refuses a replica whose filters leave out a table of the family, or a parent.
func ReplicaOf(ctx context.Context, s *oldtable.Source, parents ...oldtable.Name) (r Replica, _ error) {
	channels, err := s.Records(ctx, "SHOW REPLICA STATUS")
	if oldtable.Number(err) == errSyntax {
		channels, err = s.Records(ctx, "SHOW SLAVE STATUS")
	}
	if err != nil || len(channels) == 0 {
		return r, err
	}
	tables := append(tablesOf(s), parents...)
	for _, t := range tables {
		if !slices.ContainsFunc(channels, func(c map[string]string) bool { return channel(c).carries(s, t) }) {
			return r, errIncomplete("%s is a replica whose replicate-* filters leave out %s: name the primary", s.Config.Addr, t)
		}
	}
	r.IsReplica = true
	for _, fields := range channels {
		c := channel(fields)
		if !slices.ContainsFunc(tables, func(t oldtable.Name) bool { return c.carries(s, t) }) {
			continue
		}
		seconds, err := strconv.Atoi(c.get("Seconds_Behind_Source"))
		receiving, applying := c.get("Replica_IO_Running"), c.get("Replica_SQL_Running")
		if err != nil || receiving != "Yes" || applying != "Yes" {
			r.Stopped = fault.Unavailable.Errorf("the replica %s has stopped following its primary (receiving: %s, applying: %s): "+
				"name the primary, or START REPLICA, or RESET REPLICA ALL if it is the primary now", s.Config.Addr, receiving, applying)
		}
		r.Lag = max(r.Lag, time.Duration(seconds)*time.Second)
	}
	return r, nil
}

func checkLogsUpdates(ctx context.Context, s *oldtable.Source) error {
	rows, err := s.Rows(ctx, "SHOW GLOBAL VARIABLES WHERE variable_name IN ('log_replica_updates', 'log_slave_updates')")
	if err == nil && (len(rows) == 0 || rows[0][1] != "ON") {
		return errIncomplete("%s is a replica with log_replica_updates off: name the primary, or restart it with that on", s.Config.Addr)
	}
	return err
}

// carries applies the filters in the server's order, in which the first that matches decides.
func (c channel) carries(s *oldtable.Source, t oldtable.Name) bool {
	only, onlyLike := c["Replicate_Do_Table"], c["Replicate_Wild_Do_Table"]
	switch {
	case !passesDatabases(s, t, c["Replicate_Do_DB"], c["Replicate_Ignore_DB"]):
		return false
	case lists(s, only, t.String()):
		return true
	case lists(s, c["Replicate_Ignore_Table"], t.String()):
		return false
	case listsLike(onlyLike, t.String()):
		return true
	case listsLike(c["Replicate_Wild_Ignore_Table"], t.String()):
		return false
	}
	return only == "" && onlyLike == ""
}

// passesDatabases applies the do-db and ignore-db lists of the binary log, or of a replica.
func passesDatabases(s *oldtable.Source, t oldtable.Name, only, ignored string) bool {
	if only != "" {
		return lists(s, only, t.Schema)
	}
	return !lists(s, ignored, t.Schema)
}

func lists(s *oldtable.Source, list, name string) bool {
	return slices.ContainsFunc(strings.Split(list, ","), func(item string) bool { return s.SameName(item, name) })
}

var likeToRegexp = strings.NewReplacer(`\\%`, "%", `\\_`, "_", "%", ".*", "_", ".")

// listsLike is lists for the patterns of LIKE.
func listsLike(list, name string) bool {
	return slices.ContainsFunc(strings.Split(list, ","), func(pattern string) bool {
		matches, _ := regexp.MatchString("(?s)^"+likeToRegexp.Replace(regexp.QuoteMeta(pattern))+"$", name) // which is well formed
		return matches
	})
}
