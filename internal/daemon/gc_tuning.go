package daemon

import (
	"context"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

const (
	// The default GOGC values. On a laptop, a heap that doubles in a burst stays fragmented, so its memory cannot be
	// released. In a manager, each collection delays the reviews of many sessions.
	embeddedGOGC, managerGOGC = 40, 200
	// The process is idle if it allocates less than maxIdleAllocBytes in one idleCheckInterval.
	idleCheckInterval, maxIdleAllocBytes = 2 * time.Second, 2 << 20
	// minReleaseAllocBytes is the minimum allocation between two forced collections.
	minReleaseAllocBytes = 8 << 20
)

func setDefaultGOGC(percent int) {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(percent)
	}
}

// ReleaseMemoryWhenIdle returns unused memory to the operating system whenever the process is idle, until ctx is cancelled.
func ReleaseMemoryWhenIdle(ctx context.Context) {
	runtime.MemProfileRate = 0 // a library links the profiler, but its megabytes of samples are never read
	ticker := time.NewTicker(idleCheckInterval)
	defer ticker.Stop()
	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	var atLastCheck, atLastRelease uint64
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		metrics.Read(sample)
		allocated := sample[0].Value.Uint64()
		if allocated-atLastCheck < maxIdleAllocBytes && allocated-atLastRelease > minReleaseAllocBytes {
			debug.FreeOSMemory()
			atLastRelease = allocated
		}
		atLastCheck = allocated
	}
}
