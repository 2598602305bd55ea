package config

import (
	"errors"
	"math"
	"regexp"
	"time"

	"github.com/dustin/go-humanize"
)

const day = 24 * time.Hour

// size is a number of bytes. KB is 1000 of them and KiB 1024.
type size int64

// sizeSyntax leaves out commas, which mean different things to different people.
var sizeSyntax = regexp.MustCompile(`^(\d+( ?[bB])?|\d+(\.\d+)? ?[kKmMgGtT]i?[bB])$`)

func (s *size) UnmarshalText(text []byte) error {
	n, err := humanize.ParseBytes(string(text))
	if err != nil || n > math.MaxInt64 || !sizeSyntax.Match(text) {
		return errors.New("must be a number of bytes, or a size such as 512KB or 8MiB")
	}
	*s = size(n)
	return nil
}

func (s size) String() string { return humanize.IBytes(uint64(s)) }
