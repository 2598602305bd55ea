package reply

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/draftgate/draftgate/adapters/gateway/tree"
)

// seen is the response as the client has it so far. After a block the gateway has
// to close it, with a snapshot that agrees.
type seen struct {
	response *tree.Node
	items    []string
	// message is the last item if it is an open message, and parts are its closed parts.
	message *tree.Node
	parts   []string
	// text is that of its open part, if writing is set.
	text    []byte
	writing bool
}

const textDelta = "response.output_text.delta"

func (s *seen) note(root *tree.Node) {
	switch item := root.Get("item"); root.Get("type").Text() {
	case textDelta:
		s.text, s.writing = append(s.text, root.Get("delta").Text()...), true
	case "response.created":
		s.response = root.Get("response")
	case "response.output_item.added":
		*s = seen{response: s.response, items: append(s.items, item.String())}
		if item.Get("type").Text() == "message" {
			s.message = item
		}
	case "response.content_part.added":
		s.text, s.writing = nil, root.Get("part", "type").Text() == "output_text"
	case "response.content_part.done":
		s.parts, s.text, s.writing = append(s.parts, root.Get("part").String()), nil, false
	case "response.output_item.done":
		if at := root.Get("output_index").Int(); at >= 0 && at < int64(len(s.items)) {
			s.items[at] = item.String()
		}
		*s = seen{response: s.response, items: s.items}
	}
}

func (r *responses) block(notice string) {
	s := &r.seen
	emit := func(kind, format string, args ...any) {
		r.emitEvent(tree.Must(`{"type":"response.` + kind + `",` + fmt.Sprintf(format, args...) + `}`))
	}
	if s.response.Kind() != '{' {
		emit("created", `"response":{"id":"resp_%s","object":"response","created_at":%d,"model":%s,"status":"in_progress","output":[]}`,
			r.ID, time.Now().Unix(), tree.Quote(r.Model))
	}
	const message = `{"id":%s,"type":"message","role":"assistant","status":%q,"content":[%s]}`
	id := tree.Quote(cmp.Or(s.message.Get("id").Text(), "msg_"+r.ID))
	if s.message == nil {
		emit("output_item.added", `"output_index":%d,"item":`+message, len(s.items), id, "in_progress", "")
	}
	index := len(s.items) - 1
	place := fmt.Sprintf(`"item_id":%s,"output_index":%d,"content_index":%d`, id, index, len(s.parts))
	const part = `%s,"part":{"type":"output_text","text":%s,"annotations":[],"logprobs":[]}`
	if !s.writing {
		emit("content_part.added", part, place, `""`)
	}
	emit("output_text.delta", `%s,"delta":%s,"logprobs":[]`, place, tree.Quote(notice))
	text := tree.Quote(string(s.text))
	emit("output_text.done", `%s,"text":%s,"logprobs":[]`, place, text)
	emit("content_part.done", part, place, text)
	emit("output_item.done", `"output_index":%d,"item":`+message, index, id, "incomplete", strings.Join(s.parts, ","))
	s.response.Put("status", `"incomplete"`)
	s.response.Put("incomplete_details", `{"reason":"content_filter"}`)
	s.response.Put("output", "["+strings.Join(s.items, ",")+"]")
	emit("incomplete", `"response":%s`, s.response)
}
