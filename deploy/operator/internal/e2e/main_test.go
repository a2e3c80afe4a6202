//go:build linux

// Package e2e runs the operator's program, with the rights that install.yaml gives it, against
// Kubernetes's own API server, controllers and scheduler. Only the kubelet is a stand-in.
package e2e

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/go-logr/logr"
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/controller-runtime/pkg/log"

	v1 "github.com/taograph/taograph/deploy/operator/internal/api/v1"
)

const (
	module = "../.."
	root   = "../../../.."
)

// shared is what all the tests use, each in a namespace and on hosts of its own.
var shared struct {
	api          client.Client
	dir          string
	mysql, redis string // host:port
	daemons      []*process
}

func TestMain(m *testing.M) {
	log.SetLogger(logr.Discard())
	var plane envtest.Environment
	err, code := setUp(&plane), 1
	if err == nil {
		code = m.Run()
	}
	for _, d := range shared.daemons {
		d.kill()
		if code != 0 {
			fmt.Printf("--- the end of the log of %s\n%s\n", filepath.Base(d.cmd.Path), d.tail())
		}
	}
	if plane.Config != nil {
		err = errors.Join(err, plane.Stop())
	}
	if err = errors.Join(err, os.RemoveAll(shared.dir)); err != nil {
		fmt.Println(err)
		code = 1
	}
	os.Exit(code)
}

func setUp(plane *envtest.Environment) (err error) {
	if shared.dir, err = os.MkdirTemp("", "taograph-operator-"); err != nil {
		return err
	}
	tools, err := filepath.Abs(root + "/.tools/bin")
	if err != nil {
		return err
	}
	if err := errors.Join(
		os.Setenv("PATH", tools+":"+os.Getenv("PATH")+":/usr/sbin"),
		run(root, "scripts/install-tools.sh", "mysql", "redis", "kubernetes", "etcd"),
		run(root, "go", "build", "-o", shared.dir+"/taograph", "./cmd/taograph"),
		run(module, "go", "build", "-o", shared.dir+"/operator", "."),
	); err != nil {
		return err
	}
	if err := startStores(); err != nil {
		return err
	}
	if err := startControlPlane(plane); err != nil {
		return err
	}
	return install(plane)
}

func startControlPlane(plane *envtest.Environment) (err error) {
	plane.UseExistingCluster = new(false) // whatever the environment says
	plane.ControlPlaneStartTimeout, plane.ControlPlaneStopTimeout = waitTimeout, waitTimeout
	plane.ControlPlane.Etcd = &envtest.Etcd{}
	if plane.ControlPlane.Etcd.Path, err = exec.LookPath("etcd"); err != nil {
		return err
	}
	server := plane.ControlPlane.GetAPIServer()
	if server.Path, err = exec.LookPath("kube-apiserver"); err != nil {
		return err
	}
	server.Configure().Set("advertise-address", "127.0.0.1").Set("endpoint-reconciler-type", "none").
		Set("enable-admission-plugins", "OwnerReferencesPermissionEnforcement")
	config, err := plane.Start()
	if err != nil {
		return err
	}
	if err := v1.AddToScheme(scheme.Scheme); err != nil {
		return err
	}
	shared.api, err = client.New(config, client.Options{})
	return err
}

// install applies the manifest, and does by hand what its Deployment would.
func install(plane *envtest.Environment) error {
	ctx := context.Background()
	objects, err := readManifest(module + "/install.yaml")
	if err != nil {
		return err
	}
	for _, o := range objects {
		if err := shared.api.Create(ctx, o, client.FieldValidation("Strict")); err != nil {
			return err
		}
	}
	if err := await(func() error { return shared.api.List(ctx, &v1.TaographList{}) }); err != nil {
		return err
	}
	var d appsv1.Deployment
	if err := shared.api.Get(ctx, client.ObjectKeyFromObject(objects[len(objects)-1]), &d); err != nil {
		return err
	}
	pod := d.Spec.Template.Spec
	admin := envtest.User{Name: "admin", Groups: []string{"system:masters"}}
	account := envtest.User{Name: "system:serviceaccount:" + d.Namespace + ":" + pod.ServiceAccountName}
	return errors.Join(
		startAs(plane, admin, "kube-scheduler", "--leader-elect=false", "--secure-port=0"),
		startAs(plane, admin, "kube-controller-manager", "--leader-elect=false", "--secure-port=0", "--controllers=statefulset,disruption,garbagecollector"),
		startAs(plane, account, shared.dir+"/operator",
			append(pod.Containers[0].Args, "--health=127.0.0.1:0", "--lease-namespace="+d.Namespace, "--settle=2s", "--patience=2s")...),
	)
}

func startAs(plane *envtest.Environment, user envtest.User, program string, args ...string) error {
	added, err := plane.AddUser(user, nil)
	if err != nil {
		return err
	}
	config, err := added.KubeConfig()
	if err != nil {
		return err
	}
	path := filepath.Join(shared.dir, filepath.Base(program)+".kubeconfig")
	if err := os.WriteFile(path, config, 0o600); err != nil {
		return err
	}
	_, err = startDaemon(program, append(args, "--kubeconfig="+path)...)
	return err
}

func readManifest(path string) (objects []*unstructured.Unstructured, _ error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	for decoder := yaml.NewYAMLToJSONDecoder(f); ; {
		var o unstructured.Unstructured
		if err := decoder.Decode(&o.Object); errors.Is(err, io.EOF) {
			return objects, nil
		} else if err != nil {
			return nil, err
		} else if o.Object != nil {
			objects = append(objects, &o)
		}
	}
}

// waitTimeout only bounds a test that has failed.
const waitTimeout = 2 * time.Minute

// await returns nil as soon as check does.
func await(check func() error) error {
	for end := time.Now().Add(waitTimeout); ; time.Sleep(100 * time.Millisecond) {
		if err := check(); err == nil || time.Now().After(end) {
			return err
		}
	}
}
