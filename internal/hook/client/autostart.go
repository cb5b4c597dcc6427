package client

import (
	"errors"
	"fmt"
	"time"

	"wardcouncil.io/ward/internal/home"
	"wardcouncil.io/ward/internal/home/lock"
)

const (
	// startCommand is the argument with which DSH's shim runs ward-hook to request an autostart.
	startCommand = "start"

	// The timeouts count from the daemon's start, so that all the hooks of a session together wait no longer.
	toolStartupTimeout    = 3 * time.Second
	stopStartupTimeout    = 30 * time.Second
	commandStartupTimeout = 8 * time.Second

	startupPollInterval = 10 * time.Millisecond
)

var errStarting = errors.New("the daemon is not ready yet")

// callHostWithAutostart is callHost, but starts the daemon if it is not running and autostart is active.
func callHostWithAutostart(dir home.Dir, request Request, idleTimeout time.Duration) ([]byte, error) {
	hookStart := time.Now()
	response, err := callHost(dir, request, hookStart, idleTimeout)
	if !errors.Is(err, errNotRunning) {
		return response, err
	}
	input := parseInput(request.Input)
	if input.Event == "" || input.Event == "SessionEnd" {
		return nil, err
	}
	if err := startDaemon(dir, getStartupTimeout(input)); err != nil {
		return nil, err
	}
	return callHost(dir, request, hookStart, idleTimeout)
}

// getStartupTimeout returns how long a hook waits for a daemon that is starting. A hook does not wait if the host can
// read its event from the transcript later. A tool call needs its restore point, and a stop may be the session's last hook.
func getStartupTimeout(input hookInput) time.Duration {
	switch {
	case input.isSlashCommand():
		return commandStartupTimeout
	case input.Event == "SessionStart", input.Event == "UserPromptSubmit" && input.TranscriptPath != "":
		return 0
	case input.Event == "Stop":
		return stopStartupTimeout
	}
	return toolStartupTimeout
}

// startDaemon requests an autostart, and waits until the socket accepts connections, the start fails or timeout passes.
func startDaemon(dir home.Dir, timeout time.Duration) error {
	if err := lock.Autostart(dir, time.Now()); errors.Is(err, lock.ErrAutostartOff) {
		return errNotRunning
	} else if err != nil {
		return fmt.Errorf("autostart failed: %w", err)
	}
	// A file time in the future must not extend the wait.
	for deadline := time.Now().Add(timeout); time.Now().Before(deadline); time.Sleep(startupPollInterval) {
		startTime := lock.GetStartTime(dir)
		if conn, err := dialSocket(dir); err == nil {
			return conn.Close()
		}
		if time.Since(startTime) > timeout {
			break
		}
	}
	return errStarting
}

// runStart returns the exit code of startCommand: 0 if the daemon accepts connections, and otherwise 1.
func runStart() int {
	if dir, err := home.Find(); err != nil || startDaemon(dir, stopStartupTimeout) != nil {
		return 1
	}
	return 0
}
