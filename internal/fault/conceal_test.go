package fault

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOnlyRevealShowsWhatIsConcealed(t *testing.T) {
	err := fmt.Errorf("write: %w", Unavailable.Conceal(Forbidden.New("app@db1 is denied"), "the login failed"))
	assert.EqualError(t, err, "write: the login failed")
	assert.Equal(t, Unavailable, CodeOf(err))
	assert.NotErrorIs(t, err, Forbidden)

	assert.EqualError(t, Reveal(err), "write: app@db1 is denied")
	assert.Equal(t, Forbidden, CodeOf(Reveal(err)))
	assert.Equal(t, OutcomeUnknown, CodeOf(Reveal(OutcomeUnknown.Errorf("unfinished: %w", err))))
	assert.NoError(t, Reveal(nil))
}
