package host

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/git"
	"wardcouncil.io/ward/internal/hostapi"
	"wardcouncil.io/ward/internal/link"
	"wardcouncil.io/ward/internal/memory"
	"wardcouncil.io/ward/internal/memory/markdown"
	"wardcouncil.io/ward/internal/memory/mcp"
	"wardcouncil.io/ward/internal/model"
	"wardcouncil.io/ward/internal/paths"
)

// browseTimeout is how long a user's search waits for an engine.
const browseTimeout = 8 * time.Second

func (h *Host) openEngine(_ context.Context, engine *v1alpha1.MemoryEngine) (memory.Engine, error) {
	if engine.Spec.Markdown != nil {
		return markdown.New(engine.Spec.Markdown.File, engine.Name == v1alpha1.DefaultEngine), nil
	}
	return mcp.NewStdio(engine, h.Home, func(ctx context.Context, source v1alpha1.KeySource) (string, error) {
		if h.Remote {
			return "", errors.New("valueFrom does not work in a cluster")
		}
		return model.Keys{}.WithObserver(h.Masker.AddSecret).Resolve(ctx, engine.Namespace, source)
	})
}

func buildMemoryScope(workspace, dir string) memory.Scope {
	remote, _ := git.ReadRemoteName(dir) // the Workspace's status reports the error
	return memory.Scope{Dir: dir, Workspace: workspace, Remote: remote}
}

// buildSharedScope is buildMemoryScope, except that a linked worktree uses the lessons of mainDir, which may be empty.
func (e *environment) buildSharedScope(workspace, dir, mainDir string) memory.Scope {
	main := e.describeMainWorktree(e.config.Load(), mainDir)
	if main == nil {
		return buildMemoryScope(workspace, dir)
	}
	scope := buildMemoryScope(main.Workspace, main.Path)
	if paths.Exists(dir) {
		scope.WorktreeDir = dir
	}
	return scope
}

// GetMemoryScope returns the scope of a Workspace that is on this host and may be reached through the API.
func (h *Host) GetMemoryScope(workspace string) (memory.Scope, bool) {
	dir, ok := h.FindWorkspaceDirectory(workspace)
	if !ok || h.Remote && !h.IsWorkspaceShared(workspace) {
		return memory.Scope{}, false
	}
	return h.env.buildSharedScope(workspace, dir, h.findMainDirOfWorkspace(workspace)), true
}

// SearchLessons implements link.Host, for a markdown or stdio engine.
func (r *ReviewService) SearchLessons(ctx context.Context, request link.RecallRequest) (response link.RecallResponse, err error) {
	var workspace, dir, mainDir string
	if err := r.stageWithLease(request.Lease, func(s *session) error {
		workspace, dir, mainDir = s.workspaceName, s.state.Info.Dir, s.state.Directories.Main
		return nil
	}); err != nil {
		return response, err
	}
	config := r.env.config.Load()
	policy := config.Council.Memory
	engine, ok := memory.FindEngine(config.Engines, request.Engine)
	if ok && engine.Spec.Suspend || !v1alpha1.IsEnabled(policy.Enabled) {
		return response, nil
	} else if !ok || !engine.Spec.Local() {
		return link.RecallResponse{Error: "there is no such MemoryEngine"}, nil
	}
	timeout := policy.RecallTimeout.Duration.Duration
	if r.env.Replay {
		timeout = memory.CallTimeout // so that a replay's result does not depend on the machine's load
	}
	lessons, searchErr := r.engines.Recall(ctx, engine, r.env.buildSharedScope(workspace, dir, mainDir), request.Query, int(policy.MaxPerEngine), timeout)
	if response.Lessons = lessons; searchErr != nil {
		response.Error = r.env.redactEngineError(searchErr.Error())
	}
	return response, nil
}

// RedactEngineError returns the text of a local engine's error that the API may hold.
func (h *Host) RedactEngineError(errorText string) string { return h.env.redactEngineError(errorText) }

// redactEngineError keeps the output of a local server or file system from a cluster, and logs it instead.
func (e *environment) redactEngineError(errorText string) string {
	if !e.Remote {
		return errorText
	}
	e.Log.Info("A memory engine failed", "cause", errorText)
	return "the engine failed: see `ward logs` on the host"
}

// BrowseLessons searches every reachable engine for a user. An empty query lists the newest markdown lessons.
// It returns an error only if an engine failed and no other found anything.
func (h *Host) BrowseLessons(ctx context.Context, workspace, query string, limit int) ([]memory.Lesson, error) {
	dir, ok := h.FindWorkspaceDirectory(workspace)
	if !ok {
		return nil, fmt.Errorf("%w: no agent has worked in the directory of the workspace %q yet", hostapi.ErrInvalid, workspace)
	}
	ctx, cancel := context.WithTimeout(ctx, browseTimeout)
	defer cancel()
	scope, config := h.env.buildSharedScope(workspace, dir, h.findMainDirOfWorkspace(workspace)), h.env.config.Load()
	engines := config.ListLocalEngines()
	for index := range config.Engines {
		if engine := &config.Engines[index]; !engine.Spec.Local() && h.SharedEngines != nil {
			engines = append(engines, engine)
		}
	}
	rankings, errs := make([][]memory.Lesson, len(engines)), make([]error, len(engines))
	var searches sync.WaitGroup
	for index, engine := range engines {
		if engine.Spec.Suspend || query == "" && engine.Spec.Markdown == nil {
			continue
		}
		searches.Go(func() {
			pool := &h.Engines
			if !engine.Spec.Local() {
				pool = h.SharedEngines
			}
			var err error
			rankings[index], err = pool.Search(ctx, engine, scope, query, limit)
			if _, needsSetup := errors.AsType[*memory.SetupError](err); err != nil && !needsSetup {
				errs[index] = fmt.Errorf("%s: %w", engine.Name, err)
			}
		})
	}
	searches.Wait()
	if lessons := slices.Concat(rankings...); len(lessons) > 0 {
		return lessons, nil
	}
	return []memory.Lesson{}, errors.Join(errs...)
}
