package hostapi

import (
	"time"

	"wardcouncil.io/ward/internal/advice"
	"wardcouncil.io/ward/internal/outcome"
)

// The routes for feedback on findings, and for their outcomes.
const (
	// RouteRate (POST) takes a RateRequest.
	RouteRate = "/v1/rate"
	// RouteRefusedOverride (POST) takes a RefusedOverride.
	RouteRefusedOverride = "/v1/refused-override"
	// RouteOutcomes (GET, ?since=DAY&until=DAY) returns Outcomes.
	RouteOutcomes = "/v1/outcomes"
)

// RefusedOverride reports a refused attempt to pause Advisors in Session, or else to disable them in Workspace.
type RefusedOverride struct {
	Session   string   `json:"session,omitempty"`
	Workspace string   `json:"workspace,omitempty"`
	Advisors  []string `json:"advisors"`
}

// RateRequest rates findings of a session. An empty Rating removes theirs.
type RateRequest struct {
	Session  string        `json:"session"`
	Findings []string      `json:"findings"`
	Rating   advice.Rating `json:"rating"`
}

// Outcomes are a host's outcomes in a period.
type Outcomes struct {
	Records []outcome.Record `json:"records"`
	// Texts has the findings whose journals still exist, keyed by FormatFindingReference.
	Texts map[string]FindingText `json:"texts"`
	// Warnings name the files that could not be read.
	Warnings []string `json:"warnings,omitempty"`
}

// FindingText is the part of a finding that outcomes omit.
type FindingText struct {
	Note          string `json:"note,omitempty"`
	DeclineReason string `json:"declineReason,omitempty"`
}

// FormatFindingReference returns SESSION/ID.
func FormatFindingReference(session, id string) string { return session + "/" + id }

// ProjectDecline is a finding that the user has declined for all sessions in a repository. Its JSON is a stored format.
type ProjectDecline struct {
	// ID is unique on the host, as in p1.
	ID string `json:"id"`
	// Project is the root of the repository's main worktree, or the session's directory if it is in no repository.
	Project  string           `json:"project"`
	Sources  []string         `json:"sources"`
	Note     string           `json:"note"`
	Evidence *advice.Evidence `json:"evidence,omitempty"`
	Reason   string           `json:"reason"`
	Time     time.Time        `json:"time"`
}
