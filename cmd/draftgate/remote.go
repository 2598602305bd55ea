package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/draftgate/draftgate/adapters/client"
	"github.com/draftgate/draftgate/adapters/datadir"
	"github.com/draftgate/draftgate/adapters/secret"
	"github.com/draftgate/draftgate/domain"
)

// The key has no flag, since other users can read a process's arguments.
const tokenVariable = "DRAFTGATE_TOKEN"

// remote holds the flags of every command that talks to a server. Embedding it
// lets the command's Run take a *client.Client.
type remote struct {
	URL  string `help:"The server (default: http://${listen})." env:"DRAFTGATE_URL" placeholder:"URL"`
	Data string `help:"Data folder whose admin.token is the key, unless DRAFTGATE_TOKEN is set." default:"${data}"`
	JSON bool   `help:"Print only JSON."`
}

// ProvideClient is called by kong.
func (r *remote) ProvideClient() (*client.Client, error) {
	token, err := r.token()
	if err != nil {
		return nil, err
	}
	c, err := client.New(cmp.Or(r.URL, "http://"+defaultListen), token)
	if err == nil {
		c.Patience = 20 * time.Second // enough for a restart
	}
	return c, err
}

func (r *remote) token() (string, error) {
	if token := os.Getenv(tokenVariable); token != "" {
		return token, nil
	}
	path := filepath.Join(r.Data, datadir.AdminToken)
	token, err := secret.File(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "", fmt.Errorf("there is no key: %s is not set, and %s does not exist\n"+
			"Start a server with `draftgate serve`, or name a running one's data folder with --data", tokenVariable, path)
	case err != nil:
		return "", fmt.Errorf("reading the key: %w", err)
	case token == "":
		return "", fmt.Errorf("there is no key: %s is not set, and %s is empty", tokenVariable, path)
	}
	return token, nil
}

// hintFor says what a user can do about an error, if that is not plain.
func hintFor(err error) string {
	switch {
	case errors.Is(err, client.ErrUnreachable):
		return "Is the server running? Start it with `draftgate serve`, or set DRAFTGATE_URL to its address."
	case domain.Is(err, domain.CodeUnauthorized) && os.Getenv(tokenVariable) != "":
		return "The key came from " + tokenVariable + ". Set it to a key of this server, or unset it to use admin.token in the data folder."
	case domain.Is(err, domain.CodeUnauthorized):
		return "The key came from admin.token in the data folder. Name this server's folder with --data, or set " + tokenVariable + "."
	}
	return ""
}
