// Package replay plays a recorded session through a host and review workers of its own.
package replay

import (
	"context"
	"os"
	"slices"
	"sync"

	"github.com/go-logr/logr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/diff"
	"wardcouncil.io/ward/internal/home"
	"wardcouncil.io/ward/internal/host"
	"wardcouncil.io/ward/internal/hostapi"
	"wardcouncil.io/ward/internal/model"
	"wardcouncil.io/ward/internal/model/agentcli"
	"wardcouncil.io/ward/internal/placement"
	"wardcouncil.io/ward/internal/redact"
	"wardcouncil.io/ward/internal/review"
	"wardcouncil.io/ward/internal/roster"
	"wardcouncil.io/ward/internal/transcript"
)

const hostName = "replay"

// Options configure a replay.
type Options struct {
	Recording transcript.Recording
	// Dir is the absolute path of the directory that advisors may read.
	Dir string
	// Objects are defaulted and valid.
	Objects []client.Object
	// BranchChanges, if not nil, is the diff that the advisors review.
	BranchChanges []diff.Input
	// Progress, if set, is called with the number of processed events.
	Progress func(done int)
	// Observe, if set, is called from another goroutine whenever the session changes, until Run returns.
	Observe func(hostapi.SessionDetails)
}

// Run reviews a recording. It waits for each review before it ingests more events.
func Run(ctx context.Context, options Options) (Report, error) {
	tempDir, err := os.MkdirTemp("", "ward-review-")
	if err != nil {
		return Report{}, err
	}
	defer func() { _ = os.RemoveAll(tempDir) }()
	// Only consent is read from the user's own Ward directory. Without one, the empty temporary directory allows nothing.
	wardHome, err := home.Find()
	if err != nil {
		wardHome = home.Dir(tempDir)
	}
	team := roster.FromObjects(options.Objects)
	config := buildHostConfig(options, team)
	h, err := host.New(host.Options{
		Home: home.Dir(tempDir), Name: hostName, Masker: redact.New(), Log: logr.Discard(), Config: config,
		Replay: true, RecordedDir: options.Recording.Dir, Logins: agentcli.NewLogins(wardHome), BranchChanges: options.BranchChanges,
	})
	if err != nil {
		return Report{}, err
	}
	defer h.Close()
	if options.Observe != nil {
		defer observeSessions(ctx, h, options.Observe)()
	}
	keys := model.Keys{Commands: model.NewKeyCommands(wardHome)}.WithObserver(h.Masker.AddSecret)
	keys.Preload(ctx, team.ListModels(), config.Engines)

	p := &player{host: h, session: hostapi.Session{Agent: options.Recording.Format, ID: "recording", Dir: options.Dir}}
	if p.name, err = h.Ingest(hostapi.Batch{Session: p.session}); err != nil {
		return Report{}, err
	}
	var branch *Branch
	if options.BranchChanges != nil {
		if branch, err = describeBranch(ctx, h.Reviews, p.name, options.BranchChanges); err != nil {
			return Report{}, err
		}
	}
	plan := review.NewPlan(team, &config.Workspaces[0], v1alpha1.SessionSpec{})
	if p.supervisor, err = review.Start(ctx, h.Reviews, p.name, review.NewPool(keys), plan); err != nil {
		return Report{}, err
	}
	defer p.supervisor.Stop()
	if err := p.playRecording(ctx, options); err != nil {
		return Report{}, err
	}
	details, err := h.GetSessionDetails(p.name)
	report := BuildReport(details, p.getFileSeq)
	report.Branch = branch
	report.Inactive = slices.DeleteFunc(placement.ComputePlacements(config.Council, config.Advisors, &config.Workspaces[0]), func(p v1alpha1.Placement) bool { return p.Active })
	return report, err
}

// observeSessions calls observe at each change of a session of h. The returned function waits for the last call.
func observeSessions(ctx context.Context, h *host.Host, observe func(hostapi.SessionDetails)) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var watcher sync.WaitGroup
	watcher.Go(func() {
		for name := range h.WatchSessions(ctx) {
			if details, err := h.GetSessionDetails(name); err == nil {
				observe(details)
			}
		}
	})
	return func() {
		cancel()
		watcher.Wait()
	}
}

// buildHostConfig groups the objects by kind. It uses the Workspace whose path is options.Dir, or else a default one.
func buildHostConfig(options Options, team roster.Roster) host.Config {
	config := host.Config{Council: team.Own.Council, Advisors: team.ListAdvisors(), Policies: team.ListPolicies()}
	workspace := v1alpha1.Workspace{Spec: v1alpha1.WorkspaceSpec{Path: options.Dir}}
	for _, object := range options.Objects {
		switch object := object.(type) {
		case *v1alpha1.MemoryEngine:
			object.Spec.Suspend = object.Spec.Suspend || object.Spec.Markdown == nil // a replay starts no server
			config.Engines = append(config.Engines, *object)
		case *v1alpha1.Workspace:
			if object.Spec.Path == options.Dir {
				workspace = *object
			}
		}
	}
	workspace.Name = home.BuildWorkspaceName(hostName, options.Dir)
	workspace.Status.Git, _ = host.GitState(options.Dir) // a recording can be reviewed without its repository
	config.Workspaces = []v1alpha1.Workspace{workspace}
	return config
}

type player struct {
	host       *host.Host
	supervisor *review.Supervisor
	session    hostapi.Session
	name       string
	// fileSeqs maps each journal event to its sequence number in the file. The journal also has events that Ward added.
	fileSeqs []int64
}

func (p *player) playRecording(ctx context.Context, options Options) error {
	events := options.Recording.Events
	for done := 0; done < len(events); {
		step := events[done:]
		if end := slices.IndexFunc(step, isStepBoundary); end >= 0 {
			step = step[:end+1]
		}
		if err := p.ingestBatch(ctx, hostapi.Batch{Session: p.session, Events: step}); err != nil {
			return err
		}
		done += len(step)
		if options.Progress != nil {
			options.Progress(done)
		}
	}
	return p.ingestBatch(ctx, hostapi.Batch{Session: p.session, Ended: true})
}

func isStepBoundary(event transcript.Event) bool {
	return event.Type == transcript.StepEnd || event.Type == transcript.TurnEnd
}

func (p *player) ingestBatch(ctx context.Context, batch hostapi.Batch) error {
	batch.Events = slices.Clone(batch.Events)
	for i := range batch.Events {
		batch.Events[i].Key = "" // a file holds each event once
		p.fileSeqs = append(p.fileSeqs, batch.Events[i].Seq)
	}
	if _, err := p.host.Ingest(batch); err != nil {
		return err
	}
	details, err := p.host.GetSessionDetails(p.name)
	if err != nil {
		return err
	}
	for int64(len(p.fileSeqs)) < details.Events {
		p.fileSeqs = append(p.fileSeqs, p.getFileSeq(int64(len(p.fileSeqs))))
	}
	return p.supervisor.WaitUntilIdle(ctx, details.Events)
}

func (p *player) getFileSeq(seq int64) int64 {
	if seq < 1 {
		return 0
	}
	return p.fileSeqs[min(int(seq), len(p.fileSeqs))-1]
}
