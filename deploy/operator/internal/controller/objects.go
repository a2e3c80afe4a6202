package controller

import (
	"context"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/taograph/taograph/deploy/operator/internal/api/v1"
	"github.com/taograph/taograph/deploy/operator/internal/workload"
)

var roles = []workload.Role{workload.Cache, workload.Router}

// statefulSets are as the API server has them.
type statefulSets map[workload.Role]*appsv1.StatefulSet

// observed reports whether Kubernetes has taken up the last change to each.
func (sets statefulSets) observed() bool {
	for _, set := range sets {
		if set.Status.ObservedGeneration != set.Generation {
			return false
		}
	}
	return true
}

// applyAll adds pods at once, but leaves their removal to the rollout.
func (r *reconciler) applyAll(ctx context.Context, t *v1.Taograph, digest string) (statefulSets, error) {
	for _, service := range []*corev1.Service{workload.NodesService(t), workload.Service(t)} {
		if err := r.claim(ctx, t, service.Name, &corev1.Service{}); err != nil {
			return nil, err
		}
		if err := r.apply(ctx, service); err != nil {
			return nil, err
		}
	}
	sets := statefulSets{}
	for _, role := range roles {
		var present appsv1.StatefulSet
		for _, o := range []client.Object{&present, &policyv1.PodDisruptionBudget{}} {
			if err := r.claim(ctx, t, workload.Name(t, role), o); err != nil {
				return nil, err
			}
		}
		replicas := workload.Replicas(t, role)
		if present.Spec.Replicas != nil {
			replicas = max(replicas, *present.Spec.Replicas)
		}
		sets[role] = workload.StatefulSet(t, role, replicas, digest)
		for _, o := range []client.Object{workload.Budget(t, role), sets[role]} {
			if err := r.apply(ctx, o); err != nil {
				return nil, err
			}
		}
	}
	return sets, nil
}

// claim reads an object if there is one, and refuses to take over another's.
func (r *reconciler) claim(ctx context.Context, t *v1.Taograph, name string, into client.Object) error {
	if err := r.Get(ctx, client.ObjectKey{Namespace: t.Namespace, Name: name}, into); err != nil {
		return client.IgnoreNotFound(err)
	}
	if metav1.IsControlledBy(into, t) {
		return nil
	}
	kind, err := r.GroupVersionKindFor(into)
	if err != nil {
		return err
	}
	return &refusal{
		"NameTaken", fmt.Sprintf("the %s %s is not this resource's: delete it, or give the resource another name", kind.Kind, name),
	}
}

// apply sets the fields that o has, keeps those that others have set, and reads the outcome into o.
func (r *reconciler) apply(ctx context.Context, o client.Object) (err error) {
	var u unstructured.Unstructured
	if u.Object, err = runtime.DefaultUnstructuredConverter.ToUnstructured(o); err != nil {
		return err
	}
	kind, err := r.GroupVersionKindFor(o)
	if err != nil {
		return err
	}
	u.SetGroupVersionKind(kind)
	delete(u.Object, "status")
	err = r.Apply(ctx, client.ApplyConfigurationFromUnstructured(&u), client.FieldOwner(workload.Manager), client.ForceOwnership)
	if apierrors.IsInvalid(err) || apierrors.IsForbidden(err) {
		return &refusal{"Rejected", err.Error()}
	} else if err != nil {
		return err
	}
	return runtime.DefaultUnstructuredConverter.FromUnstructured(u.Object, o)
}
