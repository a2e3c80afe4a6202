package quota

import (
	"io"
	"strings"
	"testing"
	"time"

	"github.com/jonboulle/clockwork"
	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/internal/clock"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/tenant"
)

var read = Cost{Reads: 1}

func newMeter(q tenant.Quotas) (*Meter, *clockwork.FakeClock) {
	fake := clockwork.NewFakeClock()
	m := New("acme", fake)
	m.Set(tenant.Active, q)
	return m, fake
}

func TestABatchRunsAndItsTenantThenWaitsForTheRate(t *testing.T) {
	m, fake := newMeter(tenant.Quotas{ReadsPerSecond: 10, WritesPerSecond: 10})
	fake.Advance(time.Hour) // which earns no more than a second does
	require.NoError(t, m.Admit(Cost{Reads: 45}))
	require.ErrorContains(t, m.Admit(read), "quota of 10 reads a second: try again in 4s")
	require.NoError(t, m.Admit(Cost{Writes: 1}))

	fake.Advance(3500*time.Millisecond - 1)
	require.ErrorContains(t, m.Admit(read), "try again in 1s")
	fake.Advance(1)
	require.NoError(t, m.Admit(read))
	require.Equal(t, tenant.Usage{Reads: 46, Writes: 1, Refused: 2}, m.Usage())
}

func TestWorkOwedShutsATenantOutOnlyBriefly(t *testing.T) {
	m, fake := newMeter(tenant.Quotas{ReadsPerSecond: 10})
	m.Owe(Cost{Reads: 1e6})
	fake.Advance(maxOwed - 1)
	require.ErrorIs(t, m.Check(read), fault.Overloaded)
	fake.Advance(1)
	require.NoError(t, m.Check(read))
}

func TestOnlyANewRateForgivesDebt(t *testing.T) {
	m, _ := newMeter(tenant.Quotas{ReadsPerSecond: 10, WritesPerSecond: 10})
	m.Charge(Cost{Reads: 100, Writes: 100})
	m.Set(tenant.Active, tenant.Quotas{ReadsPerSecond: 11, WritesPerSecond: 10})
	require.NoError(t, m.Check(read))
	require.ErrorIs(t, m.Check(Cost{Writes: 1}), fault.Overloaded)
}

func TestAFullTenantMayStillReadAndDelete(t *testing.T) {
	m, _ := newMeter(tenant.Quotas{StoredBytes: 4})
	m.SetStored(3)
	require.NoError(t, m.Check(Cost{Writes: 1, Grows: true}))
	m.SetStored(4)
	require.ErrorIs(t, m.Check(Cost{Writes: 1, Grows: true}), fault.StorageFull)
	require.NoError(t, m.Check(Cost{Reads: 1, Writes: 1}))

	_, err := io.ReadAll(m.Upload(strings.NewReader("1234")))
	require.NoError(t, err)
	_, err = io.ReadAll(m.Upload(strings.NewReader("12345")))
	require.ErrorIs(t, err, fault.StorageFull)
}

func TestASuspendedTenantMayBeInspectedAndADeletedOneNot(t *testing.T) {
	m, _ := newMeter(tenant.Quotas{})
	m.Set(tenant.Suspended, tenant.Quotas{})
	require.ErrorIs(t, m.Check(read), fault.Forbidden)
	require.NoError(t, m.Check(Cost{Inspects: true}))
	m.Set(tenant.Deleting, tenant.Quotas{})
	require.ErrorIs(t, m.Check(Cost{Inspects: true}), fault.NotFound)
}

func BenchmarkAdmit(b *testing.B) {
	m := New("acme", clock.OrReal(nil))
	m.Set(tenant.Active, tenant.Quotas{ReadsPerSecond: 1e9})
	for b.Loop() {
		_ = m.Admit(read)
	}
}
