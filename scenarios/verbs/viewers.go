package verbs

import (
	"errors"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/draftgate/draftgate/scenarios/rig"
)

func init() {
	viewer := Need[*rig.Viewer]
	Register("watch [-H HEADER] [-key TOKEN] NAME ID|PATH", func(s *Script, args []string) error {
		headers, args := s.Headers(args)
		path := args[1]
		if !strings.HasPrefix(path, "/") {
			path = "/v1/generations/" + path + "/draft"
		}
		v, err := s.Server.WatchPath(path, rig.Seen{}, headers...)
		s.Defer(v.Drop)
		Keep(s, args[0], v)
		return err
	})
	Register("subscribe NAME ID", func(s *Script, args []string) error {
		v, err := s.NATS().Watch(args[1])
		s.Defer(v.Drop)
		Keep(s, args[0], v)
		return err
	})
	// sees waits until the conditions hold of rig.Seen, and prints that.
	Register("sees NAME CONDITION...", func(s *Script, args []string) error {
		seen, err := viewer(s, args[0]).Wait(func(seen rig.Seen) bool { return Holds(asJSON(seen), args[1:]) == nil })
		s.Print(asJSON(seen))
		return errors.Join(err, Holds(asJSON(seen), args[1:]))
	})
	Register("drop NAME", func(s *Script, args []string) error {
		viewer(s, args[0]).Drop()
		return nil
	})
	Register("resume NAME", func(s *Script, args []string) error { return viewer(s, args[0]).Resume() })
}

func asJSON(seen rig.Seen) string {
	data, _ := json.Marshal(seen) // every string in it has been through the decoder
	return string(data)
}
