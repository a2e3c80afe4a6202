package rollout

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/taograph/taograph/deploy/operator/internal/api/v1"
	"github.com/taograph/taograph/deploy/operator/internal/health"
	"github.com/taograph/taograph/deploy/operator/internal/workload"
)

var readyBy = time.Unix(1000, 0)

// parse reads pods such as c0:old,leads and r1, and the words problem and refused.
func parse(text string) *health.Report {
	r := &health.Report{KeyRefused: strings.Contains(text, "refused")}
	for word := range strings.FieldsSeq(text) {
		if word == "problem" || word == "refused" {
			r.Problems = append(r.Problems, word)
			continue
		}
		has := func(mark string) bool { return strings.Contains(word, mark) }
		m := &health.Member{Name: word[:2], Role: workload.Cache, Pod: &corev1.Pod{}, Outdated: has("old"), Idle: has("idle"), Tenants: strings.Count(word, "leads")}
		if word[0] == 'r' {
			m.Role = workload.Router
		}
		m.Adrift = has("adrift")
		if m.Adrift || has("sick") || has("idle") || has("leaving") {
			m.Fault = "has a fault"
		}
		if has("leaving") {
			m.Pod.DeletionTimestamp = &metav1.Time{}
		}
		if has("fresh") {
			m.ReadySince = readyBy.Add(time.Second)
		}
		r.Members = append(r.Members, m)
	}
	return r
}

// resource wants one router and two cache nodes, and has been healthy or not since a time.
func resource(healthy metav1.ConditionStatus, since time.Time) *v1.Taograph {
	return &v1.Taograph{
		Spec:   v1.Spec{Router: v1.Router{Replicas: 1}, Cache: v1.Cache{Replicas: 2}},
		Status: v1.Status{Conditions: []metav1.Condition{{Type: v1.Healthy, Status: healthy, LastTransitionTime: metav1.NewTime(since)}}},
	}
}

func TestABriefFaultDoesNotChangeTheOrder(t *testing.T) {
	report := parse("c0:old c1:old r0:old,sick")
	assert.Nil(t, Next(resource(metav1.ConditionTrue, readyBy), report, readyBy).Stop)
	assert.Nil(t, Next(resource(metav1.ConditionFalse, readyBy.Add(time.Second)), report, readyBy).Stop)
	assert.Same(t, report.Members[2], Next(resource(metav1.ConditionFalse, readyBy), report, readyBy).Stop)
}

func TestNext(t *testing.T) {
	want := resource(metav1.ConditionFalse, readyBy)
	for state, next := range map[string]string{
		"c0 c1 r0":      "",
		"c0:sick c1 r0": "",

		"c0:old,leads c1:old r0:old":             "Upgrading c1",
		"c0:old,leads,leads c1:old,leads r0:old": "Upgrading c1",
		"c0:old,leads c1 r0:old":                 "Upgrading c0",
		"c0 c1 r0:old":                           "Upgrading r0",
		"c0:old c1:fresh r0:old":                 "Upgrading",
		"c0:old c1:old,leaving r0:old":           "Upgrading",
		"c0:old c1:idle r0:old":                  "Upgrading",
		"c0:old c1:old r0:old problem":           "Upgrading",
		"c0:old,sick c1:old,sick r0:old":         "Upgrading", // MySQL is down, and their caches are all there is
		"c0:old c1:old,sick r0:old problem":      "Upgrading c1",
		"c0:old,leads,sick c1:fresh r0:old":      "Upgrading",
		"c0:old,sick c1:old,idle r0:old":         "Upgrading c1",
		"c0:old c1:old r0:old refused":           "Upgrading r0",
		"c0:old c1:old r0 refused":               "Upgrading",

		"c0:old,adrift c1:fresh r0:old,adrift problem":      "Upgrading c0", // the new release has upgraded the store
		"c0:fresh c1:fresh r0:old,adrift problem":           "Upgrading r0",
		"c0:old,adrift c1:adrift r0:old,adrift problem":     "Upgrading", // MySQL is down
		"c0:old,adrift c1:old,adrift r0:old,adrift problem": "Upgrading",

		"c0:old c1:old c2:old c3:old r0:old r1:old": "Scaling c3",
		"c0 c1 r0 r1":                 "Scaling r1",
		"c0 c1 c2 c3:leaving r0":      "Scaling",
		"c0:sick c1 c2 r0":            "Scaling",
		"c0 c1 c2 r0 problem":         "Scaling",
		"c0 c1 c2:sick c3 r0 problem": "Scaling c3",
		"c0:sick c1 c2:idle r0":       "Scaling c2",
		"c0:old,idle c1 c2 r0":        "Upgrading c0",
	} {
		step := Next(want, parse(state), readyBy)
		got := string(step.Work)
		if step.Stop != nil {
			got += " " + step.Stop.Name
		}
		assert.Equal(t, next, got, state)
	}
}
