package chaos

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// waitTimeout bounds every wait. Nothing here asserts a speed.
const waitTimeout = 2 * time.Minute

// eventually tries until there is no error. It does so on the test's goroutine, so try may fail the test.
func eventually(t *testing.T, what string, try func() error) {
	t.Helper()
	for start := time.Now(); ; time.Sleep(50 * time.Millisecond) {
		err := try()
		if err == nil {
			return
		}
		if time.Since(start) > waitTimeout {
			t.Fatalf("waited %v until %s: %v", waitTimeout, what, err)
		}
	}
}

func unless(holds bool, format string, args ...any) error {
	if holds {
		return nil
	}
	return fmt.Errorf(format, args...)
}

func must[T any](v T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		require.NoError(t, err)
		return v
	}
}
