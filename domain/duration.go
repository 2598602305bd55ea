package domain

import (
	"cmp"
	"regexp"
	"strconv"
	"time"
)

// Duration is a setting written as Go writes a duration, with whole days allowed
// in front.
type Duration time.Duration

var durationSyntax = regexp.MustCompile(`^(?:(\d{1,5})d)?((?:\d+(?:\.\d+)?(?:ns|µs|ms|s|m|h))*|0)$`)

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *Duration) UnmarshalText(text []byte) error {
	bad := Errorf(CodeInvalid, "must be a duration with its unit, such as 500ms, 30s, 10m, 12h or 7d")
	parts := durationSyntax.FindStringSubmatch(string(text))
	if parts == nil || len(text) == 0 {
		return bad
	}
	days, _ := strconv.Atoi(parts[1]) // none is 0
	rest, err := time.ParseDuration(cmp.Or(parts[2], "0"))
	total := time.Duration(days)*24*time.Hour + rest
	if err != nil || total < 0 {
		return bad
	}
	*d = Duration(total)
	return nil
}

// MarshalText implements encoding.TextMarshaler.
func (d Duration) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

func (d Duration) String() string { return time.Duration(d).String() }

// Or returns the duration, or fallback if it is not set.
func (d Duration) Or(fallback time.Duration) time.Duration { return cmp.Or(time.Duration(d), fallback) }
