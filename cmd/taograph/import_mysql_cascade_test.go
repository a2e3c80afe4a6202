package main

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/client"
	"github.com/taograph/taograph/test/testdb"
)

var pairFlags = []string{"--table", "f", "--columns", "from=a,to=b"}

// tablePairs returns the table's pairs as awaitPairs takes them.
func (o *oldTable) tablePairs(pair string) string {
	rows, err := o.db.Query("SELECT DISTINCT CAST(" + pair + " AS BINARY) FROM f WHERE a IS NOT NULL AND b IS NOT NULL")
	require.NoError(o.t, err)
	defer rows.Close()
	var pairs []string
	for rows.Next() {
		var p string
		require.NoError(o.t, rows.Scan(&p))
		pairs = append(pairs, p)
	}
	require.NoError(o.t, rows.Err())
	slices.Sort(pairs)
	return strings.ReplaceAll(strings.Join(pairs, " "), ",", ">")
}

// The model is the table itself.
func TestAFollowerTakesWhatForeignKeysDoToTheTable(t *testing.T) {
	const both = "ON DELETE CASCADE ON UPDATE CASCADE"
	for name, c := range map[string]struct {
		id, parent, rule string
		args             []string
	}{
		"no inverse":    {"INT", "users", both, nil},
		"prefixes":      {"BIGINT UNSIGNED", "users", both, []string{"--inverse", "followed_by", "--from-prefix", "u", "--to-prefix", "v"}},
		"one way":       {"INT", "users", both, []string{"--one-way"}},
		"symmetric":     {"INT", "users", both, []string{"--symmetric"}},
		"SET NULL":      {"INT", "users", "ON DELETE SET NULL ON UPDATE SET NULL", nil},
		"a grandparent": {"INT", "profiles", both, nil},
		"any case":      {"VARCHAR(9) CHARSET utf8mb4 COLLATE utf8mb4_0900_ai_ci", "users", both, nil},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			o := newOldTable(t, testdb.MySQL(t), fmt.Sprintf(`CREATE TABLE users (doc JSON, id %[1]s PRIMARY KEY);
				CREATE TABLE profiles (id %[1]s PRIMARY KEY, FOREIGN KEY (id) REFERENCES users (id) %[4]s);
				CREATE TABLE f (k INT AUTO_INCREMENT PRIMARY KEY, a %[1]s, b %[1]s,
					FOREIGN KEY (a) REFERENCES %[2]s (id) %[3]s,
					FOREIGN KEY (b) REFERENCES %[2]s (id) %[3]s)`, c.id, c.parent, c.rule, both),
				append(c.args, pairFlags...)...)
			random := rand.New(rand.NewPCG(5, 6))
			id := func() string {
				if name == "any case" {
					return fmt.Sprint("'", []string{"e", "E", "é"}[random.IntN(3)], random.IntN(12), "'")
				}
				return fmt.Sprint(random.IntN(12))
			}
			grow := func() {
				for range 10 {
					o.sql(fmt.Sprintf("INSERT IGNORE INTO users (id) VALUES (%[1]s); INSERT IGNORE INTO profiles VALUES (%[1]s)", id()))
				}
				for range 30 {
					o.sql(fmt.Sprintf("INSERT IGNORE INTO f (a, b) VALUES (%s, %s)", id(), id()))
				}
			}
			change := func() {
				o.sql(fmt.Sprintf(`DELETE FROM users WHERE id = %[1]s; UPDATE users SET id = %[1]s ORDER BY id LIMIT 1;
					UPDATE users SET doc = '{}'; REPLACE INTO users (id) VALUES (%[2]s);
					DELETE FROM users WHERE id = %[3]s`, id(), id(), id()))
			}
			pair := map[string]string{
				"prefixes":  "CONCAT('u', a, ',v', b)",
				"symmetric": "CONCAT(LEAST(CONCAT(a), CONCAT(b)), ',', GREATEST(CONCAT(a), CONCAT(b)))",
			}[name]
			await := func() { o.awaitPairs(o.tablePairs(cmp.Or(pair, "CONCAT(a, ',', b)"))) }
			grow()
			stop := o.follow()
			for i := range 4 {
				grow()
				await()
				before := o.tablePairs("CONCAT(a, ',', b)")
				if i == 2 { // a parent may be altered, and the follower may be late
					o.stopped(stop)
					o.sql("SET binlog_transaction_compression = ON")
				}
				change()
				if i > 0 {
					o.sql(fmt.Sprint("ALTER TABLE users ADD n", i, " INT"))
				}
				if i == 2 {
					stop = o.follow()
				}
				require.NotEqual(t, before, o.tablePairs("CONCAT(a, ',', b)"))
				await()
			}
			o.verified()
			o.stopped(stop)
			o.ok("check")
		})
	}
}

func TestAFollowerTakesDeletesThatCascadeByOtherColumns(t *testing.T) {
	t.Parallel()
	o := newOldTable(t, testdb.MySQL(t), `CREATE TABLE users (id INT PRIMARY KEY, org INT); CREATE TABLE orgs (id INT PRIMARY KEY);
		CREATE TABLE posts (id INT PRIMARY KEY, author INT, parent INT,
			FOREIGN KEY (author) REFERENCES users (id) ON DELETE CASCADE ON UPDATE CASCADE,
			FOREIGN KEY (parent) REFERENCES posts (id) ON DELETE CASCADE);
		CREATE TABLE f (a INT, b INT, t INT, org INT, PRIMARY KEY (a, b, t),
			FOREIGN KEY (a) REFERENCES users (id) ON DELETE CASCADE,
			FOREIGN KEY (b) REFERENCES posts (id) ON DELETE CASCADE,
			FOREIGN KEY (org) REFERENCES orgs (id) ON DELETE CASCADE);
		INSERT INTO orgs VALUES (1), (2), (3); INSERT INTO users VALUES (1, NULL), (2, NULL), (3, NULL), (4, NULL), (5, 2), (6, 3);
		INSERT INTO posts VALUES (11, 1, NULL), (12, 2, NULL), (13, 3, 12), (14, 4, NULL), (15, 5, NULL), (16, 6, NULL), (17, 1, NULL);
		INSERT INTO f SELECT 1, id, 10, NULL FROM posts; INSERT INTO f VALUES (1, 11, 20, 1), (2, 11, 10, NULL), (3, 14, 10, NULL)`,
		timedFlags...)
	graph, stop := o.client(client.Options{}), o.follow()
	o.ok("object hide 3")
	o.sql("DELETE FROM users WHERE id = 2")
	o.awaitPairs("1>11 1>14 1>15 1>16 1>17")
	o.stopped(stop)

	o.sql("DELETE FROM users WHERE id = 4; DELETE FROM orgs WHERE id = 1")
	stop = o.follow()
	o.awaitList(graph, "1", "11 10 {}", "15 10 {}", "16 10 {}", "17 10 {}")
	o.sql(`DELETE FROM posts WHERE id = 17;
		ALTER TABLE users ADD CONSTRAINT k FOREIGN KEY (org) REFERENCES orgs (id) ON DELETE CASCADE; DELETE FROM orgs WHERE id = 2`)
	o.awaitPairs("1>11 1>16")
	o.ok("object unhide 3")
	o.awaitPairs("1>11 1>16")
	o.verified()
	o.stopped(stop)
	o.ok("check")

	o.sql("DELETE FROM users WHERE id = 6; ALTER TABLE posts DROP FOREIGN KEY posts_ibfk_1")
	assert.Regexp(t, "users.*foreign key has changed.*--restart", o.refusal())
}

const usersAndFollows = `CREATE TABLE users (id INT PRIMARY KEY, org INT, n INT); INSERT INTO users (id) VALUES (1), (2), (3), (4);
	CREATE TABLE f (a INT, b INT, post INT, PRIMARY KEY (a, b), FOREIGN KEY (b) REFERENCES users (id) ON DELETE CASCADE);
	INSERT INTO f (a, b) VALUES (1, 2), (1, 3), (2, 3), (3, 4)`

func TestAForeignKeyThatCannotBeFollowedIsRefused(t *testing.T) {
	t.Parallel()
	o := newOldTable(t, testdb.MySQL(t), usersAndFollows+`; CREATE TABLE other (id INT PRIMARY KEY)`, pairFlags...)
	refused := func(says string, more ...string) {
		t.Helper()
		assert.Regexp(t, says, o.refusal(more...))
	}
	o.sql("ALTER TABLE f ADD CONSTRAINT k FOREIGN KEY (post) REFERENCES other (id) ON UPDATE CASCADE")
	refused("foreign key k of .*f, on post and not on a or b", "--columns", "from=a,to=b,post")
	o.sql("ALTER TABLE f DROP FOREIGN KEY k; ALTER TABLE f ADD CONSTRAINT k FOREIGN KEY (post) REFERENCES other (id) ON DELETE SET NULL")
	refused("on post and not", "--where", "POST > 0")
	refused("on post and not", "--columns", "from=a,to=b,post")

	// That key does no harm to an import that does not read its column. Nor does this one.
	o.sql("ALTER TABLE users ADD CONSTRAINT g FOREIGN KEY (org) REFERENCES other (id) ON DELETE SET NULL")
	stop := o.follow()
	o.sql("DELETE FROM users WHERE id = 4")
	o.awaitPairs("1>2 1>3 2>3")
	o.stopped(stop)

	o.sql("DELETE FROM users WHERE id = 2; ALTER TABLE users MODIFY n INT FIRST")
	refused("users.id has moved.*--restart")
	o.ok("import mysql --restart", o.args...)
	o.sql("ALTER TABLE users MODIFY id INT FIRST")
	refused("users.id has moved")
	stop = o.follow("--restart")
	o.sql("SET binlog_format = STATEMENT; DELETE FROM users WHERE id = 3; SET binlog_format = ROW")
	_, stderr := stop(false)
	assert.Contains(t, stderr, "users is named by a write that was logged as a statement")

	o.sql("CREATE TABLE more (a INT, b INT, PRIMARY KEY (a, b))")
	o.ok("import mysql --type follows --table more --columns from=a,to=b", o.url)
	refused("could delete another import's edges", "--restart")
}

func TestAUserWhoseGrantsHideAForeignKeyIsToldWhatToGrant(t *testing.T) {
	t.Parallel()
	o := newOldTable(t, testdb.MySQL(t), usersAndFollows, pairFlags...)
	limited, err := url.Parse(o.url)
	require.NoError(t, err)
	user := limited.Path[max(1, len(limited.Path)-32):]
	limited.User = url.UserPassword(user, "secret")
	o.args[0] = limited.String()
	grant := func(what string) { o.sql("GRANT " + what + " TO `" + user + "`") }
	o.sql("CREATE USER `" + user + "` IDENTIFIED BY 'secret'")
	t.Cleanup(func() { o.sql("DROP USER `" + user + "`") })
	grant("REPLICATION SLAVE, REPLICATION CLIENT ON *.*")
	grant("SELECT (a, b) ON f")
	assert.Regexp(t, "GRANT REFERENCES ON `.*`.`f`", o.refusal())
	grant("SELECT ON f")
	assert.Regexp(t, "GRANT REFERENCES ON `.*`.`users`", o.refusal())
	grant("REFERENCES ON users")
	stop := o.follow()
	o.ok("object hide 1")
	o.sql("DELETE FROM users WHERE id = 3; DELETE FROM f WHERE a = 3")
	o.awaitPairs("")
	o.ok("object unhide 1")
	o.awaitPairs("1>2")
	o.stopped(stop)
}
