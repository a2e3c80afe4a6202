// The operator runs taograph clusters on Kubernetes. docs/kubernetes.md is its manual.
package main

import (
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"os"
	"time"

	"github.com/go-logr/logr"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/config"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/manager/signals"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	v1 "github.com/taograph/taograph/deploy/operator/internal/api/v1"
	"github.com/taograph/taograph/deploy/operator/internal/controller"
	"github.com/taograph/taograph/deploy/operator/internal/workload"
)

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "taograph-operator:", err)
		os.Exit(1)
	}
}

func run() error {
	var pace controller.Pace
	flag.DurationVar(&pace.MinReady, "settle", 30*time.Second, "how long a new pod must have been ready before the next is stopped")
	flag.DurationVar(&pace.ProgressDeadline, "patience", 3*time.Minute,
		"how long a rollout waits for health before it is reported as halted")
	probes := flag.String("health", "127.0.0.1:8081", "where to serve /healthz")
	leases := flag.String("lease-namespace", "", "where copies of the operator elect one; that of its pod unless given")
	flag.Parse()
	if flag.NArg() > 0 {
		return fmt.Errorf("%q is not a flag: see --help", flag.Arg(0))
	}
	logger := logr.FromSlogHandler(slog.NewTextHandler(os.Stderr, nil))
	log.SetLogger(logger)
	klog.SetLogger(logger)

	server, err := config.GetConfig()
	if err != nil {
		return fmt.Errorf("find the API server (outside a pod, give --kubeconfig): %w", err)
	}
	scheme := runtime.NewScheme()
	if err := errors.Join(v1.AddToScheme(scheme), corev1.AddToScheme(scheme),
		appsv1.AddToScheme(scheme), policyv1.AddToScheme(scheme)); err != nil {
		return err
	}
	own := cache.ByObject{Label: labels.SelectorFromSet(labels.Set{workload.ManagedBy: workload.Manager})}
	watched := cache.Options{ByObject: map[client.Object]cache.ByObject{&corev1.Pod{}: own, &appsv1.StatefulSet{}: own}}
	m, err := manager.New(server, manager.Options{
		Scheme: scheme, Cache: watched, HealthProbeBindAddress: *probes, Metrics: metrics.Options{BindAddress: "0"},
		LeaderElection: true, LeaderElectionID: workload.Manager, LeaderElectionNamespace: *leases, LeaderElectionReleaseOnCancel: true,
	})
	if err != nil {
		return err
	}
	if err := errors.Join(m.AddHealthzCheck("ping", healthz.Ping), controller.Add(m, pace)); err != nil {
		return err
	}
	return m.Start(signals.SetupSignalHandler())
}
