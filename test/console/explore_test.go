package console_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"

	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/tao"
)

// overlaps counts the pairs of a drawing's nodes that cover each other.
func overlaps(b *tab) int {
	return eval[int](b, `() => {
		const boxes = [...document.querySelectorAll('.nodes > *')].map((e) => e.getBoundingClientRect());
		return boxes.flatMap((a, i) => boxes.slice(0, i).filter((b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom)).length;
	}`)
}

// awaitSamples asks again if the page gave up its search for ids, as it may on a busy machine.
func awaitSamples(b *tab) {
	b.t.Helper()
	b.until(func() string {
		if eval[bool](b, `() => (document.querySelector('.empty button')?.click(), document.querySelector('.samples') !== null)`) {
			return ""
		}
		return "no ids are suggested"
	})
}

func TestExplore(t *testing.T) {
	s := demoSite(t)
	b := s.open(view("explore"))
	awaitSamples(b)
	b.click(".samples a", "post:1")
	b.shows(".panel .fields > *", "text", "Sample post 1")

	b.enter("[name=id]", "user:49"+kb.Enter)
	b.shows(".list", "follows2", "friend2", "likes2")
	first := []string{"user:49", "user:1", "user:7", "user:48", "user:50", "post:1", "post:7"}
	b.draws(".vertex", first...)
	b.draws(".edges text", "follows", "follows", "friend", "friend", "likes", "likes")
	assert.Len(t, b.texts(".edge.directed"), 4)

	b.click(".vertex", "post:7")
	b.shows(".subject h2", "post:7")
	b.click(".list", "liked_by")
	likers := []string{"user:49", "user:42", "user:35", "user:28", "user:21", "user:14"}
	b.shows(".assocs a", likers...)
	expanded := append(append([]string{"user:3"}, first...), likers[1:]...)
	b.draws(".vertex", expanded...)
	assert.Zero(t, overlaps(b))
	shared := b.hash()

	b.back()
	b.shows(".assocs a")
	b.back()
	b.draws(".vertex", first...)

	// The keyboard expands a node too, and keeps its place.
	b.do(chromedp.Focus(chromedp.CSS(`.vertex[data-key="user:50"]`)), chromedp.KeyEvent(kb.Enter))
	b.shows(".vertex[aria-current]:focus", "user:50")

	b.enter("[name=id]", "nobody"+kb.Enter)
	b.says(".panel", "Nothing is stored under this id")

	other := s.open(shared)
	other.shows(".assocs a", likers...)
	other.draws(".vertex", expanded...)
}

func TestLongListIsPagedAndBounded(t *testing.T) {
	s := emptySite(t)
	s.declare(graph.Schema{Edges: map[string]graph.EdgeType{"follows": {Inverse: "followed_by"}, "blocks": {}}})
	var calls []tao.Call
	for i := range 2000 {
		edge := tao.AssocAdd{From: fmt.Sprint("fan:", i), Type: "follows", To: "star", Time: time.Unix(int64(1+i), 0)}
		calls = append(calls, edge)
		edge.Type = "blocks"
		if i < 60 {
			calls = append(calls, edge)
		}
	}
	s.write(calls...)

	b := s.open(view("explore"))
	awaitSamples(b)
	b.says(".samples a", "fan:0") // though there is no object to find
	b.fetched()
	b.visit(view("explore", "id", "star", "list", "followed_by"))
	b.shows(".list", "blocks (incoming)50+", "followed_by2,000")
	b.shows(".assocs li:first-child a", "fan:1999")
	b.click(".pager button", "Next")
	b.shows(".assocs li:first-child a", "fan:1987")
	b.shows(".pager span", "13–24 of 2,000")
	b.says(".vertex", "fan:1987")
	b.says(".caption", "only their newest")
	assert.Zero(t, overlaps(b))
	assert.Less(t, b.elements(), 400)
	assert.Less(t, b.fetched(), int64(30_000))
	assert.Less(t, b.asked("/v1/"), 15)
	second := b.hash()
	b.click(".pager button", "Previous")
	b.shows(".assocs li:first-child a", "fan:1999")

	b.visit(view("explore", "id", "star", "list", "followed_by", "cursor", "damaged"))
	b.says(".panel .failure", "cursor")
	b.click(".panel button", "Go to its start")
	b.shows(".pager span", "1–12 of 2,000")

	other := s.open(second)
	other.shows(".assocs li:first-child a", "fan:1987")
	other.shows(".pager button", "First", "Next")
}
