package points

import (
	"slices"

	"wardcouncil.io/ward/internal/hostapi"
	"wardcouncil.io/ward/internal/message"
	"wardcouncil.io/ward/internal/restore"
)

// maxNamedOmissions is how many of a point's omissions a List names. The point's commit names more.
const maxNamedOmissions = 5

// List is the stored part of a session's restore points. The session's lock guards it.
type List struct {
	// Points are oldest first.
	Points []hostapi.Point      `json:"points,omitempty"`
	Missed hostapi.MissedPoints `json:"missedPoints,omitzero"`
	Calls  CallState            `json:"calls,omitzero"`
	// PrunedCount counts the points that an undo needs, and that the quota has forced out.
	// UnreportedPrunedCount counts those of which the user has not been notified.
	PrunedCount           int `json:"prunedPoints,omitempty"`
	UnreportedPrunedCount int `json:"unreportedPrunedPoints,omitempty"`
	// TurnStarts is keyed by directory.
	TurnStarts map[string]TurnStart `json:"turnStarts,omitempty"`
}

// TurnStart is the first point of the last turn that had a point in a directory.
type TurnStart struct {
	TurnNumber int64  `json:"turn"`
	PointID    string `json:"point"`
}

// ListIn returns the points of dir, oldest first.
func (l *List) ListIn(dir string) []hostapi.Point {
	return slices.DeleteFunc(slices.Clone(l.Points), func(point hostapi.Point) bool { return point.Path != dir })
}

func (l *List) find(id string) *hostapi.Point {
	if index := slices.IndexFunc(l.Points, func(point hostapi.Point) bool { return point.ID == id }); index >= 0 {
		return &l.Points[index]
	}
	return nil
}

// add appends created, a point of dir, with mask applied to the paths that it omits. A directory's first point is its baseline.
func (l *List) add(created restore.Point, dir string, mask func(string) string) {
	point := hostapi.Point{Point: created, Path: dir, EndSeq: created.Seq}
	point.Omitted.Named = nil
	for _, omission := range created.Omitted.Named[:min(len(created.Omitted.Named), maxNamedOmissions)] {
		omission.Path = mask(omission.Path)
		point.Omitted.Named = append(point.Omitted.Named, omission)
	}
	if !slices.ContainsFunc(l.Points, func(other hostapi.Point) bool { return other.Path == dir }) {
		point.PinReasons = []string{hostapi.PinBaseline}
	}
	l.Points = append(l.Points, point)
}

// Pin retains the point with id for reason. It does nothing if the list has no such point.
func (l *List) Pin(id, reason string) {
	if point := l.find(id); point != nil && !slices.Contains(point.PinReasons, reason) {
		point.PinReasons = append(slices.Clip(point.PinReasons), reason)
	}
}

// AcceptNewest pins the newest point as accepted. It returns the point's id, or "" if there is none.
func (l *List) AcceptNewest() (id string) {
	if len(l.Points) > 0 {
		id = l.Points[len(l.Points)-1].ID
		l.Pin(id, hostapi.PinAccepted)
	}
	return id
}

// TakeMissedNotices returns notices of the points that an undo would lack: that a call ran with no point before it, once
// for each reason, and that the quota has forced points out.
func (l *List) TakeMissedNotices() (notices []message.Message) {
	if l.UnreportedPrunedCount > 0 {
		notices, l.UnreportedPrunedCount = append(notices, message.NoticePointsPruned.New(l.UnreportedPrunedCount)), 0
	}
	missed, reason := &l.Missed, l.Missed.GetReason()
	if !missed.NotificationPending || reason.Equal(message.Decode(missed.LastNotifiedReason, missed.LastNotifiedCodes)) {
		return notices
	}
	missed.NotificationPending, missed.LastNotifiedReason, missed.LastNotifiedCodes = false, "", reason
	return append(notices, message.NoticePointMissed.New(reason))
}
