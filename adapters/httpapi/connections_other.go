//go:build !unix

package httpapi

import "math"

func mostFiles() int { return math.MaxInt32 }
