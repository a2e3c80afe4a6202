package quota

import (
	"io"
	"time"

	"github.com/taograph/taograph/internal/fault"
)

// Upload returns a reader of r that fails past the quota of stored bytes. A file waits on the disk that
// all tenants share, so it needs a bound before any of it is stored.
func (m *Meter) Upload(r io.Reader) io.Reader { return &upload{Reader: r, meter: m} }

type upload struct {
	io.Reader
	meter *Meter
	size  int64
}

func (u *upload) Read(b []byte) (int, error) {
	n, err := u.Reader.Read(b)
	u.size += int64(n)
	if limit := u.meter.Quotas().StoredBytes; limit > 0 && u.size > limit {
		return 0, fault.StorageFull.Refuse(fault.ByStorage, time.Minute,
			"the file alone is larger than the %d bytes that the tenant %s may store: have an operator raise that with taograph tenant set",
			limit, u.meter.name)
	}
	return n, err
}
