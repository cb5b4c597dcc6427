// Package history records who changed which files between restore points: one of a session's tool calls, or anyone else.
// A session has an append-only log in each directory, which the CLI can read whether or not the daemon is running.
package history

import (
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// Turn is the agent's work on one prompt of the user.
type Turn struct {
	// Number starts at 1 in each session. It is 0 before the first prompt.
	Number int64 `json:"number"`
	// Prompt is masked, and truncated to one line.
	Prompt string    `json:"prompt,omitempty"`
	Time   time.Time `json:"time,omitzero"`
}

// Call is a tool call that may change files.
type Call struct {
	// Number is positive, and increases within a session.
	Number int64  `json:"number"`
	Turn   Turn   `json:"turn,omitzero"`
	Tool   string `json:"tool"`
	// Summary is the command, or the edited paths. It is masked, and truncated to one line.
	Summary string `json:"summary,omitempty"`
	// Paths are the only files that the call writes. Without them, it may write any file.
	// A relative path is relative to a working directory that is not known.
	Paths []string `json:"paths,omitempty"`
}

// Label returns the tool and its summary.
func (c Call) Label() string { return strings.TrimSuffix(c.Tool+": "+c.Summary, ": ") }

// NamesPath reports whether c.Paths has the absolute path or, if that has a trailing slash, a file under it.
// It ignores case, as some file systems do.
func (c Call) NamesPath(path string) bool {
	return slices.ContainsFunc(c.Paths, func(named string) bool {
		if strings.HasSuffix(path, "/") {
			return strings.HasPrefix(named, path)
		} else if filepath.IsAbs(named) {
			return strings.EqualFold(named, path)
		}
		return strings.HasSuffix(strings.ToLower(path), "/"+strings.ToLower(named))
	})
}
