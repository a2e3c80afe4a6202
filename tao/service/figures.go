package service

import "github.com/taograph/taograph/tao"

// Figures describes each tenant that has been used.
func (s *Service) Figures() (all []tao.Figures) {
	for _, e := range s.engines.All() {
		all = append(all, e.figures())
	}
	return all
}

func (e *engine) figures() tao.Figures {
	u, c := e.meter.Usage(), e.cache.Stats()
	f := tao.Figures{
		Tenant: e.name, Reads: uint64(u.Reads), Writes: uint64(u.Writes), Refused: uint64(u.Refused),
		Hits: c.Hits, Misses: c.Misses + e.uncached.Load(), CacheBytes: c.Bytes, LogLag: e.lag(),
		Commits: e.commits.Load(), Rows: e.rowsWritten.Load(), Verified: e.verified.Load(), Wrong: e.wrong.Load(),
		ReplicaReads: e.replicaReads.Load(), Database: e.databases.Load(), MemoryBytes: uint64(e.memory.Held(e.name)),
	}
	for _, p := range e.parts() {
		f.HistoryLost += p.tailer.Losses()
	}
	return f
}
