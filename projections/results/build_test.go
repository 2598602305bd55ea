package results_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/draftgate/draftgate/domain/ledger"
	"github.com/draftgate/draftgate/projections/results"
)

// Most generations here are decided in a later batch than the one that opens them.
func TestABuildOfSeveralBatchesAgreesWithANaiveModel(t *testing.T) {
	w := newWorld(t, 1, 6000)
	s := w.open()
	defer s.Close()
	w.must(w.check(s))
	w.advance(100)
	w.must(w.check(s))
}

// breaking is a ledger that fails at a record.
type breaking struct {
	results.Source
	at uint64
}

var errBroke = errors.New("broke")

func (b breaking) Read(ctx context.Context, from uint64, each func(ledger.Entry) error) error {
	return b.Source.Read(ctx, from, func(e ledger.Entry) error {
		if e.Seq == b.at {
			return errBroke
		}
		return each(e)
	})
}

func TestABuildCutShortLeavesNothing(t *testing.T) {
	w := newWorld(t, 1, 50)
	files := func() []os.DirEntry {
		found, err := os.ReadDir(filepath.Dir(w.path))
		w.must(err)
		return found
	}
	if _, err := results.Open(t.Context(), w.path, breaking{&w.ledger, 20}, quiet); !errors.Is(err, errBroke) || len(files()) != 0 {
		t.Errorf("a build that fails gives %v, and leaves %v", err, files())
	}
	w.must(os.WriteFile(w.path+".new", []byte("what a crash has left"), 0o600))
	s := w.open()
	defer s.Close()
	if w.must(w.check(s)); len(files()) != 1 {
		t.Errorf("the folder has %v", files())
	}
}
