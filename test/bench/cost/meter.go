package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"sync"

	"wardcouncil.io/ward/internal/model/chat"
	"wardcouncil.io/ward/test/scripted"
)

// meterScript runs the metered model on a free port, and prints the port once it listens.
const meterScript = "from metered_model import Model; m = Model(); print(m.server_port, flush=True); m.serve_forever()"

// usage is the call count and input cost of a session.
type usage struct {
	Calls int     `json:"calls"`
	Cost  float64 `json:"cost"`
}

func (r usage) add(other usage) usage {
	return usage{r.Calls + other.Calls, r.Cost + other.Cost}
}

// meter is a model that finds nothing, and prices what it is sent as a provider with a prefix cache would.
type meter struct {
	url     string
	process *exec.Cmd

	mu          sync.Mutex
	promptLines map[string]bool
}

func startMeter(ctx context.Context, baselines string) (*meter, error) {
	process := exec.CommandContext(ctx, "python3", "-B", "-c", meterScript)
	process.Dir, process.Stderr = baselines, os.Stderr
	output, err := process.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := process.Start(); err != nil {
		return nil, err
	}
	port, err := bufio.NewReader(output).ReadString('\n')
	m := &meter{url: "http://127.0.0.1:" + strings.TrimSpace(port), process: process, promptLines: map[string]bool{}}
	if err != nil {
		m.stop()
		return nil, fmt.Errorf("the metered model did not start: %w", err)
	}
	return m, nil
}

func (m *meter) stop() {
	_ = m.process.Process.Kill()
	_ = m.process.Wait()
}

// readUsage also resets the meter and its cache.
func (m *meter) readUsage(ctx context.Context, into *usage) error {
	return m.sendRequest(ctx, http.MethodGet, "/meter", nil, into)
}

// takePromptLines returns the lines of the requests since its last call.
func (m *meter) takePromptLines() (lines map[string]bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	lines, m.promptLines = m.promptLines, map[string]bool{}
	return lines
}

// newScript returns a script that forwards every request to the meter, and reports nothing. With readsFiles, it first
// reads two files in one turn.
func (m *meter) newScript(ctx context.Context, readsFiles bool) scripted.Script {
	return func(request scripted.Request) scripted.Reply {
		m.mu.Lock()
		err := addPromptLines(m.promptLines, request.Body)
		m.mu.Unlock()
		if err := errors.Join(err, m.sendRequest(ctx, http.MethodPost, "/v1/chat/completions", request.Body, nil)); err != nil {
			return scripted.Fail(http.StatusUnauthorized, err.Error())
		}
		if _, hasRead := request.LastToolResult(); hasRead || !readsFiles {
			return scripted.Say("Nothing to report.")
		}
		return scripted.Reply{Calls: []chat.Call{scripted.Call("read", `{"path":"a.py"}`), scripted.Call("read", `{"path":"b.py"}`)}}
	}
}

func (m *meter) sendRequest(ctx context.Context, method, path string, body []byte, into *usage) error {
	request, err := http.NewRequestWithContext(ctx, method, m.url+path, bytes.NewReader(body))
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	if into == nil {
		_, err = io.Copy(io.Discard, response.Body)
		return err
	}
	return json.NewDecoder(response.Body).Decode(into)
}
