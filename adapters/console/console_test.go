package console_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/draftgate/draftgate/adapters/console"
)

func serve(h http.Handler, method, path, body string) *httptest.ResponseRecorder {
	w := httptest.NewRecorder()
	h.ServeHTTP(w, httptest.NewRequest(method, path, strings.NewReader(body)))
	return w
}

func TestACodeIsGoodOnceAndNotForLong(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		signIn := console.NewSignIn("the-key")
		works := func(fragment string) bool {
			w := serve(signIn, "POST", "/", `{"code":"`+strings.TrimPrefix(fragment, "#code=")+`"}`)
			return strings.Contains(w.Body.String(), "the-key")
		}
		first, second := signIn.Fragment(), signIn.Fragment()
		time.Sleep(console.CodeLife - time.Second)
		if got := [...]bool{works(""), works("other"), works(first), works(first)}; got != [...]bool{false, false, true, false} {
			t.Errorf("no code, another, the code, the code again: %v", got)
		}
		time.Sleep(time.Second)
		if works(second) {
			t.Error("an expired code works")
		}
	})
}

func TestFilesComeUnderThePolicyAndFoldersAreNotListed(t *testing.T) {
	mux := http.NewServeMux()
	if err := console.Mount(mux, nil, console.NewSignIn("k")); err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]int{"/console": 200, "/console/": 200, "/console/pages/keys.js": 200, "/console/pages": 404, "/console/pages/": 404, "/console/absent.js": 404} {
		w := serve(mux, "GET", path, "")
		if policy := w.Header().Get("Content-Security-Policy"); w.Code != want || !strings.HasPrefix(policy, "default-src 'none'") || strings.Contains(policy, "unsafe") {
			t.Errorf("%s: %d under %q", path, w.Code, policy)
		}
	}
}
