package controller

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/taograph/taograph/deploy/operator/internal/api/v1"
	"github.com/taograph/taograph/deploy/operator/internal/health"
	"github.com/taograph/taograph/deploy/operator/internal/rollout"
	"github.com/taograph/taograph/deploy/operator/internal/workload"
)

const (
	// applying is the work of waiting for Kubernetes to take up a change.
	applying rollout.Work = "Applying"
	// maxProblems bounds those that a message lists.
	maxProblems = 5
	// quietAfter is how long a cluster is watched closely once it has stopped being ready.
	quietAfter = 10 * time.Minute
)

func set(t *v1.Taograph, kind string, status metav1.ConditionStatus, reason, message string) {
	t.Status.ObservedGeneration = t.Generation
	meta.SetStatusCondition(&t.Status.Conditions, metav1.Condition{
		Type: kind, Status: status, Reason: reason, Message: message, ObservedGeneration: t.Generation,
	})
}

func setRefused(t *v1.Taograph, r *refusal) {
	set(t, v1.Ready, metav1.ConditionFalse, r.reason, r.message)
	for _, kind := range []string{v1.Available, v1.Healthy, v1.Spread} {
		set(t, kind, metav1.ConditionUnknown, r.reason, "not checked until that is put right")
	}
}

func describe(t *v1.Taograph, r *health.Report, step rollout.Step, deadline time.Duration) {
	t.Status.Router, t.Status.Cache = count(r.Of(workload.Router)), count(r.Of(workload.Cache))
	if t.Status.Router.Serving > 0 && t.Status.Cache.Serving > 0 {
		set(t, v1.Available, metav1.ConditionTrue, "Serving", "at least one router and one cache node serve")
	} else {
		set(t, v1.Available, metav1.ConditionFalse, "NotServing",
			fmt.Sprintf("%d routers and %d cache nodes serve", t.Status.Router.Serving, t.Status.Cache.Serving))
	}
	troubles := summary(r.Troubles())
	if troubles == "" {
		set(t, v1.Healthy, metav1.ConditionTrue, "Healthy", "every pod serves")
	} else {
		set(t, v1.Healthy, metav1.ConditionFalse, "Unhealthy", troubles)
	}
	describeSpread(t, r)

	notReady := func(reason rollout.Work, message string) {
		set(t, v1.Ready, metav1.ConditionFalse, string(reason), message)
	}
	switch since := meta.FindStatusCondition(t.Status.Conditions, v1.Healthy).LastTransitionTime; {
	case step.Work == applying:
		notReady(applying, "waiting for Kubernetes to take up the change")
	case step.Stop != nil:
		notReady(step.Work, "stopping "+step.Stop.Name)
	case step.Work != rollout.None && troubles == "":
		notReady(step.Work, "waiting for the newest pod to settle, or for the disruption budget")
	case step.Work != rollout.None && time.Since(since.Time) < deadline:
		notReady(step.Work, "waiting, since "+troubles)
	case step.Work != rollout.None:
		notReady("Halted", strings.ToLower(string(step.Work))+" goes on once the cluster is healthy: "+troubles)
	case troubles != "":
		notReady("Unhealthy", troubles)
	default:
		set(t, v1.Ready, metav1.ConditionTrue, "Ready", "the cluster is healthy, and as its spec says")
	}
}

// describeSpread goes by the zones that the nodes themselves use.
func describeSpread(t *v1.Taograph, r *health.Report) {
	zones := map[string]bool{}
	for _, m := range r.Of(workload.Cache) {
		if m.Fault != "" {
			continue
		}
		zones[m.Zone] = true
		if m.Zone == "" {
			set(t, v1.Spread, metav1.ConditionFalse, "NoZone",
				m.Name+" knows of no zone: its host needs the label topology.kubernetes.io/zone")
			return
		}
	}
	if len(zones) < 2 {
		set(t, v1.Spread, metav1.ConditionFalse, "OneZone", "cache nodes serve in fewer than two zones")
		return
	}
	set(t, v1.Spread, metav1.ConditionTrue, "Spread", "cache nodes serve in the zones "+strings.Join(slices.Sorted(maps.Keys(zones)), ", "))
}

func count(members []*health.Member) (c v1.Count) {
	for _, m := range members {
		if m.Fault == "" {
			c.Serving++
		}
		if m.Pod != nil && !m.Outdated {
			c.Updated++
		}
	}
	return c
}

func summary(troubles []string) string {
	if more := len(troubles) - maxProblems; more > 0 {
		troubles = append(troubles[:maxProblems], fmt.Sprintf("and %d more", more))
	}
	return strings.Join(troubles, "; ")
}

func isQuiet(t *v1.Taograph) bool {
	ready := meta.FindStatusCondition(t.Status.Conditions, v1.Ready)
	return ready.Status == metav1.ConditionTrue || time.Since(ready.LastTransitionTime.Time) > quietAfter
}

func (r *reconciler) saveStatus(ctx context.Context, before, t *v1.Taograph) error {
	if equality.Semantic.DeepEqual(before.Status, t.Status) {
		return nil
	}
	err := r.Status().Update(ctx, t)
	if apierrors.IsConflict(err) { // the next pass describes the newer resource
		return nil
	}
	return client.IgnoreNotFound(err)
}
