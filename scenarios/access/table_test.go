package access_test

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"

	"github.com/draftgate/draftgate/adapters/access"
	"github.com/draftgate/draftgate/adapters/gateway"
	"github.com/draftgate/draftgate/adapters/httpapi"
	"github.com/draftgate/draftgate/adapters/jetstream"
	"github.com/draftgate/draftgate/scenarios/rig"
)

var update = flag.Bool("update", false, "rewrite the table in docs/access.md")

func table() []access.Row {
	rows := httpapi.Access()
	for _, pattern := range gateway.Routes() {
		rows = append(rows, access.Row{What: pattern, Rule: access.Rule{Roles: []access.Role{access.Relay}}})
	}
	path := func(r access.Row) string { return strings.Fields(r.What)[1] }
	slices.SortStableFunc(rows, func(a, b access.Row) int { return strings.Compare(path(a), path(b)) })
	return append(rows, jetstream.Access()...)
}

const viewToken = "view token"

var columns = append(slices.Clone(access.Roles), viewToken)

// cell reads the table for itself, so that it can disagree with Rule.Admit.
func cell(row access.Row, column access.Role) bool {
	if column == viewToken {
		return row.Anyone || row.ViewToken
	}
	return row.Anyone || column == access.Admin || slices.Contains(row.Roles, column)
}

func TestTheDocsHaveTheTable(t *testing.T) {
	var text strings.Builder
	text.WriteString("| Route or subject |")
	for _, column := range columns {
		fmt.Fprintf(&text, " %s |", column)
	}
	text.WriteString("\n|---|" + strings.Repeat(":-:|", len(columns)) + "\n")
	for _, row := range table() {
		fmt.Fprintf(&text, "| `%s`%s%s |", row.What, map[bool]string{true: " ¹"}[row.Anyone], map[bool]string{true: " ²"}[row.ServerWide])
		for _, column := range columns {
			if row.Relayed && column == access.Relay {
				text.WriteString(" ³")
			}
			text.WriteString(map[bool]string{true: " ✓ |", false: " |"}[cell(row, column)])
		}
		text.WriteString("\n")
	}
	const file = "../../docs/access.md"
	page := string(must(os.ReadFile(file))(t))
	written := regexp.MustCompile(`(?m)^\| Route or subject .*\n(\|.*\n)*`).FindString(page)
	if *update {
		rig.Check(t, os.WriteFile(file, []byte(strings.Replace(page, written, text.String(), 1)), 0o600))
	} else if written != text.String() {
		t.Error("docs/access.md is out of date: go test ./scenarios/access -run TestTheDocs -update")
	}
}

func TestEveryCell(t *testing.T) {
	t.Parallel()
	for _, workspace := range []string{"default", "acme"} {
		s := rig.Node(t, "upstreams: [{api: openai, url: 'http://127.0.0.1:1', models: [none]}]")
		holders := map[access.Role]holder{}
		for _, role := range access.Roles {
			holders[role] = admin(s).key(t, "a-"+string(role), string(role), `"workspace":"`+workspace+`",`)
		}
		holders[access.Producer].answer(t, "g1", `{"session":"s1"}`, "Hello")
		overHTTP, overNATS := holders[access.Producer].view(t, `{"session":"s1"}`), holders[access.Producer].view(t, `{"generation":"g1"}`)
		fill := strings.NewReplacer("{id}", "g1", "<id>", "g1", "<ws>", workspace, "{session}", "s1")

		for _, row := range table() {
			what := regexp.MustCompile(`{.*?}`).ReplaceAllString(fill.Replace(row.What), "x")
			verb, subject, _ := strings.Cut(what, " ")
			isRoute := strings.HasPrefix(subject, "/")
			for _, column := range columns {
				var got bool
				if holders[viewToken] = overNATS; isRoute {
					holders[viewToken] = overHTTP
					reply := holders[column].try(t, what, "")
					if got = reply.Status != 403 && reply.Status != 401; !got && !strings.Contains(reply.Body, "needs") {
						t.Errorf("%s does not tell %s what is needed: %v", what, column, reply)
					}
				} else {
					got = mayUse(t, holders[column], verb, subject)
				}
				if want := cell(row, column) && (!row.ServerWide || workspace == "default"); got != want {
					t.Errorf("%s, for %s of %s: allowed is %v", what, column, workspace, got)
				}
			}
			if isRoute {
				if reply := (holder{s, "wrong"}).try(t, what, ""); (reply.Status == 401) == row.Anyone {
					t.Errorf("%s with a wrong key: %v", what, reply)
				}
			}
		}
	}
}

func mayUse(t *testing.T, h holder, verb, subject string) bool {
	nc := h.connect(t)
	defer nc.Close()
	replies := must(nc.SubscribeSync(nc.NewInbox()))(t)
	switch verb {
	case "subscribe":
		must(nc.SubscribeSync(subject))(t)
	case "consume":
		request := fmt.Sprintf(`{"stream_name":%q,"config":{"filter_subject":%q,"ack_policy":"none"}}`, ledger, subject)
		rig.Check(t, nc.PublishRequest("$JS.API.CONSUMER.CREATE."+ledger, replies.Subject, []byte(request)))
	default:
		rig.Check(t, nc.PublishRequest(subject, replies.Subject, nil))
	}
	rig.Check(t, nc.Flush())
	if err := nc.LastError(); err != nil || verb == "subscribe" {
		return err == nil
	}
	return !strings.Contains(string(must(replies.NextMsg(rig.Patience))(t).Data), `"error"`)
}

func TestNoNATSForAPinnedKeyOrASessionToken(t *testing.T) {
	t.Parallel()
	s := rig.Node(t, "")
	for _, h := range []holder{admin(s).key(t, "pinned", "producer", `"policy":"default",`), admin(s).view(t, `{"session":"s1"}`)} {
		_, err := s.Connect(nats.Token(h.token))
		says(t, err, "Authorization Violation")
	}
}
