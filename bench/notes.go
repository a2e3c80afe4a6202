package main

import (
	"fmt"
	"slices"

	"github.com/taograph/taograph/bench/internal/system"
)

// note is a sentence on what the table has no column for.
type note struct{ Workload, Text string }

func notesOf(rows []row) (notes []note) {
	for _, r := range rows {
		texts := r.ownNotes()
		if r.Rate != nil {
			texts = append(texts, r.Rate.note(r.label()))
		}
		if r.Disk != nil {
			texts = append(texts, poolNote(r.System, *r.Disk))
		}
		for _, text := range texts {
			if n := (note{r.Workload, text}); text != "" && (r.Import != nil || !slices.Contains(notes, n)) {
				notes = append(notes, n)
			}
		}
	}
	return notes
}

// label names a row among those of its workload.
func (r row) label() string {
	if v := r.variant(); v != "" && r.System == taograph {
		return v
	}
	return r.System
}

func (r row) ownNotes() []string {
	var text string
	switch {
	case r.Catalog != nil:
		return r.Catalog.notes()
	case r.Memory != nil:
		text = r.Memory.note()
	case r.Size != nil:
		text = r.Size.note(r.System)
	case r.Growth != nil:
		text = r.Growth.note()
	case r.Resident != nil:
		text = r.Resident.note()
	case r.Soak != nil:
		text = r.Soak.note()
	case r.List != nil:
		text = r.List.note()
	case r.Flood != nil:
		text = r.Flood.note()
	case r.Herd != nil:
		text = r.Herd.note()
	case r.Idle != nil:
		text = r.Idle.note()
	case r.Path != nil && r.Path.VsAlone > 0:
		text = r.Path.note()
	case r.Ranking != nil && r.Ranking.VsNone > 0:
		text = r.Ranking.note()
	case r.Client != nil && r.Client.Name != goClient:
		text = r.Client.note()
	case r.Failover != nil:
		text = r.Failover.note()
	case r.Flush != nil:
		text = r.Flush.note()
	case r.Followers != nil:
		text = r.Followers.note()
	case r.Region != nil:
		text = r.Region.note()
	case r.Import != nil:
		text = r.Import.note()
	}
	return []string{text}
}

func poolNote(system string, d system.Disk) string {
	note := fmt.Sprintf("%s's tables take %s, which is %s times its buffer pool of %s.",
		system, mebibytes(d.Data), figure(float64(d.Data)/float64(d.Pool)), mebibytes(d.Pool))
	if d.Log > 0 {
		note += fmt.Sprintf(" Its log takes %s more.", mebibytes(d.Log))
	}
	return note
}
