package main

import (
	"context"
	"fmt"
	"io"

	"github.com/draftgate/draftgate/cmd/draftgate/input"
)

// background runs f, and gives its error once.
func background(f func() error) <-chan error {
	done := make(chan error, 1)
	go func() { done <- f() }()
	return done
}

// interruptible returns early when ctx ends. A read of a pipe cannot be interrupted,
// so read is then left behind.
func interruptible[T any](ctx context.Context, read func() (T, error)) (T, error) {
	var value, none T
	select {
	case err := <-background(func() (err error) { value, err = read(); return err }):
		return value, err
	case <-ctx.Done():
		return none, ctx.Err()
	}
}

// maxRead bounds a text or a corpus, which are held in memory.
const maxRead = 256 << 20

// readAll reads a file, or standard input for "-".
func readAll(ctx context.Context, path string) ([]byte, error) {
	in, err := input.Open(path)
	if err != nil {
		return nil, err
	}
	return interruptible(ctx, func() ([]byte, error) {
		data, err := io.ReadAll(io.LimitReader(in.Body, maxRead+1))
		if len(data) > maxRead {
			err = fmt.Errorf("the input is larger than %d bytes", maxRead)
		}
		return data, err
	})
}
