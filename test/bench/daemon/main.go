// Command daemon measures a running Ward: its start, its memory and CPU, its delays, and every command and page.
// It reads /proc, so it runs on Linux.
package main

import (
	"errors"
	"flag"
	"fmt"
	"time"

	"wardcouncil.io/ward/test/bench/harness"
)

const (
	startTarget            = time.Second
	delayTarget            = 10 * time.Millisecond
	idleTarget, busyTarget = 150, 300 // MiB
	cpuTarget              = 3.0      // percent of a core

	startRounds, busySessions = 5, 20
)

type options struct {
	ended, turns int
	busy, idle   time.Duration
}

func main() {
	var opts options
	ward := flag.String("ward", "bin/ward", "the ward binary")
	flag.IntVar(&opts.ended, "ended", 300, "ended sessions in the large state")
	flag.IntVar(&opts.turns, "turns", 60, "turns in which the delays are timed")
	flag.DurationVar(&opts.busy, "busy", 15*time.Second, "how long the busy sessions work")
	flag.DurationVar(&opts.idle, "idle", 6*time.Second, "how long to watch an idle Ward")
	flag.Parse()
	harness.Main(*ward, func(h *harness.Harness) error { return run(h, opts) })
}

func run(h *harness.Harness, opts options) error {
	env := newBenchEnv(h)
	defer env.close()
	targets := harness.NewTable("FIGURE", "MEASURED", "TARGET")
	measureStarts := func(state string) {
		env.closeStream()
		times := harness.Repeat(startRounds, func() time.Duration { h.StopWard(); return h.StartWard() })
		targets.AddCheckedRow(times.Median() < startTarget, "`ward up -d`, "+state, harness.FormatMillis(times.Median()), "under "+harness.FormatMillis(startTarget))
		env.openStream()
	}
	measureIdle := func(state string) {
		resident, cpu := measureIdleUsage(h, opts.idle)
		targets.AddCheckedRow(resident.total < idleTarget, "idle memory, "+state, resident, fmt.Sprintf("under %d MiB", idleTarget))
		targets.AddCheckedRow(cpu < cpuTarget, "idle CPU, "+state, fmt.Sprintf("%.1f%% of a core", cpu), fmt.Sprintf("under %.0f%%", cpuTarget))
	}
	checkDelay := func(name string, times harness.Timings) {
		measured := fmt.Sprintf("%s (95th percentile %s, of %d)", harness.FormatMillis(times.Median()), harness.FormatMillis(times.Percentile(95)), len(times))
		targets.AddCheckedRow(len(times) > 0 && times.Median() < delayTarget, name, measured, "median under "+harness.FormatMillis(delayTarget))
	}

	measureStarts("no sessions")
	measureIdle("no sessions")

	long := env.runAdvisedTurns(opts.turns)
	checkDelay("a step's end to the model", env.steps.DrainTimings())
	checkDelay("advice to the shim", env.advice.DrainTimings())
	small := timeCommands(env, long, 1)

	env.runBusySessions(busySessions, opts.busy)
	peak := readPeakMemory(h)
	targets.AddCheckedRow(peak < busyTarget, fmt.Sprintf("peak memory, %d busy sessions", busySessions), fmt.Sprintf("%d MiB", peak), fmt.Sprintf("under %d MiB", busyTarget))
	checkDelay("a step's end to the model, among them", env.steps.DrainTimings())

	env.runEndedSessions(opts.ended)
	retained := fmt.Sprintf("%d ended sessions", opts.ended)
	measureIdle("after all that work")
	measureStarts(retained)
	measureIdle(retained)
	large := timeCommands(env, long, largeScale)
	if h.Err() != nil {
		return h.Err()
	}

	fmt.Printf("Medians of %d. Small: one session, %d files, a recording of %d events. Large: %d more sessions, and %d times the files and events.\n",
		commandRounds, smallFiles, recordedEvents, busySessions+opts.ended, largeScale)
	commands := harness.NewTable("COMMAND OR PAGE", "SMALL", "LARGE")
	for i, timing := range small {
		commands.AddRow(timing.name, harness.FormatMillis(timing.elapsed), harness.FormatMillis(large[i].elapsed))
	}
	err := commands.Print()
	fmt.Printf("\nThree preset advisors review every step. A busy session writes a file and fails a test every %s.\n", busyInterval)
	return errors.Join(err, targets.Print())
}
