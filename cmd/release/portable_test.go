package main

import (
	"flag"
	"os"
	"testing"

	"golang.org/x/tools/go/packages"
)

var portable = flag.Bool("portable", false, "check the command's types for Windows and macOS")

// Checking types finds what the compiler would, in a small part of its time.
func TestTheCommandIsPortable(t *testing.T) {
	if !*portable {
		t.Skip("it reads every library twice; add -portable")
	}
	for _, system := range []string{"windows", "darwin"} {
		env := append(os.Environ(), "GOOS="+system, "CGO_ENABLED=0")
		loaded, err := packages.Load(&packages.Config{Mode: packages.LoadAllSyntax, Env: env}, "../draftgate")
		if err != nil || packages.PrintErrors(loaded) > 0 {
			t.Errorf("it would not compile for %s (%v)", system, err)
		}
	}
}
