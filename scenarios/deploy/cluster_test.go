//go:build linux

package deploy_test

import (
	"flag"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/draftgate/draftgate/scenarios/chaos/bed"
	"github.com/draftgate/draftgate/scenarios/rig"
)

func TestMain(m *testing.M) {
	_ = flag.Set("test.parallel", "6") // these tests mostly wait
	rig.Main(m)
}

func must[T any](value T, err error) func(*trial) T {
	return func(t *trial) T {
		t.Helper()
		rig.Check(t, err)
		return value
	}
}

// want compares what a gjson path picks from a reply.
func want(t *trial, reply rig.Reply, path, value string) {
	t.Helper()
	if got := reply.Get(path).String(); got != value {
		t.Errorf("%s is %s, not %s, in %v", path, got, value, reply)
	}
}

func hasText(seen rig.Seen) bool { return seen.Text != "" }

func wantEnd(t *trial, state, text string, viewers ...*rig.Viewer) {
	t.Helper()
	for i, v := range viewers {
		if seen := must(v.End())(t); seen.State != state || seen.Text != text {
			t.Errorf("viewer %d ends %s with %q, not %s with %q", i, seen.State, seen.Text, state, text)
		}
	}
}

func path(id string) string { return "/v1/generations/" + id }

// upload opens a generation, and streams its first words to a node.
func upload(t *trial, n *bed.Node, id, text string) *rig.Upload {
	t.Helper()
	n.Must(t, "POST", "/v1/generations", `{"id":"`+id+`"}`)
	u := must(n.Upload(path(id) + "/stream?dialect=openai-chat"))(t)
	t.Cleanup(u.Break)
	rig.Check(t, u.Write(rig.ChatDelta(text)))
	v := must(n.Watch(id))(t)
	defer v.Drop()
	must(v.Wait(hasText))(t)
	return u
}

func TestAnyNodeAnswersForAnyGeneration(t *testing.T) {
	skipIfShort(t)
	calmly(t, func(t *trial) {
		b := startCluster(t)
		producer, viewer := b.Connect(t, "producer"), b.Connect(t, "viewer")

		t.Run("three replicas", func(t *trial) {
			streams, count := b.Connect(t, "draftgate").JS.ListStreams(t.Context()), 0
			for info := range streams.Info() {
				if count++; info.Config.Replicas != 3 {
					t.Errorf("%s has %d replicas", info.Config.Name, info.Config.Replicas)
				}
			}
			if count != 6 || strings.Contains(b.Nodes[0].Log(), "cannot be read") {
				t.Errorf("there are %d streams (%v), or the servers' settings were not read", count, streams.Err())
			}
		})
		t.Run("roles", func(t *trial) { testRoles(t, b.Bed) })

		for i, here := range b.Nodes {
			there := b.Nodes[1-i]
			run := func(name string, test func(t *trial, id string)) {
				id := fmt.Sprint(name, i+1)
				t.Run(id, func(t *trial) { test(t, id) })
			}
			watchers := func(t *trial, id string) []*rig.Viewer {
				viewers := []*rig.Viewer{must(here.Watch(id))(t), must(there.Watch(id))(t), must(viewer.Watch(id))(t)}
				for _, v := range viewers {
					must(v.Wait(hasText))(t)
				}
				return viewers
			}

			run("events", func(t *trial, id string) {
				events := rig.Answer("{}", "One, ", "two, ", "three.")
				here.Must(t, "POST", "/v1/generations", `{"id":"`+id+`"}`)
				want(t, there.Must(t, "POST", path(id)+"/events", events[1]), "[next_seq,draft.text]", `[2,"One, "]`)
				viewers := watchers(t, id)
				rig.Check(t, producer.Produce(id, events[2]))
				want(t, here.Must(t, "GET", path(id), ""), "[next_seq,draft.text]", `[3,"One, two, "]`)
				status := must(producer.Request(rig.Subject("status", id), nil, rig.Patience))(t)
				want(t, rig.Reply{Body: string(status.Data)}, "next_seq", "3")
				waited := make(chan rig.Reply, 1)
				go func() {
					view, _ := there.Try("GET", path(id)+"?wait=25s", "")
					waited <- view
				}()
				want(t, here.Must(t, "POST", path(id)+"/events", rig.Lines(events[3:]...)), "state", "committed")
				want(t, <-waited, "result.text", "One, two, three.")
				wantEnd(t, "committed", "One, two, three.", append(viewers, must(viewer.Watch(id))(t))...)
			})
			run("stream", func(t *trial, id string) {
				u := upload(t, here, id, "Live, ")
				viewers := watchers(t, id)
				want(t, there.Must(t, "GET", path(id), ""), "[state,draft.text]", `["buffered","Live, "]`)
				if second := must(there.Try("POST", path(id)+"/stream?dialect=openai-chat", rig.ChatEnd))(t); second.Status != http.StatusConflict {
					t.Errorf("a second stream got %v", second)
				}
				rig.Check(t, u.Write(rig.ChatDelta("and whole.")+rig.ChatEnd))
				want(t, must(u.Finish())(t), "state", "committed")
				wantEnd(t, "committed", "Live, and whole.", viewers...)
			})
			run("cancel", func(t *trial, id string) {
				u := upload(t, here, id, "Not for long ")
				viewers := watchers(t, id)
				want(t, there.Must(t, "POST", path(id)+"/cancel", ""), "[state,draft.text]", `["cancelled","Not for long "]`)
				want(t, must(u.Reply())(t), "state", "cancelled")
				wantEnd(t, "cancelled", "Not for long ", viewers...)
			})
			run("reads", func(t *trial, session string) {
				after := "0"
				for n := range 10 {
					id := fmt.Sprint(session, "-", n)
					here.Must(t, "POST", path(id)+"/events", rig.Lines(rig.Answer(`{"session":"`+session+`"}`, id)...))
					switch n % 3 { // only the first read after a write puts it to the test
					case 0:
						want(t, there.Must(t, "GET", path(id), ""), "result.text", id)
					case 1:
						want(t, there.Must(t, "GET", "/v1/generations?state=committed&session="+session, ""), "generations.#", fmt.Sprint(n+1))
					default:
						feed := there.Must(t, "GET", "/v1/committed?after="+after, "")
						want(t, feed, "records.@reverse.0.generation", id)
						after = feed.Get("next").Str
					}
				}
			})
			run("approval", func(t *trial, id string) {
				a := order(t, here, id)
				there.Must(t, "POST", "/v1/actions/"+a.Get("id").Str+"/approve", a.Get("{digest}").Raw)
				here.Must(t, "POST", "/v1/actions/"+a.Get("id").Str+"/approve", a.Get("{digest}").Raw)
				for _, n := range b.Nodes {
					want(t, n.Must(t, "GET", "/v1/actions/"+a.Get("id").Str+"?wait=25s", ""), "state", "succeeded")
					want(t, n.Must(t, "GET", path(id), ""), "state", "executed")
				}
				if booked := bookings(b.bank, id); booked != 1 {
					t.Errorf("the bank booked it %d times", booked)
				}
			})
			run("gateway-approval", func(t *trial, id string) { b.testGatewayApproval(t, here, there, id) })
			run("gateway-cancel", func(t *trial, _ string) { b.testGatewayCancel(t, here, there) })
			run("quota", func(t *trial, id string) { b.testQuota(t, here, there, id) })
			run("keys", func(t *trial, id string) {
				key := "Authorization: Bearer " + here.Must(t, "POST", "/v1/keys", `{"name":"`+id+`","roles":["producer"]}`).Get("token").Str
				token := there.Must(t, "POST", "/v1/generations", `{"id":"`+id+`"}`, key).Get("view_token").Str
				v := must(here.WatchPath(path(id)+"/draft?token="+token, rig.Seen{}, "Authorization:"))(t)
				there.Must(t, "DELETE", "/v1/keys/"+id, "")
				must(v.Wait(func(seen rig.Seen) bool { return seen.Closed }))(t)
				if reply := must(here.Try("GET", path(id), "", key))(t); reply.Status != http.StatusUnauthorized {
					t.Errorf("a revoked key got %v", reply)
				}
			})
		}
	})
}

// order commits a call of the tool transfer, and returns its action.
func order(t *trial, n *bed.Node, id string) gjson.Result {
	t.Helper()
	view := n.Must(t, "POST", path(id)+"/events", rig.Lines(
		rig.Open(`{"operation":"`+id+`"}`),
		`{"seq":1,"type":"delta","item":"c","kind":"tool_call","call_id":"c","name":"transfer","text":"{}"}`,
		rig.End(2, "{}"),
	))
	want(t, view, "actions.0.state", "awaiting_approval")
	return view.Get("actions.0")
}
