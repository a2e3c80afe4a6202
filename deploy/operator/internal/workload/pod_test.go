package workload

import (
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

func TestTheMemoryForCallsFitsThePodsLimit(t *testing.T) {
	limit := func(size string) corev1.ResourceRequirements {
		return corev1.ResourceRequirements{Limits: corev1.ResourceList{corev1.ResourceMemory: resource.MustParse(size)}}
	}
	memory := func(bytes string) []corev1.EnvVar { return []corev1.EnvVar{{Name: "TAOGRAPH_MEMORY", Value: bytes}} }
	assert.Empty(t, withMemory(nil, corev1.ResourceRequirements{}, 0))
	assert.Equal(t, memory("402653184"), withMemory(nil, limit("2Gi"), 1<<30))
	assert.Equal(t, memory("67108864"), withMemory(nil, limit("128Mi"), 0))
	assert.Equal(t, memory("2GiB"), withMemory(memory("2GiB"), limit("1Gi"), 0))
}
