package server

import (
	"net/http"
	"slices"
	"time"

	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/tao"
	"github.com/taograph/taograph/tenant"
)

// The routes of this file are for the console alone, and change with it. Neither asks the database, so
// both answer while that is away.

type (
	sessionReply struct {
		Keys    bool           `json:"keys"`
		Cluster bool           `json:"cluster"`
		Role    tenant.Role    `json:"role"`
		Name    string         `json:"name"`
		Tenants []tenantChoice `json:"tenants"`
	}
	tenantChoice struct {
		Name  string       `json:"name"`
		State tenant.State `json:"state"`
	}
	loadReply struct {
		Time       int64   `json:"time"`
		Reads      uint64  `json:"reads"`
		Writes     uint64  `json:"writes"`
		Errors     int64   `json:"errors"`
		Refused    int64   `json:"refused"`
		Hits       uint64  `json:"hits"`
		Misses     uint64  `json:"misses"`
		Queries    uint64  `json:"queries"`
		CacheBytes uint64  `json:"cache_bytes"`
		LogLag     float64 `json:"log_lag_seconds"`
		Latency    struct {
			Bounds []float64 `json:"bounds"`
			Counts []int64   `json:"counts"`
		} `json:"latency"`
	}
)

func (s *Server) serveSession(w http.ResponseWriter, r *http.Request) {
	key, err := keyOf(r.Context())
	if err != nil {
		s.refuse(w, err)
		return
	}
	reply := sessionReply{Keys: key.ID != "", Cluster: s.node != nil, Role: key.Role, Name: key.Name}
	for _, t := range s.core.Registry().Known() {
		if key.Role == tenant.Operator || t.Name == key.Tenant {
			reply.Tenants = append(reply.Tenants, tenantChoice{t.Name, t.State})
		}
	}
	w.Header().Set("Cache-Control", "no-store")
	writeJSON(w, http.StatusOK, reply)
}

func (s *Server) serveLoad(w http.ResponseWriter, r *http.Request) {
	name := r.URL.Query().Get("tenant")
	err := may(callerOf(r.Context()), tenant.Read, name)
	if err == nil && !s.core.Registry().Knows(name) {
		err = fault.NotFound.Errorf("there is no tenant %s", fault.Quote(name))
	}
	if err != nil {
		s.refuse(w, err)
		return
	}
	var f tao.Figures
	all := s.db.Figures()
	if i := slices.IndexFunc(all, func(f tao.Figures) bool { return f.Tenant == name }); s.node != nil {
		f = s.node.Figures(r.Context(), name)
	} else if i >= 0 {
		f = all[i]
	}
	m := s.metrics.of(name)
	reply := loadReply{
		Time: time.Now().UnixMilli(), Reads: f.Reads, Writes: f.Writes, Errors: m.failures.Load(), Refused: m.turnedAway.Load(),
		Hits: f.Hits, Misses: f.Misses, Queries: f.Database.Queries, CacheBytes: f.CacheBytes, LogLag: f.LogLag.Seconds(),
	}
	reply.Latency.Bounds = latencyBuckets[:]
	for i := range m.latencies {
		reply.Latency.Counts = append(reply.Latency.Counts, m.latencies[i].Load())
	}
	w.Header().Set("Cache-Control", "no-store")
	writeJSON(w, http.StatusOK, reply)
}
