package access_test

import (
	"testing"
	"time"

	"github.com/draftgate/draftgate/adapters/access"
	"github.com/draftgate/draftgate/domain"
)

func TestIdentify(t *testing.T) {
	keys, key, now := access.New("admin-key", "secret"), domain.Key{Workspace: "w", ID: "g"}, time.Unix(2e9, 0)
	view := keys.ViewToken(key, now)
	if c, err := keys.Identify("admin-key", now); err != nil || c.Name != "admin" || c.Workspace != domain.DefaultWorkspace || c.Viewing != "" {
		t.Errorf("the admin key gave %+v, %v", c, err)
	}
	if c, err := access.New("another", "secret").Identify(view, now); err != nil || c.Workspace != "w" || c.Viewing != "g" {
		t.Errorf("a view token after a restart gave %+v, %v", c, err)
	}

	refused := []string{
		"", "admin-ke", "admin-key ", "secret", "....", view + ".",
		keys.ViewToken(key, now.Add(-time.Second)), access.New("admin-key", "other").ViewToken(key, now),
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

func TestAnEmptyAdminKeyAdmitsNobody(t *testing.T) {
	if _, err := access.New("", "secret").Identify("", time.Now()); !domain.Is(err, domain.CodeUnauthorized) {
		t.Errorf("got %v", err)
	}
}
