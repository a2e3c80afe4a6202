package migrate

import (
	"fmt"
	"slices"
	"time"
)

const (
	maxSamples  = 100
	sampleRunes = 1000
)

// Stats is what a Proxy has seen since it was opened.
type Stats struct {
	// Agreed and Differences count the reads that were compared. Skipped counts those that were not: too
	// many were under way, or the list kept changing.
	Agreed      int64 `json:"agreed"`
	Differences int64 `json:"differences"`
	Skipped     int64 `json:"skipped"`
	// FailedWrites counts the writes that reached the old table and not taograph. The follower repairs them.
	FailedWrites int64 `json:"failed_writes"`
	// FailedReads counts the comparisons that failed, and the reads that the old table answered in taograph's place.
	FailedReads int64 `json:"failed_reads"`
	// Samples has the latest 100 differences and failures, oldest first.
	Samples []Sample `json:"samples"`
}

// Sample is a difference or a failure. It quotes ids and properties.
type Sample struct {
	Time time.Time `json:"time"`
	// Kind is difference, write or read.
	Kind string `json:"kind"`
	Call string `json:"call"`
	// Old and Graph are each side's answer from about where the two part, or Graph is the error.
	Old   string `json:"old,omitzero"`
	Graph string `json:"graph"`
}

// Stats returns the figures so far.
func (p *Proxy) Stats() Stats {
	p.mu.Lock()
	defer p.mu.Unlock()
	s := p.stats
	s.Samples = slices.Clone(s.Samples)
	return s
}

func (p *Proxy) count(figure *int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	*figure++
}

func (p *Proxy) note(figure *int64, s Sample) {
	shared := 0 // the edges with which both begin
	for i := 0; i < min(len(s.Old), len(s.Graph)) && s.Old[i] == s.Graph[i]; i++ {
		if i > 0 && s.Old[i-1:i+1] == "; " {
			shared = i + 1
		}
	}
	cut := func(text string) string { return fmt.Sprintf("%.*s", sampleRunes, text) }
	s.Time, s.Call, s.Old, s.Graph = time.Now().UTC(), cut(s.Call), cut(s.Old[shared:]), cut(s.Graph[shared:])
	p.mu.Lock()
	defer p.mu.Unlock()
	*figure++
	p.stats.Samples = append(p.stats.Samples[max(0, len(p.stats.Samples)-maxSamples+1):], s)
}
