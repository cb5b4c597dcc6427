package points

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"wardcouncil.io/ward/internal/host/workspace"
	"wardcouncil.io/ward/internal/hostapi"
	"wardcouncil.io/ward/internal/paths"
	"wardcouncil.io/ward/internal/restore"
)

const (
	diffTimeout = 15 * time.Second
	maxChanges  = 2000
)

var errNoPoints = errors.New("this session has no restore points")

// DiffRequest selects two points of a session's current directory by prefixes of their ids.
type DiffRequest struct {
	// From defaults to the baseline, and To to the current state.
	From, To string
	// Path, if set, restricts the diff to one file or directory.
	Path string
	// MaxPatchBytes is the approximate size of the patch. With zero, there is none.
	MaxPatchBytes int
}

// pointRange is two resolved points, with what is needed to compare them.
type pointRange struct {
	from, to  restore.Point
	directory *directory
	files     *workspace.Workspace
}

// GetDiff compares two points. The caller does not hold the lock.
func (t *Tracker) GetDiff(ctx context.Context, request DiffRequest) (hostapi.Diff, error) {
	ctx, cancel := context.WithTimeout(ctx, diffTimeout)
	defer cancel()
	resolved, comparison, hiddenCount, err := t.compareVisible(ctx, request)
	if err != nil {
		return hostapi.Diff{}, err
	}
	listed, text := comparison.Changes[:min(len(comparison.Changes), maxChanges)], t.registry.options.Text
	diff := hostapi.Diff{From: resolved.from.ID, To: resolved.to.ID, Changes: []restore.Change{}, Unlisted: hiddenCount + len(comparison.Changes) - len(listed)}
	for _, change := range listed {
		diff.Changes = append(diff.Changes, restore.Change{Path: text.MaskText(change.Path), Status: change.Status})
	}
	if request.MaxPatchBytes > 0 && len(listed) > 0 {
		diff.Patch, err = comparison.FormatPatch(ctx, listed, text.MaskFile, request.MaxPatchBytes)
	}
	return diff, err
}

// compareVisible compares the points of request. It removes the changes that advisors may not see, and counts them.
func (t *Tracker) compareVisible(ctx context.Context, request DiffRequest) (resolved pointRange, comparison *restore.Comparison, hiddenCount int, err error) {
	if resolved, err = t.resolveRange(ctx, request.From, request.To); err != nil {
		return resolved, nil, 0, err
	}
	if comparison, err = resolved.directory.Compare(ctx, resolved.from, resolved.to); err != nil {
		return resolved, nil, 0, err
	}
	isVisible := resolved.files.NewVisibilityFilter()
	comparison.Changes = slices.DeleteFunc(comparison.Changes, func(change restore.Change) bool {
		switch {
		case request.Path != "" && !paths.Contains(request.Path, change.Path):
		case resolved.from.Omitted.ContainsPath(change.Path), resolved.to.Omitted.ContainsPath(change.Path):
		case isVisible(change.Path):
			return false
		default:
			hiddenCount++
		}
		return true
	})
	return resolved, comparison, hiddenCount, nil
}

// resolveRange finds two points of the session's current directory. For an empty toPrefix, it creates a point.
func (t *Tracker) resolveRange(ctx context.Context, fromPrefix, toPrefix string) (resolved pointRange, err error) {
	var queued *job
	var fromID, toID string
	err = t.session.Stage(func() (err error) {
		info := t.session.GetInfo()
		points := t.list.ListIn(info.Dir)
		if len(points) == 0 && (t.queuedCount == 0 || fromPrefix != "" || toPrefix != "") {
			return errNoPoints
		}
		if fromID, err = expandID(points, fromPrefix); err != nil {
			return err
		}
		if toID, err = expandID(points, toPrefix); err != nil {
			return err
		}
		if toID == "" && !info.HasEnded && t.registry.isEnabled() {
			queued = t.enqueue(info.Dir, &job{request: restore.Request{Reason: restore.ReasonComparison}, isBackground: true})
		} else if toID == "" && len(points) > 0 {
			toID = points[len(points)-1].ID // changes after the session's end are not its work
		}
		resolved.directory = t.attachDirectory(info.Dir)
		resolved.files, err = t.session.OpenWorkspace()
		return err
	})
	if err == nil && queued != nil {
		var current restore.Point
		current, err = queued.wait(ctx)
		toID = current.ID
	}
	if err != nil {
		return resolved, err
	}
	stored, err := resolved.directory.ListOwnPoints(ctx)
	if stored = slices.DeleteFunc(stored, func(point restore.Point) bool { return point.Owner != t.sessionName }); len(stored) == 0 {
		return resolved, cmp.Or(err, errNoPoints)
	}
	getID := func(point restore.Point) string { return point.ID }
	if resolved.from, err = restore.FindByIDPrefix(stored, getID, cmp.Or(fromID, stored[0].ID)); err == nil {
		resolved.to, err = restore.FindByIDPrefix(stored, getID, cmp.Or(toID, stored[0].ID))
	}
	return resolved, err
}

// expandID returns the id of the listed point that starts with prefix, or "" for an empty prefix.
func expandID(points []hostapi.Point, prefix string) (string, error) {
	if prefix == "" {
		return "", nil
	}
	point, err := restore.FindByIDPrefix(points, func(point hostapi.Point) string { return point.ID }, prefix)
	if err != nil {
		return "", fmt.Errorf("%w: %w", hostapi.ErrInvalid, err)
	}
	return point.ID, nil
}
