// Package rollout chooses the next pod to stop, on the way from a cluster's state to its spec. It
// remembers nothing, so the operator can restart at any point.
package rollout

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/taograph/taograph/deploy/operator/internal/api/v1"
	"github.com/taograph/taograph/deploy/operator/internal/health"
	"github.com/taograph/taograph/deploy/operator/internal/workload"
)

// Work is what a cluster still needs. It is the reason of the condition Ready.
type Work string

// Scaling comes before upgrading, so that no pod is upgraded only to be removed.
const (
	None      Work = ""
	Scaling   Work = "Scaling"
	Upgrading Work = "Upgrading"
)

// Step is what to do now.
type Step struct {
	Work Work
	// Stop is the pod to remove, when scaling, or to replace. It is nil if the work has to wait.
	Stop *health.Member
}

// Next stops no pod that serves while another has a fault, or became ready after readyBy.
func Next(t *v1.Taograph, r *health.Report, readyBy time.Time) Step {
	var surplus, last []*health.Member
	for _, role := range []workload.Role{workload.Cache, workload.Router} {
		if all, want := r.Of(role), int(workload.Replicas(t, role)); len(all) > want {
			surplus, last = append(surplus, all[want:]...), append(last, all[len(all)-1])
		}
	}
	outdated := slices.DeleteFunc(slices.Clone(r.Members), func(m *health.Member) bool { return !m.Outdated })
	slices.SortStableFunc(outdated, upgradeOrder)
	step := Step{Work: Upgrading}
	if len(surplus) > 0 {
		step.Work = Scaling
	} else if len(outdated) == 0 {
		return Step{}
	}

	faulty := slices.DeleteFunc(slices.Clone(r.Members), func(m *health.Member) bool { return m.Fault == "" })
	notYetAvailable := func(m *health.Member) bool { return m.Leaving() || m.ReadySince.After(readyBy) }
	// One slow answer is a fault too, and must not cost a leader or the only router its place in the order.
	lasting := unhealthySince(t, readyBy) &&
		!slices.ContainsFunc(r.Members, func(m *health.Member) bool { return m.Fault == "" && notYetAvailable(m) })
	// If a new pod can read the store and old ones cannot, they have been shut out of it, and waiting will not mend them.
	newPodServes := slices.ContainsFunc(r.Members, func(m *health.Member) bool { return !m.Outdated && m.Fault == "" })
	shutOut := func(m *health.Member) bool { return m.Outdated && m.Adrift && newPodServes }
	// Stopping these makes nothing worse, and is how a spec that was wrong is put right.
	expendable := func(m *health.Member) bool {
		return !m.Leaving() && (m.Idle || shutOut(m) || (lasting && len(faulty) == 1 && faulty[0] == m))
	}
	if i := slices.IndexFunc(last, expendable); i >= 0 {
		return Step{Scaling, last[i]}
	}
	if i := slices.IndexFunc(outdated, expendable); i >= 0 {
		return Step{Upgrading, outdated[i]}
	}

	routers := r.Of(workload.Router)
	switch {
	case slices.ContainsFunc(r.Members, notYetAvailable):
	case r.KeyRefused && len(faulty) == 0 && !slices.ContainsFunc(routers, func(m *health.Member) bool { return !m.Outdated }):
		// The store learns a new key only from a pod that starts with it.
		return Step{Upgrading, routers[0]}
	case len(faulty) == 0 && len(r.Problems) == 0:
		step.Stop = slices.Concat(last, outdated)[0]
	case len(faulty) > 0 && !slices.ContainsFunc(faulty, func(m *health.Member) bool { return !slices.Contains(surplus, m) }):
		// All that is wrong is about to go.
		step.Stop = last[0]
	}
	return step
}

// unhealthySince goes by the status that the last pass left.
func unhealthySince(t *v1.Taograph, when time.Time) bool {
	healthy := meta.FindStatusCondition(t.Status.Conditions, v1.Healthy)
	return healthy != nil && healthy.Status == metav1.ConditionFalse && !healthy.LastTransitionTime.After(when)
}

// upgradeOrder puts followers before leaders. Every cache node leads some shards, but only a tenant's
// leader takes writes, and by its turn the release has been tried on the others. Routers are
// last, so that callers are offered nothing that a cache node cannot do.
func upgradeOrder(a, b *health.Member) int {
	if a.Role == b.Role {
		return cmp.Compare(a.Tenants, b.Tenants)
	}
	if a.Role == workload.Cache {
		return -1
	}
	return 1
}
