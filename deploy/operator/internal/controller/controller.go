// Package controller keeps each Taograph's objects as its spec says.
package controller

import (
	"context"
	"errors"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	v1 "github.com/taograph/taograph/deploy/operator/internal/api/v1"
	"github.com/taograph/taograph/deploy/operator/internal/health"
	"github.com/taograph/taograph/deploy/operator/internal/rollout"
	"github.com/taograph/taograph/deploy/operator/internal/workload"
)

// A cluster's health and its secrets send no events, so they are polled.
const (
	pollBusy  = time.Second
	pollQuiet = 10 * time.Second
)

// Pace has the times of a rollout.
type Pace struct {
	// MinReady is how long a new pod must have been ready before the next is stopped.
	MinReady time.Duration
	// ProgressDeadline is how long a rollout may wait for health before it is reported as halted.
	ProgressDeadline time.Duration
}

type reconciler struct {
	// The client reads from the API server. From a cache that lagged, a pod that was just stopped
	// would look healthy, and a second would be stopped.
	client.Client
	Pace
}

// Add makes m run the controller.
func Add(m manager.Manager, pace Pace) error {
	direct, err := client.New(m.GetConfig(), client.Options{
		Scheme: m.GetScheme(), Mapper: m.GetRESTMapper(), HTTPClient: m.GetHTTPClient(),
	})
	if err != nil {
		return err
	}
	toOwner := handler.EnqueueRequestsFromMapFunc(func(_ context.Context, o client.Object) []reconcile.Request {
		return []reconcile.Request{
			{NamespacedName: types.NamespacedName{Namespace: o.GetNamespace(), Name: o.GetLabels()[workload.Instance]}},
		}
	})
	return builder.ControllerManagedBy(m).
		For(&v1.Taograph{}, builder.WithPredicates(predicate.GenerationChangedPredicate{})).
		Owns(&appsv1.StatefulSet{}, builder.OnlyMetadata).
		WatchesMetadata(&corev1.Pod{}, toOwner).
		WithOptions(controller.Options{MaxConcurrentReconciles: 8}). // a cluster that is slow to answer holds up one
		Complete(&reconciler{direct, pace})
}

// refusal is a failure that the resource's owner has to put right.
type refusal struct{ reason, message string }

func (r *refusal) Error() string { return r.message }

func (r *reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	var t v1.Taograph
	if err := r.Get(ctx, request.NamespacedName, &t); err != nil || t.DeletionTimestamp != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err) // the garbage collector takes what it owned
	}
	before := t.DeepCopy()
	poll := pollBusy
	var refused *refusal
	switch err := r.advance(ctx, &t); {
	case errors.As(err, &refused):
		setRefused(&t, refused)
	case apierrors.IsConflict(err): // something changed under it
		return reconcile.Result{RequeueAfter: poll}, nil
	case err != nil:
		return reconcile.Result{}, err
	}
	if isQuiet(&t) {
		poll = pollQuiet
	}
	return reconcile.Result{RequeueAfter: poll}, r.saveStatus(ctx, before, &t)
}

// advance takes one step towards the spec, and describes the cluster in t's status.
func (r *reconciler) advance(ctx context.Context, t *v1.Taograph) error {
	pods, err := r.reconcilePods(ctx, t)
	if err != nil {
		return err
	}
	secrets, err := r.readSecrets(ctx, t)
	if err != nil {
		return err
	}
	sets, err := r.applyAll(ctx, t, secrets.digest)
	if err != nil {
		return err
	}
	report := health.Check(ctx, t, secrets.Credentials, members(t, sets, pods))
	step := rollout.Next(t, report, time.Now().Add(-r.MinReady))
	if !sets.observed() {
		// Which pods are outdated is not known yet, and one that was stopped might come back as it was.
		step = rollout.Step{Work: applying}
	}
	if step.Stop != nil {
		if step.Stop, err = r.stop(ctx, step, sets[step.Stop.Role]); err != nil {
			return err
		}
	}
	describe(t, report, step, r.ProgressDeadline)
	return nil
}
