//go:build linux

package e2e

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// kubelet stands in for those of one test's hosts, and for the cluster's DNS. It runs each pod as a process.
type kubelet struct {
	t         *testing.T
	namespace string
	dir       string
	// dns is a proxy that knows the pods' names. gRPC finds it by HTTPS_PROXY.
	dns *httptest.Server

	mu         sync.Mutex
	containers map[types.UID]*container
	lost       map[string]bool // hosts
	held       map[string]bool // pods that cannot start
	// stopped has the pods that were told to stop, in order, and maxDown the most that were away at such a time.
	stopped []string
	maxDown int
}

var addresses atomic.Uint32

// newIP gives each pod an address of its own on loopback, apart from those of other runs.
func newIP() string {
	n := addresses.Add(1)
	return fmt.Sprintf("127.%d.%d.%d", 1+os.Getpid()%250, 1+(os.Getpid()/250+int(n/250))%250, 1+n%250)
}

func startKubelet(t *testing.T, namespace string) *kubelet {
	k := &kubelet{t: t, namespace: namespace, dir: t.TempDir(), containers: map[types.UID]*container{}, lost: map[string]bool{}, held: map[string]bool{}}
	k.dns = httptest.NewServer(http.HandlerFunc(k.connect))
	var syncing sync.WaitGroup
	syncing.Go(func() {
		for ctx := t.Context(); ctx.Err() == nil; time.Sleep(100 * time.Millisecond) {
			if err := k.sync(ctx); err != nil && ctx.Err() == nil {
				t.Errorf("kubelet: %v", err)
			}
		}
	})
	t.Cleanup(func() {
		syncing.Wait()
		for _, c := range k.containers {
			if c.process != nil {
				c.kill()
				if t.Failed() {
					t.Logf("the end of the log of %s:\n%s", c.pod.Name, c.tail())
				}
			}
		}
		k.dns.Close()
	})
	return k
}

func (k *kubelet) pods(ctx context.Context) ([]corev1.Pod, error) {
	var list corev1.PodList
	err := shared.api.List(ctx, &list, client.InNamespace(k.namespace))
	return list.Items, err
}

func (k *kubelet) sync(ctx context.Context) error {
	pods, err := k.pods(ctx)
	if err != nil {
		return err
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, pod := range pods {
		if pod.Spec.NodeName == "" || k.lost[pod.Spec.NodeName] {
			continue
		}
		c := k.containers[pod.UID]
		if c == nil {
			c = &container{ip: newIP(), dir: filepath.Join(k.dir, string(pod.UID)), proxy: k.dns.URL}
			k.containers[pod.UID] = c
		}
		c.pod = &pod
		if pod.DeletionTimestamp == nil {
			err = c.keepRunning(ctx, k.held[pod.Name])
		} else {
			if c.told.IsZero() {
				c.told, k.stopped, k.maxDown = time.Now(), append(k.stopped, pod.Name), max(k.maxDown, len(pods)-len(serving(pods)))
			}
			err = c.stop(ctx)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", pod.Name, err)
		}
	}
	return nil
}

// serving returns the pods that a Service would send to.
func serving(pods []corev1.Pod) (ready []corev1.Pod) {
	for _, pod := range pods {
		if pod.DeletionTimestamp == nil && len(pod.Status.ContainerStatuses) > 0 && pod.Status.ContainerStatuses[0].Ready {
			ready = append(ready, pod)
		}
	}
	return ready
}

// history returns stopped and maxDown, and starts them anew.
func (k *kubelet) history() (stopped []string, maxDown int) {
	k.mu.Lock()
	defer k.mu.Unlock()
	stopped, maxDown, k.stopped, k.maxDown = k.stopped, k.maxDown, nil, 0
	return stopped, maxDown
}

// crash kills a pod's process, and with loseHost its kubelet too.
func (k *kubelet) crash(pod *corev1.Pod, loseHost bool) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.lost[pod.Spec.NodeName] = loseHost
	k.containers[pod.UID].kill()
}

// hold keeps a pod of this name from starting, or lets it again.
func (k *kubelet) hold(pod string, held bool) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.held[pod] = held
}

// resolve knows the names that a headless Service gives its pods, and no others.
func (k *kubelet) resolve(ctx context.Context, host string) (ip string) {
	name, domain, _ := strings.Cut(host, ".")
	var pod corev1.Pod
	var service corev1.Service
	if shared.api.Get(ctx, client.ObjectKey{Namespace: k.namespace, Name: name}, &pod) != nil ||
		shared.api.Get(ctx, client.ObjectKey{Namespace: k.namespace, Name: pod.Spec.Subdomain}, &service) != nil ||
		domain != service.Name+"."+k.namespace+".svc" || service.Spec.ClusterIP != corev1.ClusterIPNone || !selects(&service, &pod) {
		return ""
	}
	return pod.Status.PodIP
}

func selects(service *corev1.Service, pod *corev1.Pod) bool {
	for label, value := range service.Spec.Selector {
		if pod.Labels[label] != value {
			return false
		}
	}
	return true
}

func (k *kubelet) connect(w http.ResponseWriter, r *http.Request) {
	ip := k.resolve(r.Context(), r.URL.Hostname())
	if ip == "" {
		http.Error(w, "no such pod", http.StatusBadGateway)
		return
	}
	to, err := net.Dial("tcp", net.JoinHostPort(ip, r.URL.Port()))
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
		return
	}
	defer to.Close()
	from, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer from.Close()
	// A failure of any of these is the end of the connection.
	_, _ = io.WriteString(from, "HTTP/1.1 200 OK\r\n\r\n")
	go func() { _, _ = io.Copy(to, from); to.Close() }()
	_, _ = io.Copy(from, to)
}
