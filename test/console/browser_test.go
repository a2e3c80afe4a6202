package console_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/test/localdb"
)

var stopBrowser = func() {}

func TestMain(m *testing.M) {
	code := m.Run()
	stopBrowser()
	os.Exit(code)
}

// browser returns the one Chromium that all the tests share.
func browser(t *testing.T) context.Context {
	t.Helper()
	if _, err := findBrowser(); err != nil {
		if os.Getenv("CI") != "" {
			t.Fatalf("CI may not skip this test: %v", err)
		}
		fmt.Fprintf(os.Stderr, "SKIPPED %s: %v\n", t.Name(), err)
		t.Skip(err)
	}
	ctx, err := startBrowser()
	require.NoError(t, err)
	return ctx
}

var findBrowser = sync.OnceValues(func() (string, error) {
	switch named := os.Getenv("TAOGRAPH_TEST_CHROMIUM"); named {
	case "":
	case "off":
		return "", errors.New("TAOGRAPH_TEST_CHROMIUM is off; unset it to test the console in a browser")
	default:
		return named, nil
	}
	if path, err := exec.LookPath("chromium"); err == nil && exec.Command(path, "--version").Run() == nil {
		return path, nil
	}
	root, err := localdb.Root()
	if err != nil {
		return "", fmt.Errorf("chromium is not on PATH, and %w", err)
	}
	if out, err := exec.Command(filepath.Join(root, "scripts", "install-tools.sh"), "chromium").CombinedOutput(); err != nil {
		return "", fmt.Errorf("scripts/install-tools.sh chromium: %w\n%s", err, out)
	}
	return filepath.Join(root, ".tools", "bin", "chromium"), nil
})

var startBrowser = sync.OnceValues(func() (context.Context, error) {
	path, _ := findBrowser()
	// chromedp adds --no-sandbox, for root alone.
	ctx, stopProcess := chromedp.NewExecAllocator(context.Background(), append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(path), chromedp.DisableGPU, chromedp.WindowSize(1360, 900), chromedp.StartTimeout(waitTimeout), chromedp.Env("TZ=UTC"),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
		chromedp.Flag("force-prefers-reduced-motion", true), // so that nothing moves from under a click
	)...)
	ctx, _ = chromedp.NewContext(ctx)
	stopBrowser = func() {
		_ = chromedp.Cancel(ctx) // if it does not close by itself, the next line kills it
		stopProcess()
	}
	return ctx, chromedp.Do(ctx)
})
