package main

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wardcouncil.io/ward/internal/hostapi"
	"wardcouncil.io/ward/internal/transcript"
)

func TestUndoPointsDiffAndRestoreByPath(t *testing.T) {
	f, dir := newFixture(t).withGit(), t.TempDir()
	in, session := " -C "+dir, hostapi.Session{Agent: "dsh", ID: "one", Dir: dir}
	runShell := func(script string) {
		cmd := exec.CommandContext(t.Context(), "sh", "-ec", script)
		cmd.Dir = dir
		output, err := cmd.CombinedOutput()
		require.NoError(t, err, "%s", output)
	}
	sendEvent := func(event transcript.Event) {
		batch := hostapi.Batch{Session: session, Events: []transcript.Event{event}}
		require.NoError(t, hostapi.NewClient(f.home).Call(t.Context(), hostapi.RouteEvents, batch, &hostapi.Ack{}))
		f.runWard(0, "points"+in) // waits for the event's point
	}
	assert.Contains(t, f.runWard(0, "undo --yes"+in), "Nothing to undo")
	runShell("git init -q; echo one > app.go; echo TOKEN=first > .env")
	f.runWard(0, "up -d")
	sendEvent(transcript.Event{Type: transcript.User, Text: "Rename the app."})
	const command = "echo two > app.go; touch new.go; rm .env"
	request := hostapi.ToolRequest{Batch: hostapi.Batch{Session: session}, CallID: "1", Tool: "bash", Args: json.RawMessage(`{"command":"` + command + `"}`)}
	require.NoError(t, hostapi.NewClient(f.home).Call(t.Context(), hostapi.RouteTool, request, &hostapi.ToolDecision{}))
	f.runWard(0, "points"+in)
	runShell(command)
	sendEvent(transcript.Event{Type: transcript.ToolResult, ID: "1"})
	runShell("echo mine > notes.txt")

	for _, isRunning := range []bool{true, false} {
		if !isRunning {
			f.runWard(0, "down")
		}
		assert.Regexp(t, `Turn 1 of .*"Rename the app."\n(.*\n)*  \w{12} .* before bash: `+command+` +D .env, M app.go, A new.go`, f.runWard(0, "points"+in))
		var listed []struct{ ID string }
		require.NoError(t, json.Unmarshal([]byte(f.runWard(0, "points .env -o json"+in)), &listed))
		require.Len(t, listed, 1)
		assert.Contains(t, f.runWard(0, "restore .env"+in), "Would restore from "+listed[0].ID[:12])
		diff := f.runWard(0, "diff"+in)
		assert.Contains(t, diff, "-one\n+two\n")
		assert.Contains(t, diff, "private, not shown: .env (deleted)")
		assert.NotRegexp(t, "TOKEN|notes.txt", diff)

		assert.Contains(t, f.runWard(0, "undo"+in), "Would restore:\n  .env (was deleted)\n  app.go (was modified)\nWould remove:\n  new.go\n"+
			"Changed by someone else, and left alone:\n  notes.txt\nNothing was changed.")
		reverse := regexp.MustCompile(`To reverse: ward (.*)`).FindStringSubmatch(f.runWard(0, "undo --yes"+in))
		runShell(`test "$(cat .env app.go notes.txt | tr '\n' ' ')" = "TOKEN=first one mine "; test ! -e new.go`)
		f.runWard(0, reverse[1])
		runShell(`test "$(cat app.go)" = two; test -e new.go; test ! -e .env`)
	}
	assert.Contains(t, f.runWard(1, "undo abcdef --yes"+in), `no restore point "abcdef"`)
	assert.Contains(t, f.runWard(1, "undo --step abcdef"+in), "not both")
	assert.Contains(t, f.runWard(1, "restore typo.txt --yes"+in), "no point has a file of that name")
	f.runWard(0, "restore .env --yes"+in)
	restored, err := os.ReadFile(filepath.Join(dir, ".env"))
	require.NoError(t, err)
	assert.Equal(t, "TOKEN=first\n", string(restored))
	assert.FileExists(t, filepath.Join(dir, "new.go"))
}
