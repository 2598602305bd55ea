//go:build !linux

package rig

import (
	"net"
	"syscall"
)

// reservePort finds a port that is free now.
func reservePort() (addr string, release func(), err error) {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", nil, err
	}
	return l.Addr().String(), func() {}, l.Close()
}

func diesWithParent() *syscall.SysProcAttr { return nil }
