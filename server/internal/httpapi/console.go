package httpapi

import (
	"net/http"
	"slices"
	"time"

	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/server/internal/dispatch"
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

func (a *adapter) serveSession(w http.ResponseWriter, r *http.Request) {
	key, err := dispatch.Key(r.Context())
	if err != nil {
		a.refuse(w, err)
		return
	}
	reply := sessionReply{Keys: key.ID != "", Cluster: a.Node != nil, Role: key.Role, Name: key.Name}
	for _, t := range a.Registry.Known() {
		if key.Role == tenant.Operator || t.Name == key.Tenant {
			reply.Tenants = append(reply.Tenants, tenantChoice{t.Name, t.State})
		}
	}
	w.Header().Set("Cache-Control", "no-store")
	writeJSON(w, http.StatusOK, reply)
}

func (a *adapter) serveLoad(w http.ResponseWriter, r *http.Request) {
	name := r.URL.Query().Get("tenant")
	err := dispatch.May(r.Context(), tenant.Read, name)
	if err == nil && !a.Registry.Knows(name) {
		err = fault.NotFound.Errorf("there is no tenant %s", fault.Quote(name))
	}
	if err != nil {
		a.refuse(w, err)
		return
	}
	var f tao.Figures
	all := a.Service.Figures()
	i := slices.IndexFunc(all, func(f tao.Figures) bool { return f.Tenant == name })
	if a.Node != nil {
		f = a.Node.Figures(r.Context(), name)
	} else if i >= 0 {
		f = all[i]
	}
	reply := loadReply{
		Time: time.Now().UnixMilli(), Reads: f.Reads, Writes: f.Writes,
		Hits: f.Hits, Misses: f.Misses, Queries: f.Database.Queries, CacheBytes: f.CacheBytes, LogLag: f.LogLag.Seconds(),
	}
	series := a.Metrics.Of(name)
	reply.Errors, reply.Refused = series.Errors()
	reply.Latency.Bounds, reply.Latency.Counts = series.Latencies()
	w.Header().Set("Cache-Control", "no-store")
	writeJSON(w, http.StatusOK, reply)
}
