package main

import (
	"context"
	"errors"
	"os"
	"regexp"
	"strconv"
	"time"

	"github.com/prometheus/procfs"
	"k8s.io/client-go/discovery"
)

var (
	writeCountPattern = regexp.MustCompile(`(?m)^apiserver_request_total\{.*verb="(?:POST|PUT|PATCH|APPLY|DELETE)".*\} (\S+)$`)
	cpuSecondsPattern = regexp.MustCompile(`(?m)^process_cpu_seconds_total (\S+)$`)
)

// usage is the cumulative counters at one time, or their rates per second between two.
type usage struct {
	time                                      time.Time
	apiWrites                                 float64
	managerCPU, hostCPU, apiCPU, generatorCPU float64
	// peakMemory is that of the larger manager, in bytes.
	peakMemory uint64
}

func (u usage) computeRatesSince(before usage) usage {
	seconds := u.time.Sub(before.time).Seconds()
	return usage{
		apiWrites: (u.apiWrites - before.apiWrites) / seconds, apiCPU: (u.apiCPU - before.apiCPU) / seconds,
		managerCPU: (u.managerCPU - before.managerCPU) / seconds, hostCPU: (u.hostCPU - before.hostCPU) / seconds,
		generatorCPU: (u.generatorCPU - before.generatorCPU) / seconds, peakMemory: u.peakMemory,
	}
}

func (l *load) readUsage(ctx context.Context) (u usage, err error) {
	api, err := discovery.NewDiscoveryClientForConfig(l.cluster.Config)
	if err != nil {
		return u, err
	}
	page, err := api.RESTClient().Get().AbsPath("/metrics").DoRaw(ctx)
	if err != nil {
		return u, err
	}
	errs := []error{addSamples(&u.apiWrites, writeCountPattern, page), addSamples(&u.apiCPU, cpuSecondsPattern, page)}
	addProcess := func(cpuSeconds *float64, pid int) (peakMemory uint64) {
		process, err := procfs.NewProc(pid)
		if errs = append(errs, err); err != nil {
			return 0
		}
		stat, statErr := process.Stat()
		status, statusErr := process.NewStatus()
		*cpuSeconds, errs = *cpuSeconds+stat.CPUTime(), append(errs, statErr, statusErr)
		return status.VmHWM
	}
	for _, manager := range l.managers {
		u.peakMemory = max(u.peakMemory, addProcess(&u.managerCPU, manager.Process.Process.Pid))
	}
	for _, h := range l.hosts {
		addProcess(&u.hostCPU, h.Process.Process.Pid)
	}
	addProcess(&u.generatorCPU, os.Getpid())
	u.time = time.Now()
	return u, errors.Join(errs...)
}

// addSamples adds to total the value of each series in page that pattern matches.
func addSamples(total *float64, pattern *regexp.Regexp, page []byte) error {
	matches := pattern.FindAllSubmatch(page, -1)
	if len(matches) == 0 {
		return errors.New("the API server's metrics have no series that matches " + pattern.String())
	}
	for _, match := range matches {
		value, err := strconv.ParseFloat(string(match[1]), 64)
		if err != nil {
			return err
		}
		*total += value
	}
	return nil
}
