package release

import (
	"crypto/rand"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/taograph/taograph/test/localdb"
	"github.com/taograph/taograph/test/testdb"
)

type composeFile struct {
	Services map[string]service
	Secrets  map[string]struct{ File string }
}

type service struct {
	Build       string
	Command     []string
	Environment map[string]string
	Secrets     []string
	Ports       []string
}

// stack is the Compose file with processes for containers. Only addresses and the paths of secrets are changed.
type stack struct {
	shell
	composeFile
	addresses map[string]string // the local one for each service:port
	nodes     map[string]*localdb.Child
}

func testCompose(t *testing.T, program, python string) {
	s := newStack(t)
	s.startMySQL()
	redis, err := localdb.Start(t.Context(), localdb.Redis, s.Services["redis"].Command[1:]...)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, redis.Stop()) })
	s.addresses["redis:6379"] = redis.Addr
	for name, service := range s.Services {
		if service.Build != "" {
			s.startNode(program, name)
		}
	}

	require.Equal(t, []string{"127.0.0.1:7420:7420", "127.0.0.1:7421:7421"}, s.Services["router"].Ports)
	stranger := inCheckout(t).with("TAOGRAPH_SERVER="+s.addresses["router:7421"], "no_proxy=127.0.0.1")
	operator := stranger.with("TAOGRAPH_KEY=" + s.read(s.Secrets["operator_key"].File))
	s.awaitCluster(operator, program)
	require.Contains(t, stranger.fails(program, "stats"), "key")

	t.Run("examples/follows.py", func(t *testing.T) {
		stranger.t, operator.t = t, t
		example := []string{"examples/follows.py", "http://" + s.addresses["router:7420"]}
		require.Contains(t, stranger.fails(python, example...), "unauthenticated")
		require.Equal(t, "ada has 3 followers\nlinus since 2024-03-20T08:15:00Z\ngrace since 2024-02-11T17:30:00Z\nalan since 2024-01-05T09:00:00Z",
			operator.ok(python, example...))
		operator.ok(program, "check", "--caches")
	})
}

func newStack(t *testing.T) *stack {
	s := &stack{shell: inNewFolder(t), addresses: map[string]string{}, nodes: map[string]*localdb.Child{}}
	require.NoError(t, yaml.Unmarshal([]byte(inCheckout(t).read("deploy/compose/compose.yaml")), &s.composeFile))
	s.write("make-secrets.sh", inCheckout(t).read("deploy/compose/make-secrets.sh"))
	s.ok("./make-secrets.sh")
	var secrets []string
	for _, secret := range s.Secrets {
		require.NotContains(t, secrets, s.read(secret.File))
		secrets = append(secrets, s.read(secret.File))
	}
	s.ok("./make-secrets.sh")
	for _, secret := range s.Secrets {
		require.Contains(t, secrets, s.read(secret.File), "a second run must keep the secrets")
	}
	folder, err := os.Stat(s.path("secrets"))
	require.NoError(t, err)
	require.EqualValues(t, 0o700, folder.Mode().Perm())
	return s
}

// localise rewrites texts for a service, which reaches only the secrets that it is given.
func (s *stack) localise(name string, texts ...string) []string {
	var pairs []string
	for _, secret := range s.Services[name].Secrets {
		pairs = append(pairs, "/run/secrets/"+secret, s.path(s.Secrets[secret].File))
	}
	for inside, local := range s.addresses {
		pairs = append(pairs, inside, local)
		if port, ok := strings.CutPrefix(inside, name+":"); ok {
			pairs = append(pairs, ":"+port, local)
		}
	}
	texts = slices.Clone(texts)
	for i, text := range texts {
		texts[i] = strings.NewReplacer(pairs...).Replace(text)
	}
	return texts
}

// startMySQL does what the image does with its variables. The server may be shared, so the names are its own.
func (s *stack) startMySQL() {
	env, database := s.Services["mysql"].Environment, testdb.MySQL(s.t)
	local, err := url.Parse(database)
	require.NoError(s.t, err)
	password, err := os.ReadFile(s.localise("mysql", env["MYSQL_PASSWORD_FILE"])[0])
	require.NoError(s.t, err)
	admin, user := testdb.SQL(s.t, database), "taograph_"+rand.Text()[:16]
	run := func(format string, args ...any) {
		_, err := admin.Exec(fmt.Sprintf(format, args...))
		require.NoError(s.t, err)
	}
	run("CREATE USER %s IDENTIFIED BY '%s'", user, password)
	s.t.Cleanup(func() { run("DROP USER %s", user) })
	run("GRANT ALL ON `%s`.* TO %s", local.Path[1:], user)
	s.addresses[env["MYSQL_USER"]+"@mysql:3306/"+env["MYSQL_DATABASE"]] = user + "@" + local.Host + local.Path
}

func (s *stack) startNode(program, name string) {
	for _, port := range []string{":7420", ":7421"} {
		addr, err := localdb.FreeAddr()
		require.NoError(s.t, err)
		s.addresses[name+port] = addr
	}
	var variables []string
	for variable, value := range s.Services[name].Environment {
		variables = append(variables, variable+"="+value)
	}
	// As in the image, the environment is the file's alone.
	args := slices.Concat([]string{"-i"}, s.localise(name, variables...), []string{program}, s.localise(name, s.Services[name].Command...))
	node, err := localdb.Spawn(s.t.TempDir(), "/usr/bin/env", args...)
	require.NoError(s.t, err)
	s.t.Cleanup(node.Kill)
	s.nodes[name] = node
}

// awaitCluster returns once the router finds nothing wrong, and knows every node in its role.
func (s *stack) awaitCluster(operator shell, program string) {
	wanted := []string{s.addresses["router:7421"] + "\trouter\t", s.addresses["cache-1:7421"] + "\tcache\t", s.addresses["cache-2:7421"] + "\tcache\t"}
	for giveUp := time.Now().Add(3 * time.Minute); ; time.Sleep(100 * time.Millisecond) {
		status, complaint, err := operator.try(program, "cluster", "status")
		if err == nil && !slices.ContainsFunc(wanted, func(node string) bool { return !strings.Contains(status, node) }) {
			return
		}
		for name, node := range s.nodes {
			log, err := node.Output()
			require.NoError(s.t, err)
			require.Nil(s.t, node.State(), "%s has ended:\n%s", name, log)
		}
		require.True(s.t, time.Now().Before(giveUp), "no cluster formed:\n%s\n%s", status, complaint)
	}
}
