package access_test

import (
	"testing"

	"github.com/draftgate/draftgate/scenarios/rig"
)

func TestAnEditedResultCountsOnce(t *testing.T) {
	t.Parallel()
	root := admin(rig.Node(t, ""))
	root.answer(t, "g1", "{}", "Hello")
	root.want(t, 409, "POST /v1/generations/g1/versions", `{"base":2,"text":"Stale"}`)
	says(t, root.want(t, 200, "GET /metrics", "").Body, "{cause=\"edited\"} 0\n")
	root.want(t, 201, "POST /v1/generations/g1/versions", `{"base":1,"text":"Good day"}`)
	root.want(t, 201, "POST /v1/generations/g1/versions", `{"base":2,"text":"Good night"}`)
	metrics := root.want(t, 200, "GET /metrics", "").Body
	says(t, metrics, "{cause=\"edited\"} 1\n")
	says(t, metrics, "draftgate_generations_total{reason=\"\",state=\"committed\"} 1\n")
}
