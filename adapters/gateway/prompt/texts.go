package prompt

import (
	"cmp"
	"encoding/base64"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/draftgate/draftgate/adapters/gateway/tree"
	"github.com/draftgate/draftgate/domain/callout"
)

// Texts is all that a request gives a model to read.
type Texts struct {
	// Inputs may be masked in place. Apply writes them back.
	Inputs []callout.Input
	// Unreadable names the first thing that no rule can read, if there is any.
	Unreadable string

	setters []func(string)
}

// Texts finds the request's texts. In a conversation every string counts, unless
// it is known to be structure, so a kind of part that is new gets guarded too.
func (r *Request) Texts() *Texts {
	t := &Texts{}
	t.request(r.root)
	return t
}

// Apply puts the inputs back into the request.
func (t *Texts) Apply() {
	for i, set := range t.setters {
		set(t.Inputs[i].Text)
	}
}

func (t *Texts) request(root *tree.Node) {
	for _, n := range root.Kids() {
		switch fold(n.Key) {
		case "messages", "system", "instructions", "input", "prompt", "prediction", "documents", "contents", "content", "systeminstruction", "title":
			n.Walk(t.visit)
		case "requests", "generatecontentrequest":
			for inner := range n.Each() {
				t.request(inner)
			}
		case "cachedcontent":
			if n.Text() != "" {
				t.skip("cached content")
			}
		}
	}
}

func (t *Texts) skip(what string) { t.Unreadable = cmp.Or(t.Unreadable, what) }

func (t *Texts) add(in callout.Input, set func(string)) {
	if in.Text == "" {
		return
	}
	t.Inputs = append(t.Inputs, in)
	t.setters = append(t.setters, func(text string) {
		if text != in.Text {
			set(text)
		}
	})
}

func (t *Texts) visit(n *tree.Node) bool {
	key := fold(n.Key)
	switch kind := n.Kind(); {
	case kind == '"':
		if text := n.Text(); isValue(n, key) || !isStructure(key, text) {
			t.add(callout.Input{Text: text, JSON: tree.HoldsJSON(text), Tool: toolOf(n)}, n.SetText)
		}
	case kind == '{' && isData(n, key):
		t.add(callout.Input{Text: n.String(), JSON: true, Tool: toolOf(n)}, n.SetJSON)
	case kind == '{':
		return t.part(n, key)
	case kind == '[' && key == "tools": // declarations that a tool search has loaded
	case kind == '[':
		return true
	case kind >= '0' && kind <= '9' && n.Parent().Kind() == '[' && cmp.Or(n.Parent().Key, n.Parent().Parent().Key) == "input":
		t.skip("token ids in place of text")
	}
	return false
}

// isData reports whether an object is a tool's or the caller's own, in which no
// name has a meaning for the API.
func isData(n *tree.Node, key string) bool {
	switch key {
	case "args", "response", "arguments", "attributes":
		return true
	case "input":
		return n.Parent().Get("name") != nil
	case "content", "output", "data":
		return field(n, "type") == nil && field(n, "parts") == nil
	}
	return false
}

// isValue reports whether the model reads a string whose name is that of a label:
// a prompt's variable, or the name of a message's author.
func isValue(n *tree.Node, key string) bool {
	if key == "name" {
		if role := field(n.Parent(), "role").Text(); role != "" {
			return role != "tool" && role != "function"
		}
	}
	return fold(n.Parent().Key) == "variables"
}

// toolOf returns the name of the tool whose arguments n is, if any.
func toolOf(n *tree.Node) string {
	if n.Key == "arguments" || n.Key == "args" || n.Key == "input" {
		return n.Parent().Get("name").Text()
	}
	return ""
}

// isStructure reports whether a string is a label or a provider's own token, which
// a mask would break.
func isStructure(key, text string) bool {
	switch key {
	case "type", "role", "status", "phase", "name", "toolname", "namespace", "format", "detail", "ttl", "mediatype", "mimetype",
		"language", "outcome", "execution", "version", "errorcode", "serverlabel", "servername",
		"id", "callid", "toolcallid", "tooluseid", "toolid", "fileid", "containerid", "approvalrequestid",
		"signature", "thoughtsignature", "encryptedcontent", "encryptedindex", "encryptedstdout":
		return tree.IsToken(text)
	}
	return false
}

// part reports whether the strings inside an object are to be read one by one.
func (t *Texts) part(n *tree.Node, key string) bool {
	kind := field(n, "type").Text()
	switch {
	case kind == "redacted_thinking" || kind == "reasoning.encrypted":
	case (kind == "thinking" || kind == "reasoning.text") && n.Get("signature").Text() != "":
		// The provider wrote it, and accepts it only unchanged.
	case key == "inlinedata":
		t.document(field(n, "mimetype").Text(), field(n, "data"), "")
	case key == "source" && kind == "base64":
		t.document(field(n, "mediatype").Text(), field(n, "data"), "")
	case field(n, "filedata").Kind() == '"':
		head, _, _ := strings.Cut(field(n, "filedata").Text(), ";base64,")
		t.document(strings.TrimPrefix(head, "data:"), field(n, "filedata"), head+";base64,")
	case key == "filedata" || key == "source" && (kind == "url" || kind == "file") || key == "file" || kind == "input_file" || kind == "container_upload":
		t.skip("a file")
	case strings.Contains(kind, "image") || kind == "computer_screenshot" || key == "imageurl" || len(n.Get("images").Kids()) > 0:
		t.skip("an image")
	case strings.Contains(kind, "audio") || strings.Contains(kind, "video") || key == "inputaudio":
		t.skip("audio or video")
	default:
		return true
	}
	return false
}

// document reads a file that is sent in base64 after a prefix, if it is text.
func (t *Texts) document(mediaType string, data *tree.Node, prefix string) {
	family, sub, _ := strings.Cut(strings.ToLower(mediaType), "/")
	encoded := strings.NewReplacer("-", "+", "_", "/", "=", "")
	var text []byte
	readable := family == "text" || sub == "json"
	if readable {
		var err error
		text, err = base64.RawStdEncoding.DecodeString(encoded.Replace(strings.TrimPrefix(data.Text(), prefix)))
		readable = err == nil && utf8.Valid(text) && !strings.Contains(string(text), "\x00")
	}
	if !readable {
		t.skip(cmp.Or(map[string]string{"image": "an image", "audio": "audio or video", "video": "audio or video"}[family], "a file"))
		return
	}
	t.add(callout.Input{Text: string(text), JSON: jsontext.Value(text).IsValid()}, func(masked string) {
		data.SetText(prefix + base64.StdEncoding.EncodeToString([]byte(masked)))
	})
}
