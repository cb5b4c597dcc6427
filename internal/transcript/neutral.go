package transcript

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
)

var neutralTypes = []Type{
	User, Assistant, Reasoning, ToolCall, ToolResult, TurnStart, StepEnd, TurnEnd,
	Receipt, Stop, ReviewRequest, Gap, SessionEnd, FilesChanged, CheckFinished,
}

// isNeutral requires seq, because other agents' records also have the types "user" and "assistant".
func isNeutral(first formatProbe) bool { return first.Seq != nil }

var neutralFormat = &Format{
	Name: "neutral", matches: isNeutral, hasSequenceNumbers: true,
	NewFollower: func() Follower { return &neutralFollower{} },
	readOrigin: func(line []byte) (dir string, isSubagent bool) {
		var first struct {
			Seq int64  `json:"seq"`
			Cwd string `json:"cwd"`
		}
		if json.Unmarshal(line, &first) != nil || first.Seq > 1 {
			return "", false
		}
		return first.Cwd, false
	},
	// These are the tools of agents that Ward reads only as converted recordings: OpenHands and SWE-agent.
	tools: toolSet{byKind: map[Kind][]string{
		KindRead:  {"find", "findfile", "searchfile", "searchdir"},
		KindEdit:  {"strreplaceeditor", "strreplacebasededittool", "fileeditor"},
		KindShell: {"executebash", "terminal"},
		KindNote:  {"tasktracker", "think", "finish", "submit"},
	}},
}

type neutralFollower struct{ lastSeq int64 }

func (*neutralFollower) Flush() []Event { return nil }

func (f *neutralFollower) ParseLine(line []byte) ([]Event, error) {
	var event Event
	if err := decodeRecord(line, &event, ""); err != nil {
		return nil, err
	}
	switch {
	case !slices.Contains(neutralTypes, event.Type):
		return nil, fmt.Errorf(`field "type": %.40q is not one of %v`, event.Type, neutralTypes)
	case event.Seq <= f.lastSeq:
		return nil, fmt.Errorf(`field "seq": expected a number above %d`, f.lastSeq)
	case (event.Type == User || event.Type == Assistant) && event.Text == "" && !bytes.Contains(line, []byte(`"text"`)):
		return nil, errors.New(`field "text": missing`)
	case event.Type == ToolCall && event.Tool == "":
		return nil, errors.New(`field "tool": missing`)
	case (event.Type == ToolCall || event.Type == ToolResult) && event.ID == "":
		return nil, errors.New(`field "id": missing; it joins a result to its call`)
	}
	f.lastSeq = event.Seq
	return []Event{event}, nil
}
