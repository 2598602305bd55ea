package bank_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/draftgate/draftgate/adapters/webhook"
	"github.com/draftgate/draftgate/domain/policy"
	"github.com/draftgate/draftgate/scenarios/bank"
)

// The scenarios prove nothing unless the bank would charge twice.
func TestARepeatIsBookedAgainAndAnotherSecretIsRefused(t *testing.T) {
	b, client := bank.New(), webhook.NewClient()
	server := httptest.NewServer(b)
	defer server.Close()
	post := func(secret string) int {
		file := filepath.Join(t.TempDir(), "secret")
		if err := os.WriteFile(file, []byte(secret), 0o600); err != nil {
			t.Fatal(err)
		}
		reply, err := client.Do(t.Context(), webhook.Call{
			Method: http.MethodPost, URL: server.URL + "/transfers", Secret: policy.Secret{SecretFile: file}, ID: "same", Body: []byte("{}"),
		})
		if err != nil {
			t.Fatal(err)
		}
		return reply.Status
	}
	if got := [...]int{post(b.Secret), post(b.Secret), post(bank.New().Secret)}; got != [...]int{200, 200, 401} {
		t.Errorf("the statuses are %v", got)
	}
	if booked := b.Booked(bank.Transfers); len(booked) != 2 {
		t.Errorf("booked: %v", booked)
	}
}
