package server_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/advice"
	"wardcouncil.io/ward/internal/daemon/socket"
	"wardcouncil.io/ward/internal/home"
	hookclient "wardcouncil.io/ward/internal/hook/client"
	"wardcouncil.io/ward/internal/host"
	"wardcouncil.io/ward/internal/link"
	"wardcouncil.io/ward/internal/manifest"
	"wardcouncil.io/ward/internal/redact"
	"wardcouncil.io/ward/internal/transcript"
)

type object = map[string]any

var masker = redact.New()

// fixture runs a host behind its socket. The test acts as the agent, through the real client, and as the advisor.
type fixture struct {
	t                          *testing.T
	host                       *host.Host
	options                    host.Options
	stopHost                   func()
	agent, dir, transcriptPath string
	// heartbeatCount is the number of heartbeats that the server has sent.
	heartbeatCount atomic.Int32
}

// heartbeatCounter counts the heartbeats that are written to a response.
type heartbeatCounter struct {
	http.ResponseWriter
	count *atomic.Int32
}

func (w heartbeatCounter) Write(data []byte) (int, error) {
	if string(data) == "\n" {
		w.count.Add(1)
	}
	return w.ResponseWriter.Write(data)
}

func (w heartbeatCounter) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func newFixture(t *testing.T, agent string, configure ...func(*host.Config)) *fixture {
	t.Helper()
	config := host.Config{Council: manifest.GetDefaultCouncil()}
	config.Council.RestorePoints.Enabled = new(false)
	for _, change := range configure {
		change(&config)
	}
	f := &fixture{t: t, agent: agent, dir: t.TempDir(), transcriptPath: filepath.Join(t.TempDir(), "session.jsonl")}
	f.options = host.Options{Home: home.Dir(t.TempDir()), Name: "laptop", Masker: masker, Log: logr.Discard(), Config: config}
	t.Setenv("WARD_HOME", string(f.options.Home))
	t.Setenv("CLAUDE_PROJECT_DIR", "")
	t.Setenv("CLAUDE_CODE_ENTRYPOINT", "sdk-cli")
	f.startHost()
	t.Cleanup(func() { f.stopHost() })
	return f
}

func withAdvisor(config *host.Config) {
	var advisor v1alpha1.Advisor
	advisor.Name, advisor.Spec.Mode = "security", v1alpha1.ModeAdvise
	config.Advisors = append(config.Advisors, advisor)
}

func (f *fixture) setInteractive() {
	f.t.Setenv("CLAUDE_CODE_ENTRYPOINT", "cli")
	f.t.Setenv("CLAUDE_CODE_SESSION_ATTENDED", "1")
}

func (f *fixture) startHost() {
	f.t.Helper()
	h, err := host.New(f.options)
	require.NoError(f.t, err)
	listener, err := socket.Listen(f.options.Home)
	require.NoError(f.t, err)
	ctx, cancel := context.WithCancel(f.t.Context())
	handler := (&socket.Server{Host: h}).Handler()
	countingHandler := http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		handler.ServeHTTP(heartbeatCounter{w, &f.heartbeatCount}, request)
	})
	served := make(chan struct{})
	go func() {
		defer close(served)
		assert.NoError(f.t, socket.Serve(ctx, listener, countingHandler))
	}()
	f.host, f.stopHost = h, func() { cancel(); <-served; h.Close() }
}

// runClient makes a hook call, and returns its exit code and its combined output.
func (f *fixture) runClient(event string, fields object, flags ...string) (int, string) {
	input := object{"session_id": "one", "cwd": f.dir, "transcript_path": f.transcriptPath, "hook_event_name": event}
	maps.Copy(input, fields)
	encoded, err := json.Marshal(input)
	assert.NoError(f.t, err)
	var out bytes.Buffer
	return hookclient.Run(append([]string{f.agent}, flags...), bytes.NewReader(encoded), &out, &out, time.Minute), out.String()
}

// callHook returns the response's fields, with hookSpecificOutput flattened into them.
func (f *fixture) callHook(event string, fields object) object {
	code, out := f.runClient(event, fields)
	assert.Zero(f.t, code)
	response := object{}
	if out != "" {
		assert.NoError(f.t, json.Unmarshal([]byte(out), &response))
	}
	nested, _ := response["hookSpecificOutput"].(object)
	maps.Copy(response, nested)
	return response
}

func (f *fixture) submitPrompt(turn, text string) object {
	return f.callHook("UserPromptSubmit", object{"prompt_id": turn, "prompt": text})
}

func (f *fixture) callBashHook(event, id string, response any) object {
	return f.callHook(event, object{"tool_name": "Bash", "tool_use_id": id, "tool_input": object{"command": "make " + id}, "tool_response": response})
}

func (f *fixture) callStopHook(turn, text string) object {
	return f.callHook("Stop", object{"prompt_id": turn, "last_assistant_message": text})
}

// appendRecords appends records to the transcript. A missing timestamp is set to the current time.
func (f *fixture) appendRecords(records ...object) {
	f.t.Helper()
	file, err := os.OpenFile(f.transcriptPath, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	require.NoError(f.t, err)
	for _, record := range records {
		if record["timestamp"] == nil {
			record["timestamp"] = time.Now()
		}
		require.NoError(f.t, json.NewEncoder(file).Encode(record))
	}
	require.NoError(f.t, file.Close())
}

func newUserRecord(turn string, content any) object {
	return object{"type": "user", "promptId": turn, "message": object{"content": content}, "timestamp": time.Now()}
}

func newAssistantRecord(block object) object {
	return object{"type": "assistant", "message": object{"content": []object{block}}, "timestamp": time.Now()}
}

func newTextRecord(text string) object {
	return newAssistantRecord(object{"type": "text", "text": text})
}

func newToolCallRecord(id string) object {
	return newAssistantRecord(object{"type": "tool_use", "id": id, "name": "Bash", "input": object{"command": "make " + id}})
}

func newToolResultRecord(id, text string) object {
	return newUserRecord("", []object{{"type": "tool_result", "tool_use_id": id, "content": text}})
}

func (f *fixture) getSessionName() string {
	return home.BuildSessionName(f.options.Name, f.agent, "one")
}

// listJournal returns one line for each event of the session, except step ends.
func (f *fixture) listJournal() (lines []string) {
	f.t.Helper()
	events, err := f.host.ListEvents(f.getSessionName(), 0)
	require.NoError(f.t, err)
	for _, event := range events {
		line := fmt.Sprint(event.Type, " ", event.ID, " ", event.Text, " ", event.Reason)
		if event.ExitCode != nil {
			line += fmt.Sprint(" exit ", *event.ExitCode)
		}
		if event.Inherited {
			line += " (inherited)"
		}
		if event.Type != transcript.StepEnd {
			lines = append(lines, strings.Join(strings.Fields(line), " "))
		}
	}
	return lines
}

// submitReview submits notes as the advisor, and marks all events as reviewed.
func (f *fixture) submitReview(notes ...advice.Note) {
	f.t.Helper()
	attachment, err := f.host.Reviews.AcquireLease(f.t.Context(), link.LeaseRequest{Session: f.getSessionName()})
	require.NoError(f.t, err)
	record, err := f.host.GetSessionDetails(f.getSessionName())
	require.NoError(f.t, err)
	for _, note := range notes {
		result, err := f.host.Reviews.SubmitNote(f.t.Context(), link.NoteRequest{Lease: attachment.Lease, Advisor: "security", EndSeq: record.Events, Note: note})
		require.NoError(f.t, err)
		require.Regexp(f.t, `^Filed as \w+\.$`, result.Text)
	}
	_, err = f.host.Reviews.ReportProgress(f.t.Context(), link.ProgressReport{Lease: attachment.Lease, Advisor: "security", State: v1alpha1.AdvisorWatching, EndSeq: record.Events, Reviewed: true})
	require.NoError(f.t, err)
}
