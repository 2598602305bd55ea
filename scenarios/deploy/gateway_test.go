//go:build linux

package deploy_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/draftgate/draftgate/adapters/dialect"
	"github.com/draftgate/draftgate/scenarios/chaos/bed"
	"github.com/draftgate/draftgate/scenarios/gateway/mock"
	"github.com/draftgate/draftgate/scenarios/rig"
)

// call is a streamed gateway call that is under way.
type call struct {
	id   string
	body io.Reader
}

// begin makes a call whose upstream says its first words, and the rest on Release. It
// returns once the other node shows those.
func (c *cluster) begin(t *trial, here, there *bed.Node, words, fields string, rest mock.Answer, headers ...string) (call, *rig.Viewer) {
	c.upstream.Add(mock.Response{Body: rig.ChatDelta(words), Stall: true, Rest: rest.In(dialect.OpenAIChat, true)})
	route, body := mock.Ask(dialect.OpenAIChat, true, "Hi", fields)
	resp := must(here.Request(t.Context(), "POST", route, strings.NewReader(body), headers...))(t) //nolint:bodyclose // on cleanup
	t.Cleanup(func() { _ = resp.Body.Close() })
	if resp.StatusCode != http.StatusOK {
		t.Fatalf("the call got %s: %s", resp.Status, must(io.ReadAll(resp.Body))(t))
	}
	id := resp.Header.Get("Draftgate-Generation")
	v := must(there.Watch(id))(t)
	must(v.Wait(hasText))(t)
	return call{id, resp.Body}, v
}

func (c call) wantInStream(t *trial, words string) {
	if stream := string(must(io.ReadAll(c.body))(t)); !strings.Contains(stream, words) {
		t.Errorf("there is no %s in %s", words, stream)
	}
}

func (c *cluster) testGatewayApproval(t *trial, here, there *bed.Node, operation string) {
	const tools = `"tools":[{"type":"function","function":{"name":"transfer","parameters":{"type":"object"}}}]`
	rest := mock.Answer{Text: []string{"now."}, Tool: "transfer", Arguments: `{"amount":5}`}
	call, viewer := c.begin(t, here, there, "Paying ", tools, rest, "Draftgate-Operation: "+operation)
	want(t, there.Must(t, "GET", path(call.id), ""), "[state,draft.text]", `["buffered","Paying "]`)
	c.upstream.Release()
	call.wantInStream(t, `"finish_reason":"tool_calls"`)
	view := there.Must(t, "GET", path(call.id), "")
	want(t, view, "[state,result.text,actions.0.state]", `["committed","Paying now.","awaiting_approval"]`)
	action := "/v1/actions/" + view.Get("actions.0.id").Str
	there.Must(t, "POST", action+"/approve", view.Get("actions.0.{digest}").Raw)
	want(t, here.Must(t, "GET", action+"?wait=25s", ""), "state", "succeeded")
	wantEnd(t, "executed", "Paying now.", viewer)
	if booked := bookings(c.bank, operation); booked != 1 {
		t.Errorf("the bank booked it %d times", booked)
	}
}

func (c *cluster) testGatewayCancel(t *trial, here, there *bed.Node) {
	call, viewer := c.begin(t, here, there, "Not for long ", "", mock.Answer{})
	want(t, there.Must(t, "POST", path(call.id)+"/cancel", ""), "[state,draft.text]", `["cancelled","Not for long "]`)
	call.wantInStream(t, `"error"`)
	wantEnd(t, "cancelled", "Not for long ", viewer)
	rig.Check(t, rig.Eventually(func() error {
		if c.upstream.Open() > 0 {
			return errors.New("the upstream is still at work")
		}
		return nil
	}))
}

// keyWithQuota returns the header of a new key.
func keyWithQuota(t *trial, n *bed.Node, name string, tokens int) string {
	key := fmt.Sprintf(`{"name":%q,"roles":["relay"],"quota":{"tokens":%d,"per":"24h"}}`, name, tokens)
	return "Authorization: Bearer " + n.Must(t, "POST", "/v1/keys", key).Get("token").Str
}

// wantLeft checks a node's count to the token. A request that the upstream turns down,
// as the mock does without a response, costs nothing.
func wantLeft(t *trial, n *bed.Node, key string, tokens int) {
	for reserved, status := range map[int]int{tokens: http.StatusTeapot, tokens + 1: http.StatusTooManyRequests} {
		route, body := mock.Ask(dialect.OpenAIChat, false, "Hi", fmt.Sprint(`"max_tokens":`, reserved-1))
		if reply := must(n.Try("POST", route, body, key))(t); reply.Status != status {
			t.Errorf("with %d tokens left, a request for %d got %v", tokens, reserved, reply)
		}
	}
}

func (c *cluster) testQuota(t *trial, here, there *bed.Node, name string) {
	key := keyWithQuota(t, here, name, 1000)
	left := func(tokens int) {
		wantLeft(t, there, key, tokens)
		wantLeft(t, here, key, tokens)
	}
	// The other node first meets the key during one call, and knows it before the next.
	for _, before := range []int{1000, 970} {
		call, _ := c.begin(t, here, there, "Costly ", `"max_tokens":499`, mock.Answer{}, key)
		left(before - 500)
		c.upstream.Release()
		call.wantInStream(t, "[DONE]")
		left(before - 30)
	}
	c.upstream.Add(mock.Response{Body: `{"data":[],"usage":{"total_tokens":40}}`})
	there.Must(t, "POST", "/v1/embeddings", `{"model":"m","input":"Hi"}`, key)
	left(900)
}
