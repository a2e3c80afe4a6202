package main

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jonboulle/clockwork"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph"
	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/tao"
	"github.com/taograph/taograph/test/testcluster"
	"github.com/taograph/taograph/test/testdb"
)

func TestMain(m *testing.M) { testdb.Main(m) }

func read(t *testing.T, path string) string {
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(text)
}

// blocks returns the guide's blocks of code in a language.
func blocks(t *testing.T, language string) (all []string) {
	for _, match := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(read(t, "../../docs/social-app.md"), -1) {
		all = append(all, match[1])
	}
	require.NotEmpty(t, all)
	return all
}

func TestTheGuideQuotesTheProgram(t *testing.T) {
	assert.Equal(t, schemaFile, blocks(t, "yaml")[0])
	source := strings.Join(strings.Fields(read(t, "app.go")), " ")
	for _, block := range blocks(t, "go") {
		assert.Contains(t, source, strings.Join(strings.Fields(block), " "))
	}
}

func TestTheProgramPrintsWhatTheGuideSays(t *testing.T) {
	t.Parallel()
	c := testcluster.New(t, testdb.MySQL(t))
	router, _ := c.Serve(2)
	for _, server := range []string{"", router.GRPCAddr()} {
		var out strings.Builder
		require.NoError(t, run(t.Context(), server, &out))
		assert.Equal(t, blocks(t, "text")[0], out.String())
	}
	report, err := c.Client(router).Check(t.Context())
	require.NoError(t, err)
	assert.Empty(t, report.Problems)
}

func TestADayGoesBy(t *testing.T) {
	t.Parallel()
	ctx, clock := t.Context(), clockwork.NewFakeClock()
	db, err := taograph.Open(ctx, testdb.MySQL(t), taograph.Options{Clock: clock})
	require.NoError(t, err)
	defer db.Close()
	app, err := setUp(ctx, db)
	require.NoError(t, err)
	users := make([]string, 20)
	for i := range users {
		users[i], err = app.SignUp(ctx, fmt.Sprint("user", i))
		require.NoError(t, err)
	}
	me, friend, spammer := users[0], users[1], users[2]
	require.NoError(t, app.Follow(ctx, me, friend))
	require.NoError(t, app.Follow(ctx, spammer, me))
	require.NoError(t, app.Mute(ctx, friend, me))
	var following sync.WaitGroup
	for _, them := range users[2:] {
		following.Go(func() {
			if err := app.Follow(ctx, me, them); err != nil {
				assert.ErrorIs(t, err, ErrFollowCap)
			}
		})
	}
	following.Wait()
	_, err = db.ObjectUpdate(ctx, tao.ObjectUpdate{ID: spammer, Props: `{"spam":true}`})
	require.NoError(t, err)
	profile, err := app.Profile(ctx, friend, me)
	require.NoError(t, err)
	assert.Equal(t, []int64{0, 2}, []int64{profile.Followers, profile.Following})

	post, err := app.Write(ctx, friend, "a post")
	require.NoError(t, err)
	_, err = app.Share(ctx, friend, "a story")
	require.NoError(t, err)
	require.NoError(t, app.Like(ctx, me, post, friend))
	seen := func() string {
		stories, err := app.Stories(ctx, me)
		require.NoError(t, err)
		trending, err := app.Trending(ctx)
		require.NoError(t, err)
		return fmt.Sprint(len(stories.Assocs), " stories, ", len(trending.Top), " trending")
	}
	assert.Equal(t, "1 stories, 1 trending", seen())
	clock.Advance(23 * time.Hour)
	assert.Equal(t, "1 stories, 0 trending", seen())
	clock.Advance(time.Hour)
	assert.Equal(t, "0 stories, 0 trending", seen())

	exported, err := app.Export(ctx, me)
	require.NoError(t, err)
	assert.NotEmpty(t, exported)
	for _, e := range exported {
		assert.False(t, e.Edge != nil && e.Edge.Type == "mutes", "the export tells who muted its user")
	}
	report, err := db.Check(ctx)
	require.NoError(t, err)
	assert.Equal(t, graph.Report{Vertices: 21, Edges: report.Edges}, report)
}
