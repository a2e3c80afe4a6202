package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/cmd/taograph/internal/importer"
	"github.com/taograph/taograph/test/testdb"
)

func (s shell) importPublic(file, flags string) importer.Summary {
	s.t.Helper()
	return decode[importer.Summary](s.t, s.ok("import edges --json "+flags, testdb.PublicData(s.t, file)))
}

func TestWikiVote(t *testing.T) {
	bothBackEnds(t, func(t *testing.T, store string) {
		s := onStore(t, store)
		require.Equal(t, importer.Summary{Rows: 103_689, Created: 103_689}, s.importPublic("edges/Wiki-Vote.txt", "--type voted --inverse voted_by"))
		require.Equal(t, "893\n", s.ok("assoc count 2565 voted"))
		require.Equal(t, "457\n", s.ok("assoc count 4037 voted_by"))

		seen, mutual := map[[2]string]bool{}, 0
		for line := range strings.Lines(s.ok("export edges")) {
			ends := strings.SplitN(line, ",", 3)
			if seen[[2]string{ends[1], ends[0]}] {
				mutual++
			}
			seen[[2]string{ends[0], ends[1]}] = true
		}
		require.Equal(t, 2927, mutual)
		require.Equal(t, "no problems in 0 objects and 103689 edges\n", s.ok("check"))
	})
}

func TestCollegeMsg(t *testing.T) {
	bothBackEnds(t, func(t *testing.T, store string) {
		s := onServer(t, serve(t, store).grpc)
		const file, flags = "edges/CollegeMsg.txt", "--type messaged --inverse messaged_by"
		require.Equal(t, importer.Summary{Rows: 59_835, Created: 20_296}, s.importPublic(file, flags))
		require.Equal(t, "237\n", s.ok("assoc count 9 messaged"))
		require.Equal(t, "137\n", s.ok("assoc count 32 messaged_by"))
		require.Equal(t, "no problems in 0 objects and 20296 edges\n", s.ok("check"))

		before := s.ok("export edges --json")
		require.Equal(t, importer.Summary{Rows: 59_835}, s.importPublic(file, flags))
		require.True(t, before == s.ok("export edges --json"), "the second import changed an edge")
	})
}

func TestLDBC(t *testing.T) {
	bothBackEnds(t, func(t *testing.T, store string) {
		s := onStore(t, store)
		s.importPublic("ldbc/person_knows_person_0_0.csv", "--type knows --from-prefix person: --to-prefix person:")
		s.importPublic("ldbc/person_likes_post_0_0.csv", "--type likes_post --from-prefix person: --to-prefix post:")
		s.importPublic("ldbc/person_likes_comment_0_0.csv", "--type likes_comment --from-prefix person: --to-prefix comment:")
		require.JSONEq(t, `{"vertices":{},"edges":{"knows":825,"likes_post":759,"likes_comment":624}}`, s.ok("stats --json"))
		require.Equal(t, "30\n", s.ok("assoc count person:153 knows"))
		require.Regexp(t, `\t2010-\S+\.\d{1,3}Z\t`, s.ok("assoc range person:153 knows --limit 1"), "the times are milliseconds")
		s.ok("check")
	})
}

func TestCollegeMsgKeepsEveryRowInAMultiType(t *testing.T) {
	t.Parallel()
	s := onNewFolder(t)
	const file, flags = "edges/CollegeMsg.txt", "--type messaged --multi --one-way"
	require.Equal(t, importer.Summary{Rows: 59_835, Created: 59_835}, s.importPublic(file, flags))
	require.Equal(t, importer.Summary{Rows: 59_835}, s.importPublic(file, flags))
	require.Equal(t, "edges\tmessaged\t59835\n", s.ok("stats"))
}

func TestTinkerPopsGraphSON(t *testing.T) {
	t.Parallel()
	json, xml := onNewFolder(t), onNewFolder(t)
	json.importGraph(testdb.PublicData(t, "tinkerpop/tinkerpop-modern.json"))
	xml.importGraph("--multi", testdb.PublicData(t, "tinkerpop/tinkerpop-modern.xml"))
	for _, query := range []string{"g.V().order().by(id).elementMap('name', 'age', 'lang')", "g.E().order().by(id).elementMap()"} {
		require.Equal(t, xml.ok("gremlin", query), json.ok("gremlin", query))
	}
	loops := onNewFolder(t).importGraph(testdb.PublicData(t, "tinkerpop/tinkerpop-sink.json"))
	require.Equal(t, importer.GraphSummary{Vertices: 3, Edges: 3, Created: 3}, loops)
}

func TestTinkerPop(t *testing.T) {
	bothBackEnds(t, func(t *testing.T, store string) {
		s, modern := onStore(t, store), shell{t: t, flags: []string{"--store", store, "--tenant", "modern"}}
		s.ok("tenant create modern")
		require.Equal(t, importer.GraphSummary{Vertices: 6, Edges: 6, Created: 6}, modern.importGraph(testdb.PublicData(t, "tinkerpop/tinkerpop-modern.xml")))
		require.Equal(t, "3\n5\n", modern.ok("traverse 1 --out knows --out created"))

		file := testdb.PublicData(t, "tinkerpop/grateful-dead.xml")
		require.Equal(t, importer.GraphSummary{Vertices: 808, Edges: 8049, Created: 8049}, s.importGraph(file))
		require.Equal(t, importer.GraphSummary{Vertices: 808, Edges: 8049}, s.importGraph(file))
		require.JSONEq(t, `{"vertices":{"song":584,"artist":224},"edges":{"followedBy":7047,"sungBy":501,"writtenBy":501}}`, s.ok("stats --json"))
		require.Equal(t, "no problems in 808 objects and 8049 edges\n", s.ok("check"))

		exported, copied := s.ok("export graph"), onNewFolder(t)
		copied.given(exported).ok("import graph -")
		require.True(t, exported == copied.ok("export graph"), "the copy differs")
		require.EqualValues(t, 3, onNewFolder(t).given(exported).importGraph("-", "--merge-parallel").Merged)
	})
}
