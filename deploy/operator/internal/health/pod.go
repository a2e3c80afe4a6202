package health

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// maxDetail bounds what a fault quotes of another program's words.
const maxDetail = 400

// checkPod goes by what Kubernetes says.
func (m *Member) checkPod() {
	if m.Pod == nil {
		m.Fault, m.Idle = "does not exist", true
		return
	}
	// A mesh may have added containers.
	var own corev1.ContainerStatus
	for _, c := range m.Pod.Status.ContainerStatuses {
		if c.Name == "taograph" {
			own = c
		}
	}
	m.Idle = own.Started == nil || !*own.Started
	ready, scheduled := condition(m.Pod, corev1.PodReady), condition(m.Pod, corev1.PodScheduled)
	switch waiting, last := own.State.Waiting, own.LastTerminationState.Terminated; {
	case m.Leaving():
		m.Fault = "is stopping"
	case ready.Status == corev1.ConditionTrue:
		m.ReadySince = ready.LastTransitionTime.Time
	case scheduled.Status == corev1.ConditionFalse:
		m.Fault = "has no host" + detail(scheduled.Message)
	case waiting != nil && last != nil && last.Message != "":
		lines := strings.Split(strings.TrimSpace(last.Message), "\n")
		m.Fault = "has failed" + detail(lines[len(lines)-1])
	case waiting != nil:
		m.Fault = "is in " + waiting.Reason + detail(waiting.Message)
	default:
		m.Fault = "is not ready"
	}
}

func condition(pod *corev1.Pod, kind corev1.PodConditionType) corev1.PodCondition {
	for _, c := range pod.Status.Conditions {
		if c.Type == kind {
			return c
		}
	}
	return corev1.PodCondition{}
}

func detail(text string) string {
	if text == "" {
		return ""
	}
	return ": " + strings.ToValidUTF8(text[:min(len(text), maxDetail)], "")
}
