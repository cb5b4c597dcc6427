package points

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"wardcouncil.io/ward/internal/evidence"
	"wardcouncil.io/ward/internal/paths"
	"wardcouncil.io/ward/internal/restore/history"
	"wardcouncil.io/ward/internal/textutil"
	"wardcouncil.io/ward/internal/transcript"
)

const (
	// maxOpenCalls bounds CallState.Open, which grows while points fail.
	maxOpenCalls    = 200
	maxSummaryRunes = 120
	maxToolRunes    = 40
)

// CallState is the session's current turn, and the calls whose changes no point holds yet.
type CallState struct {
	Turn history.Turn `json:"turn,omitzero"`
	// LastNumber is the number of the newest call.
	LastNumber int64 `json:"lastNumber,omitempty"`
	// Open is oldest first. It has one entry for each directory of a call.
	Open []OpenCall `json:"open,omitempty"`
}

type callPhase string

const (
	// callPending is a call that is in the transcript, and is not known to be running.
	callPending callPhase = "pending"
	callRunning callPhase = "running"
	// callAbandoned is a call that had no result when its turn ended. It is pending again after the next point.
	callAbandoned callPhase = "abandoned"
	callFinished  callPhase = "finished"
)

// OpenCall is a call in one directory.
type OpenCall struct {
	history.Call
	// ID is the agent's id of the call.
	ID    string    `json:"id,omitempty"`
	Dir   string    `json:"dir"`
	Phase callPhase `json:"phase"`
	// AllowTime is when Ward let the call run. If it did not see the call in advance, StartTime is the time of the call's
	// event instead. EndTime is the time of the event that ended it.
	AllowTime time.Time `json:"allowTime,omitzero"`
	StartTime time.Time `json:"startTime,omitzero"`
	EndTime   time.Time `json:"endTime,omitzero"`

	// writeScope is nil if the call may write any file. It is not stored, since it has unmasked words of the command.
	writeScope *evidence.WriteScope
}

func (c OpenCall) hasEnded() bool { return c.Phase == callFinished || c.Phase == callAbandoned }

// buildAuthor returns c as an author of the changes between two points. It ignores an event's time if that is impossible.
func (c OpenCall) buildAuthor(previousTime, pointTime time.Time) history.Author {
	author := history.Author{Call: c.Call}
	if c.writeScope != nil {
		author.CanChange = c.writeScope.Contains
	}
	if c.StartTime.After(previousTime) && c.StartTime.Before(pointTime) {
		author.StartTime = c.StartTime
	}
	if c.EndTime.After(cmp.Or(c.AllowTime, previousTime)) {
		author.EndTime = c.EndTime
	}
	if limit := c.AllowTime.Add(history.MaxUnfinishedDuration); c.Phase == callAbandoned && limit.Before(cmp.Or(author.EndTime, pointTime)) {
		author.EndTime = limit
	}
	return author
}

func canChangeFiles(action transcript.Action) bool {
	return action.Kind != transcript.KindRead && action.Kind != transcript.KindNote
}

// observe applies event, which belongs to dir, and whose text is masked.
func (s *CallState) observe(event transcript.Event, dir string, mask func(string) string) {
	switch event.Type {
	case transcript.User:
		s.abandonRunning(event.Time)
		s.startTurn(event)
	case transcript.Stop, transcript.TurnEnd, transcript.SessionEnd:
		s.abandonRunning(event.Time)
	case transcript.ToolCall:
		if slices.ContainsFunc(s.Open, func(call OpenCall) bool { return call.ID == event.ID && !call.hasEnded() }) {
			return
		}
		if action := transcript.ParseAction(event.Tool, event.Args); canChangeFiles(action) && !transcript.IsDelegationTool(event.Tool) {
			s.add(OpenCall{Call: s.buildCall(event.Tool, action, dir, mask), ID: event.ID, Dir: dir, Phase: callPending, StartTime: event.Time})
		}
	case transcript.ToolResult:
		for index, call := range s.Open {
			// A call without an id cannot be matched with its result, so any result ends it.
			if (call.ID == event.ID || call.ID == "") && call.Phase != callFinished {
				s.Open[index].Phase, s.Open[index].EndTime = callFinished, event.Time
			}
		}
	default:
	}
}

func (s *CallState) startTurn(prompt transcript.Event) {
	s.Open = slices.DeleteFunc(s.Open, func(call OpenCall) bool { return call.Phase == callPending && call.Turn.Number < s.Turn.Number })
	s.Turn = history.Turn{Number: s.Turn.Number + 1, Prompt: textutil.TruncateToLine(prompt.Text, maxSummaryRunes), Time: prompt.Time}
}

func (s *CallState) abandonRunning(endTime time.Time) {
	for index, call := range s.Open {
		if call.Phase == callRunning {
			s.Open[index].Phase, s.Open[index].EndTime = callAbandoned, endTime
		}
	}
}

func (s *CallState) add(call OpenCall) {
	s.Open = append(s.Open, call)
	s.Open = s.Open[max(0, len(s.Open)-maxOpenCalls):]
}

func (s *CallState) buildCall(tool string, action transcript.Action, dir string, mask func(string) string) history.Call {
	s.LastNumber++
	call := history.Call{Number: s.LastNumber, Turn: s.Turn, Tool: textutil.TruncateToLine(mask(tool), maxToolRunes)}
	summary := []string{action.Command}
	for _, path := range action.Paths {
		if path = filepath.Clean(path); filepath.IsAbs(path) {
			// An editor either replaces a symbolic link or writes to its target.
			call.Paths = append(call.Paths, filepath.Join(paths.ResolveSymlinks(filepath.Dir(path)), filepath.Base(path)), paths.ResolveSymlinks(path))
			path = strings.TrimPrefix(call.Paths[len(call.Paths)-2], dir+"/")
		} else {
			call.Paths = append(call.Paths, strings.TrimPrefix(filepath.Clean("/"+path), "/"), paths.ResolveSymlinks(filepath.Join(dir, path)))
		}
		summary = append(summary, path)
	}
	call.Paths, call.Summary = slices.Compact(call.Paths), textutil.TruncateToLine(mask(strings.Join(summary, " ")), maxSummaryRunes)
	return call
}

// prepare replaces the pending entry of the call with id by one for each of dirs, and returns the call.
func (s *CallState) prepare(id, tool string, action transcript.Action, dirs []string, mask func(string) string) history.Call {
	for index, earlier := range s.Open {
		if earlier.ID == id && earlier.Phase == callRunning {
			s.Open[index].Phase = callFinished // the agent reuses ids
		}
	}
	s.Open = slices.DeleteFunc(s.Open, func(call OpenCall) bool { return call.ID == id && call.Phase == callPending })
	if transcript.IsDelegationTool(tool) {
		return history.Call{}
	}
	call := s.buildCall(tool, action, dirs[0], mask)
	for _, dir := range dirs {
		s.add(OpenCall{Call: call, ID: id, Dir: dir, Phase: callPending, writeScope: evidence.FindWriteScope(action.Command, dir, paths.ResolveSymlinks)})
	}
	return call
}

func (s *CallState) markRunning(number int64) {
	for index, call := range s.Open {
		if call.Number == number && call.Phase == callPending {
			s.Open[index].Phase, s.Open[index].AllowTime = callRunning, time.Now()
		}
	}
}

// listEnded returns the calls in dir that have ended.
func (s *CallState) listEnded(dir string) []OpenCall {
	return slices.DeleteFunc(slices.Clone(s.Open), func(call OpenCall) bool { return call.Dir != dir || !call.hasEnded() })
}

// takeAuthors is called when a point of dir is complete. It returns the calls that may have written since the previous
// point, and closes those of ended, which had ended when the point was requested.
func (s *CallState) takeAuthors(dir string, ended []OpenCall) (authors []OpenCall) {
	var remaining []OpenCall
	for _, call := range s.Open {
		if call.Dir == dir && call.Phase != callPending {
			authors = append(authors, call)
		}
		isClosed := slices.ContainsFunc(ended, func(other OpenCall) bool {
			return other.Number == call.Number && other.Dir == call.Dir && other.Phase == call.Phase
		})
		if isClosed && call.Phase == callAbandoned {
			call.Phase, isClosed = callPending, false
		}
		if !isClosed {
			remaining = append(remaining, call)
		}
	}
	s.Open = remaining
	return authors
}

// listRunning returns the calls that may write in dir from now on. The call with nextNumber is about to run.
func (s *CallState) listRunning(dir string, nextNumber int64) (running []history.Call) {
	for _, call := range s.Open {
		if call.Dir == dir && (call.Phase != callPending || call.Number == nextNumber) {
			running = append(running, call.Call)
		}
	}
	return running
}
