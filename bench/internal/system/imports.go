package system

import (
	"bytes"
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/taograph/taograph/bench/internal/gen"
	"github.com/taograph/taograph/bench/internal/proc"
	"github.com/taograph/taograph/tenant"
)

// Imported is what one run of the command line took.
type Imported struct {
	Wall    time.Duration
	PeakRSS int64
}

// OldTable puts the rows, each as (from, to, epoch seconds), in the table follows beside the store. It
// returns the URL of its database.
func (t *Taograph) OldTable(ctx context.Context, rows []string) (url string, err error) {
	_, err = t.admin.ExecContext(ctx,
		"CREATE TABLE follows (id BIGINT AUTO_INCREMENT PRIMARY KEY, a BIGINT UNSIGNED, b BIGINT UNSIGNED, t BIGINT, KEY (a, b))")
	for ; len(rows) > 0 && err == nil; rows = rows[min(len(rows), 5000):] {
		_, err = t.admin.ExecContext(ctx, "INSERT INTO follows (a, b, t) VALUES ("+strings.Join(rows[:min(len(rows), 5000)], "),(")+")")
	}
	return t.URL, err
}

// Import runs taograph import on the tenant that ctx names.
func (t *Taograph) Import(ctx context.Context, args ...string) (run Imported, err error) {
	cmd := exec.CommandContext(ctx, t.binary, append([]string{
		"import", "--server", t.process.grpc, "--tenant", tenant.From(ctx), "--type", edgeType, "--inverse", inverseType,
	}, args...)...)
	var output bytes.Buffer
	cmd.Env, cmd.Stdout, cmd.Stderr = []string{}, &output, &output
	began := time.Now()
	if err := cmd.Start(); err != nil {
		return run, err
	}
	run.PeakRSS, err = proc.Group{cmd.Process.Pid}.PeakRSS(cmd.Wait)
	run.Wall = time.Since(began)
	if err != nil {
		return run, fmt.Errorf("import %s: %w: %s", args[0], err, &output)
	}
	return run, nil
}

// ImportApart is Import into a new tenant. It checks that this then holds so many edges, and deletes it.
func (t *Taograph) ImportApart(ctx context.Context, edges int64, args ...string) (run Imported, err error) {
	const name = "imported"
	if _, err := t.client.TenantCreate(ctx, tenant.Spec{Name: name}); err != nil {
		return run, err
	}
	if run, err = t.Import(tenant.With(ctx, name), args...); err != nil {
		return run, err
	}
	if err := t.Audit(tenant.With(ctx, name), edges); err != nil {
		return run, fmt.Errorf("after import %s: %w", args[0], err)
	}
	return run, t.client.TenantDelete(ctx, name)
}

// Bulk implements [Store]. It writes the edges to a file beside the binary, for taograph import edges.
func (t *Taograph) Bulk(edges []gen.Edge) (load func(context.Context) error, err error) {
	records := [][]string{{"from", "to", "time", "props"}}
	for _, e := range edges {
		records = append(records, []string{formatID(e.From), formatID(e.Peer), formatID(e.Time), e.Data})
	}
	var text bytes.Buffer
	file := t.binary + ".csv"
	return func(ctx context.Context) error {
		_, err := t.Import(ctx, "edges", file, "--columns", "from,to,time,props", "--time-unit", "us")
		return err
	}, errors.Join(csv.NewWriter(&text).WriteAll(records), os.WriteFile(file, text.Bytes(), 0o600))
}
