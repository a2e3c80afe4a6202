package loglimit

import (
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestRepeatedTroubleIsBoundedAndCounted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out strings.Builder
		log := Wrap(Wrap(slog.New(slog.NewTextHandler(&out, nil))))
		for i := range 1001 {
			if i == 1000 {
				time.Sleep(time.Second)
			}
			log.With("tenant", i).Error("the disk is full")
			log.Info("changed")
		}
		log.Warn("something else")

		assert.Equal(t, 11, strings.Count(out.String(), "the disk is full"))
		assert.Contains(t, out.String(), "tenant=1000 skipped=990")
		assert.Equal(t, 1001, strings.Count(out.String(), "changed"), "news is never dropped")
		assert.Contains(t, out.String(), "something else")
	})
}
