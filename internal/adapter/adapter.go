// Package adapter is the registry of the coding agents that Ward supports. Each has a file here, and one in package
// transcript for its log and tool names.
package adapter

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"wardcouncil.io/ward/internal/hook"
	"wardcouncil.io/ward/internal/transcript"
)

// Adapter describes one agent.
type Adapter struct {
	// Name is also the name of the agent's program, and of its transcript.Format.
	Name, Title string
	// The agent's settings and sessions are in the directory that directoryVariable names, or else in defaultDirectory.
	directoryVariable, defaultDirectory string
	// SessionPattern matches the agent's session files, relative to that directory.
	SessionPattern string
	// findSubagentLogs is set for an agent that logs subagents in files of their own.
	findSubagentLogs func(logPath string) []string
	// NextStep is what the user must do after setup.
	NextStep string
	// CanRelay is true if the agent's shim makes model calls for advisors.
	CanRelay bool
	// Hooks is nil for an agent whose shim is a plugin that speaks hostapi.
	Hooks *hook.Dialect
}

// All lists the adapters, in the order in which commands show them.
var All = []Adapter{claude, codex, copilot, dsh, pi}

// Get returns the adapter with name, or the zero value.
func Get(name string) Adapter {
	if index := slices.IndexFunc(All, func(a Adapter) bool { return a.Name == name }); index >= 0 {
		return All[index]
	}
	return Adapter{}
}

// ListNames returns the names of All.
func ListNames() (names []string) {
	for _, a := range All {
		names = append(names, a.Name)
	}
	return names
}

// FormatTitles returns the titles of All as a list in prose, with conjunction before the last.
func FormatTitles(conjunction string) string {
	var titles []string
	for _, a := range All {
		titles = append(titles, a.Title)
	}
	last := len(titles) - 1
	return strings.Join(titles[:last], ", ") + " " + conjunction + " " + titles[last]
}

// GetFormat returns the format of the agent's log.
func (a Adapter) GetFormat() *transcript.Format { return transcript.FindFormat(a.Name) }

// ListSubagentLogs returns the logs of the subagents of the session whose log is at logPath.
func (a Adapter) ListSubagentLogs(logPath string) []string {
	if a.findSubagentLogs == nil {
		return nil
	}
	return a.findSubagentLogs(logPath)
}

// AddSubagentCalls merges the subagents' tool calls into recording, which was read from logPath. A log that cannot be
// read is added to recording.Skipped.
func AddSubagentCalls(recording *transcript.Recording, logPath string) {
	paths := Get(recording.Format).ListSubagentLogs(logPath)
	isComplete := len(paths) > 0
	for _, path := range paths {
		subagent, err := readRecording(path)
		if err != nil {
			subagent.Skipped, isComplete = []error{err}, false
		}
		for _, skipped := range subagent.Skipped {
			recording.Skipped = append(recording.Skipped, fmt.Errorf("%s: %w", filepath.Base(path), skipped))
		}
		recording.Events = transcript.MergeByTime(recording.Events, transcript.SelectToolEvents(subagent.Events))
	}
	if isComplete {
		transcript.MarkDelegations(recording.Events)
	}
}

func readRecording(path string) (transcript.Recording, error) {
	file, err := os.Open(path) //nolint:gosec // the user's own session
	if err != nil {
		return transcript.Recording{}, err
	}
	defer func() { _ = file.Close() }()
	return transcript.Read(file)
}

// GetDirectory returns the directory in which the agent stores the user's settings and sessions.
func (a Adapter) GetDirectory() (string, error) {
	dir := os.Getenv(a.directoryVariable)
	if strings.TrimSpace(dir) == "" {
		dir = a.defaultDirectory
	}
	rest, isInHome := strings.CutPrefix(dir+"/", "~/")
	if !isInHome {
		return dir, nil
	}
	userHome, err := os.UserHomeDir()
	return filepath.Join(userHome, rest), err
}

// IsPresent reports whether the agent's program is on PATH, or its directory exists.
func (a Adapter) IsPresent() bool {
	if _, err := exec.LookPath(a.Name); err == nil {
		return true
	}
	dir, err := a.GetDirectory()
	if err != nil {
		return false
	}
	info, err := os.Stat(dir)
	return err == nil && info.IsDir()
}
