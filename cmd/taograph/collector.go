package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// paceCollector lets the heap grow between collections by 64 MiB or by an eighth, whichever
// is more. Go's default is to let it double, which collects a small heap far too often, and
// doubles the memory of a large cache. A memory limit would do as well, until a few large
// requests took the live heap past it and the collector ran without pause.
func paceCollector() {
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		repace()
	}
}

func repace() {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(gcPercent(live[0].Value.Uint64()))
	// The next collection frees this, and so calls repace. A smaller object could share its
	// memory with one that lives on.
	runtime.AddCleanup(new([32]byte), func(struct{}) { repace() }, struct{}{})
}

func gcPercent(live uint64) int {
	const headroom, smallestHeap, minPercent = 64 << 20, 4 << 20, 12
	return max(int(100*headroom/max(live, smallestHeap)), minPercent)
}
