package httpapi

import (
	"runtime"
	"runtime/pprof"
)

// heap says which code holds the live memory. A profile has sizes and the names of
// functions, and nothing of what the memory holds.
func (a *API) heap(c *call) error {
	runtime.GC() // a profile is as old as the last collection
	c.w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	_ = pprof.Lookup("heap").WriteTo(callWriter{c}, 1) // fails only if the caller has left
	return nil
}
