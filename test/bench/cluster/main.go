// Command cluster measures two managers under a rising number of live sessions, on a real kube-apiserver and etcd.
// It stops at the first load that misses a target. It needs Linux.
package main

import (
	"context"
	"errors"
	"fmt"
	"net/http/httptest"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"syscall"
	"time"

	"github.com/spf13/pflag"
	"golang.org/x/sync/errgroup"

	"wardcouncil.io/ward/test/bench/harness"
	"wardcouncil.io/ward/test/kube"
)

const (
	advisorCount, managerCount = 3, 2
	stepInterval               = 10 * time.Second

	maxMemory  = 1 << 30
	maxLatency = 50 * time.Millisecond
	maxWrites  = 100
)

type options struct {
	kube.Paths
	sessionCounts []int
	hostCount     int
	duration      time.Duration
	profileFile   string
}

func main() {
	var opts options
	pflag.StringVar(&opts.Ward, "ward", "bin/ward", "the binary")
	pflag.StringVar(&opts.Tools, "tools", ".tools", "the installation directory of hack/tools.sh")
	pflag.IntSliceVar(&opts.sessionCounts, "sessions", []int{100, 200, 300, 500, 1000, 2000, 3000}, "the numbers of live sessions, in rising order")
	pflag.IntVar(&opts.hostCount, "hosts", 8, "hosts that they are spread over")
	pflag.DurationVar(&opts.duration, "duration", 2*stepInterval, "how long to measure each load")
	pflag.StringVar(&opts.profileFile, "profile", "", "write a CPU profile of one manager under the last load to this file")
	pflag.Parse()
	debug.SetGCPercent(800) // the agents and the model live here, and their pauses would be timed as Ward's
	if err := run(opts); err != nil {
		fmt.Fprintln(os.Stderr, "cluster:", err)
		os.Exit(1)
	}
}

func run(opts options) (err error) {
	if !slices.IsSorted(opts.sessionCounts) || opts.sessionCounts[0] < 1 || opts.hostCount < 1 || opts.duration < stepInterval {
		return fmt.Errorf("--sessions must be positive and rising, --hosts at least 1, and --duration at least %s", stepInterval)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	for _, path := range []*string{&opts.Root, &opts.Tools, &opts.Ward} {
		if *path, err = filepath.Abs(*path); err != nil {
			return err
		}
	}
	if opts.TempDir, err = os.MkdirTemp("/tmp", "bench"); err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(opts.TempDir) }()
	l := &load{model: &timedModel{}}
	server := httptest.NewServer(l.model)
	defer server.Close()
	if l.cluster, err = kube.Start(opts.Paths); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, l.cluster.Stop()) }()
	if err := l.startProcesses(ctx, server.URL, opts.hostCount); err != nil {
		return err
	}
	measurements, err := measureLoads(ctx, l, opts)
	return errors.Join(err, printReport(opts, measurements))
}

// measureLoads returns a measurement for each load up to the first that misses a target or cannot be started.
func measureLoads(ctx context.Context, l *load, opts options) (measurements []measurement, err error) {
	for _, count := range opts.sessionCounts {
		if err := l.addSessions(ctx, count); errors.Is(err, context.DeadlineExceeded) {
			fmt.Printf("%d sessions did not all get a first review within %s.\n", count, startTimeout)
			break
		} else if err != nil {
			return measurements, fmt.Errorf("starting %d sessions: %w", count, err)
		}
		var profiler errgroup.Group
		if opts.profileFile != "" {
			profiler.Go(func() error { return l.saveProfile(opts.profileFile, opts.duration) })
		}
		m, err := l.measure(ctx, opts.duration)
		if err := errors.Join(err, profiler.Wait()); err != nil {
			return measurements, fmt.Errorf("measuring %d sessions: %w", count, err)
		}
		if measurements = append(measurements, m); !m.meetsTargets() {
			break
		}
	}
	return measurements, nil
}

func (m measurement) meetsTargets() bool {
	return len(m.latencies) == m.stepCount && m.latencies.Percentile(99) < maxLatency && m.rates.peakMemory < maxMemory && m.rates.apiWrites < maxWrites
}

// printReport returns an error if no load meets the targets.
func printReport(opts options, measurements []measurement) error {
	fmt.Printf("%d managers, %d hosts, %d shared advisors, a step every %s, %s for each load. Everything runs on these %d cores.\n",
		managerCount, opts.hostCount, advisorCount, stepInterval, opts.duration, runtime.NumCPU())
	fmt.Printf("Targets: every step reviewed, p99 under %s from a step's end to its first request, each manager under %d MiB, under %d API writes a second.\n\n",
		maxLatency, maxMemory>>20, maxWrites)
	table := harness.NewTable("SESSIONS", "STEPS", "REQUESTS", "KB EACH", "MEDIAN", "P99", "MIB", "WRITES/S", "CORES: MANAGERS", "HOSTS", "API SERVER", "GENERATOR", "TARGETS")
	formatCores := func(cores float64) string { return fmt.Sprintf("%.2f", cores) }
	var largest measurement
	for _, m := range measurements {
		result := "missed"
		if m.meetsTargets() {
			largest, result = m, "met"
		}
		table.AddRow(m.sessionCount, fmt.Sprintf("%d/%d", len(m.latencies), m.stepCount), m.calls, m.requestBytes/max(1, m.calls)/1000,
			harness.FormatMillis(m.latencies.Median()), harness.FormatMillis(m.latencies.Percentile(99)), m.rates.peakMemory>>20, fmt.Sprintf("%.1f", m.rates.apiWrites),
			formatCores(m.rates.managerCPU), formatCores(m.rates.hostCPU), formatCores(m.rates.apiCPU), formatCores(m.rates.generatorCPU), result)
	}
	if err := table.Print(); err != nil || largest.sessionCount == 0 {
		return errors.Join(err, errors.New("no load meets the targets"))
	}
	sessionCount := float64(largest.sessionCount)
	fmt.Printf("\nThe largest load that holds is %d of %d sessions. For each session: %.2f millicores in the managers, %.2f on its host and %.2f in the API server, and %.3f API writes a second.\n",
		largest.sessionCount, slices.Max(opts.sessionCounts), 1000*largest.rates.managerCPU/sessionCount, 1000*largest.rates.hostCPU/sessionCount,
		1000*largest.rates.apiCPU/sessionCount, largest.rates.apiWrites/sessionCount)
	return nil
}
