// Package demo is what `draftgate serve --demo` adds to a real server: a scripted
// model and a mock bank on loopback, a policy, and a chat page.
//
// The page's backend stands where an application would. It holds a key, calls the
// gateway, and gives the browser only a view token.
package demo

import (
	"context"
	"crypto/rand"
	_ "embed" // the configuration
	"errors"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"time"

	"github.com/draftgate/draftgate/scenarios/bank"
)

//go:embed draftgate.yaml
var configTemplate string

// Demo is the running mocks, and a temporary folder with their configuration.
type Demo struct {
	// Config is the file that the server must load. Data is a data folder that Close removes.
	Config, Data string

	dir, token string
	bank       *bank.Bank
	mocks      *http.Server
	// life bounds the answers, which outlast the request that asked for them.
	life    context.Context
	stop    context.CancelFunc
	running sync.WaitGroup
}

// Start starts the model and the bank. The caller must Close the demo.
func Start() (*Demo, error) {
	dir, err := os.MkdirTemp("", "draftgate-demo-")
	if err != nil {
		return nil, err
	}
	d := &Demo{Config: filepath.Join(dir, "draftgate.yaml"), Data: filepath.Join(dir, "data"), dir: dir, token: rand.Text(), bank: bank.New()}
	d.bank.Next(bank.Transfers, bank.Fault{Book: true, Drop: true, Always: true})
	mux := http.NewServeMux()
	mux.HandleFunc("POST /model/chat/completions", answer)
	mux.Handle("/bank/", http.StripPrefix("/bank", d.bank))
	d.mocks = &http.Server{Handler: mux, ReadHeaderTimeout: time.Minute}
	d.life, d.stop = context.WithCancel(context.Background())

	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err == nil {
		d.running.Go(func() { _ = d.mocks.Serve(listener) }) // it ends at Close
		err = d.writeConfig("http://" + listener.Addr().String())
	}
	if err != nil {
		d.Close()
		return nil, err
	}
	return d, nil
}

func (d *Demo) writeConfig(mocks string) error {
	tokenFile, secretFile := filepath.Join(d.dir, "chat.token"), filepath.Join(d.dir, "bank.secret")
	values := map[string]string{"MOCKS": mocks, "TOKEN_FILE": strconv.Quote(tokenFile), "SECRET_FILE": strconv.Quote(secretFile)}
	config := os.Expand(configTemplate, func(name string) string { return values[name] })
	return errors.Join(
		os.WriteFile(tokenFile, []byte(d.token), 0o600),
		os.WriteFile(secretFile, []byte(d.bank.Secret), 0o600),
		os.WriteFile(d.Config, []byte(config), 0o600),
	)
}

// Close stops the mocks and removes the temporary folder.
func (d *Demo) Close() {
	d.stop()
	_ = d.mocks.Close() // nothing is left to do about either error
	d.running.Wait()
	_ = os.RemoveAll(d.dir)
}
