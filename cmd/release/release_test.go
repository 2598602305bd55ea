package main

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

func TestAPackageBringsTheLicencesAboveIt(t *testing.T) {
	module := fstest.MapFS{"LICENSE.txt": {}, "NOTICE": {}, "license.go": {}, "a/b/b.go": {}, "a/COPYING": {}, "unused/LICENSE": {}}
	found, err := licences(module, "a/b")
	if got := slices.Sorted(maps.Keys(found)); err != nil || !slices.Equal(got, []string{"LICENSE.txt", "NOTICE", "a/COPYING"}) {
		t.Errorf("got %v, %v", got, err)
	}
	if _, err := licences(fstest.MapFS{"a.go": {}}, "."); err == nil {
		t.Error("a module without a licence passes")
	}
}

// A library without a licence should fail when it is added, and not on the day of a release.
func TestAllThatIsLinkedHasALicence(t *testing.T) {
	notices, err := target{"linux", "amd64"}.notices("../draftgate")
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]bool{"go/LICENSE": true, "go.etcd.io/bbolt@": true, "github.com/chromedp/": false, "github.com/draftgate/": false} {
		if got := strings.Contains(string(notices), "======== "+name); got != want {
			t.Errorf("%s is listed: %t", name, got)
		}
	}
}
