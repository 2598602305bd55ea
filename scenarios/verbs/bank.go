package verbs

import (
	"errors"
	"flag"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/draftgate/draftgate/scenarios/bank"
	"github.com/draftgate/draftgate/scenarios/rig"
)

// These verbs play the other side of an action: a mock bank at $BANK, whose secret
// is in the file $BANK_SECRET. $TRANSFERS has both, as the fields of a tool's run.
func init() {
	Register("bank [-closed]", openBank)
	Register("fault [-book] [-hold] [-drop] [-always] ROUTE [STATUS BODY]", func(s *Script, args []string) error {
		var f bank.Fault
		args = s.Flags(args, func(flags *flag.FlagSet) {
			for name, field := range map[string]*bool{"book": &f.Book, "hold": &f.Hold, "drop": &f.Drop, "always": &f.Always} {
				flags.BoolVar(field, name, false, "")
			}
		})
		if len(args) > 1 {
			reply := readReply(s, args[1:])
			f.Status, f.Body = reply.status, reply.body
		}
		Need[*bank.Bank](s, "").Next(args[0], f)
		return nil
	})
	Register("mend ROUTE", func(s *Script, args []string) error {
		Need[*bank.Bank](s, "").Mend(args[0])
		return nil
	})
	Register("release", func(s *Script, _ []string) error {
		Need[*bank.Bank](s, "").Release()
		return nil
	})
	Register("called ROUTE COUNT", func(s *Script, args []string) error { return tally(s, (*bank.Bank).Calls, args) })
	Register("booked ROUTE COUNT", func(s *Script, args []string) error { return tally(s, (*bank.Bank).Booked, args) })

	Register("action ID CONDITION...", func(s *Script, args []string) error {
		return poll(s, append([]string{"/v1/actions/" + args[0]}, args[1:]...))
	})
	// persist repeats a POST until it is accepted.
	Register("persist PATH BODY", func(s *Script, args []string) error {
		return rig.Eventually(func() (err error) {
			s.Reply, err = s.Server.Call("POST", args[0], args[1])
			if err == nil {
				s.Print(s.Reply.Body)
			}
			return err
		})
	})
	// exits runs the command line, and unlike "! draftgate" keeps what it has printed.
	Register("exits CODE ARG...", func(s *Script, args []string) error {
		err := s.Exec(binary(s), args[1:]...)
		if exit, ok := errors.AsType[*exec.ExitError](err); !ok || strconv.Itoa(exit.ExitCode()) != args[0] {
			return errors.Join(errors.New("it did not exit with "+args[0]), err)
		}
		return nil
	})
	// approve sends the digest that the action has now.
	Register("approve ID", func(s *Script, args []string) error {
		shown, err := s.Server.Call("GET", "/v1/actions/"+args[0], "")
		s.Check(err)
		return s.Show(s.Server.Try("POST", "/v1/actions/"+args[0]+"/approve", `{"digest":`+shown.Get("digest").Raw+"}"))
	})
}

// openBank makes the bank. With -closed it has an address, but refuses connections
// until the verb is given again.
func openBank(s *Script, args []string) error {
	var closed bool
	s.Flags(args, func(f *flag.FlagSet) { f.BoolVar(&closed, "closed", false, "") })
	b, ok := Kept[*bank.Bank](s, "")
	if !ok {
		// A server that never starts keeps the port from everyone else.
		spare, err := rig.New(s.MkAbs("bank"), "")
		s.Check(err)
		s.Defer(func() { _ = spare.Close() })
		b = bank.New()
		Keep(s, "", b)
		s.Setenv("BANK", spare.URL)
		s.Setenv("BANK_SECRET", s.MkAbs("bank.secret"))
		s.Setenv("TRANSFERS", fmt.Sprintf("url: %q, secret_file: %q", spare.URL+"/transfers", s.Getenv("BANK_SECRET")))
		s.Check(os.WriteFile(s.Getenv("BANK_SECRET"), []byte(b.Secret), 0o600))
	}
	if closed {
		return nil
	}
	listener, err := net.Listen("tcp", strings.TrimPrefix(s.Getenv("BANK"), "http://"))
	if err != nil {
		return err
	}
	server := &http.Server{Handler: b, ReadHeaderTimeout: rig.Patience}
	go func() { _ = server.Serve(listener) }() // until Close
	s.Defer(func() { _ = server.Close() })
	return nil
}

// tally waits for a route to have COUNT calls, and prints them. It fails if there
// are more, unless COUNT ends in "+".
func tally(s *Script, list func(*bank.Bank, string) []bank.Call, args []string) error {
	number, orMore := strings.CutSuffix(args[1], "+")
	want, err := strconv.Atoi(number)
	s.Check(err)
	var calls []bank.Call
	miscount := func() error { return fmt.Errorf("%s has had %d, not %s", args[0], len(calls), args[1]) }
	err = rig.Eventually(func() error {
		if calls = list(Need[*bank.Bank](s, ""), args[0]); len(calls) < want {
			return miscount()
		}
		return nil
	})
	s.Check(json.MarshalWrite(s.Stdout(), calls))
	if len(calls) > want && !orMore {
		return miscount()
	}
	return err
}
