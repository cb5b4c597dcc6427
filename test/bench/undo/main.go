// Command undo times `ward undo`, `ward points` and `ward diff`, and the hook calls that record their history.
package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"wardcouncil.io/ward/test/bench/harness"
)

const turnCount, callsPerTurn = 10, 10

func main() {
	ward := flag.String("ward", "bin/ward", "the ward binary; ward-hook must be beside it")
	sizes := flag.String("files", "1000,100000", "the numbers of files in the repositories, separated by commas")
	rounds := flag.Int("rounds", 7, "how many times to run each command")
	flag.Parse()
	harness.Main(*ward, func(h *harness.Harness) error {
		table := harness.NewTable("files", "hook after a call", "points", "diff", "undo", "undo --yes", "undo --yes, Ward down")
		for size := range strings.SplitSeq(*sizes, ",") {
			fileCount, err := strconv.Atoi(size)
			if err != nil || fileCount < turnCount*callsPerTurn {
				return fmt.Errorf("-files has %q, expected a number of at least %d", size, turnCount*callsPerTurn)
			}
			table.AddRow(measureRepository(h, fileCount, max(1, *rounds))...)
		}
		if err := h.Err(); err != nil {
			return err
		}
		return table.Print()
	})
}

// measureRepository returns a table row of medians.
func measureRepository(h *harness.Harness, fileCount, rounds int) []any {
	dir := h.Checkout(fmt.Sprint("project", fileCount), fileCount, func(fileIndex int) string { return harness.GenerateSource(fileIndex, 1000) })
	h.StartWard()
	h.Run(dir, "", h.Ward, "snapshot") // so that the session does not miss its first point
	row := []any{fileCount, harness.FormatMillis(playSession(h, dir).Median())}
	timeCommand := func(expected string, args ...string) string {
		return harness.FormatMillis(harness.Repeat(rounds, func() time.Duration {
			output, elapsed := h.Run(dir, "", h.Ward, args...)
			if !strings.Contains(output, expected) {
				h.RecordError(fmt.Errorf("ward %s printed %.300q, expected %q", args[0], output, expected))
			} else if _, reverseCommand, isFound := strings.Cut(output, "To reverse: ward "); isFound {
				h.Run(dir, "", h.Ward, strings.Fields(reverseCommand)...)
			}
			return elapsed
		}).Median())
	}
	lastPath := harness.GetFilePath(turnCount*callsPerTurn - 1)
	row = append(row, timeCommand(lastPath, "points"), timeCommand(lastPath, "diff"), timeCommand(lastPath, "undo"), timeCommand(lastPath, "undo", "--yes"))
	h.StopWard()
	return append(row, timeCommand(lastPath, "undo", "--yes"))
}

// playSession simulates Claude Code changing one file in each call. It returns the timings of the hook calls after them.
func playSession(h *harness.Harness, dir string) (timings harness.Timings) {
	transcriptPath := dir + ".jsonl"
	h.RecordError(os.WriteFile(transcriptPath, nil, 0o600))
	callHook := func(event string, fields map[string]any) time.Duration {
		fields["hook_event_name"], fields["session_id"], fields["cwd"], fields["transcript_path"] = event, filepath.Base(dir), dir, transcriptPath
		input, err := json.Marshal(fields)
		h.RecordError(err)
		_, elapsed := h.Run(dir, string(input), h.Ward+"-hook", "claude")
		return elapsed
	}
	for turn := range turnCount {
		callHook("UserPromptSubmit", map[string]any{"prompt_id": fmt.Sprint(turn), "prompt": "Continue the refactoring."})
		for step := range callsPerTurn {
			fileIndex := turn*callsPerTurn + step
			fields := map[string]any{"tool_name": "Bash", "tool_use_id": fmt.Sprint(fileIndex), "tool_input": map[string]string{"command": "./generate"}}
			callHook("PreToolUse", fields)
			h.RecordError(os.WriteFile(filepath.Join(dir, harness.GetFilePath(fileIndex)), []byte(harness.GenerateSource(fileIndex+1, 1100)), 0o600))
			timings = append(timings, callHook("PostToolUse", fields))
		}
		callHook("Stop", map[string]any{"prompt_id": fmt.Sprint(turn), "last_assistant_message": "I changed ten files."})
		h.Run(dir, "", h.Ward, "points") // waits for the full scan at the end of the turn, as a user's next prompt would
	}
	return timings
}
