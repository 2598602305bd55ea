package main

import (
	"errors"
	"time"
)

// moment is a time as people type it. A date alone is local midnight.
type moment time.Time

// UnmarshalText implements encoding.TextUnmarshaler.
func (m *moment) UnmarshalText(text []byte) error {
	if ago, err := time.ParseDuration(string(text)); err == nil {
		*m = moment(time.Now().Add(-ago.Abs()))
		return nil
	}
	for _, layout := range []string{time.RFC3339, time.DateTime, time.DateOnly} {
		if at, err := time.ParseInLocation(layout, string(text), time.Local); err == nil {
			*m = moment(at)
			return nil
		}
	}
	return errors.New("give a time ago such as 2h, a date such as 2030-01-31, or a time such as 2030-01-31T09:00:00Z")
}
