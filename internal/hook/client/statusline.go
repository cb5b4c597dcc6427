package client

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"

	"wardcouncil.io/ward/internal/home"
	"wardcouncil.io/ward/internal/slash"
)

const (
	// StatusLineCommand is the argument with which Claude Code runs ward-hook for its status line.
	StatusLineCommand = "statusline"
	// SlashRoute is hostapi.RouteSlash, whose package is too slow to load.
	SlashRoute = "/v1/slash"

	statusLineTimeout = time.Second
)

// printStatusLine prints one line about the session whose id is in the JSON on in. It never starts the daemon.
func printStatusLine(in io.Reader, out io.Writer) {
	text, err := fetchStatusLine(in)
	if errors.Is(err, errNotRunning) {
		text = "Ward: not running"
	} else if err != nil {
		text = fmt.Sprintf("Ward: no status (%.80v)", err)
	}
	_, _ = fmt.Fprintln(out, text) // fails only if the agent has exited
}

func fetchStatusLine(in io.Reader) (string, error) {
	var input struct {
		SessionID string `json:"session_id"`
	}
	if json.NewDecoder(in).Decode(&input) != nil || input.SessionID == "" {
		return "", errors.New("standard input must be Claude Code's JSON, with session_id")
	}
	dir, err := home.Find()
	if err != nil {
		return "", err
	}
	request := map[string]any{"session": map[string]string{"agent": "claude", "id": input.SessionID}, "input": slash.Line}
	deadline := time.Now().Add(statusLineTimeout)
	data, err := postRequest(dir, SlashRoute, request, deadline, deadline, statusLineTimeout)
	if err != nil {
		return "", err
	}
	var response struct{ Text string }
	err = json.Unmarshal(data, &response)
	return response.Text, err
}
