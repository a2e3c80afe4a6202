package testdb

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/testcontainers/testcontainers-go"
	tcmysql "github.com/testcontainers/testcontainers-go/modules/mysql"
	"github.com/testcontainers/testcontainers-go/wait"

	"github.com/taograph/taograph/test/localdb"
)

var images = map[localdb.Kind]string{
	localdb.MySQL:   "mysql:8.4",
	localdb.MariaDB: "mariadb:10.11",
}

// useDocker reports whether Docker is allowed and an engine answers.
func useDocker(ctx context.Context) (answers bool) {
	if os.Getenv("TAOGRAPH_TEST_DOCKER") == "off" {
		return false
	}
	// Testcontainers panics when it finds no engine.
	defer func() { _ = recover() }()
	provider, err := testcontainers.NewDockerProvider()
	if err != nil {
		return false
	}
	defer provider.Close()
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	return provider.Health(ctx) == nil
}

func startContainer(ctx context.Context, kind localdb.Kind) (url string, stop func() error, err error) {
	// Both images first run a server without a port to set themselves up.
	const timeout = 3 * time.Minute
	ready := wait.ForLog(`port: 3306\s`).AsRegexp().WithStartupTimeout(timeout)
	password := rand.Text()
	container, err := tcmysql.Run(ctx, images[kind],
		tcmysql.WithUsername("root"),
		tcmysql.WithPassword(password),
		testcontainers.WithCmd(fastFlags[kind]...),
		testcontainers.WithWaitStrategyAndDeadline(timeout, ready, wait.ForListeningPort("3306/tcp")),
	)
	stop = func() error { return testcontainers.TerminateContainer(container) }
	var addr string
	if err == nil {
		addr, err = container.PortEndpoint(ctx, "3306/tcp", "")
	}
	if err != nil {
		err = fmt.Errorf("run %s in Docker (TAOGRAPH_TEST_DOCKER=off does without): %w", images[kind], err)
		return "", nil, errors.Join(err, stop())
	}
	return fmt.Sprintf("mysql://root:%s@%s/", password, addr), stop, nil
}
