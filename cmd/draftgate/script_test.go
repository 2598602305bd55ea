package main

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"golang.org/x/text/encoding/unicode"

	"github.com/draftgate/draftgate/scenarios/samples"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"draftgate": main})
}

// TestScripts runs testdata/*.txtar. Each script finds the samples in its folder,
// and has these commands beside testscript's own:
//
//	serve [FLAG…]         start `draftgate serve` on free ports as "server", and set DRAFTGATE_URL
//	start NAME ARG…       start draftgate with a pipe for its standard input
//	write NAME FILE       write to that pipe
//	await NAME PATTERN    wait until its standard output matches
//	finish NAME HOW CODE  wait for it to exit with CODE, after HOW: eof, INT, TERM or alone
//	resave FORM FROM TO   save a file as crlf, bom or utf16
//	tamper OLD NEW        send requests through a proxy that rewrites a pattern in the answers
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata", RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Values[processes{}] = map[string]*process{}
			env.Setenv("GORACE", "atexit_sleep_ms=0")
			for name, text := range map[string]string{"whole.sse": samples.Whole, "cut.sse": samples.Cut, "events.ndjson": samples.Events} {
				if err := os.WriteFile(filepath.Join(env.WorkDir, name), []byte(text), 0o600); err != nil {
					return err
				}
			}
			env.Values[environment{}] = env.Vars
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"serve": serve, "start": start, "write": write, "await": await, "finish": finish, "resave": resave, "tamper": tamper,
		},
	})
}

type (
	processes   struct{}
	environment struct{}
)

type process struct {
	cmd    *exec.Cmd
	stdin  io.WriteCloser
	exited chan struct{}
}

func running(ts *testscript.TestScript) map[string]*process {
	return ts.Value(processes{}).(map[string]*process)
}

// patience only keeps a broken test from hanging. It is below every timeout of the server.
const patience = 20 * time.Second

func serve(ts *testscript.TestScript, _ bool, args []string) {
	start(ts, false, append([]string{"server", "serve", "--listen=127.0.0.1:0", "--nats-listen=127.0.0.1:0"}, args...))
	await(ts, false, []string{"server", `key +in`})
	ts.Setenv("SERVER", regexp.MustCompile(`HTTP  (\S+)`).FindStringSubmatch(ts.ReadFile("server.out"))[1])
	ts.Setenv("DRAFTGATE_URL", ts.Getenv("SERVER"))
}

func start(ts *testscript.TestScript, _ bool, args []string) {
	cmd := exec.Command("draftgate", args[1:]...)
	cmd.Dir = ts.MkAbs(".")
	cmd.Env = append(cmd.Env, ts.Value(environment{}).([]string)...)
	cmd.Env = append(cmd.Env, "DRAFTGATE_URL="+ts.Getenv("DRAFTGATE_URL"), tokenVariable+"="+ts.Getenv(tokenVariable))
	create := func(name string) *os.File {
		f, err := os.Create(ts.MkAbs(name))
		ts.Check(err)
		ts.Defer(func() { f.Close() })
		return f
	}
	cmd.Stdout, cmd.Stderr = create(args[0]+".out"), create(args[0]+".err")
	stdin, err := cmd.StdinPipe()
	ts.Check(err)
	ts.Check(cmd.Start())
	p := &process{cmd, stdin, make(chan struct{})}
	go func() { _ = cmd.Wait(); close(p.exited) }() // finish looks at the status
	running(ts)[args[0]] = p
	ts.Defer(func() { _ = cmd.Process.Kill(); <-p.exited })
}

func write(ts *testscript.TestScript, _ bool, args []string) {
	_, err := io.WriteString(running(ts)[args[0]].stdin, ts.ReadFile(args[1]))
	ts.Check(err)
}

func await(ts *testscript.TestScript, _ bool, args []string) {
	pattern := regexp.MustCompile(args[1])
	for begun := time.Now(); !pattern.MatchString(ts.ReadFile(args[0] + ".out")); time.Sleep(5 * time.Millisecond) {
		if time.Since(begun) > patience {
			ts.Fatalf("no match in:\n%s%s", ts.ReadFile(args[0]+".out"), ts.ReadFile(args[0]+".err"))
		}
	}
}

func finish(ts *testscript.TestScript, _ bool, args []string) {
	p := running(ts)[args[0]]
	if signal, ok := map[string]os.Signal{"INT": os.Interrupt, "TERM": syscall.SIGTERM}[args[1]]; ok {
		ts.Check(p.cmd.Process.Signal(signal))
	} else if args[1] == "eof" {
		ts.Check(p.stdin.Close())
	}
	select {
	case <-p.exited:
	case <-time.After(patience):
		ts.Fatalf("%s does not exit", args[0])
	}
	_, _ = io.WriteString(ts.Stdout(), ts.ReadFile(args[0]+".out"))
	_, _ = io.WriteString(ts.Stderr(), ts.ReadFile(args[0]+".err"))
	if code := strconv.Itoa(p.cmd.ProcessState.ExitCode()); code != args[2] {
		ts.Fatalf("%s exited with %s", args[0], code)
	}
}

func resave(ts *testscript.TestScript, _ bool, args []string) {
	text := strings.ReplaceAll("\n"+ts.ReadFile(args[1])+"\n", "\n", "\r\n")
	var err error
	switch args[0] {
	case "bom":
		text = "\ufeff" + text
	case "utf16":
		text, err = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	}
	ts.Check(err)
	ts.Check(os.WriteFile(ts.MkAbs(args[2]), []byte(text), 0o600))
}

func tamper(ts *testscript.TestScript, _ bool, args []string) {
	server, err := url.Parse(ts.Getenv("SERVER"))
	ts.Check(err)
	proxy := httputil.NewSingleHostReverseProxy(server)
	proxy.ModifyResponse = func(resp *http.Response) error {
		defer resp.Body.Close()
		body, err := io.ReadAll(resp.Body)
		resp.Body = io.NopCloser(bytes.NewReader(regexp.MustCompile(args[0]).ReplaceAll(body, []byte(args[1]))))
		resp.Header.Del("Content-Length")
		return err
	}
	front := httptest.NewServer(proxy)
	ts.Defer(front.Close)
	ts.Setenv("DRAFTGATE_URL", front.URL)
}
