// Package demo sends a short synthetic session to a running Ward. The agent's events are fixed. The test that Ward runs,
// and its responses, are live.
package demo

import (
	"bytes"
	"context"
	_ "embed"
	"errors"
	"os"
	"path/filepath"

	"golang.org/x/tools/txtar"

	"wardcouncil.io/ward/internal/home"
	"wardcouncil.io/ward/internal/home/consent"
	"wardcouncil.io/ward/internal/hostapi"
	"wardcouncil.io/ward/internal/paths"
	"wardcouncil.io/ward/internal/policy"
	"wardcouncil.io/ward/internal/transcript"
)

var (
	//go:embed session.jsonl
	sessionRecording []byte
	//go:embed project.txtar
	projectArchive []byte
)

// Play creates the project in the empty directory dir, sends the session as a shim would, and shows each line of it.
// It returns the Session's name. Until it returns, the embedded Policy is allowed in dir, and nowhere else.
func Play(ctx context.Context, wardHome home.Dir, dir string, show func(speaker, text string)) (name string, err error) {
	recording, err := transcript.Read(bytes.NewReader(sessionRecording))
	if err != nil {
		return "", err
	}
	dir = paths.ResolveSymlinks(dir)
	manifests, err := createProject(dir)
	if err != nil {
		return "", err
	}
	if err := setAllowedManifests(wardHome, dir, manifests); err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, setAllowedManifests(wardHome, dir, nil)) }()
	for path, text := range manifests {
		show("", "This demo allows "+filepath.Join(dir, path)+" until it ends:\n"+text+"\n")
	}

	p := player{client: hostapi.NewClient(wardHome), show: show, session: hostapi.Session{Agent: "demo", ID: filepath.Base(dir), Dir: dir}}
	for _, event := range recording.Events {
		if err := p.playEvent(ctx, event); err != nil {
			return "", err
		}
	}
	var ack hostapi.Ack
	err = p.client.Call(ctx, hostapi.RouteEvents, hostapi.Batch{Session: p.session, Ended: true}, &ack)
	return ack.Name, err
}

// createProject writes the project's files to dir, and returns the text of its manifests by path.
func createProject(dir string) (manifests map[string]string, err error) {
	archive := txtar.Parse(projectArchive)
	manifests = map[string]string{}
	for _, file := range archive.Files {
		if policy.IsProjectFile(file.Name) {
			manifests[file.Name] = string(file.Data)
		}
	}
	files, err := txtar.FS(archive)
	if err != nil {
		return nil, err
	}
	return manifests, os.CopyFS(dir, files)
}

// setAllowedManifests records consent to manifests in dir, or revokes it if manifests is empty.
func setAllowedManifests(wardHome home.Dir, dir string, manifests map[string]string) error {
	return consent.Update(wardHome, func(grants *consent.Grants) error {
		return policy.AllowProject(grants, policy.Project{Repository: dir, Files: manifests})
	})
}

type player struct {
	client  *hostapi.Client
	session hostapi.Session
	show    func(speaker, text string)
}

func (p player) playEvent(ctx context.Context, event transcript.Event) error {
	batch := hostapi.Batch{Session: p.session, Events: []transcript.Event{event}}
	switch event.Type {
	case transcript.Stop:
		return p.requestStop(ctx)
	case transcript.ToolCall:
		request := hostapi.ToolRequest{Batch: batch, CallID: event.ID, Tool: event.Tool, Args: event.Args}
		if err := p.client.Call(ctx, hostapi.RouteTool, request, &hostapi.ToolDecision{}); err != nil {
			return err
		}
		return p.applyAction(transcript.ParseAction(event.Tool, event.Args))
	case transcript.User:
		p.show("user", event.Text)
	case transcript.Assistant:
		p.show("agent", event.Text)
	}
	return p.client.Call(ctx, hostapi.RouteEvents, batch, &hostapi.Ack{})
}

func (p player) applyAction(action transcript.Action) error {
	for _, change := range action.Changes {
		p.show("agent", "edits "+change.Path)
		path := filepath.Join(p.session.Dir, change.Path)
		content, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		if err := os.WriteFile(path, bytes.Replace(content, []byte(change.Old), []byte(change.New), 1), 0o600); err != nil {
			return err
		}
	}
	return nil
}

func (p player) requestStop(ctx context.Context) error {
	var decision hostapi.StopDecision
	if err := p.client.Call(ctx, hostapi.RouteStop, hostapi.Batch{Session: p.session}, &decision); err != nil {
		return err
	}
	if decision.Continue != nil {
		p.show("ward", "sends the agent back:\n"+decision.Continue.Text)
	} else {
		p.show("ward", "lets the turn end.\n"+decision.Notice)
	}
	return nil
}
