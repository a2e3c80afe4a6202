package localdb

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
)

const adminUser = "taograph"

// accountsSQL runs at every start. It stays out of the binary log so that servers can
// replicate from each other and keep their own passwords.
const accountsSQL = `SET sql_log_bin = 0;
CREATE USER IF NOT EXISTS '%[1]s'@'%[2]s' IDENTIFIED BY '%[3]s';
GRANT ALL ON *.* TO '%[1]s'@'%[2]s' WITH GRANT OPTION;
DROP USER IF EXISTS 'root'@'localhost', 'root'@'127.0.0.1', 'root'@'::1';
`

// sqlServer is MySQL or MariaDB.
type sqlServer struct {
	kind     Kind
	binary   string
	dir      string
	flags    []string
	password string
}

func newSQLServer(kind Kind, binary, dir string, flags []string) sqlServer {
	return sqlServer{kind: kind, binary: binary, dir: dir, flags: flags, password: rand.Text()}
}

func (q sqlServer) accountsFile() string { return filepath.Join(q.dir, "accounts.sql") }

func (q sqlServer) dataDir() string { return filepath.Join(q.dir, "data") }

func (q sqlServer) prepare(ctx context.Context) error {
	accounts := fmt.Appendf(nil, accountsSQL, adminUser, loopback, q.password)
	if slices.Contains(q.flags, "--wsrep-on") { // which does not go by the binary log, and gives a node its donor's accounts
		accounts = append(fmt.Appendf(nil, "SET wsrep_on = OFF;\nDROP USER IF EXISTS '%s'@'%s';\n", adminUser, loopback), accounts...)
	}
	if err := os.WriteFile(q.accountsFile(), accounts, 0o600); err != nil {
		return err
	}
	return q.copyTemplate(ctx)
}

// initialise makes the redo log small, since a server that starts resizes it.
func (q sqlServer) initialise(ctx context.Context) error {
	if q.kind == MySQL {
		return run(ctx, q.dir, q.binary, q.commandLine("--initialize-insecure", "--loose-innodb-redo-log-capacity=32M"))
	}
	installer, err := findMariaDBInstaller(q.binary)
	if err != nil {
		return err
	}
	// --force does without resolveip, which is packaged apart from the server.
	return run(ctx, q.dir, installer,
		q.commandLine("--force", "--skip-test-db", "--innodb-log-file-size=8M", "--auth-root-authentication-method=normal"))
}

func (q sqlServer) args(port string) []string {
	args := []string{
		"--bind-address=" + loopback,
		"--port=" + port,
		"--socket=server.sock", // relative to the data folder: a socket's path must be short
		"--pid-file=server.pid",
		"--init-file=" + q.accountsFile(),
	}
	if q.kind == MySQL {
		args = append(args, "--mysqlx=OFF")
	}
	// Not when initialising: given a user, mariadb-install-db changes the owner of system files.
	if os.Geteuid() == 0 {
		args = append(args, "--user=root")
	}
	return q.commandLine(args...)
}

// commandLine adds what initialising and serving have in common.
func (q sqlServer) commandLine(args ...string) []string {
	common := []string{
		"--no-defaults",
		"--datadir=" + q.dataDir(),
		"--tmpdir=" + q.dir, // a starting server deletes every temporary table it finds there
		"--skip-name-resolve",
	}
	return slices.Concat(common, args, q.flags)
}

func (q sqlServer) url(addr string) string {
	u := url.URL{Scheme: "mysql", User: url.UserPassword(adminUser, q.password), Host: addr, Path: "/"}
	return u.String()
}

func (sqlServer) ping(ctx context.Context, s *Server) error {
	db, err := open(s.URL)
	if err != nil {
		return err
	}
	defer db.Close()
	return db.PingContext(ctx)
}
