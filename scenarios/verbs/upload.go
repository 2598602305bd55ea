package verbs

import "github.com/draftgate/draftgate/scenarios/rig"

// These verbs send a request's body slowly, while the script goes on.
func init() {
	upload := Need[*rig.Upload]
	Register("upload NAME PATH", func(s *Script, args []string) error {
		u, err := s.Server.Upload(args[1])
		s.Check(err)
		s.Defer(u.Break)
		Keep(s, args[0], u)
		return nil
	})
	Register("write NAME LINE...", func(s *Script, args []string) error {
		return upload(s, args[0]).Write(s.Body(args[1:]) + "\n")
	})
	Register("finish NAME", func(s *Script, args []string) error { return s.Show(upload(s, args[0]).Finish()) })
	Register("halted NAME", func(s *Script, args []string) error { return s.Show(upload(s, args[0]).Reply()) })
	Register("break NAME", func(s *Script, args []string) error {
		upload(s, args[0]).Break()
		return nil
	})
}
