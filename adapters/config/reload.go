package config

import (
	"bytes"
	"errors"
	"time"
)

// A file counts as written once two readings, stillFor apart, are the same.
const (
	stillFor    = 200 * time.Millisecond
	maxReadings = 25
)

// Reload reads c's file again. Any beginning of a YAML file may be valid, and would
// drop the rules and keys after it. So Reload waits for a writer to finish, and takes
// a file that has lost all its text for one that is about to be written.
func (c Config) Reload() (Config, error) {
	return c.reload(func() { time.Sleep(stillFor) })
}

func (c Config) reload(pause func()) (Config, error) {
	if c.File == "" {
		return c, nil
	}
	var last []byte
	for i := range maxReadings {
		data, err := readFile(c.File)
		if err != nil {
			return Config{}, err
		}
		if i == 0 || !bytes.Equal(data, last) {
			last = data
			pause()
			continue
		}
		next, err := Parse(c.File, data)
		if err == nil && next.blank && !c.blank {
			return Config{}, &Error{File: c.File, Err: errors.New("has become empty; to go back to the defaults, write {} in it")}
		}
		next.File = c.File
		return next, err
	}
	return Config{}, &Error{File: c.File, Err: errors.New("is still being written")}
}
