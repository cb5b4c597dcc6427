package server

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"wardcouncil.io/ward/internal/adapter"
	"wardcouncil.io/ward/internal/hook"
	"wardcouncil.io/ward/internal/hostapi"
	"wardcouncil.io/ward/internal/transcript"
)

// maxPendingReports limits hostapi.LogCursor.PendingReports, which never shrinks for a session with no log.
const maxPendingReports = 4

// logReader reads a session's logs, for the events that hooks omit or that occurred while the daemon was not running.
// It resumes from a cursor that the host stores in the same transaction as the events, and uses no clock.
type logReader struct {
	agent  adapter.Adapter
	cursor hostapi.LogCursor
	// logFile is the main agent's log. subagentLogs is keyed by file name.
	logFile
	subagentLogs map[string]*logFile
	// countStored returns the length of the shortest prefix of events that includes all those in the journal.
	countStored func(events []transcript.Event) int

	// isReadable is true if the last read of the main log succeeded.
	isReadable bool
	// hasNoCursor is true for a session that a release without cursors recorded, until its log has been read.
	hasNoCursor bool
	// hasMissedCalls is true if hook calls may have been lost since the last read, and isCatchingUp since the last stop.
	hasMissedCalls, isCatchingUp bool
	// isInheriting is true until the first prompt of a new session, whose log may start with a resumed or forked history.
	isInheriting bool
	// reportedKeys has the keys of the prompts and turn ends that are stored, and of the calls that only hooks have reported.
	reportedKeys map[string]bool
	callIDs      callIDState
}

// newLogReader resumes from stored. event is the first hook event of the session in this process, if there is one.
func newLogReader(agent adapter.Adapter, stored hostapi.LogState, event string, countStored func([]transcript.Event) int) *logReader {
	r := &logReader{agent: agent, subagentLogs: map[string]*logFile{}, countStored: countStored, reportedKeys: map[string]bool{}}
	isNew := stored.Session.ID == ""
	if stored.Cursor != nil {
		r.cursor = stored.Cursor.Clone()
		r.position, r.reportedKeys[r.cursor.PromptKey] = r.cursor.LogPosition, true
	}
	r.hasNoCursor, r.isInheriting = !isNew && stored.Cursor == nil, isNew && event == hook.SessionStart
	isFirstPrompt := event == hook.UserPromptSubmit && r.cursor.PromptKey == "" && !r.hasNoCursor
	r.hasMissedCalls = event != hook.SessionStart && !isFirstPrompt
	r.isCatchingUp = !r.isInheriting
	return r
}

// getCursor returns the cursor after the events that have been returned.
func (r *logReader) getCursor() *hostapi.LogCursor {
	if r.hasNoCursor {
		return nil
	}
	r.cursor.LogPosition = r.position
	return new(r.cursor.Clone())
}

// readEvents returns the new events of the main log, and after an outage those of the subagents. It reports a gap if hook
// calls were missed and their events are unreadable.
func (r *logReader) readEvents(call *Call) []transcript.Event {
	hasMissedCalls := r.hasMissedCalls
	mayHaveMissedCalls := hasMissedCalls || call.request.PreviousCallTimedOut
	r.hasMissedCalls, r.isCatchingUp, r.isInheriting = false, r.isCatchingUp || mayHaveMissedCalls, r.isInheriting && !mayHaveMissedCalls
	r.cursor.Path = cmp.Or(call.LogPath, r.cursor.Path)
	isFirstRead := r.follower == nil
	chunk, err := r.read(r.cursor.Path, r.agent.GetFormat())
	if r.isReadable = err == nil; err != nil {
		if r.hasNoCursor = false; r.isInheriting || !hasMissedCalls || call.Event == "" {
			return nil
		}
		return []transcript.Event{newGapEvent("Ward was away for a part of this session, and the agent's own record cannot be read: %v", err)}
	}
	if chunk.isReread || r.hasNoCursor {
		count := r.countStored(chunk.events)
		chunk.events, chunk.isTruncated = chunk.events[count:], chunk.isTruncated && count == 0
	}
	if r.isInheriting || call.Event == hook.UserPromptSubmit || call.Event == hook.SessionEnd {
		chunk.events = append(chunk.events, r.flush()...)
	}
	events := r.dropForkedHistory(markGaps(chunk, mayHaveMissedCalls && !r.isInheriting))
	isHistory := r.hasNoCursor || (r.isInheriting && len(events) > 0)
	if isHistory || mayHaveMissedCalls || (r.isCatchingUp && (isFirstRead || call.Event == hook.Stop)) {
		for _, path := range r.agent.ListSubagentLogs(r.cursor.Path) {
			if calls := r.readSubagentEvents(path, true); !isHistory {
				events = transcript.MergeByTime(events, calls)
			}
		}
	}
	r.hasNoCursor = false
	return slices.DeleteFunc(events, r.isReported)
}

// markGaps returns the events of chunk, with a gap for the text that it skipped. If no hook call was missed, such text
// is a large result that its hook has reported, and an unreadable record hides no call.
func markGaps(chunk logChunk, hasMissedCalls bool) []transcript.Event {
	if hasMissedCalls && chunk.isTruncated {
		return slices.Insert(chunk.events, 0, newGapEvent("Ward was away for more of this session than it reads back (%d MiB)", maxReadBytes>>20))
	}
	for index, event := range chunk.events {
		if event.Type == transcript.Gap && !hasMissedCalls {
			chunk.events[index].Reason = transcript.RedundantRecord
		}
	}
	return chunk.events
}

func newGapEvent(format string, args ...any) transcript.Event {
	return transcript.Event{Type: transcript.Gap, Text: fmt.Sprintf(format, args...)}
}

// dropForkedHistory removes the history that an agent copies into a fork's log only after the first prompt's hook.
func (r *logReader) dropForkedHistory(events []transcript.Event) []transcript.Event {
	if !r.cursor.IsFirstPromptPending || len(events) == 0 {
		return events
	}
	r.cursor.IsFirstPromptPending = false
	for index, event := range slices.Backward(events) {
		if event.Key == r.cursor.PromptKey {
			return events[index:]
		}
	}
	return events
}

// readSubagentEvents returns the new tool events of a subagent's log. Its messages are not the agent's or the user's.
func (r *logReader) readSubagentEvents(path string, hasMissedCalls bool) []transcript.Event {
	name, file := filepath.Base(path), r.getSubagentLog(path)
	if info, err := os.Stat(path); err != nil || info.Size() == file.position.Offset {
		return nil
	}
	chunk, err := file.read(path, r.agent.GetFormat())
	if err != nil && hasMissedCalls {
		gap := newGapEvent("Ward was away for a part of this session, and a subagent's record cannot be read: %v", err)
		gap.Key = "gap/" + name
		return []transcript.Event{gap}
	}
	if r.cursor.Subagents == nil {
		r.cursor.Subagents = map[string]hostapi.LogPosition{}
	}
	r.cursor.Subagents[name] = file.position
	return transcript.SelectToolEvents(markGaps(chunk, hasMissedCalls))
}

func (r *logReader) getSubagentLog(path string) *logFile {
	name := filepath.Base(path)
	if r.subagentLogs[name] == nil {
		r.subagentLogs[name] = &logFile{position: r.cursor.Subagents[name]}
	}
	return r.subagentLogs[name]
}

// waitForLog reads the log of the agent that made call until isDone or the timeout, and returns the new events.
func (r *logReader) waitForLog(call *Call, timeout time.Duration, isDone func() bool) (events []transcript.Event) {
	for deadline := time.Now().Add(timeout); r.isReadable && !isDone() && time.Now().Before(deadline); {
		time.Sleep(time.Millisecond)
		if call.SubagentLogPath != "" {
			events = append(events, r.readSubagentEvents(call.SubagentLogPath, false)...)
		} else {
			events = append(events, r.readEvents(&Call{})...)
		}
	}
	return events
}

// isReported reports whether a stop's hook has superseded event, which is the next one in the log. The log lags, and
// has no keys in common with the hook for the report.
func (r *logReader) isReported(event transcript.Event) bool {
	cursor := &r.cursor
	isMessage := event.Type == transcript.Assistant || event.Type == transcript.Reasoning
	isNewWork := event.Type == transcript.User && event.Key != cursor.StoppedPromptKey || event.Type == transcript.ToolCall && !r.reportedKeys[event.Key]
	switch {
	case !cursor.IsStopped:
	case event.Type == transcript.TurnEnd && event.Reason == transcript.Completed:
		return true
	case isMessage && len(cursor.PendingReports) > 0:
		if event.Type == transcript.Assistant {
			cursor.PendingReports = cursor.PendingReports[slices.Index(cursor.PendingReports, computeDigest(event.Text))+1:]
		}
		return true
	case isNewWork || isMessage:
		cursor.IsStopped, cursor.PendingReports = false, nil
	}
	switch cursor.LastMessage = ""; event.Type {
	case transcript.Assistant:
		cursor.LastMessage = computeDigest(event.Text)
	case transcript.ToolCall:
		delete(r.reportedKeys, event.Key)
	case transcript.TurnEnd:
		r.reportedKeys[event.Key] = true
	default:
	}
	return false
}

// recordStop notes that a hook has reported the end of a turn. report is the digest of its last message, or "".
func (r *logReader) recordStop(report string) {
	cursor := &r.cursor
	if report != "" && report != cursor.LastMessage {
		cursor.PendingReports = append(cursor.PendingReports[max(0, len(cursor.PendingReports)+1-maxPendingReports):], report)
	}
	cursor.IsStopped, cursor.StoppedPromptKey, cursor.LastMessage = true, cursor.PromptKey, ""
	r.isCatchingUp = false
	maps.DeleteFunc(r.subagentLogs, func(_ string, file *logFile) bool { return len(file.listPendingCalls()) == 0 })
}

// computeDigest identifies a message by its last line, because the log may split one that a hook reports whole.
// The cursor holds no text, which would have to be masked.
func computeDigest(text string) string {
	text = strings.TrimSpace(text)
	return fmt.Sprintf("%.8x", sha256.Sum256([]byte(strings.TrimSpace(text[strings.LastIndexByte(text, '\n')+1:]))))
}
