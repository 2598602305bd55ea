package recovery_test

import (
	"bytes"
	"compress/gzip"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/draftgate/draftgate/adapters/backup"
	"github.com/draftgate/draftgate/scenarios/rig"
)

func saved(t testing.TB, data []byte) (file string) {
	file = filepath.Join(t.TempDir(), "backup")
	rig.Check(t, os.WriteFile(file, data, 0o600))
	return file
}

// repacked changes a backup's lines, and leaves the gzip around them valid.
func repacked(t testing.TB, file []byte, change func(string) string) []byte {
	r, err := gzip.NewReader(bytes.NewReader(file))
	rig.Check(t, err)
	plain, err := io.ReadAll(r)
	rig.Check(t, err)
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, err = io.WriteString(w, change(string(plain)))
	rig.Check(t, err)
	rig.Check(t, w.Close())
	return out.Bytes()
}

func TestABadFileIsRefusedBeforeAnythingIsWritten(t *testing.T) {
	w := newWorld(t)
	s, data := rig.Node(t, w.yaml), filepath.Join(t.TempDir(), "data")
	send(t, s, "g", rig.Answer("{}", "Hello")...)
	whole, err := os.ReadFile(backUp(t, s))
	rig.Check(t, err)
	for size := range whole {
		if _, err := backup.Check(bytes.NewReader(whole[:size]), func(uint64) {}); err == nil {
			t.Fatalf("the first %d of %d bytes pass", size, len(whole))
		}
	}
	replace := func(from, to string) []byte {
		return repacked(t, whole, func(text string) string { return strings.Replace(text, from, to, 1) })
	}
	forged := records(t, s)
	forged[len(forged)-1].Data = bytes.Replace(forged[len(forged)-1].Data, []byte("Hello"), []byte("Jello"), 1)
	for _, bad := range []struct {
		file   []byte
		saying string
	}{
		{nil, "not a draftgate backup"},
		{[]byte("policies: {default: {}}\n"), "not a draftgate backup"},
		{whole[:len(whole)/2], "cut short"},
		{replace(`"value":"dg_`, `"value":"xx_`), "altered"},
		{repacked(t, whole, func(text string) string { return text[:strings.LastIndex(text, `{"seq":`)] }), "cut short"},
		{replace(`"draftgate_backup":1`, `"draftgate_backup":2`), "newer release"},
		{packed(t, forged), "its content was changed"},
	} {
		fails(t, nil, bad.saying, "restore", saved(t, bad.file), "--data", data)
	}
	if _, err := os.Stat(data); err == nil {
		t.Error("a refused restore has made the data folder")
	}
	succeeds(t, nil, "restore", saved(t, packed(t, forged)), "--data", data, "--accept-damage")
}

func TestARestoreGoesOverNothing(t *testing.T) {
	s := rig.Node(t, newWorld(t).yaml)
	file := backUp(t, s)
	send(t, s, "later", rig.Answer("{}", "Hello")...)
	fails(t, nil, "in use", "restore", file, "--data", s.Data)
	rig.Check(t, s.Stop())
	fails(t, nil, "not empty", "restore", file, "--data", s.Data)
	rig.Check(t, s.Start())
	want(t, s, generation("later"), "state=committed")
}

func TestOnlyTheServersAdminGetsABackup(t *testing.T) {
	s, file := rig.Node(t, newWorld(t).yaml), saved(t, []byte("the last one"))
	s.Token = s.Must(t, "POST", "/v1/keys", `{"name":"tenant","roles":["admin"],"workspace":"other"}`).Get("token").Str
	fails(t, s, "every workspace", "backup", file)
	kept, _ := os.ReadFile(file)
	if files, _ := os.ReadDir(filepath.Dir(file)); len(files) != 1 || string(kept) != "the last one" {
		t.Errorf("a failed backup leaves %v, and %q in the file", files, kept)
	}
}

func TestOnlyTheServersOwnKeyGetsTheSecrets(t *testing.T) {
	w := newWorld(t)
	lost, s := rig.Node(t, w.yaml), w.stopped()
	send(t, lost, "g", rig.Answer("{}", "Hello")...)
	secretsIn := func(path string) int {
		data, err := os.ReadFile(path)
		rig.Check(t, err)
		summary, err := backup.Check(bytes.NewReader(data), func(uint64) {})
		rig.Check(t, err)
		return len(summary.Secrets)
	}
	own, ownToken := backUp(t, lost), lost.Token
	lost.Token = lost.Must(t, "POST", "/v1/keys", `{"name":"nightly","roles":["admin"]}`).Get("token").Str
	file := backUp(t, lost)
	if all, none := secretsIn(own), secretsIn(file); all != 3 || none != 0 {
		t.Fatalf("the server's own key gets %d secrets and another admin %d, want 3 and 0", all, none)
	}
	succeeds(t, nil, "restore", file, "--data", s.Data)
	rig.Check(t, s.Start())
	if want(t, s, generation("g"), "result.text=Hello"); s.Token == ownToken {
		t.Error("the admin key was not made anew")
	}
	s.Token = lost.Token
	want(t, s, generation("g"), "result.text=Hello")
}

func TestAnUnfinishedRestoreIsNotServedAndCanBeRepeated(t *testing.T) {
	w := newWorld(t)
	lost, s := rig.Node(t, w.yaml), w.stopped()
	send(t, lost, "g", rig.Answer("{}", "Hello")...)
	file := backUp(t, lost)
	dieHalfway(t, file, s.Data, "")
	if err := s.Start(); err == nil || !strings.Contains(err.Error(), "has not finished") {
		t.Fatalf("serving gives %v", err)
	}
	fails(t, nil, "has not finished", "rebuild", "--data", s.Data)
	succeeds(t, nil, "restore", file, "--data", s.Data)
	rig.Check(t, s.Start())
	if want(t, s, generation("g"), "result.text=Hello"); s.Token != lost.Token {
		t.Error("the admin key has changed")
	}
}

// dieHalfway lets the file fail after it was checked. A restore cleans nothing up.
func dieHalfway(t *testing.T, file, data, natsURL string) {
	whole, err := os.ReadFile(file)
	rig.Check(t, err)
	r := restoreOf(t, whole, data)
	r.File, r.Cluster.URL = bytes.NewReader(whole[:len(whole)-30]), natsURL
	if _, err := r.Run(t.Context()); err == nil || !strings.Contains(err.Error(), "cut short") {
		t.Fatalf("the restore gives %v", err)
	}
}
