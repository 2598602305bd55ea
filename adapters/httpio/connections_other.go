//go:build !unix

package httpio

import "math"

func mostFiles() int { return math.MaxInt32 }
