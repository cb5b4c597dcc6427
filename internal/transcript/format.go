package transcript

import (
	"encoding/json"
	"slices"
)

// The names of the agents, which are also the names of their formats.
const (
	Claude = "claude"
	Codex  = "codex"
	DSH    = "dsh"
	Pi     = "pi"
)

// Format is the part of an agent's adapter that needs no I/O: its tool names, and the parser of its log.
type Format struct {
	Name  string
	tools toolSet
	// matches reports whether a record identifies a file as one of this format.
	matches func(record formatProbe) bool
	// NewFollower returns a parser for one log.
	NewFollower func() Follower
	// ParseRecord is set if records can be parsed independently, in which case a shim may send them as they are.
	ParseRecord func(record json.RawMessage) ([]Event, error)
	// hasSequenceNumbers is true if the parser sets Event.Seq. Otherwise Read sets it to the line number.
	hasSequenceNumbers bool
	// readOrigin returns the session's initial working directory if record has it, and whether the session is a subagent's.
	readOrigin func(record []byte) (dir string, isSubagent bool)
}

// formats are tried in order.
var formats = []*Format{dshFormat, copilotFormat, codexFormat, claudeFormat, piFormat, neutralFormat}

// FindFormat returns the format with name, or nil.
func FindFormat(name string) *Format {
	if index := slices.IndexFunc(formats, func(format *Format) bool { return format.Name == name }); index >= 0 {
		return formats[index]
	}
	return nil
}

// formatProbe contains the record fields that identify a file's format.
type formatProbe struct {
	Type      string          `json:"type"`
	Seq       json.RawMessage `json:"seq"`
	CreatedAt json.RawMessage `json:"createdAt"`
	SessionID json.RawMessage `json:"sessionId"`
	UUID      json.RawMessage `json:"uuid"`
	ParentID  json.RawMessage `json:"parentId"`
	Payload   json.RawMessage `json:"payload"`
}

// Follower parses an agent's log incrementally. Its events have the same keys as those from the agent's hooks.
// It must be able to start at any record, because a reader that resumes replays only the end of what it has read.
type Follower interface {
	// ParseLine translates the next record. Most records, and those of unknown types, yield no event.
	ParseLine(record []byte) ([]Event, error)
	// Flush returns the events that are buffered until the next record.
	Flush() []Event
}

// CallCompleter is a Follower whose log has arguments of a running call that the agent's hook omits.
type CallCompleter interface {
	// CompleteCall returns call with those arguments.
	CompleteCall(call Event) Event
}
