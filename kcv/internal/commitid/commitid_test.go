package commitid

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAFullSeriesGivesWayToAnother(t *testing.T) {
	var s Series
	first := s.Next()
	assert.NotZero(t, SeriesOf(first))
	assert.Equal(t, SeriesOf(first), SeriesOf(s.Next()))
	s.last = first | countMask
	assert.NotEqual(t, SeriesOf(first), SeriesOf(s.Next()))
	assert.Zero(t, SeriesOf(0x1234_5678_9abc_def0))
}

func TestOnlyWhatIsOnRecordCanBeLost(t *testing.T) {
	s := Span{}.Extend(0, 4).Extend(5, 9)
	assert.True(t, s.Lost(3, 2))
	assert.False(t, s.Lost(3, 3))
	assert.False(t, s.Lost(10, 2))
	assert.False(t, s.Extend(20, 29).Lost(15, 2), "records 10 to 19 were trimmed unrecorded")
}
