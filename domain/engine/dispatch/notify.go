package dispatch

import (
	"github.com/draftgate/draftgate/domain/action"
	"github.com/draftgate/draftgate/domain/engine/work"
)

// notify delivers the notice that a's state calls for, for as long as it does.
func (d *desk) notify(a action.Action) {
	x, notice := d.x, a.Notice()
	for tries := 1; ; tries++ {
		err := x.Notifier.Notify(x.Intake, notice, a)
		if err == nil {
			_, _ = d.do(a.ID, action.Notified{Notice: notice}) // at worst it is sent again
			return
		}
		if tries == 1 && x.Intake.Err() == nil {
			x.Log.Warn("a notice was not delivered, and will be tried again", "action", a.ID, "error", err)
		}
		if !x.Pause(work.Delay(tries)) {
			return
		}
		// An unknown outcome that is being sent again may turn unknown again.
		for digest := a.Digest; ; {
			var changed <-chan struct{}
			if a, changed = d.watch(a.ID); a.Digest != digest || a.State != action.Dispatched || work.Await(x.Intake, changed) != nil {
				break
			}
		}
		if a.Notice() != notice {
			return
		}
	}
}
