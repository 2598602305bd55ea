package browser_test

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"github.com/draftgate/draftgate/scenarios/rig"
)

var screenshots = flag.String("screenshots", "", "a folder for pictures of each page")

func TestMain(m *testing.M) { rig.Main(m) }

// tab is a page of a browser. Its test fails on any error that the page logs, which
// includes each violation of the content security policy.
type tab struct {
	*testing.T
	ctx context.Context

	mu sync.Mutex
	// logged has the errors, and expected what some of them may contain.
	logged, expected []string
}

// newTab starts a browser of the test's own, so that tests share no storage.
func newTab(t *testing.T) *tab {
	t.Helper()
	var path string
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome"} {
		if path == "" {
			path, _ = exec.LookPath(name)
		}
	}
	if path == "" && os.Getenv("CI") != "" {
		t.Fatal("chromium is not on PATH")
	} else if path == "" {
		t.Skip("skipped: chromium is not on PATH")
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.DisableGPU, chromedp.WindowSize(1280, 800),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("disable-background-networking", true), chromedp.Flag("disable-sync", true))
	browser, stop := chromedp.NewExecAllocator(context.Background(), options...)
	t.Cleanup(stop)
	return openTab(browser, t)
}

func openTab(parent context.Context, t *testing.T) *tab {
	t.Helper()
	ctx, closeTab := chromedp.NewContext(parent)
	p := &tab{T: t, ctx: ctx}
	var listening sync.WaitGroup
	t.Cleanup(func() {
		closeTab()
		listening.Wait()
		for _, text := range p.logged {
			if !slices.ContainsFunc(p.expected, func(part string) bool { return strings.Contains(text, part) }) {
				t.Errorf("the page logged: %s", text)
			}
		}
	})
	rig.Check(t, chromedp.Do(ctx))
	messages := chromedp.Console(ctx)
	listening.Go(func() {
		for m, err := range messages {
			if err == nil && (m.IsException() || m.Type == "error") {
				p.mu.Lock()
				p.logged = append(p.logged, m.Text+" "+m.URL)
				p.mu.Unlock()
			}
		}
	})
	return p
}

// expect allows errors that contain a text, such as the status of a request that is meant to be refused.
func (p *tab) expect(parts ...string) { p.expected = append(p.expected, parts...) }

func (p *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	p.Helper()
	ctx, cancel := context.WithTimeout(p.ctx, rig.Patience)
	defer cancel()
	rig.Check(p, chromedp.Do(ctx, steps...))
}

func (p *tab) try(script string) (string, error) {
	ctx, cancel := context.WithTimeout(p.ctx, rig.Patience)
	defer cancel()
	return chromedp.Run(ctx, chromedp.Evaluate[string]("(async () => String(await ("+script+")))()", chromedp.EvalAwaitPromise))
}

// eval returns the value of an expression, as a string.
func (p *tab) eval(script string) string {
	p.Helper()
	value, err := p.try(script)
	rig.Check(p, err)
	return value
}

// until waits for an expression to be true, across any reload.
func (p *tab) until(script string) {
	p.Helper()
	err := rig.Eventually(func() error {
		value, err := p.try(script)
		if err == nil && value != "true" {
			err = fmt.Errorf("it is %s", value)
		}
		return err
	})
	if err != nil {
		p.Fatalf("%s: %v\nThe page says:\n%s", script, err, p.eval("document.body.innerText"))
	}
}

// find is an expression for the first element that is shown, fits a selector and has a text.
func find(selector, text string) string {
	return fmt.Sprintf("[...document.querySelectorAll(%s)].find(e => e.checkVisibility() && e.textContent.includes(%s))", rig.Quote(selector), rig.Quote(text))
}

func (p *tab) sees(selector, text string) { p.Helper(); p.until("!!" + find(selector, text)) }

func (p *tab) lacks(selector, text string) { p.Helper(); p.until("!" + find(selector, text)) }

func (p *tab) focus(selector, text string) {
	p.Helper()
	p.until("(e => (e.focus(), e === document.activeElement))(" + find(selector, text) + ")")
}

// press works a link or a button by the keyboard.
func (p *tab) press(selector, text string) {
	p.Helper()
	p.focus(selector, text)
	p.do(chromedp.KeyEvent("\r"))
}

// enter replaces what a field has.
func (p *tab) enter(selector, value string) {
	p.Helper()
	p.focus(selector, "")
	p.eval(`(e => { e.value = ` + rig.Quote(value) + `; e.dispatchEvent(new Event("input", {bubbles: true})) })(document.activeElement)`)
}

func (p *tab) visit(url string) { p.Helper(); p.do(chromedp.Navigate(url)) }

// look checks that the page fits a phone, and takes its pictures if they are wanted.
func (p *tab) look(name string) {
	p.Helper()
	for _, size := range [][2]int64{{375, 700}, {1280, 720}} {
		p.do(chromedp.EmulateViewport(size[0], size[1]))
		if p.eval("document.documentElement.scrollWidth > innerWidth") == "true" {
			p.Errorf("%s is wider than %d pixels", name, size[0])
		}
		if *screenshots == "" {
			continue
		}
		for _, scheme := range []string{"dark", "light"} {
			_, err := chromedp.Call(p.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}})
			rig.Check(p, err)
			picture, err := chromedp.Run(p.ctx, chromedp.FullScreenshot(100))
			rig.Check(p, err)
			rig.Check(p, os.WriteFile(filepath.Join(*screenshots, fmt.Sprintf("%s-%d-%s.png", name, size[0], scheme)), picture, 0o600))
		}
	}
}
