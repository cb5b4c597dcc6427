package hostapi

import (
	"time"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/message"
	"wardcouncil.io/ward/internal/restore"
)

// PointTimeout bounds the work on one restore point, which continues after the agent has stopped waiting.
const PointTimeout = 5 * time.Minute

// Reasons that a restore point is retained beyond the newest few. Journals store these values.
const (
	PinBaseline   = "baseline"
	PinAccepted   = "accepted"
	PinRisky      = "before a risky command"
	PinRestore    = "before a restore"
	PinCited      = "cited by a finding"
	PinTurnStart  = "first of a turn"
	PinOthersWork = "holds someone else's changes"
)

var pinTemplates = map[string]message.Template0{
	PinBaseline:   message.PointBaseline,
	PinAccepted:   message.PointAccepted,
	PinRisky:      message.PointBeforeRiskyCommand,
	PinRestore:    message.PointBeforeRestore,
	PinCited:      message.PointCited,
	PinTurnStart:  message.PointFirstOfTurn,
	PinOthersWork: message.PointHoldsOthersWork,
}

// DescribePinReason returns the message for a value of Point.PinReasons.
func DescribePinReason(reason string) message.Message { return message.FromEnum(pinTemplates, reason) }

// Point is one of a session's restore points.
type Point struct {
	restore.Point
	// Path is the absolute path of the directory that the point covers.
	Path string `json:"path,omitempty"`
	// EndSeq is the last event at which the directory was still unchanged.
	EndSeq     int64    `json:"through,omitempty"`
	PinReasons []string `json:"kept,omitempty"`
}

// MissedPoints counts the restore points that could not be created for a session.
type MissedPoints struct {
	Count int64 `json:"count"`
	// Seq and ReasonCodes describe the last one. Reason is set by Render, and stored only if it originates in journal format 1.
	Seq         int64           `json:"seq"`
	Reason      string          `json:"cause"`
	ReasonCodes message.Message `json:"causeCodes,omitempty"`
	// NotificationPending is true if a tool call ran with no point before it, and the user has not been notified.
	NotificationPending bool `json:"untold,omitempty"`
	// LastNotifiedReason is to LastNotifiedCodes as Reason is to ReasonCodes.
	LastNotifiedReason string          `json:"told,omitempty"`
	LastNotifiedCodes  message.Message `json:"toldCodes,omitempty"`
}

// GetReason returns the reason from either of its two fields.
func (m MissedPoints) GetReason() message.Message { return message.Decode(m.Reason, m.ReasonCodes) }

// Render returns m with Reason and LastNotifiedReason set.
func (m MissedPoints) Render() MissedPoints {
	m.Reason, m.ReasonCodes = message.Encode[message.Part](m.GetReason())
	m.LastNotifiedReason, m.LastNotifiedCodes = message.Encode[message.Part](message.Decode(m.LastNotifiedReason, m.LastNotifiedCodes))
	return m
}

// BuildPointLimits returns the limits of policy.
func BuildPointLimits(policy v1alpha1.RestorePointPolicy) restore.Limits {
	return restore.Limits{MaxFileSize: policy.MaxFileSize.Value(), Quota: policy.Quota.Value()}
}

// SnapshotRequest asks for a restore point of Dir on a user's behalf.
type SnapshotRequest struct {
	Dir string `json:"dir"`
	// Undo is true if a restore follows.
	Undo bool `json:"undo,omitempty"`
	// SavePaths are as in restore.Request. They apply only with Undo.
	SavePaths []string `json:"savePaths,omitempty"`
}

// BuildRestoreRequest returns the request for Dir's Snapshotter.
func (r SnapshotRequest) BuildRestoreRequest(limits restore.Limits) restore.Request {
	if r.Undo {
		return restore.Request{Owner: restore.OwnerUndo, Reason: PinRestore, Limits: limits, FullScan: true, SavePaths: r.SavePaths}
	}
	return restore.Request{Owner: restore.OwnerManual, Reason: restore.ReasonOnRequest, Limits: limits}
}

// DirectoryPointInfo is what the host knows of a directory's restore points beyond what git stores.
type DirectoryPointInfo struct {
	Limits restore.Limits `json:"limits"`
	// PinReasons is keyed by point id, and Missed by session name.
	PinReasons map[string][]string     `json:"kept"`
	Missed     map[string]MissedPoints `json:"missed"`
	// PrunedCount counts the points that an undo needs, and that the quota has forced out.
	PrunedCount int `json:"pruned,omitempty"`
}

// Diff is the masked difference between two restore points, limited to the files that advisors may read.
type Diff struct {
	From    string           `json:"from"`
	To      string           `json:"to"`
	Changes []restore.Change `json:"changes"`
	// Unlisted counts the changes that are hidden, or over the limit.
	Unlisted int    `json:"unlisted,omitempty"`
	Patch    string `json:"patch,omitempty"`
}
