package service_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/taograph/taograph/catalog"
	"github.com/taograph/taograph/catalog/service"
)

// history makes random events. A dataset has one name at a time, and no other takes a name that it gave up.
type history struct {
	*rand.Rand
	names  []string
	minute int
}

func (h *history) pick(items ...string) string { return items[h.IntN(len(items))] }

func (h *history) name() string { return h.pick(h.names...) }

func (h *history) dataset(renames bool) string {
	own := h.name()
	link := h.pick(h.name(), h.name(), "third", "fourth")
	if renames {
		link = h.pick(own+"_link", "third")
	}
	var facets []string
	for _, c := range []struct {
		oneIn int
		facet string
	}{
		{2, h.pick(h.schema(), h.schema(), h.schema(), deleted("schema"))},
		{2, h.pick(h.lineage(), h.lineage(), h.lineage(), deleted("columnLineage"))},
		{3, h.pick(documentation("one"), documentation("two"), documentation(""), deleted("documentation"))},
		{7, symlinks(link)},
		{8, dropped},
	} {
		if h.IntN(c.oneIn) == 0 {
			facets = append(facets, c.facet)
		}
	}
	return dataset(own, facets...)
}

func (h *history) schema() string {
	var fields []string
	for _, name := range []string{"w", "x", "y", "z"}[h.IntN(2) : 2+h.IntN(3)] {
		fields = append(fields, fmt.Sprintf(`{"name":%q,"type":%q,"description":%q}`,
			name, h.pick("", "int", "text"), h.pick("", "one", "two")))
	}
	return `"schema":{"fields":[` + strings.Join(fields, ",") + `]}`
}

func (h *history) lineage() string {
	return derived(h.pick("x", "y", "v"), h.name()+".x."+h.pick("DIRECT", "INDIRECT"), h.name()+"."+h.pick("w", "v")+".DIRECT")
}

func (h *history) event(renames bool) catalog.Props {
	h.minute += h.IntN(2)
	some := func() []string { return []string{h.dataset(renames), h.dataset(renames)}[:h.IntN(3)] }
	switch kind := h.IntN(6); {
	case kind == 0:
		return datasetEvent(h.minute, h.dataset(renames))
	case kind == 1 && renames:
		at := h.IntN(len(h.names))
		old := h.names[at]
		h.names[at], h.minute = old+"2", h.minute+2
		return runEvent(h.minute-1, "rename", old, nil, []string{
			dataset(old+"2", []string{renamedFrom(old), symlinks(old + "2_link")}[:1+h.IntN(2)]...),
		})
	}
	end := h.pick("COMPLETE", "COMPLETE", "FAIL")
	return stateEvent(h.pick("START", "RUNNING", end, end), h.minute, h.pick("j", "k"), end+h.pick("1", "2"), some(), some())
}

var seeds = flag.Int("seeds", 12, "how many sets of random events to try")

func TestEventsGiveTheSameGraphInAnyOrderAndTwice(t *testing.T) {
	base := embedded(t)
	for seed := range uint64(*seeds) {
		h := &history{Rand: rand.New(rand.NewPCG(9, seed)), names: strings.Fields("a b c d e f")}
		events := make([]catalog.Props, 16)
		for i := range events {
			events[i] = h.event(seed%2 == 1)
		}
		together, apart := base.tenant(fmt.Sprint("a", seed)), base.tenant(fmt.Sprint("b", seed))
		if seed%3 == 0 { // so that events are stored in parts
			apart.API = service.NewInSteps(base.db.Service(), 1)
		}
		together.ingest(events...)
		for _, i := range h.Perm(len(events)) {
			apart.ingest(events[i])
		}
		want := together.everything()
		same := func(when string) {
			wanted, got := strings.Split(want, "\n"), strings.Split(apart.everything(), "\n")
			if !slices.Equal(wanted, got) {
				t.Errorf("seed %d, %s:\nonly in order: %q\nonly shuffled: %q", seed, when,
					slices.DeleteFunc(slices.Clone(wanted), func(l string) bool { return slices.Contains(got, l) }),
					slices.DeleteFunc(slices.Clone(got), func(l string) bool { return slices.Contains(wanted, l) }))
			}
		}
		same("at first")
		before := apart.commits()
		apart.ingest(events...)
		if seed%2 == 0 {
			equal(t, fmt.Sprint("commits after a repeat of seed ", seed), apart.commits(), before)
		}
		same("after a repeat")
	}
}
