package manual

import (
	"context"
	_ "embed" // the prelude
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/draftgate/draftgate/adapters/dialect"
	"github.com/draftgate/draftgate/scenarios/gateway/mock"
	"github.com/draftgate/draftgate/scenarios/rig"
)

//go:embed prelude.bash
var prelude string

const defaultURL = "http://127.0.0.1:8750"

var (
	address = regexp.MustCompile(`\w+://[^/\s"']+`)
	prints  = regexp.MustCompile(`(?m)# → (.+)$`)
)

func TestShellBlocksRun(t *testing.T) {
	t.Parallel()
	eachOfTheManual(t, func(t *testing.T, p *page) {
		t.Parallel()
		if err := p.run(t); err != nil {
			t.Error(err)
		}
	})
}

func (p *page) run(t *testing.T) error {
	blocks := slices.DeleteFunc(slices.Clone(p.shell), func(b block) bool { return b.notRun })
	if len(blocks) == 0 {
		return nil
	}
	// The script has the page's line numbers, and keeps each block's output apart.
	script, out := "", t.TempDir()
	for _, b := range blocks {
		for _, url := range address.FindAllString(b.text, -1) {
			if url != defaultURL {
				return fmt.Errorf("%s:%d: a block that names %s must be marked as not run", p.name, b.line, url)
			}
		}
		script += strings.Repeat("\n", b.line-1-strings.Count(script, "\n")) + fmt.Sprintf("{\n%s} >\"$TMPDIR/%d\"\n", b.text, b.line)
	}
	if err := p.bash(t, script, out); err != nil {
		return err
	}
	for _, b := range blocks {
		printed, err := os.ReadFile(filepath.Join(out, strconv.Itoa(b.line)))
		rig.Check(t, err)
		for _, want := range prints.FindAllStringSubmatch(b.text, -1) {
			if !strings.Contains(string(printed), want[1]) {
				return fmt.Errorf("%s:%d: the block does not print %s, but:\n%s", p.name, b.line, want[1], printed)
			}
		}
	}
	return nil
}

func (p *page) bash(t *testing.T, script, tmp string) error {
	need(t, "bash")
	for _, tool := range []string{"curl", "jq"} {
		if strings.Contains(script, tool+" ") {
			need(t, tool)
		}
	}
	s := serve(t)
	file := filepath.Join(tmp, filepath.Base(p.name))
	rig.Check(t, os.WriteFile(file, []byte(strings.ReplaceAll(script, defaultURL, s.URL)), 0o600))

	path := filepath.Dir(binary(t)) + string(os.PathListSeparator) + os.Getenv("PATH")
	ctx, cancel := context.WithTimeout(t.Context(), 4*rig.Patience)
	defer cancel()
	cmd := exec.CommandContext(ctx, "bash", "-c", prelude+`source "$0"`, file)
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(syscall.SIGTERM) }, rig.Patience
	cmd.Dir = p.folder(t, s)
	cmd.Env = []string{"PATH=" + path, "HOME=" + tmp, "TMPDIR=" + tmp, "DRAFTGATE_URL=" + s.URL, "KEY=" + s.Token}
	for name, value := range p.secrets() {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	if complaints, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", p.name, err, complaints)
	}
	return nil
}

func serve(t *testing.T) *rig.Server {
	provider := mock.Start()
	t.Cleanup(provider.Close)
	answer := mock.Answer{Text: []string{"Hello", " there."}}.In(dialect.OpenAIChat, true)
	provider.Add(slices.Repeat([]mock.Response{{Body: answer}}, 8)...)
	upstreams, err := mock.Config(t.TempDir(), provider)
	rig.Check(t, err)
	s := rig.Node(t, upstreams)
	s.Must(t, "POST", "/v1/generations/g1/events", rig.Lines(rig.Answer(`{"principal":"u7"}`, "Hello")...))
	return s
}

// folder makes the place where the page's reader stands.
func (p *page) folder(t *testing.T, s *rig.Server) string {
	dir := t.TempDir()
	rig.Check(t, os.Symlink(s.Data, filepath.Join(dir, "draftgate-data")))
	rig.Check(t, os.CopyFS(filepath.Join(dir, "scenarios", "samples"), os.DirFS("../samples")))
	if len(p.yaml) > 0 {
		rig.Check(t, os.WriteFile(filepath.Join(dir, "draftgate.yaml"), []byte(p.yaml[0].text), 0o600))
	}
	return dir
}

// need skips a test for want of a program, except under CI.
func need(t *testing.T, program string) {
	if _, err := exec.LookPath(program); err != nil && os.Getenv("CI") != "" {
		t.Fatal(err)
	} else if err != nil {
		t.Skip(err)
	}
}
