package work_test

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/draftgate/draftgate/domain/engine/work"
)

func TestAWatermarkWakesThoseWhomItHasReached(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var w work.Watermark
		var woken atomic.Int32
		for _, pos := range []uint64{9, 3, 5, 3, 0} {
			go func() {
				if err := w.Wait(t.Context(), pos); err == nil {
					woken.Add(1)
				} else if !errors.Is(err, context.Canceled) {
					t.Error(err)
				}
			}()
		}
		for _, step := range []struct {
			rise, at uint64
			woken    int32
		}{{2, 2, 1}, {3, 3, 3}, {1, 3, 3}, {8, 8, 4}} {
			synctest.Wait()
			w.Rise(step.rise)
			if synctest.Wait(); w.At() != step.at || woken.Load() != step.woken {
				t.Errorf("after %+v it is at %d and has woken %d", step, w.At(), woken.Load())
			}
		}
	})
}
