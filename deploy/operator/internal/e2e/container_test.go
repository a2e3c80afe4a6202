//go:build linux

package e2e

import (
	"context"
	"crypto/tls"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// The images that can be pulled. Both are the program of this checkout.
const (
	oldImage = "taograph:1"
	newImage = "taograph:2"
)

// container is a pod's process, with the arguments, variables and files of its spec. dir stands for its
// root folder. Having no network of its own, it is given its ip where its spec has it listen on any.
type container struct {
	*process       // nil until it starts
	pod            *corev1.Pod
	ip, dir, proxy string

	started, signalled bool
	failure            *corev1.ContainerStateTerminated // the last
	retry              time.Time
	told               time.Time // to stop
}

func (c *container) spec() *corev1.Container { return &c.pod.Spec.Containers[0] }

func (c *container) keepRunning(ctx context.Context, held bool) error {
	if c.process != nil && !c.running() {
		c.failure = &corev1.ContainerStateTerminated{ExitCode: int32(c.cmd.ProcessState.ExitCode()), Message: c.tail()}
		c.process, c.started, c.retry = nil, false, time.Now().Add(time.Second)
	}
	waiting := ""
	switch {
	case c.spec().Image != oldImage && c.spec().Image != newImage:
		waiting = "ImagePullBackOff"
	case c.process == nil && (held || time.Now().Before(c.retry)):
		waiting = "CrashLoopBackOff"
	case c.process == nil:
		if err := c.launch(ctx); err != nil {
			return err
		}
	default:
		// As on a real host, what changes after the start reaches the files, and not the variables.
		if err := c.mount(ctx, false); err != nil {
			return err
		}
		c.started = c.started || c.probe(c.spec().StartupProbe)
	}
	return c.report(ctx, waiting)
}

func (c *container) launch(ctx context.Context) (err error) {
	if err := c.mount(ctx, true); err != nil {
		return err
	}
	cmd := exec.Command(shared.dir+"/taograph", slices.Clone(c.spec().Args)...)
	cmd.Dir, cmd.Env = filepath.Join(c.dir, c.spec().WorkingDir), []string{"HTTPS_PROXY=" + c.proxy}
	expansions := []string{"=:", "=" + c.ip + ":"}
	for _, v := range c.spec().Env {
		if from := v.ValueFrom; from != nil && from.FieldRef != nil {
			v.Value = c.field(from.FieldRef)
		} else if from != nil {
			data, err := c.secret(ctx, from.SecretKeyRef.Name)
			if err != nil {
				return err
			}
			v.Value = string(data[from.SecretKeyRef.Key])
		}
		cmd.Env, expansions = append(cmd.Env, v.Name+"="+v.Value), append(expansions, "$("+v.Name+")", v.Value)
	}
	for i, arg := range cmd.Args {
		cmd.Args[i] = strings.NewReplacer(expansions...).Replace(arg)
	}
	c.process, err = start(cmd)
	return err
}

func (c *container) field(f *corev1.ObjectFieldSelector) string {
	if label, ok := strings.CutPrefix(f.FieldPath, "metadata.labels['"); ok {
		return c.pod.Labels[strings.TrimSuffix(label, "']")]
	}
	return map[string]string{"metadata.name": c.pod.Name}[f.FieldPath]
}

func (c *container) secret(ctx context.Context, name string) (map[string][]byte, error) {
	var s corev1.Secret
	err := shared.api.Get(ctx, client.ObjectKey{Namespace: c.pod.Namespace, Name: name}, &s)
	return s.Data, err
}

func (c *container) mount(ctx context.Context, secrets bool) (err error) {
	for _, m := range c.spec().VolumeMounts {
		v := c.pod.Spec.Volumes[slices.IndexFunc(c.pod.Spec.Volumes, func(v corev1.Volume) bool { return v.Name == m.Name })]
		files := map[string][]byte{}
		if v.DownwardAPI != nil {
			for _, item := range v.DownwardAPI.Items {
				files[item.Path] = []byte(c.field(item.FieldRef))
			}
		} else if secrets && v.Secret != nil {
			if files, err = c.secret(ctx, v.Secret.SecretName); err != nil {
				return err
			}
		}
		for name, data := range files {
			if err := replaceFile(filepath.Join(c.dir, m.MountPath, name), data); err != nil {
				return err
			}
		}
	}
	return nil
}

func replaceFile(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	if err := os.WriteFile(path+".new", data, 0o400); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}

// prober verifies no certificate, as a kubelet does not.
var prober = &http.Client{Timeout: waitTimeout, Transport: &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}}

func (c *container) probe(p *corev1.Probe) bool {
	reply, err := prober.Get(fmt.Sprintf("%s://%s:%d%s", strings.ToLower(string(p.HTTPGet.Scheme)), c.ip, p.HTTPGet.Port.IntVal, p.HTTPGet.Path))
	if err != nil {
		return false
	}
	defer reply.Body.Close()
	return reply.StatusCode == http.StatusOK
}

func (c *container) report(ctx context.Context, waiting string) error {
	status := corev1.ContainerStatus{
		Name: c.spec().Name, Image: c.spec().Image, Started: &c.started, LastTerminationState: corev1.ContainerState{Terminated: c.failure},
		Ready: c.started && c.probe(c.spec().ReadinessProbe) && c.probe(c.spec().LivenessProbe),
	}
	ready := corev1.PodCondition{Type: corev1.PodReady, Status: corev1.ConditionFalse, LastTransitionTime: metav1.Now()}
	if status.Ready {
		ready.Status = corev1.ConditionTrue
	}
	if waiting != "" {
		status.State.Waiting = &corev1.ContainerStateWaiting{Reason: waiting}
	}
	if was := c.pod.Status.ContainerStatuses; len(was) > 0 && was[0].String() == status.String() {
		return nil
	}
	c.pod.Status = corev1.PodStatus{Phase: corev1.PodRunning, PodIP: c.ip, Conditions: []corev1.PodCondition{ready}, ContainerStatuses: []corev1.ContainerStatus{status}}
	return ignoreStale(shared.api.Status().Update(ctx, c.pod))
}

// stop takes the next step of a pod's termination, and fails if its process does not drain and exit by itself.
func (c *container) stop(ctx context.Context) error {
	if c.process == nil || !c.running() {
		if c.signalled && c.started && !c.cmd.ProcessState.Success() {
			return fmt.Errorf("it ended with %s", c.cmd.ProcessState)
		}
		return ignoreStale(shared.api.Delete(ctx, c.pod, client.GracePeriodSeconds(0), client.Preconditions{UID: &c.pod.UID}))
	}
	if hooks := c.spec().Lifecycle; c.signalled || (hooks != nil && time.Since(c.told) < time.Duration(hooks.PreStop.Sleep.Seconds)*time.Second) {
		return nil
	}
	c.signalled = true
	_ = c.cmd.Process.Signal(syscall.SIGTERM) // one that was failing may just have exited
	return nil
}

// ignoreStale leaves what has changed meanwhile to the next pass.
func ignoreStale(err error) error {
	if apierrors.IsConflict(err) {
		return nil
	}
	return client.IgnoreNotFound(err)
}
