package kube

import (
	"context"
	"crypto/rand"
	"encoding/json"

	"wardcouncil.io/ward/internal/hostapi"
	"wardcouncil.io/ward/internal/transcript"
)

// Agent simulates a session through a host's socket, as a shim does.
type Agent struct {
	Host    *Host
	Session hostapi.Session
	// Name is the name of the Session object.
	Name string
}

// StartSession starts a session and its first turn in dir. If shim is not empty, it names the agent's command stream.
func (h *Host) StartSession(ctx context.Context, dir, shim, prompt string) (*Agent, error) {
	a := &Agent{Host: h, Session: hostapi.Session{Agent: "dsh", ID: rand.Text(), Dir: dir, Shim: shim}}
	var ack hostapi.Ack
	events := []transcript.Event{{Type: transcript.TurnStart}, {Type: transcript.User, Text: prompt}}
	err := h.Socket.Call(ctx, hostapi.RouteEvents, hostapi.Batch{Session: a.Session, Events: events}, &ack)
	a.Name = ack.Name
	return a, err
}

// Send returns once the host has stored the events.
func (a *Agent) Send(ctx context.Context, events ...transcript.Event) error {
	return a.Host.Socket.Call(ctx, hostapi.RouteEvents, hostapi.Batch{Session: a.Session, Events: events}, &hostapi.Ack{})
}

// Step sends a step with a failed file write, which triggers a review immediately.
func (a *Agent) Step(ctx context.Context, content string) error {
	id := rand.Text()
	args, err := json.Marshal(map[string]string{"file_path": "cart.go", "content": content})
	if err != nil {
		return err
	}
	return a.Send(ctx,
		transcript.Event{Type: transcript.ToolCall, ID: id, Tool: "write", Args: args},
		transcript.Event{Type: transcript.ToolResult, ID: id, Text: "could not write " + id + ": " + content, IsError: true},
		transcript.Event{Type: transcript.StepEnd},
	)
}

// Stop asks whether the turn may end.
func (a *Agent) Stop(ctx context.Context) (decision hostapi.StopDecision, err error) {
	err = a.Host.Socket.Call(ctx, hostapi.RouteStop, hostapi.Batch{Session: a.Session}, &decision)
	return decision, err
}
