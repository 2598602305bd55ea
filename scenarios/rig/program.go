package rig

import (
	"fmt"
	"net"
	"os/exec"
	"time"
)

// Program is a server other than draftgate, on a port of loopback.
type Program struct {
	// Addr is its host and port.
	Addr string
	PID  int
	// Close kills it, and returns once it has gone.
	Close func()
}

// Launch starts the command made for a free port, and returns once that port
// takes connections.
func Launch(command func(port string) *exec.Cmd) (*Program, error) {
	addr, release, err := ReservePort()
	if err != nil {
		return nil, err
	}
	defer release()
	_, port, _ := net.SplitHostPort(addr)
	var log logBuffer
	cmd := command(port)
	cmd.Stdout, cmd.Stderr = &log, &log
	p, err := spawn(cmd)
	if err != nil {
		return nil, err
	}
	for timeout := time.After(Patience); ; {
		select {
		case <-p.exited:
			return nil, fmt.Errorf("%s ended (%w): %s", cmd, p.err, &log)
		case <-timeout:
			_ = p.kill()
			return nil, fmt.Errorf("%s did not listen: %s", cmd, &log)
		case <-time.After(10 * time.Millisecond):
			if conn, err := net.Dial("tcp", addr); err == nil {
				_ = conn.Close()
				return &Program{Addr: addr, PID: p.Pid, Close: func() { _ = p.kill() }}, nil
			}
		}
	}
}
