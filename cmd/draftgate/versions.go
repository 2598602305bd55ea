package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/draftgate/draftgate/adapters/client"
	"github.com/draftgate/draftgate/cmd/draftgate/input"
	"github.com/draftgate/draftgate/domain"
)

type editCmd struct {
	remote
	ID   string `arg:"" help:"The generation."`
	File string `arg:"" help:"The whole new text. - is standard input."`
	Base int    `required:"" help:"The version that you started from, so that nobody else's edit is overwritten." placeholder:"N"`
	person
	Note string `help:"Why, for the history." placeholder:"TEXT"`
}

func (c *editCmd) Run(ctx context.Context, api *client.Client, t *terminal) error {
	text, err := interruptible(ctx, func() (string, error) { return readEdit(c.File) })
	if err != nil {
		return err
	}
	view, err := api.Edit(ctx, c.ID, c.Base, text, c.by(c.Note))
	if err != nil {
		return err
	}
	return t.either(c.JSON, view)
}

// readEdit takes off what an editor adds: a byte-order mark, CRs and line breaks at either end.
func readEdit(path string) (string, error) {
	in, err := input.Open(path)
	if err != nil {
		return "", err
	}
	limit := domain.DefaultLimits().Event
	data, err := io.ReadAll(io.LimitReader(in.Body, int64(limit)+1))
	text := strings.Trim(strings.ReplaceAll(string(data), "\r\n", "\n"), "\n")
	switch {
	case err != nil:
		return "", err
	case len(data) > limit:
		return "", fmt.Errorf("the text is longer than %d bytes", limit)
	case !utf8.ValidString(text):
		return "", errors.New("the text is not UTF-8")
	case text == "":
		return "", errors.New("the text is empty; to take a result back, use `draftgate retract`")
	}
	return text, nil
}

type retractCmd struct {
	remote
	ID string `arg:"" help:"The generation."`
	// The program itself has --version.
	Number int `arg:"" name:"version" optional:"" help:"The version to take back. The default is the latest."`
	person
	Reason string `help:"Why. Consumers get it with the retraction." placeholder:"TEXT"`
}

func (c *retractCmd) Run(ctx context.Context, api *client.Client, t *terminal) error {
	if c.Number == 0 {
		switch view, err := api.View(ctx, c.ID); {
		case err != nil:
			return err
		case view.Result != nil:
			c.Number = view.Result.Version
		case view.Retracted != nil:
			c.Number = view.Retracted.Version
		default:
			return fmt.Errorf("generation %s has no result: it is %s", view.ID, view.State)
		}
	}
	view, err := api.Retract(ctx, c.ID, c.Number, c.by(c.Reason))
	if err != nil {
		return err
	}
	return t.either(c.JSON, view)
}
