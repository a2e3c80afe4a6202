package mysql

import (
	"context"
	sqldriver "database/sql/driver"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
)

// server is what a new connection learns of the server that it has reached. A host name does not say:
// it leads to another after a failover.
type server struct {
	// id is the same after a restart, and differs between a primary and each of its replicas.
	id string
	// cluster is shared by servers that may all be writable at once, and is otherwise empty.
	cluster  string
	writable bool
	// causality makes a session of a cluster see all that any node has committed.
	causality string
	// unfit is a setting under which writes fail, and fragile one under which a crash loses them.
	unfit   error
	fragile string
}

// settingError says what to change.
type settingError string

func (e settingError) Error() string { return string(e) }

// SHOW passes over the names that a server lacks, where SELECT would fail.
const showVariables = "SET SESSION sql_select_limit = 18446744073709551615; SHOW SESSION VARIABLES WHERE Variable_name IN (" +
	"'pseudo_thread_id', 'hostname', 'port', 'server_id', 'server_uuid', 'read_only', 'innodb_read_only', 'log_bin', 'binlog_format', " +
	"'innodb_page_size', 'innodb_force_recovery', 'max_allowed_packet', 'innodb_flush_log_at_trx_commit', 'sync_binlog', " +
	"'wsrep_on', 'wsrep_provider', 'group_replication_group_name', 'group_replication_single_primary_mode')"

// inspect fills in s.server and s.id.
func (s *session) inspect(ctx context.Context) error {
	v, err := s.show(ctx, showVariables)
	if err != nil {
		return err
	}
	s.id = v.number("pseudo_thread_id")
	s.server = server{
		id:       strings.Join([]string{v["hostname"], v["port"], v["server_id"], v["server_uuid"]}, " "),
		writable: !v.on("read_only") && !v.on("innodb_read_only"),
		unfit:    v.unfit(),
		fragile:  v.fragile(),
	}
	if group := v["group_replication_group_name"]; group != "" {
		s.server.causality = "group_replication_consistency = 'BEFORE'"
		if !v.on("group_replication_single_primary_mode") {
			s.server.cluster = group
		}
	}
	if v.on("wsrep_on") && v["wsrep_provider"] != "none" {
		status, err := s.show(ctx, "SHOW GLOBAL STATUS LIKE 'wsrep_cluster_state_uuid'")
		s.server.cluster = status["wsrep_cluster_state_uuid"]
		s.server.causality = "wsrep_sync_wait = 7"
		return err
	}
	return nil
}

// agrees reports whether a session may go to other while the rest are on s.
func (s server) agrees(other server) bool {
	return s.id == other.id || s.cluster != "" && s.cluster == other.cluster
}

// variables is the result of a SHOW.
type variables map[string]string

func (s *session) show(ctx context.Context, query string) (variables, error) {
	rows, err := s.QueryContext(ctx, query, nil)
	if err != nil {
		return nil, err
	}
	v := variables{}
	fields := make([]sqldriver.Value, 2)
	for err = rows.Next(fields); err == nil; err = rows.Next(fields) {
		name, _ := fields[0].([]byte)
		value, _ := fields[1].([]byte)
		v[string(name)] = string(value)
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return v, errors.Join(err, rows.Close())
}

func (v variables) on(name string) bool { return v[name] != "" && v[name] != "OFF" && v[name] != "0" }

func (v variables) number(name string) uint64 {
	n, _ := strconv.ParseUint(v[name], 10, 64) // 0 if the server lacks it
	return n
}

func (v variables) unfit() error {
	below := func(name string, least uint64) bool { return v[name] != "" && v.number(name) < least }
	switch {
	case v.on("log_bin") && v["binlog_format"] == "STATEMENT":
		return settingError("binlog_format is STATEMENT, which cannot log a write under READ COMMITTED: set it to ROW")
	case below("max_allowed_packet", 16<<20):
		return settingError(fmt.Sprintf("max_allowed_packet is %s, too small for a large write: set it to 16M or more",
			v["max_allowed_packet"]))
	case below("innodb_page_size", 16<<10):
		return settingError(fmt.Sprintf("innodb_page_size is %s, too small for the tables' keys: use a server with pages of 16K or more",
			v["innodb_page_size"]))
	case v.on("innodb_force_recovery"):
		return settingError("innodb_force_recovery is on, which forbids writes: restart the server without it")
	}
	return nil
}

func (v variables) fragile() string {
	var settings []string
	for _, name := range []string{"innodb_flush_log_at_trx_commit", "sync_binlog"} {
		if v[name] != "" && v[name] != "1" && (name != "sync_binlog" || v.on("log_bin")) {
			settings = append(settings, name+"="+v[name])
		}
	}
	return strings.Join(settings, " ")
}
