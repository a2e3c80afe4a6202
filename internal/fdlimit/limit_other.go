//go:build !unix

package fdlimit

func limit() int { return unlimited }
