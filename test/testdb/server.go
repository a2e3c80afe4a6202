package testdb

import (
	"context"
	"os"
	"sync"

	"github.com/taograph/taograph/test/localdb"
)

// fastFlags give up surviving a power cut, and nothing that a client can see.
var fastFlags = map[localdb.Kind][]string{
	localdb.MySQL: {
		"--innodb-flush-log-at-trx-commit=2", "--sync-binlog=0", "--innodb-doublewrite=OFF",
		"--loose-innodb-redo-log-capacity=64M", "--performance-schema=OFF", "--max-connections=1000",
		"--default-time-zone=+00:00", // as in Docker, whatever this machine's is
	},
	localdb.MariaDB: {
		"--innodb-flush-log-at-trx-commit=2", "--innodb-doublewrite=OFF",
		"--innodb-log-file-size=64M", "--max-connections=1000",
	},
}

// server is a MySQL or MariaDB that is found or started when a test first asks for it.
type server struct {
	kind     localdb.Kind
	variable string // may hold the URL of a server that already runs

	once sync.Once
	url  string
	err  error
	stop func() error
}

func (s *server) open() (url string, err error) {
	// The server outlives the test that happens to ask first, so it has no test's context.
	s.once.Do(func() { s.url, s.stop, s.err = s.start(context.Background()) })
	return s.url, s.err
}

func (s *server) start(ctx context.Context) (url string, stop func() error, err error) {
	if url := os.Getenv(s.variable); url != "" {
		return url, nil, nil
	}
	if !localdb.OnPath(ctx, s.kind) && useDocker(ctx) {
		return startContainer(ctx, s.kind)
	}
	local, err := localdb.Start(ctx, s.kind, fastFlags[s.kind]...)
	if err != nil {
		return "", nil, err
	}
	return local.URL, local.Stop, nil
}

func (s *server) close() error {
	if s.stop == nil {
		return nil
	}
	return s.stop()
}
