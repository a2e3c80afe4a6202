package jobs

import (
	"context"
	"hash/maphash"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/taograph/taograph/graph/internal/engine"
	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/kcv"
)

// bloom is a Bloom filter of a cascade's members. It lets one pass over the graph look for them all, in bounded memory. An Op
// goes by the marks, so one for an id that is no member changes nothing.
type bloom struct {
	seed  maphash.Seed
	words []uint64
}

const (
	smallFilterWords = 2 << 10   // for up to a page of members
	largeFilterWords = 512 << 10 // 4 MiB, in which a million give about one false match in a thousand
	filtersKept      = 8
)

// place returns the word of an id, and its three bits there.
func (b *bloom) place(id string) (word *uint64, bits uint64) {
	hash := maphash.String(b.seed, id)
	return &b.words[hash>>18%uint64(len(b.words))], 1<<(hash&63) | 1<<(hash>>6&63) | 1<<(hash>>12&63)
}

func (b *bloom) add(id string) {
	word, bits := b.place(id)
	*word |= bits
}

func (b *bloom) mayHave(id string) bool {
	word, bits := b.place(id)
	return *word&bits == bits
}

func noMembers(string) bool { return false }

// memberFilters keeps the filters of a few jobs from one step to the next. No job gets more members once it needs one.
type memberFilters struct {
	mu    sync.Mutex
	byJob map[string]*bloom
}

func (f *memberFilters) get(job string) *bloom {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.byJob[job]
}

func (f *memberFilters) keep(job string, b *bloom) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.byJob == nil || len(f.byJob) >= filtersKept {
		f.byJob = map[string]*bloom{}
	}
	f.byJob[job] = b
}

func (f *memberFilters) drop(job string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	delete(f.byJob, job)
}

func (c *cascade) memberFilter(ctx context.Context) (*bloom, error) {
	if b := c.runner.filters.get(c.job.ID); b != nil {
		return b, nil
	}
	b := &bloom{maphash.MakeSeed(), make([]uint64, smallFilterWords)}
	for from := ""; ; {
		page, err := c.readMembers(ctx, c.Root(), from, layout.BatchRows)
		if err != nil {
			return nil, err
		}
		if from == "" && len(page) == layout.BatchRows {
			b.words = make([]uint64, largeFilterWords)
		}
		for _, m := range page {
			b.add(m.id)
			from = m.id + "\x00"
		}
		if len(page) < layout.BatchRows {
			break
		}
	}
	if len(b.words) == largeFilterWords {
		c.runner.filters.keep(c.job.ID, b)
	}
	return b, nil
}

// forgetMembers gives the Op that deletes the record of an ended job, if that names a member which is being purged.
func forgetMembers(c kcv.Cell, ended engine.Job, maybeMember func(id string) bool) []engine.Op {
	ids := quotedIn(ended.Reason)
	if ended.Index == 0 && ended.Target != "" {
		ids = append(ids, ended.Target)
	}
	ids = slices.DeleteFunc(ids, func(id string) bool { return !maybeMember(id) })
	if len(ids) == 0 {
		return nil
	}
	return []engine.Op{do(func(d *engine.Draft) {
		if slices.ContainsFunc(ids, func(id string) bool { return d.Mark(id).Kind == engine.Purging }) {
			d.DeleteCell(engine.JobsRow.Store, c)
		}
	})}
}

// quotedIn returns the quoted parts of a message that could be ids.
func quotedIn(message string) (parts []string) {
	for {
		at := strings.IndexByte(message, '"')
		if at < 0 {
			return parts
		}
		quoted, _ := strconv.QuotedPrefix(message[at:]) // empty if the quote is not closed
		if part, _ := strconv.Unquote(quoted); part != "" {
			parts = append(parts, part)
		}
		message = message[at+max(1, len(quoted)):]
	}
}
