package verbs

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"

	"github.com/draftgate/draftgate/scenarios/rig"
)

func init() {
	// trickle adds a text to a generation, in deltas of SIZE characters.
	Register("trickle ID SIZE TEXT", func(s *Script, args []string) error {
		size, err := strconv.Atoi(args[1])
		s.Check(err)
		var events []string
		seq := nextSeq(s, args[0])
		for piece := range slices.Chunk([]rune(args[2]), size) {
			events = append(events, rig.Delta(seq+len(events), string(piece)))
		}
		return send(s, args[0], rig.Lines(events...))
	})
	Register("complete ID", func(s *Script, args []string) error {
		return send(s, args[0], fmt.Sprintf(`{"seq":%d,"type":"end","status":"completed"}`, nextSeq(s, args[0])))
	})
	Register("everycut FIELDS TEXT CONDITION...", everyCut)
	Register("ledger", func(s *Script, _ []string) error { return s.Show(s.Server.Try("GET", "/v1/ledger", "")) })
	Register("tap", tap)
	Register("tapped REGEXP", func(s *Script, args []string) error { return Need[wiretap](s, "")(regexp.MustCompile(args[0])) })
}

func nextSeq(s *Script, id string) int {
	view, err := s.Server.Call("GET", "/v1/generations/"+id, "")
	s.Check(err)
	return int(view.Get("next_seq").Int())
}

// everyCut sends a text in two deltas, once for each place where it can be cut.
func everyCut(s *Script, args []string) error {
	round, _ := Kept[int](s, "everycut")
	Keep(s, "everycut", round+1)
	for at := range args[1] {
		path := fmt.Sprintf("/v1/generations/cut-%d-%d/events", round, at)
		view, err := s.Server.Call("POST", path, rig.Lines(rig.Answer(args[0], args[1][:at], args[1][at:])...))
		s.Check(err)
		if err := Holds(view.Body, args[2:]); err != nil {
			return fmt.Errorf("cut at byte %d: %w", at, err)
		}
	}
	return nil
}

// wiretap waits until the frames so far match, and prints them.
type wiretap func(*regexp.Regexp) error

// tap keeps the frames of all drafts from now on, each after its subject. The
// stream of drafts publishes every frame that it stores.
func tap(s *Script, _ []string) error {
	sub, err := s.NATS().SubscribeSync(rig.Subject("draft", "*"))
	s.Check(err)
	var frames []byte
	Keep(s, "", wiretap(func(until *regexp.Regexp) error {
		s.Check(s.NATS().Flush())
		for waiting, _, _ := sub.Pending(); waiting > 0 || !until.Match(frames); waiting-- {
			m, err := sub.NextMsg(rig.Patience)
			if err != nil {
				return fmt.Errorf("%w, after:\n%s", err, frames)
			}
			frames = fmt.Appendf(frames, "%s %s\n", m.Subject, m.Data)
		}
		s.Print(string(frames))
		return nil
	}))
	return s.NATS().Flush()
}
