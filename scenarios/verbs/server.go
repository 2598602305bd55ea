package verbs

import (
	"context"
	"flag"
	"fmt"
	"io"
	"log/slog"
	"strings"

	"github.com/draftgate/draftgate/cmd/draftgate/node"
	"github.com/draftgate/draftgate/scenarios/rig"
)

func init() {
	Register("serve [-process] [-env NAME=VALUE] [-heartbeat D] [-drain D] [CONFIG]", serve)
	Register("stop", func(s *Script, _ []string) error { return s.Server.Stop() })
	Register("crash", func(s *Script, _ []string) error { return s.Server.Kill() })
	Register("restart [CONFIG]", func(s *Script, args []string) error {
		s.Check(s.Server.Stop())
		return start(s, args)
	})
	Register("rebuild", func(s *Script, _ []string) error {
		_, err := node.Rebuild(context.Background(), s.Server.Data, slog.New(slog.DiscardHandler))
		return err
	})
	Register("log", func(s *Script, _ []string) error {
		s.Print(s.Server.Log())
		return nil
	})
	Register("metric NAME VALUE", metric)
	Register("draftgate [ARG...]", func(s *Script, args []string) error { return s.Exec(binary(s), args...) })
}

// Flags parses the leading flags that define declares, and returns the other arguments.
func (s *Script) Flags(args []string, define func(*flag.FlagSet)) []string {
	flags := flag.NewFlagSet("", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	define(flags)
	s.Check(flags.Parse(args))
	return flags.Args()
}

func binary(s *Script) string {
	path, err := rig.Binary()
	s.Check(err)
	return path
}

func serve(s *Script, args []string) error {
	var process bool
	var tuned node.Options
	s.Server.Binary, s.Server.Env = "", nil
	args = s.Flags(args, func(f *flag.FlagSet) {
		f.BoolVar(&process, "process", false, "")
		f.Func("env", "", func(v string) error { s.Server.Env = append(s.Server.Env, v); return nil })
		f.DurationVar(&tuned.Heartbeat, "heartbeat", 0, "")
		f.DurationVar(&tuned.Drain, "drain", 0, "")
	})
	if process || s.Server.Env != nil {
		s.Server.Binary = binary(s)
	}
	s.Server.Tune = func(o *node.Options) { o.Heartbeat, o.Drain = tuned.Heartbeat, tuned.Drain }
	return start(s, args)
}

// start keeps the last configuration unless it is given another.
func start(s *Script, config []string) error {
	if len(config) > 0 {
		s.Server.Config = s.File(config[0])
	}
	if err := s.Server.Start(); err != nil {
		return err
	}
	s.Setenv("DRAFTGATE_TOKEN", s.Server.Token)
	if conn, ok := Kept[*rig.NATS](s, ""); ok {
		return rig.Eventually(conn.Flush)
	}
	return nil
}

// metric waits until a series has a value.
func metric(s *Script, args []string) error {
	return rig.Eventually(func() error {
		reply, err := s.Server.Call("GET", "/metrics", "")
		if _, rest, _ := strings.Cut(reply.Body, "\n"+args[0]+" "); err == nil && !strings.HasPrefix(rest, args[1]+"\n") {
			value, _, _ := strings.Cut(rest, "\n")
			err = fmt.Errorf("%s is %q", args[0], value)
		}
		return err
	})
}
