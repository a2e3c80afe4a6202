package formats

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"regexp"
	"strings"
	"testing"

	"github.com/jmoiron/sqlx"
	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/test/testdb"
)

// MariaDB lacks MySQL's default collation, and no column has any.
var collation = regexp.MustCompile(` COLLATE=\w+`)

// dump returns the SQL that makes a database's tables again, compressed.
func dump(t *testing.T, url string) []byte {
	db := sqlx.NewDb(testdb.SQL(t, url), "mysql")
	var tables []string
	require.NoError(t, db.Select(&tables, "SHOW TABLES"))
	var sql strings.Builder
	for _, table := range tables {
		var create string
		require.NoError(t, db.QueryRow("SHOW CREATE TABLE `"+table+"`").Scan(new(string), &create))
		sql.WriteString(collation.ReplaceAllString(create, "") + ";\n")
		var rows []string
		require.NoError(t, db.Select(&rows,
			"SELECT CONCAT('(', id, ',x''', HEX(g_key), ''',x''', HEX(g_column), ''',x''', HEX(g_value), ''')') FROM `"+table+"` ORDER BY g_key, g_column"))
		if len(rows) > 0 {
			fmt.Fprintf(&sql, "INSERT INTO `%s` (id, g_key, g_column, g_value) VALUES\n%s;\n", table, strings.Join(rows, ",\n"))
		}
	}
	var file bytes.Buffer
	w := must(gzip.NewWriterLevel(&file, gzip.BestCompression))
	must(io.WriteString(w, sql.String()))
	require.NoError(t, w.Close())
	return file.Bytes()
}

func load(t *testing.T, url string, dump []byte) {
	db, sql := testdb.SQL(t, url), must(io.ReadAll(must(gzip.NewReader(bytes.NewReader(dump)))))
	for statement := range strings.SplitSeq(strings.TrimSuffix(string(sql), ";\n"), ";\n") {
		_, err := db.Exec(statement)
		require.NoError(t, err)
	}
}
