//go:build linux

package e2e

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/taograph/taograph/deploy/operator/internal/api/v1"
)

// cluster is one test's resource, named graph, with its namespace, hosts, secrets and database.
type cluster struct {
	*kubelet
	spec   v1.Spec
	key    string
	scheme string
	http   *http.Client
}

var clusters atomic.Int32

// prepare makes all but the resource. Each letter of zones is a host in that zone.
func prepare(t *testing.T, zones string, routers, caches int32) *cluster {
	t.Parallel()
	name := fmt.Sprint("graph", clusters.Add(1))
	strict := map[string]string{"pod-security.kubernetes.io/enforce": "restricted"}
	require.NoError(t, shared.api.Create(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: strict}}))
	for i, zone := range strings.Split(zones, "") {
		addHost(t, name, fmt.Sprintf("%s-host%d", name, i), zone)
	}
	c := &cluster{kubelet: startKubelet(t, name), key: rand.Text() + rand.Text(), scheme: "http", http: &http.Client{Transport: &http.Transport{}}}
	c.spec = v1.Spec{
		Image: oldImage, MySQLSecret: "mysql", RedisSecret: "redis", KeySecret: "key", NodeSelector: map[string]string{"test": name},
		Router: v1.Router{Replicas: routers}, Cache: v1.Cache{Replicas: caches},
		// So that a busy machine takes no node for dead.
		Env: []corev1.EnvVar{{Name: "TAOGRAPH_LEASE", Value: "6s"}},
	}
	c.putSecret("mysql", map[string]string{"url": "mysql://graph@" + shared.mysql + "/" + name + "?password_file=mysql/password", "password": password})
	c.putSecret("redis", map[string]string{"url": "redis://" + shared.redis})
	c.putSecret("key", map[string]string{"key": c.key + "\n"})
	t.Cleanup(func() {
		require.NoError(t, shared.api.DeleteAllOf(context.Background(), &v1.Taograph{}, client.InNamespace(name)))
	})
	return c
}

func addHost(t *testing.T, test, name, zone string) {
	room := corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("8"), corev1.ResourceMemory: resource.MustParse("32Gi"), corev1.ResourcePods: resource.MustParse("100")}
	host := &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{"test": test, corev1.LabelHostname: name, corev1.LabelTopologyZone: zone}},
		Status:     corev1.NodeStatus{Capacity: room, Allocatable: room},
	}
	require.NoError(t, shared.api.Create(t.Context(), host))
	host.Spec.Taints = nil // it was made as not ready
	require.NoError(t, shared.api.Update(t.Context(), host))
}

func (c *cluster) named(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: c.namespace, Name: name}
}

func (c *cluster) putSecret(name string, data map[string]string) {
	err := shared.api.Update(c.t.Context(), &corev1.Secret{ObjectMeta: c.named(name), StringData: data})
	if err != nil {
		err = shared.api.Create(c.t.Context(), &corev1.Secret{ObjectMeta: c.named(name), StringData: data})
	}
	require.NoError(c.t, err)
}

// certify gives the cluster a self-signed certificate, and has the test call it by the name of its Service.
func (c *cluster) certify(names ...string) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(c.t, err)
	template := &x509.Certificate{DNSNames: names, NotAfter: time.Now().Add(time.Hour), IsCA: true, BasicConstraintsValid: true}
	cert, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	require.NoError(c.t, err)
	private, err := x509.MarshalPKCS8PrivateKey(key)
	require.NoError(c.t, err)
	public := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert})
	c.putSecret("tls", map[string]string{"ca.crt": string(public), "tls.crt": string(public), "tls.key": string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private}))})
	trust := &tls.Config{RootCAs: x509.NewCertPool(), ServerName: "graph." + c.namespace + ".svc"}
	trust.RootCAs.AppendCertsFromPEM(public)
	c.spec.TLSSecret, c.scheme, c.http.Transport = "tls", "https", &http.Transport{TLSClientConfig: trust}
}

func (c *cluster) create() {
	require.NoError(c.t, shared.api.Create(c.t.Context(), &v1.Taograph{ObjectMeta: c.named("graph"), Spec: c.spec}))
}

// start makes the resource, and waits until it is ready.
func (c *cluster) start() *cluster {
	c.create()
	c.awaitReady()
	return c
}

func (c *cluster) patch(spec string) error {
	return shared.api.Patch(c.t.Context(), &v1.Taograph{ObjectMeta: c.named("graph")}, client.RawPatch(types.MergePatchType, []byte(`{"spec":`+spec+`}`)))
}

func (c *cluster) change(spec string) { require.NoError(c.t, c.patch(spec)) }

func (c *cluster) get(name string, into client.Object) {
	require.NoError(c.t, shared.api.Get(c.t.Context(), client.ObjectKey{Namespace: c.namespace, Name: name}, into))
}

func (c *cluster) pod(name string) *corev1.Pod {
	var pod corev1.Pod
	c.get(name, &pod)
	return &pod
}

// await waits for a condition of the present spec to have a reason, and a message that holds text.
func (c *cluster) await(kind, reason, text string) v1.Status {
	c.t.Helper()
	var t v1.Taograph
	require.NoError(c.t, await(func() error {
		t = v1.Taograph{}
		c.get("graph", &t)
		if got := meta.FindStatusCondition(t.Status.Conditions, kind); got == nil || got.ObservedGeneration != t.Generation || got.Reason != reason || !strings.Contains(got.Message, text) {
			return fmt.Errorf("%s is not %s with %q: %+v", kind, reason, text, t.Status)
		}
		return nil
	}))
	return t.Status
}

func (c *cluster) awaitReady() v1.Status {
	c.t.Helper()
	return c.await(v1.Ready, "Ready", "")
}

// assertStopped checks which pods were told to stop, and that each was then the only one away.
func (c *cluster) assertStopped(want ...string) {
	c.t.Helper()
	stopped, maxDown := c.history()
	require.Equal(c.t, want, stopped)
	require.LessOrEqual(c.t, maxDown, 1)
}
