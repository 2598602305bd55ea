package config

import (
	"cmp"
	"errors"
	"math"
	"regexp"
	"strconv"
	"time"

	"github.com/dustin/go-humanize"
)

const day = 24 * time.Hour

// duration is written as Go writes one, with whole days allowed in front.
type duration time.Duration

var durationSyntax = regexp.MustCompile(`^(?:(\d{1,5})d)?((?:\d+(?:\.\d+)?(?:ms|s|m|h))*|0)$`)

func (d *duration) UnmarshalText(text []byte) error {
	bad := errors.New("must be a duration with its unit, such as 500ms, 30s, 10m, 12h or 7d")
	parts := durationSyntax.FindStringSubmatch(string(text))
	if parts == nil || len(text) == 0 {
		return bad
	}
	days, _ := strconv.Atoi(parts[1]) // none is 0
	rest, err := time.ParseDuration(cmp.Or(parts[2], "0"))
	total := time.Duration(days)*day + rest
	if err != nil || total < 0 {
		return bad
	}
	*d = duration(total)
	return nil
}

func (d duration) String() string { return time.Duration(d).String() }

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
