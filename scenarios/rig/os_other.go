//go:build !linux

package rig

import (
	"net"
	"syscall"
)

// ReservePort finds a port that is free now.
func ReservePort() (addr string, release func(), err error) {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", nil, err
	}
	return l.Addr().String(), func() {}, l.Close()
}

// DiesWithParent does nothing on this system.
func DiesWithParent() *syscall.SysProcAttr { return nil }
