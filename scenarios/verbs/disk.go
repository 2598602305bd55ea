package verbs

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
)

func init() {
	Register("ondisk TEXT", func(s *Script, args []string) error {
		files, err := s.Server.Search(args[0])
		s.Check(err)
		if len(files) == 0 {
			return errors.New("no file of the data folder holds it")
		}
		s.Print(strings.Join(files, "\n"))
		return nil
	})
	Register("mode FILE OCTAL", func(s *Script, args []string) error {
		info, err := os.Stat(s.MkAbs(args[0]))
		s.Check(err)
		if mode := fmt.Sprintf("%o", info.Mode().Perm()); mode != args[1] {
			return fmt.Errorf("the mode is %s", mode)
		}
		return nil
	})
	Register("truncate FILE PAGES", func(s *Script, args []string) error {
		return os.Truncate(s.MkAbs(args[0]), int64(pages(s, args[1])))
	})
	// scribble overwrites a file from one page to its end.
	Register("scribble FILE PAGE", func(s *Script, args []string) error {
		data, from := []byte(s.ReadFile(args[0])), pages(s, args[1])
		copy(data[from:], bytes.Repeat([]byte{0xA5}, len(data)-from))
		return os.WriteFile(s.MkAbs(args[0]), data, 0o600)
	})
}

// pages turns a number of bbolt's pages into bytes.
func pages(s *Script, count string) int {
	n, err := strconv.Atoi(count)
	s.Check(err)
	return n * os.Getpagesize()
}
