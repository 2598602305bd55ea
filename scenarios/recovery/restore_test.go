package recovery_test

import (
	"bytes"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/draftgate/draftgate/adapters/backup"
	"github.com/draftgate/draftgate/cmd/draftgate/node"
	"github.com/draftgate/draftgate/domain/ledger"
	"github.com/draftgate/draftgate/scenarios/bank"
	"github.com/draftgate/draftgate/scenarios/rig"
)

func TestARestoreRepeatsNothing(t *testing.T) {
	w := newWorld(t)
	w.loseAndRestore(func(file string) *rig.Server {
		s := w.stopped()
		out := succeeds(t, nil, "restore", file, "--data", s.Data)
		if !strings.Contains(out, "1 open generation") || !strings.Contains(out, "4 unfinished actions") {
			t.Errorf("restore says: %s", out)
		}
		rig.Check(t, s.Start())
		return s
	})
}

// loseAndRestore takes a backup in the middle of everything, lets the server finish it
// all, and then holds the restored server to what has happened.
func (w *world) loseAndRestore(restore func(file string) *rig.Server) {
	t, lost := w.T, rig.Node(w, w.yaml)
	send(t, lost, "secret", rig.Answer("{}", "ERASED-TEXT")...)
	send(t, lost, "kept", rig.Answer("{}", "Hello")...)
	lost.Must(t, "POST", generation("secret")+"/erase", "")
	viewToken := lost.Must(t, "POST", "/v1/generations", `{"id":"stopped"}`).Get("view_token").Str
	send(t, lost, "stopped", rig.Delta(1, "Half an "))
	lost.Must(t, "POST", generation("stopped")+"/cancel", "")
	key := lost.Must(t, "POST", "/v1/keys", `{"name":"indexer","roles":["consumer"]}`).Get("token").Str
	waiting, unapproved := order(t, lost, "waiting", "transfers", 500), order(t, lost, "unapproved", "mail", 1)
	w.bank.Next(bank.Transfers, bank.Fault{Book: true, Hold: true})
	dispatched := order(t, lost, "dispatched", "transfers", 1)
	want(t, lost, dispatched, "state=dispatched")
	ready := order(t, lost, "ready", "transfers", 2)
	want(t, lost, ready, "state=ready")
	open := call("open", "transfers", 3)
	send(t, lost, "open", open[:2]...)
	before, history := want(t, lost, "/v1/committed").Get("next").Str, records(t, lost)

	file := backUp(t, lost)
	if info, err := os.Stat(file); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the backup is not private: %v, %v", info, err)
	}

	approve(t, lost, waiting)
	send(t, lost, "open", open[2])
	for _, id := range []string{"dispatched", "waiting", "ready", "open"} {
		rig.Check(t, rig.Eventually(func() error {
			if w.bank.Release(); want(t, lost, generation(id)).Get("state").Str != "executed" {
				return fmt.Errorf("%s is not executed", id)
			}
			return nil
		}))
	}
	future := want(t, lost, "/v1/committed").Get("next").Str
	rig.Check(t, lost.Stop())

	s := restore(file)
	if !reflect.DeepEqual(records(t, s)[:len(history)], history) {
		t.Error("the restored ledger does not begin with the old one, number for number")
	}
	for _, action := range []string{waiting, dispatched, ready} {
		want(t, s, action, "state=succeeded", "history.@reverse.1.state=unknown")
	}
	want(t, s, generation("open"), "state=incomplete", "reason=interrupted")
	if view := send(t, s, "open", open...); view.Get("state").Str != "incomplete" {
		t.Errorf("a resend has brought a generation back: %v", view)
	}
	retry := send(t, s, "retry", open...).Get("actions.0.id").Str
	want(t, s, "/v1/actions/"+retry, "state=awaiting_approval", "approval.reason=restored")
	want(t, s, generation("kept"), "result.text=Hello")
	want(t, s, generation("stopped"), "state=cancelled", "draft.text=Half an ")
	if view := want(t, s, generation("secret")); !view.Get("erased").Exists() || strings.Contains(view.Body, "ERASED") {
		t.Errorf("the erased generation is %v", view)
	}
	s.Must(t, "GET", generation("stopped")+"/draft", "", "Authorization: Bearer "+viewToken)
	s.Must(t, "GET", "/v1/committed", "", "Authorization: Bearer "+key)

	// The lost cursor is refused both before and after the ledger has grown past it.
	for i := range 20 {
		if reply, err := s.Try("GET", "/v1/committed?after="+future, ""); err != nil || reply.Status != http.StatusGone || reply.Get("error.code").Str != "gone" {
			t.Fatalf("a cursor from the lost future gets %v, %v", reply, err)
		}
		send(t, s, fmt.Sprint("new", i), rig.Answer("{}", "New")...)
	}
	next := want(t, s, "/v1/committed?limit=1&after="+before, "records.0.generation=retry").Get("next").Str
	want(t, s, "/v1/committed?after="+next, "records.0.generation=new0", "records.#=20")

	// By now it has been through reconciling, which resends to an idempotent tool.
	want(t, s, unapproved, "state=unknown", "withdrawn=true")
	if paid, mailed := len(w.bank.Calls(bank.Transfers)), len(w.bank.Calls("mail")); paid != 4 || mailed != 0 {
		t.Errorf("the bank was sent %d transfers and %d mails, not 4 and 0", paid, mailed)
	}
	succeeds(t, s, "audit", "verify")
	succeeds(t, s, "audit", "replay", "waiting")
	succeeds(t, nil, "restore", backUp(t, s), "--data", t.TempDir())
}

func records(t testing.TB, s *rig.Server) (entries []ledger.Entry) {
	for line := range strings.Lines(want(t, s, "/v1/ledger").Body) {
		e, err := ledger.ParseLine([]byte(line))
		rig.Check(t, err)
		entries = append(entries, e)
	}
	return entries
}

// packed is the backup of a ledger that has only these records.
func packed(t testing.TB, entries []ledger.Entry) []byte {
	var file bytes.Buffer
	w, err := backup.NewWriter(&file, time.Now())
	for _, e := range entries {
		rig.Check(t, err)
		err = w.Record(e)
	}
	rig.Check(t, err)
	rig.Check(t, w.Close())
	return file.Bytes()
}

func restoreOf(t testing.TB, file []byte, data string) node.Restore {
	summary, err := backup.Check(bytes.NewReader(file), func(uint64) {})
	rig.Check(t, err)
	return node.Restore{Data: data, File: bytes.NewReader(file), Backup: summary, Progress: func(uint64) {}, Log: slog.New(slog.DiscardHandler)}
}

// One of these moments has the order only in the committed record.
func TestABackupFromAnyMomentPaysNothingAgain(t *testing.T) {
	w := newWorld(t)
	lost := rig.Node(t, w.yaml)
	action := order(t, lost, "g", "transfers", 1)
	want(t, lost, action, "state=succeeded")
	committed, entries := false, records(t, lost)
	for i, e := range entries {
		s := w.stopped()
		_, err := restoreOf(t, packed(t, entries[:i+1]), s.Data).Run(t.Context())
		rig.Check(t, err)
		rig.Check(t, s.Start())
		if committed = committed || ledger.TypeOf(e.Data) == ledger.Committed; committed {
			want(t, s, generation("g"), "state=executed")
		} else if ledger.TypeOf(e.Data) == ledger.Opened {
			want(t, s, generation("g"), "state=incomplete")
		}
		rig.Check(t, s.Stop())
		if calls := w.bank.Calls(bank.Transfers); len(calls) != 1 {
			t.Fatalf("after a restore up to record %d, the bank has had %d calls", e.Seq, len(calls))
		}
	}
}

func TestWhatIsErasedDuringABackupIsNotRestored(t *testing.T) {
	w := newWorld(t)
	lost, s := rig.Node(t, w.yaml), w.stopped()
	send(t, lost, "g", rig.Answer("{}", "ERASED-TEXT")...)
	early := records(t, lost)
	lost.Must(t, "POST", generation("g")+"/erase", "")
	_, err := restoreOf(t, packed(t, append(early, records(t, lost)[len(early):]...)), s.Data).Run(t.Context())
	rig.Check(t, err)
	if files, err := s.Search("ERASED-TEXT"); len(files) > 0 || err != nil {
		t.Errorf("the text is in %v (%v)", files, err)
	}
	rig.Check(t, s.Start())
	succeeds(t, s, "audit", "verify")
}
