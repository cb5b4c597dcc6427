package main

import (
	"fmt"
	"os"
	"path/filepath"
	"time"

	"wardcouncil.io/ward/test/bench/harness"
)

const (
	latencyTarget = 10 * time.Millisecond
	// modelLatency separates the last tool call from the stop, as the model's final response does.
	modelLatency = 100 * time.Millisecond
)

// measureIdleStops times the whole Stop hook, from the start of ward-hook to its exit, in turns that require no run.
func (b *bench) measureIdleStops(fileCount, stopCount int) {
	name := fmt.Sprint("files", fileCount)
	dir := b.Checkout(name, fileCount, func(fileIndex int) string { return fmt.Sprintf("package p\n\nconst N = %d\n", fileIndex) })
	b.allowPolicy(dir, "go test ./...")
	session := b.StartHookSession(name, dir)
	defer session.End()
	writeFile := func(name, content string) {
		path := filepath.Join(dir, name)
		session.CallTool("Write", harness.Object{"file_path": path, "content": content}, func() (string, int) {
			b.RecordError(os.WriteFile(path, []byte(content), 0o600))
			return "Updated " + name, 0
		})
	}

	// A change of the source must run the check, which shows that the Policy is in force.
	b.WaitUntil("a run of the check in "+dir, func() bool {
		session.SendPrompt("Change the constant.")
		writeFile(harness.GetFilePath(0), fmt.Sprintf("package p\n\nconst N = %d\n", time.Now().UnixNano()))
		session.Stop("I changed it.")
		return b.drainRunLog() > 0
	})
	for _, turn := range []struct {
		description string
		callTool    func()
	}{
		{"a read", func() {
			session.CallTool("Read", harness.Object{"file_path": harness.GetFilePath(1)}, func() (string, int) { return "package p", 0 })
		}},
		{"a command that changes nothing", func() { session.RunShell("true") }},
		{"an edit outside the check's paths", func() { writeFile("NOTES.md", time.Now().String()) }},
	} {
		times := harness.Repeat(stopCount, func() time.Duration {
			session.SendPrompt("What is the constant?")
			turn.callTool()
			time.Sleep(modelLatency)
			_, elapsed := session.Stop("It is a counter.")
			return elapsed
		})
		if runCount := b.drainRunLog(); runCount > 0 {
			b.RecordError(fmt.Errorf("expected no run of the check after %s, got %d", turn.description, runCount))
		}
		b.table.AddCheckedRow(times.Median() < latencyTarget, fmt.Sprintf("stop after %s, %d files", turn.description, fileCount),
			fmt.Sprintf("%s (99th percentile %s)", harness.FormatMillis(times.Median()), harness.FormatMillis(times.Percentile(99))),
			"median under "+harness.FormatMillis(latencyTarget))
	}
}
