package localdb

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/go-sql-driver/mysql"
)

// Database is a database made by CreateDatabase.
type Database struct {
	Name string
	URL  string // mysql://user:password@host:port/database
	DSN  string // the same for go-sql-driver/mysql

	serverURL string
}

// CreateDatabase makes an empty database with a random name on the MySQL or MariaDB server
// at serverURL, which is a Server's URL or any other mysql:// URL.
func CreateDatabase(ctx context.Context, serverURL string) (*Database, error) {
	u, err := parseURL(serverURL)
	if err != nil {
		return nil, err
	}
	d := &Database{Name: "taograph_" + strings.ToLower(rand.Text()[:12]), serverURL: serverURL}
	u.Path = "/" + d.Name
	d.URL = u.String()
	if d.DSN, err = DSN(d.URL); err != nil {
		return nil, err
	}
	db, err := open(serverURL)
	if err != nil {
		return nil, err
	}
	defer db.Close()
	if _, err := db.ExecContext(ctx, "CREATE DATABASE "+d.Name); err != nil {
		return nil, fmt.Errorf("create a database on %s: %w", u.Host, err)
	}
	return d, nil
}

// WithPasswordFile moves the password of a URL into a new file in dir, as a tenant's database needs.
func WithPasswordFile(mysqlURL, dir string) (string, error) {
	u, err := parseURL(mysqlURL)
	if err != nil {
		return "", err
	}
	password, _ := u.User.Password()
	file, options := filepath.Join(dir, "password-"+rand.Text()), u.Query()
	options.Set("password_file", file)
	u.User, u.RawQuery = url.User(u.User.Username()), options.Encode()
	return u.String(), os.WriteFile(file, []byte(password), 0o600)
}

// Drop removes the database. It first ends the connections that use it, because one left
// inside a transaction would block it.
func (d *Database) Drop(ctx context.Context) error {
	db, err := open(d.serverURL)
	if err != nil {
		return err
	}
	defer db.Close()
	ids, err := connections(ctx, db, d.Name)
	if err != nil {
		return fmt.Errorf("list the connections to %s: %w", d.Name, err)
	}
	for _, id := range ids {
		_, _ = db.ExecContext(ctx, fmt.Sprintf("KILL %d", id)) // it may have just ended
	}
	if _, err := db.ExecContext(ctx, "DROP DATABASE IF EXISTS "+d.Name); err != nil {
		return fmt.Errorf("drop %s: %w", d.Name, err)
	}
	return nil
}

func connections(ctx context.Context, db *sql.DB, database string) ([]uint64, error) {
	rows, err := db.QueryContext(ctx, "SELECT id FROM information_schema.processlist WHERE db = ?", database)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var ids []uint64
	for rows.Next() {
		var id uint64
		if err := rows.Scan(&id); err != nil {
			return nil, err
		}
		ids = append(ids, id)
	}
	return ids, rows.Err()
}

// DSN turns a mysql:// URL into a go-sql-driver/mysql DSN. Its query holds driver parameters.
func DSN(mysqlURL string) (string, error) {
	u, err := parseURL(mysqlURL)
	if err != nil {
		return "", err
	}
	options := u.Query()
	password, _ := u.User.Password()
	if options.Has("password_file") {
		text, err := os.ReadFile(options.Get("password_file"))
		if err != nil {
			return "", err
		}
		password = string(text)
		options.Del("password_file")
	}
	cfg, err := mysql.ParseDSN("/?" + options.Encode())
	if err != nil {
		return "", fmt.Errorf("the URL's query: %w", err)
	}
	cfg.User, cfg.Passwd = u.User.Username(), password
	cfg.Addr = u.Host
	cfg.DBName = strings.TrimPrefix(u.Path, "/")
	return cfg.FormatDSN(), nil
}

func parseURL(mysqlURL string) (*url.URL, error) {
	u, err := url.Parse(mysqlURL)
	if err != nil || u.Scheme != "mysql" || u.Host == "" {
		// Not err itself, which quotes the password.
		return nil, errors.New("the URL must have the form mysql://user:password@host:port/database")
	}
	return u, nil
}

func open(mysqlURL string) (*sql.DB, error) {
	dsn, err := DSN(mysqlURL)
	if err != nil {
		return nil, err
	}
	return sql.Open("mysql", dsn)
}
