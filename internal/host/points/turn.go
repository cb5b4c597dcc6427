package points

import (
	"context"

	"wardcouncil.io/ward/internal/restore"
)

// TurnRange is the state of the session's current directory at the user's last prompt, and now.
type TurnRange struct {
	// Snapshotter is that of the directory. Start is the directory's first point if the session entered it during the turn.
	Snapshotter    *restore.Snapshotter
	Start, Current restore.Point
}

// GetTurnRange creates a point of the current state, unless nothing has changed, and returns it with the turn's first
// point. The caller does not hold the lock.
func (t *Tracker) GetTurnRange(ctx context.Context) (TurnRange, error) {
	var queued *job
	if err := t.session.Stage(func() error {
		if !t.registry.isEnabled() {
			return errNoPoints
		}
		queued = t.enqueue(t.session.GetInfo().Dir, &job{request: restore.Request{Reason: restore.ReasonComparison}, isBackground: true})
		return nil
	}); err != nil {
		return TurnRange{}, err
	}
	current, err := queued.wait(ctx)
	if err != nil {
		return TurnRange{}, err
	}
	var startID string
	t.session.Read(func() { startID = t.list.TurnStarts[queued.directory.Dir()].PointID })
	turn := TurnRange{Snapshotter: queued.directory.Snapshotter, Start: current, Current: current}
	if startID != current.ID {
		turn.Start, err = queued.directory.FindPoint(ctx, startID)
	}
	return turn, err
}

// FindPoint returns the session's point with id as it is stored, with the Snapshotter of its directory.
// The caller does not hold the lock.
func (t *Tracker) FindPoint(ctx context.Context, id string) (restore.Point, *restore.Snapshotter, error) {
	var dir *directory
	t.session.Read(func() {
		if listed := t.list.find(id); listed != nil {
			dir = t.attachDirectory(listed.Path)
		}
	})
	if dir == nil {
		return restore.Point{}, nil, errNoPoints
	}
	point, err := dir.FindPoint(ctx, id)
	return point, dir.Snapshotter, err
}
