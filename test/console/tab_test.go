package console_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// waitTimeout is spent only by a test that fails.
const waitTimeout = time.Minute

// tab uses the console as a person would. Its test fails if the page throws, logs an error, breaks its
// security policy or asks for anything from another server.
type tab struct {
	t   *testing.T
	ctx context.Context

	mu       sync.Mutex
	requests []string
	faults   []string
	received int64 // bytes, of files too
}

func (s *site) open(hash string) *tab {
	s.t.Helper()
	ctx, closeTab := chromedp.NewContext(browser(s.t))
	b := &tab{t: s.t, ctx: ctx}
	s.t.Cleanup(func() {
		closeTab()
		b.mu.Lock()
		defer b.mu.Unlock()
		assert.Empty(s.t, b.faults)
		for _, url := range b.requests {
			assert.True(s.t, strings.HasPrefix(url, s.url), "a request left the server: %s", url)
		}
	})
	require.NoError(s.t, chromedp.Listen(ctx, b.record))
	b.do(chromedp.Navigate(s.url + hash))
	return b
}

func (b *tab) record(event any) {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch e := event.(type) {
	case *network.EventRequestWillBeSent:
		b.requests = append(b.requests, e.Request.URL)
	case *network.EventDataReceived:
		b.received += e.DataLength
	case *runtime.EventExceptionThrown:
		b.faults = append(b.faults, (&chromedp.ExceptionError{ExceptionDetails: e.ExceptionDetails}).Error())
	case *runtime.EventConsoleAPICalled:
		b.faults = append(b.faults, fmt.Sprint("console.", e.Type, ": ", e.Args[0].Description, string(e.Args[0].Value)))
	case *log.EventEntryAdded:
		// The browser logs every call that is refused. The page has to show those, which is tested.
		isCall := strings.Contains(e.Entry.URL, "/v1/") || strings.Contains(e.Entry.URL, "/console/session") || strings.Contains(e.Entry.URL, "/console/load?")
		if e.Entry.Level != "verbose" && (e.Entry.Source != "network" || !isCall) {
			b.faults = append(b.faults, e.Entry.Text+" "+e.Entry.URL)
		}
	}
}

// asked counts the requests whose URL holds this text.
func (b *tab) asked(text string) (n int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, url := range b.requests {
		if strings.Contains(url, text) {
			n++
		}
	}
	return n
}

// fetched returns the bytes that have come since it was last called.
func (b *tab) fetched() (n int64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	n, b.received = b.received, 0
	return n
}

func (b *tab) do(actions ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, waitTimeout)
	defer cancel()
	require.NoError(b.t, chromedp.Do(ctx, actions...))
}

// eval calls a JavaScript function in the page, and awaits it.
func eval[T any](b *tab, function string, args ...any) T {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, waitTimeout)
	defer cancel()
	list, err := json.Marshal(args)
	require.NoError(b.t, err)
	result, err := chromedp.Run(ctx, chromedp.Evaluate[T](fmt.Sprintf("(%s)(...%s)", function, list), chromedp.EvalAwaitPromise))
	require.NoError(b.t, err)
	return result
}

// until waits for check to return no complaint.
func (b *tab) until(check func() (complaint string)) {
	b.t.Helper()
	for start := time.Now(); ; time.Sleep(15 * time.Millisecond) {
		complaint := check()
		if complaint == "" {
			return
		}
		if time.Since(start) > waitTimeout {
			b.t.Fatalf("%s\nThe page shows:\n%s", complaint, eval[string](b, `() => location.hash + '\n' + document.body.innerText`))
		}
	}
}

func (b *tab) texts(selector string) []string {
	b.t.Helper()
	return eval[[]string](b, `(s) => [...document.querySelectorAll(s)].filter((e) => e.checkVisibility()).map((e) => e.textContent)`, selector)
}

func (b *tab) expect(selector, wanted string, ok func(texts []string) bool) {
	b.t.Helper()
	b.until(func() string {
		if got := b.texts(selector); !ok(got) {
			return fmt.Sprintf("%s has %q, want %s", selector, got, wanted)
		}
		return ""
	})
}

// shows waits until the selector's visible elements have just these texts, in order.
func (b *tab) shows(selector string, want ...string) {
	b.t.Helper()
	b.expect(selector, fmt.Sprintf("%q", want), func(got []string) bool { return slices.Equal(got, want) })
}

// draws is shows in any order.
func (b *tab) draws(selector string, want ...string) {
	b.t.Helper()
	slices.Sort(want)
	b.expect(selector, fmt.Sprintf("%q", want), func(got []string) bool { slices.Sort(got); return slices.Equal(got, want) })
}

// says waits until each text is part of one of the selector's elements.
func (b *tab) says(selector string, parts ...string) {
	b.t.Helper()
	for _, part := range parts {
		b.expect(selector, fmt.Sprintf("%q among them", part), func(got []string) bool { return strings.Contains(strings.Join(got, "\x00"), part) })
	}
}

// awaitIdle waits until nothing is loading.
func (b *tab) awaitIdle() {
	b.t.Helper()
	b.shows("[aria-busy]")
}

// click uses the mouse on the first element that holds the text, once the page is still and nothing covers it.
func (b *tab) click(selector, text string) {
	b.t.Helper()
	var at []float64
	b.until(func() string {
		at = eval[[]float64](b, `async (selector, text) => {
			const place = () => {
				const e = [...document.querySelectorAll(selector)].find((e) => e.textContent.includes(text));
				if (!e || document.querySelector('[aria-busy]')) return [];
				e.scrollIntoView({ block: 'nearest' });
				const { x, y, width, height } = e.getClientRects()[0];
				const at = [x + width / 2, y + height / 2];
				return e.contains(document.elementFromPoint(...at)) ? at : [];
			};
			const first = place();
			await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
			return String(place()) === String(first) ? first : [];
		}`, selector, text)
		if len(at) == 0 {
			return fmt.Sprintf("there is no %s with %q to click", selector, text)
		}
		return ""
	})
	b.do(chromedp.MouseClickXY(at[0], at[1]))
}

// enter types over the text of an input.
func (b *tab) enter(selector, keys string) {
	b.t.Helper()
	b.click(selector, "")
	eval[bool](b, `() => !document.activeElement.select()`)
	b.do(chromedp.KeyEvent(keys))
}

func (b *tab) choose(label, value string) {
	b.t.Helper()
	b.until(func() string {
		if eval[bool](b, `(label, value) => {
			const e = document.querySelector('select[aria-label="' + label + '"]');
			return e !== null && (e.value = value, e.value === value) && e.dispatchEvent(new Event('change'));
		}`, label, value) {
			return ""
		}
		return fmt.Sprintf("%s offers no %q", label, value)
	})
}

func (b *tab) visit(hash string) { eval[string](b, `(hash) => (location.hash = hash)`, hash) }
func (b *tab) back()             { eval[bool](b, `() => !history.back()`) }
func (b *tab) hash() string      { return eval[string](b, `() => location.hash`) }

func (b *tab) elements() int { return eval[int](b, `() => document.querySelectorAll('*').length`) }
