// Package workload turns a Taograph into the objects that run it. It calls nothing.
package workload

import (
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	v1 "github.com/taograph/taograph/deploy/operator/internal/api/v1"
)

// Role is the --role of a pod.
type Role string

// The roles.
const (
	Router Role = "router"
	Cache  Role = "cache"
)

// The ports of every pod.
const (
	HTTPPort    = 7420
	GRPCPort    = 7421
	MetricsPort = 7422
)

// Every object has the label ManagedBy, with the value Manager, and its Taograph's name as Instance.
const (
	ManagedBy = "app.kubernetes.io/managed-by"
	Manager   = "taograph-operator"
	Instance  = "app.kubernetes.io/instance"
	component = "app.kubernetes.io/component"
)

// Labels select the pods of one role or, for none, of both.
func Labels(t *v1.Taograph, role Role) map[string]string {
	labels := map[string]string{"app.kubernetes.io/name": "taograph", ManagedBy: Manager, Instance: t.Name}
	if role != "" {
		labels[component] = string(role)
	}
	return labels
}

// Name is that of a role's StatefulSet and disruption budget.
func Name(t *v1.Taograph, role Role) string { return t.Name + "-" + string(role) }

// PodName is that of a role's pod, counted from 0.
func PodName(t *v1.Taograph, role Role, ordinal int32) string {
	return fmt.Sprintf("%s-%d", Name(t, role), ordinal)
}

// Host is a pod's name in DNS. It outlives the pod, so a replacement gets the same shards.
func Host(t *v1.Taograph, pod string) string {
	return pod + "." + nodesService(t) + "." + t.Namespace + ".svc"
}

// Addr is the address that a pod advertises.
func Addr(t *v1.Taograph, pod string) string { return fmt.Sprintf("%s:%d", Host(t, pod), GRPCPort) }

func nodesService(t *v1.Taograph) string { return t.Name + "-nodes" }

// Replicas is how many pods of a role the spec asks for.
func Replicas(t *v1.Taograph, role Role) int32 {
	if role == Router {
		return t.Spec.Router.Replicas
	}
	return t.Spec.Cache.Replicas
}

func meta(t *v1.Taograph, name string, role Role) metav1.ObjectMeta {
	owner := metav1.OwnerReference{APIVersion: v1.GroupVersion.String(), Kind: "Taograph", Name: t.Name, UID: t.UID, Controller: new(true)}
	return metav1.ObjectMeta{Name: name, Namespace: t.Namespace, Labels: Labels(t, role), OwnerReferences: []metav1.OwnerReference{owner}}
}

// StatefulSet runs a role's pods. It makes a lost pod again, but leaves the order of an upgrade to the
// operator. A change of digest, which stands for the secrets, makes the pods out of date.
func StatefulSet(t *v1.Taograph, role Role, replicas int32, digest string) *appsv1.StatefulSet {
	return &appsv1.StatefulSet{
		ObjectMeta: meta(t, Name(t, role), role),
		Spec: appsv1.StatefulSetSpec{
			Replicas:            &replicas,
			ServiceName:         nodesService(t),
			Selector:            &metav1.LabelSelector{MatchLabels: Labels(t, role)},
			PodManagementPolicy: appsv1.ParallelPodManagement,
			UpdateStrategy:      appsv1.StatefulSetUpdateStrategy{Type: appsv1.OnDeleteStatefulSetStrategyType},
			Template: corev1.PodTemplateSpec{
				ObjectMeta: metav1.ObjectMeta{
					Labels: Labels(t, role), Annotations: map[string]string{v1.GroupVersion.Group + "/secrets": digest},
				},
				Spec: pod(t, role),
			},
		},
	}
}

// Budget lets one pod of a role be evicted at a time.
func Budget(t *v1.Taograph, role Role) *policyv1.PodDisruptionBudget {
	return &policyv1.PodDisruptionBudget{
		ObjectMeta: meta(t, Name(t, role), role),
		Spec: policyv1.PodDisruptionBudgetSpec{
			Selector:                   &metav1.LabelSelector{MatchLabels: Labels(t, role)},
			MaxUnavailable:             new(intstr.FromInt32(1)),
			UnhealthyPodEvictionPolicy: new(policyv1.AlwaysAllow),
		},
	}
}

// Service is the one that callers use.
func Service(t *v1.Taograph) *corev1.Service {
	return &corev1.Service{
		ObjectMeta: meta(t, t.Name, Router),
		Spec: corev1.ServiceSpec{
			Selector: Labels(t, Router), Ports: []corev1.ServicePort{port("http", HTTPPort), port("grpc", GRPCPort)},
		},
	}
}

// NodesService gives each pod its Host, also while it starts and while it drains.
func NodesService(t *v1.Taograph) *corev1.Service {
	return &corev1.Service{
		ObjectMeta: meta(t, nodesService(t), ""),
		Spec: corev1.ServiceSpec{
			ClusterIP: corev1.ClusterIPNone, PublishNotReadyAddresses: true,
			Selector: Labels(t, ""), Ports: []corev1.ServicePort{port("grpc", GRPCPort), port("metrics", MetricsPort)},
		},
	}
}

func port(name string, number int32) corev1.ServicePort {
	return corev1.ServicePort{Name: name, Port: number, TargetPort: intstr.FromString(name)}
}
