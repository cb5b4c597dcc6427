package main

import (
	"fmt"
	"time"

	"github.com/prometheus/procfs"

	"wardcouncil.io/ward/internal/home/lock"
	"wardcouncil.io/ward/test/bench/harness"
)

// idleDelay is the time that Ward gets to finish its work before the idle measurement starts.
const idleDelay = 7 * time.Second

// memoryUsage is resident memory in MiB. The OS can reclaim the file-mapped part, which is mostly the binary, at any time.
type memoryUsage struct{ total, mapped uint64 }

func (m memoryUsage) String() string {
	return fmt.Sprintf("%d MiB (%d mapped from files)", m.total, m.mapped)
}

func readProcessStatus(h *harness.Harness) (status procfs.ProcStatus, cpuSeconds float64) {
	pid, err := lock.FindDaemonPID(h.Home())
	h.RecordError(err)
	process, err := procfs.NewProc(pid)
	if h.RecordError(err); h.Err() != nil {
		return status, 0
	}
	status, err = process.NewStatus()
	h.RecordError(err)
	stat, err := process.Stat()
	h.RecordError(err)
	return status, stat.CPUTime()
}

// measureIdleUsage returns the memory usage after duration, and the CPU usage during it in percent of a core.
func measureIdleUsage(h *harness.Harness, duration time.Duration) (memoryUsage, float64) {
	time.Sleep(idleDelay)
	_, before := readProcessStatus(h)
	time.Sleep(duration)
	status, after := readProcessStatus(h)
	return memoryUsage{total: status.VmRSS >> 20, mapped: status.RssFile >> 20}, 100 * (after - before) / duration.Seconds()
}

// readPeakMemory returns the kernel's high-water mark of the resident set, in MiB.
func readPeakMemory(h *harness.Harness) uint64 {
	status, _ := readProcessStatus(h)
	return status.VmHWM >> 20
}
