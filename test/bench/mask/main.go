// Command mask times masking beside gitleaks, and complete hook calls with a large result or a large write.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"wardcouncil.io/ward/internal/redact"
	"wardcouncil.io/ward/test/bench/harness"
)

const (
	smallBytes, largeBytes, megabyte = 2000, 250_000, 1_000_000
	// A call with largeBytes may take maxSlowdown times as long as one with smallBytes, and one with a megabyte megabyteTarget.
	maxSlowdown, megabyteTarget = 5.0, 25 * time.Millisecond
	minSpeedup                  = 2.0
	// callInterval simulates the agent's work between two calls.
	callInterval = 20 * time.Millisecond
)

func main() {
	ward := flag.String("ward", "bin/ward", "the ward binary; ward-hook must be beside it")
	gitleaks := flag.String("gitleaks", "gitleaks", "the gitleaks binary; empty to skip the comparison")
	rounds := flag.Int("rounds", 9, "how often to time each call")
	flag.Parse()
	harness.Main(*ward, func(h *harness.Harness) (err error) {
		if *gitleaks != "" {
			err = compareWithGitleaks(h, *gitleaks)
		}
		h.StartWard()
		dir := h.Checkout("project", 10, func(int) string { return "" })
		session := h.StartHookSession("bench", dir)
		session.SendPrompt("Look at the data.")
		return errors.Join(err, timeResults(h, session, max(1, *rounds)), timeWrites(h, session, dir))
	})
}

// compareWithGitleaks subtracts the time that gitleaks takes for no input, so that its startup does not count.
func compareWithGitleaks(h *harness.Harness, gitleaks string) error {
	const rounds = 3
	timeGitleaks := func(text string) time.Duration {
		return harness.Repeat(rounds, func() time.Duration {
			_, elapsed := h.Run(h.Root, text, gitleaks, "stdin", "--exit-code=0", "--no-banner")
			return elapsed
		}).Median()
	}
	startup, masker := timeGitleaks(""), redact.New()
	table := harness.NewTable("250 KB OF", "GITLEAKS", "WARD", "FASTER", "TARGET")
	for _, kind := range textKinds {
		text := kind.generateText(0, largeBytes)
		baseline, ward := timeGitleaks(text)-startup, harness.Repeat(rounds, func() time.Duration {
			start := time.Now()
			masker.MaskText(text)
			return time.Since(start)
		}).Median()
		speedup := baseline.Seconds() / ward.Seconds()
		table.AddCheckedRow(speedup >= minSpeedup, kind.name, harness.FormatMillis(baseline), harness.FormatMillis(ward), fmt.Sprintf("%.1fx", speedup), fmt.Sprintf("%.0fx", minSpeedup))
	}
	return errors.Join(h.Err(), table.Print())
}

func timeResults(h *harness.Harness, session *harness.HookSession, rounds int) error {
	table := harness.NewTable("HOOK AFTER A RESULT OF", "2 KB", "250 KB", "SLOWER", "TARGET", "1 MB", "TARGET")
	for _, kind := range textKinds {
		times := map[int]harness.Timings{}
		for round := range rounds {
			for _, size := range []int{smallBytes, largeBytes, megabyte} {
				text := kind.generateText(round, size)
				time.Sleep(callInterval)
				_, elapsed := session.CallTool("Read", harness.Object{"file_path": "data"}, func() (string, int) { return text, 0 })
				times[size] = append(times[size], elapsed)
			}
		}
		small, large, largest := times[smallBytes].Median(), times[largeBytes].Median(), times[megabyte].Median()
		slowdown := large.Seconds() / small.Seconds()
		table.AddCheckedRow(slowdown <= maxSlowdown && largest <= megabyteTarget, kind.name, harness.FormatMillis(small), harness.FormatMillis(large),
			fmt.Sprintf("%.1fx", slowdown), fmt.Sprintf("%.0fx", maxSlowdown), harness.FormatMillis(largest), harness.FormatMillis(megabyteTarget))
	}
	return errors.Join(h.Err(), table.Print())
}

// timeWrites overwrites a file that the user has just changed, so that each write needs a new restore point.
func timeWrites(h *harness.Harness, session *harness.HookSession, dir string) error {
	table := harness.NewTable("WRITE OF DENSE JSON", "HOOK BEFORE", "HOOK AFTER", "HAS A POINT")
	for _, size := range []int{largeBytes, megabyte, 10 * megabyte} {
		path, content := filepath.Join(dir, strconv.Itoa(size)), textKinds[4].generateText(0, size)
		h.RecordError(os.WriteFile(path, []byte("the user's work"), 0o600))
		var hasPoint bool
		pointCount := len(session.GetDetails().Points)
		before, after := session.CallTool("Write", harness.Object{"file_path": path, "content": content}, func() (string, int) {
			hasPoint = len(session.GetDetails().Points) > pointCount
			h.RecordError(os.WriteFile(path, []byte(content), 0o600))
			return "File written.", 0
		})
		table.AddCheckedRow(hasPoint, fmt.Sprintf("%d KB", size/1000), harness.FormatMillis(before), harness.FormatMillis(after), hasPoint)
	}
	return errors.Join(h.Err(), table.Print())
}
