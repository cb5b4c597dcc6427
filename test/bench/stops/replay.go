package main

import (
	"bytes"
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	"wardcouncil.io/ward/internal/hostapi"
	"wardcouncil.io/ward/internal/transcript"
	"wardcouncil.io/ward/test/bench/harness"
)

// The recordings have no files, so a replay simulates them, and executes no recorded command:
//
//   - A file starts with the passages that the agent's edits replace, and each successful edit is applied to it.
//   - A command that names a file to write or delete appends a line to it.
//   - A command that matches treeWritingCommandPattern appends a line to shellWrittenFile, unless -shell-writes is false.
//     Many such commands really changed nothing, so the two settings bound the true count.
//   - The check always passes when Ward runs it. The agent's own runs have their recorded results.

const shellWrittenFile = "generated.go"

var (
	treeWritingCommandPattern = regexp.MustCompile(`\b(gofmt -w|go mod tidy|git (apply|checkout|cherry-pick|merge|mv|pull|rebase|reset --hard|restore|revert|rm|stash|switch)(\s|$))` +
		`|--write|--fix|:fix|run (fmt|format)`)
	// testCommandPattern matches every command that may run some of a project's tests.
	testCommandPattern = regexp.MustCompile(`(?m)(^|[;&|] *)((npx|bunx|uv run|python3? -m|timeout \w+|\w+=\S+) +)*(pytest|vitest|jest|playwright|xcodebuild|(go|cargo|npm|pnpm|bun|yarn|mise|make|just|swift|mvn|\S*gradlew?)\b.* (test|check))`)
)

// runCounts are the totals of some replays.
type runCounts struct {
	// stopCount counts the completed turns, at each of which a plain Stop hook runs the check.
	stopCount int
	// runCount counts every execution of the check by Ward.
	runCount int
	// resultCounts counts the journaled results by their origin.
	resultCounts map[transcript.CheckOrigin]int
	// editedCount counts the stops after an edit tool has changed a file in the check's paths. In uncheckedCount of them
	// the agent has not since run the check's command, and in untestedCount no test command at all.
	editedCount, uncheckedCount, untestedCount int
}

func (b *bench) measureRunCounts(recordings []*recording) {
	total := runCounts{resultCounts: map[transcript.CheckOrigin]int{}}
	for _, r := range recordings {
		p := &player{bench: b, recording: r, dir: filepath.Join(b.Root, r.name), client: hostapi.NewClient(b.Home()), counts: &total}
		p.createRepository()
		p.replayEvents()
	}
	formatShare := func(count int) string {
		return fmt.Sprintf("%d (%.0f%%)", count, 100*float64(count)/float64(max(1, total.stopCount)))
	}
	b.table.AddRow(fmt.Sprintf("runs of a plain Stop hook in %d sessions", len(recordings)), total.stopCount)
	b.table.AddCheckedRow(3*total.runCount <= total.stopCount, "runs by Ward", formatShare(total.runCount), "at most a third")
	b.table.AddRow("  in the workspace", formatShare(total.resultCounts[transcript.RunByWard]))
	b.table.AddRow("  in a scratch copy, or repeated", formatShare(total.runCount-total.resultCounts[transcript.RunByWard]))
	b.table.AddRow("results taken from the agent's own run", formatShare(total.resultCounts[transcript.RunByAgent]))
	b.table.AddRow("stops after an edit of the check's paths", formatShare(total.editedCount))
	b.table.AddRow("  lower bound, without scratch runs: the agent has not since run the check in any form", formatShare(total.uncheckedCount))
	b.table.AddRow("  nor any other test command", formatShare(total.untestedCount))
}

// player sends a recording to Ward as a shim does.
type player struct {
	*bench
	*recording
	dir    string
	client *hostapi.Client
	counts *runCounts
	// unsentEvents are sent with the next request.
	unsentEvents []transcript.Event
	// isEdited is true if an edit has changed the check's paths since the last stop. The other two are about the last such edit.
	isEdited, isChecked, isTested bool
}

func (p *player) replayEvents() {
	calls := map[string]transcript.Event{}
	actions, isClaudeShellCall := map[string]transcript.Action{}, map[string]bool{}
	for _, event := range p.events {
		switch event.Type {
		case transcript.ToolCall:
			action := transcript.ParseAction(event.Tool, event.Args)
			actions[event.ID] = action
			isClaudeShellCall[event.ID] = event.Tool == "Bash" && !bytes.Contains(event.Args, []byte(`"run_in_background"`))
			if len(p.root) > 1 {
				event.Args = bytes.ReplaceAll(event.Args, []byte(p.root), []byte(p.dir))
			}
			calls[event.ID], p.unsentEvents = event, append(p.unsentEvents, event)
			if action.Kind != transcript.KindRead && action.Kind != transcript.KindNote {
				p.call(hostapi.RouteTool, hostapi.ToolRequest{Batch: p.takeBatch(), CallID: event.ID, Tool: event.Tool, Args: event.Args})
			}
			continue
		case transcript.ToolResult:
			command := actions[event.ID].Command
			p.isChecked = p.isChecked || strings.Contains(command, p.checkCommand)
			if p.isTested = p.isTested || p.isChecked || testCommandPattern.MatchString(command); !event.IsFailure() {
				p.applyAction(actions[event.ID], calls[event.ID])
				// Claude Code's recordings omit the exit code 0, which its live hooks supply.
				if isClaudeShellCall[event.ID] && event.ExitCode == nil {
					event.ExitCode = new(0)
				}
			}
		case transcript.TurnEnd:
			if event.Reason == transcript.Completed {
				p.countStop()
				p.call(hostapi.RouteStop, p.takeBatch())
			}
		}
		p.unsentEvents = append(p.unsentEvents, event)
		if event.Type == transcript.User || event.Type == transcript.ToolResult && actions[event.ID].Kind == transcript.KindShell {
			p.call(hostapi.RouteEvents, p.takeBatch())
		}
	}
	batch := p.takeBatch()
	batch.Ended = true
	p.call(hostapi.RouteEvents, batch)
	p.counts.runCount += p.drainRunLog()
	p.countResults()
	p.client.HTTP.CloseIdleConnections()
}

// countResults counts the journal's check results. An event that adds vacuous tests repeats an earlier result.
func (p *player) countResults() {
	name := p.GetSessionDetails(p.name).Name
	for afterSeq := int64(0); p.Err() == nil; {
		var events []transcript.Event
		p.RecordError(p.client.Call(context.Background(), fmt.Sprintf("%s/%s/events?after=%d", hostapi.RouteSessions, name, afterSeq), nil, &events))
		if len(events) == 0 {
			return
		}
		for _, event := range events {
			if afterSeq = event.Seq; event.Check != nil && len(event.Check.VacuousTests) == 0 {
				p.counts.resultCounts[event.Check.Origin]++
			}
		}
	}
}

func (p *player) countStop() {
	for counter, isCounted := range map[*int]bool{
		&p.counts.stopCount: true, &p.counts.editedCount: p.isEdited,
		&p.counts.uncheckedCount: p.isEdited && !p.isChecked, &p.counts.untestedCount: p.isEdited && !p.isTested,
	} {
		if isCounted {
			*counter++
		}
	}
	p.isEdited = false
}

func (p *player) takeBatch() hostapi.Batch {
	batch := hostapi.Batch{Session: hostapi.Session{Agent: "bench", ID: p.name, Dir: p.dir}, Events: p.unsentEvents}
	p.unsentEvents = nil
	return batch
}

func (p *player) call(route string, request any) {
	if p.Err() == nil {
		p.RecordError(p.client.Call(context.Background(), route, request, &harness.Object{}))
	}
}
