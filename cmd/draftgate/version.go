package main

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"
)

// version describes the build. The Go toolchain takes the module's version from the
// module proxy or from git: a tag, or else the commit's time and hash.
func version() string {
	var module string
	if info, ok := debug.ReadBuildInfo(); ok {
		module = info.Main.Version
	}
	return fmt.Sprintf("draftgate %s %s %s/%s", cmp.Or(module, "(devel)"), runtime.Version(), runtime.GOOS, runtime.GOARCH)
}
