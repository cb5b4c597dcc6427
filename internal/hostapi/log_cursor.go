package hostapi

import (
	"maps"
	"slices"
)

// LogPosition is the end of the part of an agent's log that has been read.
type LogPosition struct {
	Offset int64 `json:"offset,omitempty"`
	// Checksum is the CRC-32 of the bytes just before Offset. It detects a rewritten file.
	Checksum uint32 `json:"checksum,omitempty"`
}

// LogCursor is how far the logs of an agent with hooks have been merged into the journal. It holds no text of the session.
type LogCursor struct {
	// Path is the main agent's log.
	Path string `json:"path,omitempty"`
	LogPosition
	// Subagents has the positions in the subagents' logs, by file name.
	Subagents map[string]LogPosition `json:"subagents,omitempty"`
	// PromptKey is the key of the last prompt that a hook reported.
	PromptKey string `json:"promptKey,omitempty"`
	// IsFirstPromptPending is true if that prompt is the session's first, and the log has had no event yet.
	IsFirstPromptPending bool `json:"firstPromptPending,omitempty"`
	// LastMessage is the digest of the newest event, if that is a message of the agent that came from the log.
	LastMessage string `json:"lastMessage,omitempty"`
	// IsStopped is true from a stop's hook until the log shows later work. StoppedPromptKey is PromptKey at that stop.
	IsStopped        bool   `json:"stopped,omitempty"`
	StoppedPromptKey string `json:"stoppedPromptKey,omitempty"`
	// PendingReports are the digests of the final messages that hooks have reported, and that the log has not reached.
	PendingReports []string `json:"pendingReports,omitempty"`
}

// Clone returns a deep copy of c.
func (c LogCursor) Clone() LogCursor {
	c.Subagents, c.PendingReports = maps.Clone(c.Subagents), slices.Clone(c.PendingReports)
	return c
}

// LogState is what a reader of a session's logs resumes from. It is zero for an unknown session.
type LogState struct {
	Session  Session
	HasEnded bool
	// Cursor is nil if none has been stored.
	Cursor *LogCursor
}
