package mysql

import (
	"context"
	"strconv"
	"time"

	"github.com/go-sql-driver/mysql"

	"github.com/taograph/taograph/internal/dburl"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/kcv"
)

// config is what a URL says.
type config struct {
	url         *dburl.URL
	connections int
	// writerIdle is how long a writer's session lasts between statements, and maxSilence how long without pings.
	writerIdle, maxSilence time.Duration
	replica                bool
	// login connects to the driver's address. Tests replace it, to stand in for servers that they lack.
	login func(context.Context, *mysql.Config) (*session, error)
}

const (
	defaultConnections = 32
	// frozenIdle is the default of maxSilence.
	frozenIdle = 2 * time.Second
)

func parseURL(text string) (c config, err error) {
	c = config{connections: defaultConnections, writerIdle: 10 * time.Second, maxSilence: frozenIdle, login: login}
	c.url, err = dburl.Parse(text, c.set)
	return c, err
}

func (c *config) set(name, value string) (err error) {
	switch name {
	case "connections":
		if c.connections, err = strconv.Atoi(value); err != nil || c.connections < kcv.MinQueries {
			return fault.Invalid.Errorf("connections in the database URL must be a number, at least %d", kcv.MinQueries)
		}
	case "writer_idle":
		if c.writerIdle, err = time.ParseDuration(value); err != nil || c.writerIdle < time.Second || c.writerIdle > 24*time.Hour {
			return fault.Invalid.Errorf("writer_idle in the database URL must be a duration from 1s to 24h")
		}
		c.maxSilence = c.writerIdle
	default:
		return fault.Invalid.Errorf("the database URL has the unknown option %s: the options are connections, writer_idle, %s",
			fault.Quote(name), dburl.Options)
	}
	return nil
}
