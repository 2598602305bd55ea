//go:build !linux

package main

import (
	"errors"
	"time"
)

var errNotLinux = errors.New("measuring another process needs Linux")

func cpuTime(int) (time.Duration, error) { return 0, errNotLinux }
func residentBytes(int) (int, error)     { return 0, errNotLinux }
