package policy

import (
	"cmp"
	"sync"
	"time"

	"github.com/dlclark/regexp2/v2"
)

const (
	// maxBacktracking is the time that one meter allows for all such matches together.
	maxBacktracking = 2 * time.Second
	// maxBacktrackStack bounds a match's memory, in words.
	maxBacktrackStack = 1 << 20
	// instructionsPerByte weighs such a pattern like one of RE2.
	instructionsPerByte = 8
)

// backtracker is a pattern that RE2 has no way to match, such as one with a lookbehind
// or a backreference. Its work cannot be told in advance, so the meter tries each match
// under a timeout. The validator, which could not report one, then repeats only matches
// that are known to end.
type backtracker struct {
	trial  *regexp2.Regexp
	proven func() *regexp2.Regexp
}

// flavours are JavaScript with and without its u flag, and then the one nearest to Python.
var flavours = []regexp2.RegexOptions{regexp2.ECMAScript | regexp2.Unicode, regexp2.ECMAScript, regexp2.RE2}

func compileBacktracker(source string) (b *backtracker, failure error) {
	stack := regexp2.OptionMaxBacktrackingStackSize(maxBacktrackStack)
	for _, flavour := range flavours {
		trial, err := regexp2.Compile(source, flavour, stack)
		if err == nil {
			trial.MatchTimeout = maxBacktracking
			return &backtracker{trial, sync.OnceValue(func() *regexp2.Regexp { return regexp2.MustCompile(source, flavour, stack) })}, nil
		}
		failure = cmp.Or(failure, err)
	}
	return nil, failure
}

func (b *backtracker) String() string { return b.trial.String() }

func (b *backtracker) MatchString(s string) bool {
	found, _ := b.proven().MatchString(s) // try has met any error
	return found
}

// try returns how long a match takes, and whether it ends within its bounds.
//
//nolint:forbidigo // the library counts no steps, so only a clock can bound it
func (b *backtracker) try(s string) (took time.Duration, ok bool) {
	began := time.Now()
	_, err := b.trial.MatchString(s)
	return time.Since(began), err == nil
}
