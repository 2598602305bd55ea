package access_test

import (
	"testing"
	"time"

	"github.com/draftgate/draftgate/adapters/access"
	"github.com/draftgate/draftgate/domain"
)

var web = access.Key{Name: "web", Workspace: "w", Roles: []access.Role{access.Producer}}

func keysWith(secret, token string, key access.Key) *access.Keys {
	keys := access.New("admin-key", secret)
	keys.Replace(map[string]access.Key{access.Hash(token): key})
	return keys
}

func identify(t *testing.T, keys *access.Keys, token string) access.Caller {
	t.Helper()
	c, err := keys.Identify(token, time.Now())
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestIdentify(t *testing.T) {
	now := time.Now().Add(time.Hour).Truncate(time.Second)
	viewOf := func(keys *access.Keys, token string, expires time.Time) string {
		return keys.ViewToken(identify(t, keys, token), access.Scope{Generation: "g"}, expires)
	}
	keys := keysWith("secret", "web-key", web)
	view := viewOf(keys, "web-key", now)
	if c := identify(t, keys, "admin-key"); !c.Own() || c.IsView() {
		t.Errorf("the admin key gave %+v", c)
	}
	if c := identify(t, keysWith("secret", "web-key", web), view); c.Workspace != "w" || c.Viewing != "g" || c.Has(access.Roles...) {
		t.Errorf("a view token after a restart gave %+v", c)
	}

	refused := []string{
		"", "admin-ke", "admin-key ", "secret", "dgv....", view + ".", access.Hash("web-key"), viewOf(keys, "web-key", now.Add(-time.Second)),
		viewOf(keysWith("other", "web-key", web), "web-key", now), viewOf(keysWith("secret", "replaced", web), "replaced", now),
	}
	for i := range len(view) {
		refused = append(refused, view[:i], view[:i]+string(view[i]^1)+view[i+1:])
	}
	for _, token := range refused {
		if c, err := keys.Identify(token, now); !domain.Is(err, domain.CodeUnauthorized) {
			t.Errorf("%q gave %+v, %v", token, c, err)
		}
	}
}

func TestOnlyAChangeOfRightsEndsAStanding(t *testing.T) {
	for name, c := range map[string]struct {
		change    func(*access.Key)
		key, view bool
	}{
		"quota":     {func(k *access.Key) { k.Quota.Tokens = 1 }, false, false},
		"policy":    {func(k *access.Key) { k.Policy = "p" }, true, false},
		"roles":     {func(k *access.Key) { k.Roles = []access.Role{access.Viewer} }, true, true},
		"workspace": {func(k *access.Key) { k.Workspace = "v" }, true, true},
	} {
		keys, changed := keysWith("secret", "web-key", web), web
		caller := identify(t, keys, "web-key")
		viewer := identify(t, keys, keys.ViewToken(caller, access.Scope{Generation: "g"}, time.Now().Add(time.Hour)))
		c.change(&changed)
		keys.Replace(map[string]access.Key{access.Hash("web-key"): changed})
		if key, view := caller.Standing().Err() != nil, viewer.Standing().Err() != nil; key != c.key || view != c.view {
			t.Errorf("another %s ended the key's: %v, the view token's: %v", name, key, view)
		}
	}
}

func TestAnEmptyAdminKeyAdmitsNobody(t *testing.T) {
	if _, err := access.New("", "secret").Identify("", time.Now()); !domain.Is(err, domain.CodeUnauthorized) {
		t.Errorf("got %v", err)
	}
}
