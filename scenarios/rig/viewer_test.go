package rig

import (
	"bufio"
	"strings"
	"testing"
)

// Every scenario trusts the viewer to notice a wrong stream.
func TestTheSSEViewerNoticesEachFault(t *testing.T) {
	delta := func(id, from, to, text string) string {
		return "event: delta\nid: " + id + "\ndata: " +
			`{"type":"delta","from":` + from + `,"to":` + to + `,"parts":[{"item":"0","kind":"text","text":"` + text + `"}]}` + "\n\n"
	}
	start := delta("2", "0", "2", "ab") + ": heartbeat\n\n" + delta("3", "2", "3", "c")
	for name, c := range map[string]struct{ more, text, fault string }{
		"sound":            {"", "abc", ""},
		"replacement":      {delta("1", "0", "1", "x"), "x", ""},
		"gap":              {delta("5", "4", "5", "e"), "abc", "at cursor 3"},
		"repeat":           {delta("3", "2", "3", "c"), "abc", "at cursor 3"},
		"wrong id":         {delta("9", "3", "4", "d"), "abc", "the id"},
		"state ahead":      {"event: state\ndata: {\"type\":\"state\",\"state\":\"committed\",\"cursor\":4}\n\n", "abc", "at cursor 3"},
		"arguments":        {strings.Replace(delta("4", "3", "4", "{}"), `"kind":"text"`, `"kind":"tool_call"`, 1), "abc", "no viewer may get"},
		"heartbeat inside": {"event: delta\n: heartbeat\n", "abc", "inside an event"},
		"cut":              {"event: delta\n", "abc", "inside an event"},
	} {
		var v Viewer
		err := v.readEvents(bufio.NewReader(strings.NewReader(start + c.more)))
		if (err == nil) != (c.fault == "") || err != nil && !strings.Contains(err.Error(), c.fault) || v.Seen().Text != c.text {
			t.Errorf("%s: got %q and %v, want %q and the fault %q", name, v.Seen().Text, err, c.text, c.fault)
		}
	}
}
