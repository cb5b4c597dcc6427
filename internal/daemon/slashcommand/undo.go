package slashcommand

import (
	"context"
	"fmt"
	"strings"

	"wardcouncil.io/ward/internal/hostapi"
	"wardcouncil.io/ward/internal/restore/undo"
	"wardcouncil.io/ward/internal/slash"
	"wardcouncil.io/ward/internal/textutil"
)

// maxListedPaths limits each list of files in an undo's output.
const maxListedPaths = 10

// undoChanges is `ward undo`, restricted to the changes of one session.
func (e *Executor) undoChanges(ctx context.Context, details hostapi.SessionDetails, args []string) (response hostapi.SlashResponse, err error) {
	isStep, isConfirmed, invalidArg := slash.ParseUndoArgs(args)
	if invalidArg != "" {
		return response, fmt.Errorf("undo takes --step and --yes, but got %.40q", invalidArg)
	}
	scope, err := undo.Open(ctx, details.Dir, undo.Options{
		Home: string(e.Host.Home), Limits: e.GetPointInfo(ctx, details.Dir).Limits,
		CreatePoint: func(ctx context.Context, dir string, savePaths []string) (string, error) {
			result, err := e.Host.Points.CreateSnapshot(ctx, hostapi.SnapshotRequest{Dir: dir, Undo: true, SavePaths: savePaths})
			return result.Point.ID, err
		},
	})
	if err != nil {
		return response, err
	}
	defer scope.Close()
	perform := scope.Preview
	if isConfirmed {
		// A hook that times out must not leave the files half reverted.
		perform, ctx = scope.Apply, context.WithoutCancel(ctx)
	}
	plan, err := perform(ctx, undo.Request{Session: details.Name, IsStep: isStep})
	if err != nil {
		return response, err
	} else if len(plan.Directories) == 0 {
		return hostapi.SlashResponse{Text: "nothing to undo: no change by this session's agent is still in effect."}, nil
	}
	text := plan.Format(scope.Dir(), maxListedPaths)
	response.Text = strings.ToLower(text[:1]) + text[1:]
	if isConfirmed {
		response.AgentNotice = formatAgentNotice(plan)
	}
	return response, nil
}

// formatAgentNotice tells the agent which files are no longer as it left them.
func formatAgentNotice(plan *undo.Plan) string {
	var paths []string
	for _, directory := range plan.Directories {
		for _, change := range directory.Revert {
			paths = append(paths, fmt.Sprintf("%q", change.Path))
		}
	}
	if len(paths) == 0 {
		return ""
	}
	return "[Ward] The user reverted your last changes to these files, so read them again before you edit them: " + textutil.TruncateToLine(strings.Join(paths, ", "), 400)
}
