package controller

import (
	"context"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	v1 "github.com/taograph/taograph/deploy/operator/internal/api/v1"
	"github.com/taograph/taograph/deploy/operator/internal/health"
	"github.com/taograph/taograph/deploy/operator/internal/rollout"
	"github.com/taograph/taograph/deploy/operator/internal/workload"
)

// reconcilePods returns the cluster's pods by name. It gives each its zone, and clears away those that are lost.
func (r *reconciler) reconcilePods(ctx context.Context, t *v1.Taograph) (map[string]*corev1.Pod, error) {
	var list corev1.PodList
	if err := r.List(ctx, &list, client.InNamespace(t.Namespace), client.MatchingLabels(workload.Labels(t, ""))); err != nil {
		return nil, err
	}
	pods := map[string]*corev1.Pod{}
	for i := range list.Items {
		pod := &list.Items[i]
		pods[pod.Name] = pod
		var err error
		if _, labelled := pod.Labels[corev1.LabelTopologyZone]; !labelled && pod.Spec.NodeName != "" {
			err = r.labelZone(ctx, pod)
		}
		// The time is the end of the grace period. A StatefulSet would wait for ever for the word of a
		// host that is lost, lest the pod still run. Here two nodes of one name do no harm.
		if err == nil && pod.DeletionTimestamp != nil &&
			time.Now().After(pod.DeletionTimestamp.Time) && *pod.DeletionGracePeriodSeconds > 0 {
			log.FromContext(ctx).Info("giving up a pod that has not stopped", "pod", pod.Name)
			err = r.Delete(ctx, pod, client.GracePeriodSeconds(0), client.Preconditions{UID: &pod.UID})
		}
		if client.IgnoreNotFound(err) != nil {
			return nil, err
		}
	}
	return pods, nil
}

// labelZone copies the host's zone, which a pod can read only from its own labels.
func (r *reconciler) labelZone(ctx context.Context, pod *corev1.Pod) error {
	var host corev1.Node
	if err := r.Get(ctx, client.ObjectKey{Name: pod.Spec.NodeName}, &host); err != nil {
		return err
	}
	zone := host.Labels[corev1.LabelTopologyZone]
	if zone == "" {
		return nil
	}
	patch := client.MergeFromWithOptions(pod.DeepCopy(), client.MergeFromWithOptimisticLock{})
	pod.Labels[corev1.LabelTopologyZone] = zone
	return r.Patch(ctx, pod, patch)
}

// members has an entry for each pod that a StatefulSet wants, and for those beyond it that are still there.
func members(t *v1.Taograph, sets statefulSets, pods map[string]*corev1.Pod) (all []*health.Member) {
	for _, role := range roles {
		set := sets[role]
		for i := int32(0); ; i++ {
			m := &health.Member{Name: workload.PodName(t, role, i), Role: role, Ordinal: i}
			if pod := pods[m.Name]; pod != nil && metav1.IsControlledBy(pod, set) {
				m.Pod, m.Outdated = pod, pod.Labels[appsv1.StatefulSetRevisionLabel] != set.Status.UpdateRevision
			} else if i >= *set.Spec.Replicas {
				break
			}
			all = append(all, m)
		}
	}
	return all
}

// stop takes a step, and returns its pod, or nil if the disruption budget has no room for it. Either way
// of stopping sends SIGTERM, on which a node drains.
func (r *reconciler) stop(ctx context.Context, step rollout.Step, set *appsv1.StatefulSet) (*health.Member, error) {
	m := step.Stop
	var err error
	if step.Work == rollout.Scaling {
		err = r.shrink(ctx, set, m.Ordinal)
	} else {
		// The budget decides a race with whoever drains a host.
		eviction := &policyv1.Eviction{DeleteOptions: &metav1.DeleteOptions{Preconditions: &metav1.Preconditions{UID: &m.Pod.UID}}}
		err = r.SubResource("eviction").Create(ctx, m.Pod, eviction)
	}
	if apierrors.IsTooManyRequests(err) || apierrors.IsNotFound(err) {
		return nil, nil
	} else if err == nil {
		log.FromContext(ctx).Info("stopping a pod", "pod", m.Name, "for", step.Work)
	}
	return m, err
}

func (r *reconciler) shrink(ctx context.Context, set *appsv1.StatefulSet, replicas int32) error {
	patch := client.MergeFrom(set.DeepCopy())
	set.Spec.Replicas = new(min(replicas, *set.Spec.Replicas))
	return r.Patch(ctx, set, patch)
}
