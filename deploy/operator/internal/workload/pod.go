package workload

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	v1 "github.com/taograph/taograph/deploy/operator/internal/api/v1"
)

// The keys of the secrets, beside Kubernetes's own for TLS.
const (
	URLKey = "url"
	KeyKey = "key"
	CAKey  = "ca.crt"
)

const (
	// workDir has a folder for each secret, so a URL can name a file of its secret as mysql/ca.crt.
	workDir = "/etc/taograph"
	user    = 65532
	// routerLinger is how long a router goes on serving while its Service forgets it.
	routerLinger = 5
	// lostHostSeconds is how long a pod stays on a host that is lost. It has no data to wait for.
	lostHostSeconds = 30
)

func pod(t *v1.Taograph, role Role) corev1.PodSpec {
	p := corev1.PodSpec{
		Containers: []corev1.Container{container(t, role)},
		Volumes: append(volumes(t), corev1.Volume{
			Name: "tmp", VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}},
		}),
		ImagePullSecrets:             t.Spec.ImagePullSecrets,
		NodeSelector:                 t.Spec.NodeSelector,
		Tolerations:                  tolerations(t),
		AutomountServiceAccountToken: new(false),
		// A Service named taograph-something would otherwise set TAOGRAPH_ variables.
		EnableServiceLinks: new(false),
		SecurityContext: &corev1.PodSecurityContext{
			RunAsNonRoot: new(true), RunAsUser: new(int64(user)), RunAsGroup: new(int64(user)),
			SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
		},
	}
	// Spreading is only a preference, so that a pod can leave a zone that is lost. The cache nodes themselves keep
	// followers out of the leader's zone, wherever they are.
	peers := &metav1.LabelSelector{MatchLabels: Labels(t, role)}
	spread := func(key string) {
		p.TopologySpreadConstraints = append(p.TopologySpreadConstraints,
			corev1.TopologySpreadConstraint{TopologyKey: key, MaxSkew: 1, WhenUnsatisfiable: corev1.ScheduleAnyway, LabelSelector: peers})
	}
	spread(corev1.LabelTopologyZone)
	if role == Router {
		spread(corev1.LabelHostname)
	} else {
		p.Affinity = &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{
			RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{
				{TopologyKey: corev1.LabelHostname, LabelSelector: peers},
			},
		}}
	}
	return p
}

func container(t *v1.Taograph, role Role) corev1.Container {
	c := corev1.Container{
		Name: "taograph", Image: t.Spec.Image, WorkingDir: workDir, Env: env(t),
		Args: []string{
			"serve", "--role=" + string(role), "--advertise=" + Addr(t, "$(POD_NAME)"),
			fmt.Sprint("--http=:", HTTPPort), fmt.Sprint("--grpc=:", GRPCPort), fmt.Sprint("--metrics=:", MetricsPort),
			"--bootstrap-key-file=key/" + KeyKey, "--zone-file=pod/zone",
		},
		Ports: []corev1.ContainerPort{
			{Name: "http", ContainerPort: HTTPPort}, {Name: "grpc", ContainerPort: GRPCPort}, {Name: "metrics", ContainerPort: MetricsPort},
		},
		// Only the start asks /readyz. It fails while MySQL is down, which would take every router out
		// of the Service, and the cached reads with them.
		StartupProbe:             probe(t, "/readyz", 2, 150),
		ReadinessProbe:           probe(t, "/healthz", 2, 3),
		LivenessProbe:            probe(t, "/healthz", 10, 6),
		TerminationMessagePolicy: corev1.TerminationMessageFallbackToLogsOnError,
		SecurityContext: &corev1.SecurityContext{
			ReadOnlyRootFilesystem: new(true), AllowPrivilegeEscalation: new(false),
			Capabilities: &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
		},
	}
	c.VolumeMounts = []corev1.VolumeMount{{Name: "tmp", MountPath: "/tmp"}} // a restore keeps its file there
	for _, v := range volumes(t) {
		c.VolumeMounts = append(c.VolumeMounts, corev1.VolumeMount{Name: v.Name, MountPath: workDir + "/" + v.Name, ReadOnly: true})
	}
	if t.Spec.TLSSecret != "" {
		c.Args = append(c.Args, "--tls-cert=tls/"+corev1.TLSCertKey, "--tls-key=tls/"+corev1.TLSPrivateKeyKey, "--tls-ca=tls/"+CAKey)
	}
	if role == Router {
		c.Resources = requesting(t.Spec.Router.Resources, 0)
		c.Env = withMemory(c.Env, c.Resources, 0)
		c.Lifecycle = &corev1.Lifecycle{PreStop: &corev1.LifecycleHandler{Sleep: &corev1.SleepAction{Seconds: routerLinger}}}
	} else {
		c.Resources = requesting(t.Spec.Cache.Resources, t.Spec.Cache.Size.Value())
		c.Env = withMemory(c.Env, c.Resources, t.Spec.Cache.Size.Value())
		c.Args = append(c.Args, fmt.Sprint("--cache=", t.Spec.Cache.Size.Value()))
	}
	return c
}

// env keeps the URLs, which hold passwords, out of the pod's own text.
func env(t *v1.Taograph) []corev1.EnvVar {
	url := func(secret v1.SecretName) *corev1.EnvVarSource {
		return &corev1.EnvVarSource{
			SecretKeyRef: &corev1.SecretKeySelector{LocalObjectReference: corev1.LocalObjectReference{Name: string(secret)}, Key: URLKey},
		}
	}
	vars := []corev1.EnvVar{
		{Name: "POD_NAME", ValueFrom: &corev1.EnvVarSource{FieldRef: field("metadata.name")}},
		{Name: "TAOGRAPH_STORE", ValueFrom: url(t.Spec.MySQLSecret)},
		{Name: "TAOGRAPH_REDIS", ValueFrom: url(t.Spec.RedisSecret)},
	}
	for _, v := range t.Spec.Env {
		if !slices.ContainsFunc(vars, func(own corev1.EnvVar) bool { return own.Name == v.Name }) {
			vars = append(vars, v)
		}
	}
	return vars
}

// field has the version that the API server would fill in, or each apply would count as a change.
func field(path string) *corev1.ObjectFieldSelector {
	return &corev1.ObjectFieldSelector{APIVersion: "v1", FieldPath: path}
}

func volumes(t *v1.Taograph) []corev1.Volume {
	zone := corev1.DownwardAPIVolumeFile{Path: "zone", FieldRef: field("metadata.labels['" + corev1.LabelTopologyZone + "']")}
	all := []corev1.Volume{
		{
			Name: "pod", VolumeSource: corev1.VolumeSource{
				DownwardAPI: &corev1.DownwardAPIVolumeSource{Items: []corev1.DownwardAPIVolumeFile{zone}},
			},
		},
	}
	add := func(name string, secret v1.SecretName) {
		if secret != "" {
			all = append(all, corev1.Volume{
				Name: name, VolumeSource: corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: string(secret)}},
			})
		}
	}
	add("mysql", t.Spec.MySQLSecret)
	add("redis", t.Spec.RedisSecret)
	add("key", t.Spec.KeySecret)
	add("tls", t.Spec.TLSSecret)
	return all
}

func probe(t *v1.Taograph, path string, period, failures int32) *corev1.Probe {
	get := &corev1.HTTPGetAction{Path: path, Port: intstr.FromInt32(HTTPPort), Scheme: corev1.URISchemeHTTP}
	if t.Spec.TLSSecret != "" {
		get.Scheme = corev1.URISchemeHTTPS
	}
	return &corev1.Probe{
		ProbeHandler: corev1.ProbeHandler{HTTPGet: get}, PeriodSeconds: period, FailureThreshold: failures, TimeoutSeconds: 3,
	}
}

// requesting adds the memory that a node with this cache needs, unless the spec has a figure.
func requesting(given corev1.ResourceRequirements, cache int64) corev1.ResourceRequirements {
	r := *given.DeepCopy()
	if r.Requests.Memory().IsZero() && r.Limits.Memory().IsZero() {
		if r.Requests == nil {
			r.Requests = corev1.ResourceList{}
		}
		r.Requests[corev1.ResourceMemory] = *resource.NewQuantity(baseMemory(cache), resource.BinarySI)
	}
	return r
}

// baseMemory is what a node with this cache needs before any large call.
func baseMemory(cache int64) int64 { return cache + cache/4 + 256<<20 }

// withMemory keeps the calls under way within a pod's limit, unless the spec has a figure for them. It is a variable and
// not a flag, which an older image would refuse.
func withMemory(env []corev1.EnvVar, r corev1.ResourceRequirements, cache int64) []corev1.EnvVar {
	const name, least = "TAOGRAPH_MEMORY", 64 << 20
	if r.Limits.Memory().IsZero() || slices.ContainsFunc(env, func(v corev1.EnvVar) bool { return v.Name == name }) {
		return env
	}
	spare := r.Limits.Memory().Value() - baseMemory(cache)
	return append(env, corev1.EnvVar{Name: name, Value: fmt.Sprint(max(spare/4*3, least))})
}

func tolerations(t *v1.Taograph) []corev1.Toleration {
	all := slices.Clone(t.Spec.Tolerations)
	for _, taint := range []string{corev1.TaintNodeNotReady, corev1.TaintNodeUnreachable} {
		if !slices.ContainsFunc(all, func(given corev1.Toleration) bool { return given.Key == taint }) {
			all = append(all, corev1.Toleration{
				Key: taint, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoExecute,
				TolerationSeconds: new(int64(lostHostSeconds)),
			})
		}
	}
	return all
}
