package results_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/draftgate/draftgate/projections/results"
)

// Each harm returns the file after it.
var harms = map[string]func(*rand.Rand, []byte) []byte{
	"cut": func(random *rand.Rand, file []byte) []byte { return file[:random.IntN(len(file))] },
	"zeroed page": func(random *rand.Rand, file []byte) []byte {
		clear(somePage(random, file))
		return file
	},
	"noise": func(random *rand.Rand, file []byte) []byte {
		for range 8 {
			file[random.IntN(len(file))] ^= byte(1 + random.IntN(255))
		}
		return file
	},
	// Its number, type, count of elements and overflow, and the first element.
	"page header": func(random *rand.Rand, file []byte) []byte {
		somePage(random, file)[random.IntN(32)] ^= 1 << random.IntN(8)
		return file
	},
	"shortened page": func(random *rand.Rand, file []byte) []byte {
		somePage(random, file)[10]--
		return file
	},
}

func somePage(random *rand.Rand, file []byte) []byte {
	size := os.Getpagesize()
	return file[random.IntN(len(file)/size)*size:][:size]
}

func TestADamagedFileGivesRightAnswersOrSaysHowToRecover(t *testing.T) {
	w := newWorld(t, 1, 120)
	w.must(w.open().Close())
	sound, err := os.ReadFile(w.path)
	w.must(err)
	sound = sound[:(len(bytes.TrimRight(sound, "\x00"))/os.Getpagesize()+1)*os.Getpagesize()] // less the unused end
	for name, harm := range harms {
		for seed := range uint64(300) {
			t.Run(fmt.Sprint(name, " ", seed), func(t *testing.T) {
				path := filepath.Join(t.TempDir(), "projections.db")
				if err := os.WriteFile(path, harm(rand.New(rand.NewPCG(seed, 0)), bytes.Clone(sound)), 0o600); err != nil {
					t.Fatal(err)
				}
				s, err := results.Open(t.Context(), path, &w.ledger, quiet)
				if err == nil {
					defer s.Close()
					err = w.check(s)
				}
				if err != nil && !strings.Contains(err.Error(), "run `draftgate rebuild`") {
					t.Errorf("%.200s", err)
				}
			})
		}
	}
}
