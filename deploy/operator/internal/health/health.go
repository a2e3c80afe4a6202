// Package health checks a cluster's pods, by what Kubernetes and the cluster's own nodes say of them.
package health

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"

	v1 "github.com/taograph/taograph/deploy/operator/internal/api/v1"
	"github.com/taograph/taograph/deploy/operator/internal/workload"
)

// Member is a pod that the cluster has, or should have.
type Member struct {
	Name string
	Role workload.Role
	// Ordinal is the number in its name.
	Ordinal int32
	// Pod is nil if it is missing.
	Pod *corev1.Pod
	// Outdated is set if it was made from an earlier spec.
	Outdated bool

	// Fault says why it does not serve, in words that follow its name. It is empty if it does.
	Fault string
	// Idle is set if it is known to have no part in the cluster, so that stopping it costs nothing.
	Idle bool
	// Adrift is set if it cannot read the Meta table, as when a newer release has upgraded the store.
	Adrift bool
	// Tenants is how many tenants have it as their leader.
	Tenants int
	// Zone is the one that the cluster knows it by.
	Zone string
	// ReadySince is zero unless the pod is ready.
	ReadySince time.Time
}

// Leaving reports whether the pod has been told to stop.
func (m *Member) Leaving() bool { return m.Pod != nil && m.Pod.DeletionTimestamp != nil }

// Report is the state of a cluster.
type Report struct {
	// Members has each role's pods in the order of their numbers.
	Members []*Member
	// Problems are those that the nodes report, and the failures to ask them.
	Problems []string
	// KeyRefused is set if a node does not know the operator's key.
	KeyRefused bool
}

// Troubles lists all that is wrong. It is empty for a healthy cluster.
func (r *Report) Troubles() (all []string) {
	for _, m := range r.Members {
		if m.Fault != "" {
			all = append(all, m.Name+" "+m.Fault)
		}
	}
	return append(all, r.Problems...)
}

// Of returns the members that have a role.
func (r *Report) Of(role workload.Role) []*Member {
	return slices.DeleteFunc(slices.Clone(r.Members), func(m *Member) bool { return m.Role != role })
}

// Check fills in the members from Fault on. It asks every router, since each has its own links to the cache nodes.
func Check(ctx context.Context, t *v1.Taograph, c Credentials, members []*Member) *Report {
	r := &Report{Members: members}
	for _, m := range members {
		m.checkPod()
	}
	views := r.gather(ctx, t, c, workload.Router)
	if len(views) == 0 { // the cache nodes may know why
		views = r.gather(ctx, t, c, workload.Cache)
	}
	for _, m := range members {
		m.checkViews(workload.Addr(t, m.Name), views)
	}
	slices.Sort(r.Problems)
	r.Problems = slices.Compact(r.Problems)
	return r
}

func (r *Report) gather(ctx context.Context, t *v1.Taograph, c Credentials, role workload.Role) []*view {
	asked := slices.DeleteFunc(r.Of(role), func(m *Member) bool { return m.Fault != "" })
	views, failures := make([]*view, len(asked)), make([]error, len(asked))
	var asking sync.WaitGroup
	for i, m := range asked {
		asking.Go(func() { views[i], failures[i] = c.ask(ctx, m.Pod.Status.PodIP, workload.Host(t, m.Name)) })
	}
	asking.Wait()
	for i, err := range failures {
		switch {
		case err == nil:
			r.Problems = append(r.Problems, views[i].Problems...)
		case errors.Is(err, errKeyRefused):
			r.KeyRefused, r.Problems = true, append(r.Problems, err.Error())
		default:
			asked[i].Fault = "does not answer the operator: " + err.Error()
		}
	}
	return slices.DeleteFunc(views, func(v *view) bool { return v == nil })
}

// checkViews wants the member to be serving in every view.
func (m *Member) checkViews(addr string, views []*view) {
	fault, listed := "", false
	for _, v := range views {
		i := slices.IndexFunc(v.Nodes, func(n node) bool { return n.Addr == addr })
		if i < 0 {
			fault = "has not joined the cluster"
			continue
		}
		listed, m.Zone = true, v.Nodes[i].Zone
		if v.Nodes[i].State != "serving" {
			fault = "is " + v.Nodes[i].State
		}
		m.Adrift = m.Adrift || v.Nodes[i].State == "adrift"
		leads := 0
		for _, tenant := range v.Tenants {
			if tenant.Leader == addr {
				leads++
			}
		}
		m.Tenants = max(m.Tenants, leads)
	}
	if m.Fault == "" {
		m.Fault = fault
	}
	m.Idle = m.Idle || (len(views) > 0 && !listed)
}
