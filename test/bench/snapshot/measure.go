package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"wardcouncil.io/ward/internal/restore"
	"wardcouncil.io/ward/test/bench/harness"
)

const (
	untrackedFileBytes = 4 << 10
	pointWaitTimeout   = 1500 * time.Millisecond
	// A script may delete .git, so it also waits until the store has copied the objects that its first point borrows.
	scriptCommand, plainCommand = "./generate", "touch"
)

// bench is a Harness with the path of the baseline script.
type bench struct {
	*harness.Harness
	baseline string
	// slowRounds is the number of first points, and of runs of the baseline with a new index.
	slowRounds int
	// command is the program that each call runs.
	command string
}

type timings struct{ original, warm, ward, first, firstBeforeScript harness.Timings }

func generateContent(file int) string {
	return strings.Repeat(fmt.Sprintf("// Line of file %d.\n", file), 40)
}

func (b *bench) createCheckout(files int) string {
	dir := b.Checkout(fmt.Sprint("files-", files), files, generateContent)
	// Git rereads each file that is as new as its index ("racily clean"), which would slow the baseline unfairly.
	time.Sleep(1100 * time.Millisecond)
	b.Run(dir, "", "git", "update-index", "--really-refresh", "--force-write-index")
	b.Run(dir, "", "sync", "-f", dir)
	return dir
}

// callHook makes one call of ward-hook, as Claude Code does.
func (b *bench) callHook(dir, session, event string, call int) time.Duration {
	input, _ := json.Marshal(map[string]any{
		"session_id": session, "cwd": dir, "hook_event_name": event, "source": "startup", "prompt": "Go on.",
		"tool_name": "Bash", "tool_use_id": fmt.Sprint("call", call), "tool_input": map[string]string{"command": fmt.Sprint(b.command, " ", call)},
	})
	_, elapsed := b.Run(dir, string(input), b.Ward+"-hook", "claude")
	return elapsed
}

func (b *bench) setPointsEnabled(enabled bool) {
	const council = "{apiVersion: wardcouncil.io/v1alpha1, kind: Council, metadata: {name: default}, spec: {restorePoints: {enabled: %t, wait: %dms}}}"
	b.Apply("---\n" + fmt.Sprintf(council, enabled, pointWaitTimeout.Milliseconds()))
	time.Sleep(time.Second) // until the host has applied the change and is idle
}

// timePoint times the restore point of one call. It records an error unless a new point contains content, so that a
// skipped point cannot be counted as a fast one. A call that reached pointWaitTimeout is counted as slow.
func (b *bench) timePoint(dir, session string, call int, path, content string) time.Duration {
	start := time.Now()
	elapsed := b.callHook(dir, session, "PreToolUse", call)
	if b.Err() != nil || elapsed >= pointWaitTimeout {
		return elapsed
	}
	ctx := context.Background()
	all, err := restore.NewSnapshotter(dir, string(b.Home()), false).ListPoints(ctx)
	if err != nil || len(all) == 0 || all[len(all)-1].Late || all[len(all)-1].Time.Before(start) {
		b.RecordError(errors.Join(err, fmt.Errorf("call %d of session %s got no point", call, session)))
		return elapsed
	}
	newest := all[len(all)-1]
	entry, _, err := newest.FindEntry(ctx, path)
	if actual, readErr := newest.ReadBlob(ctx, entry.BlobID); string(actual) != content {
		b.RecordError(errors.Join(err, readErr, fmt.Errorf("the newest point lacks the change to %s", path)))
	}
	return elapsed
}

// timeFirstPoint times a point in a new Ward that has no points. Its session is opened with points off, so that the
// timed call does all the work.
func (b *bench) timeFirstPoint(dir, session, path, content string) time.Duration {
	b.StopWard()
	b.RecordError(os.RemoveAll(filepath.Join(string(b.Home()), "points")))
	b.StartWard()
	b.setPointsEnabled(false)
	b.callHook(dir, session, "SessionStart", 0)
	b.callHook(dir, session, "UserPromptSubmit", 0)
	b.setPointsEnabled(true)
	return b.timePoint(dir, session, 0, path, content)
}

func (b *bench) measureRepository(files, rounds int) (t timings) {
	dir := b.createCheckout(files)
	for round := range b.slowRounds {
		b.command = plainCommand
		t.first = append(t.first, b.timeFirstPoint(dir, fmt.Sprint("first", files, round), harness.GetFilePath(0), generateContent(0)))
		b.command = scriptCommand
		t.firstBeforeScript = append(t.firstBeforeScript, b.timeFirstPoint(dir, fmt.Sprint("script", files, round), harness.GetFilePath(0), generateContent(0)))
	}
	b.WaitUntil("the store has copied the objects that it borrowed", func() bool {
		alternates, _ := filepath.Glob(filepath.Join(string(b.Home()), "points", "*", "objects", "info", "alternates"))
		return len(alternates) == 0
	})
	session := fmt.Sprint("steady", files)
	b.callHook(dir, session, "SessionStart", 0)
	b.callHook(dir, session, "UserPromptSubmit", 0)
	b.Run(dir, "", "bash", b.baseline, "warm")
	for round := range rounds {
		path, content := harness.GetFilePath(round*7919%files), generateContent(files+round)
		b.RecordError(os.WriteFile(filepath.Join(dir, path), []byte(content), 0o600))
		// Ward goes first, so that it is the baseline that finds the file in the CPU's cache.
		t.ward = append(t.ward, b.timePoint(dir, session, round, path, content))
		_, elapsed := b.Run(dir, "", "bash", b.baseline, "warm")
		t.warm = append(t.warm, elapsed)
	}
	for range b.slowRounds {
		_, elapsed := b.Run(dir, "", "bash", b.baseline, "original")
		t.original = append(t.original, elapsed)
	}
	return t
}

// measureUntracked times first points of a small checkout with fileCount untracked source files.
func (b *bench) measureUntracked(fileCount int) (times harness.Timings) {
	dir := b.Checkout("untracked", 100, generateContent)
	var path, content string
	for file := range fileCount {
		path, content = filepath.Join("new", harness.GetFilePath(file)), harness.GenerateSource(file, untrackedFileBytes)
		b.RecordError(errors.Join(os.MkdirAll(filepath.Dir(filepath.Join(dir, path)), 0o750), os.WriteFile(filepath.Join(dir, path), []byte(content), 0o600)))
	}
	for round := range b.slowRounds {
		times = append(times, b.timeFirstPoint(dir, fmt.Sprint("untracked", round), path, content))
	}
	return times
}
