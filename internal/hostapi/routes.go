package hostapi

import (
	"errors"

	"wardcouncil.io/ward/internal/model/chat"
)

// The routes for the CLI and the web UI. The shims' routes are in shim.go.
const (
	// RouteSessions (GET) lists session summaries. Below it, NAME returns SessionDetails, NAME/events?after=N a page of
	// events, and NAME/diff?from=ID&to=ID a Diff. NAME/reviews lists a ReviewSummary of each stored review, and
	// NAME/reviews/ID returns the Review values for the id of a review or a finding.
	RouteSessions = "/v1/sessions"
	// RouteWatch (GET) streams a SessionChange for every session, and then for each one that changes.
	RouteWatch = "/v1/watch"
	// RouteDecline (POST) takes a DeclineRequest.
	RouteDecline = "/v1/decline"
	// RouteCluster (GET) returns the ClusterStatus.
	RouteCluster = "/v1/cluster"
	// RouteSnapshot (POST) takes a SnapshotRequest, and returns a restore.Result.
	RouteSnapshot = "/v1/snapshot"
	// RoutePoints (GET, ?dir=PATH) returns a DirectoryPointInfo.
	RoutePoints = "/v1/points"
	// RouteWorkspaces (GET, /NAME/lessons?q=QUERY&limit=N) returns up to N memory.Lesson values from each reachable engine.
	RouteWorkspaces = "/v1/workspaces"
	// RouteProbe (POST) takes a ProbeRequest, runs a two-step tool loop with Ward's keys, and returns a ProbeResponse.
	RouteProbe = "/v1/probe"
	// RouteUIGuest (POST) handles a ui.Call that the DSH plugin forwards. It is the only UI route that the plugin calls.
	RouteUIGuest = "/v1/ui/guest"
	// RouteUIOwner (POST) handles a ui.Call that `ward ui` has authenticated.
	RouteUIOwner = "/v1/ui/owner"
	// RouteUICode (POST) returns a new pairing code.
	RouteUICode = "/v1/ui/code"
)

// SessionChange is one item of RouteWatch. Details is nil if the session was deleted.
type SessionChange struct {
	Name    string          `json:"name"`
	Details *SessionDetails `json:"record,omitempty"`
}

// DeclineRequest declines findings of a session.
type DeclineRequest struct {
	Session  string   `json:"session"`
	Findings []string `json:"findings"`
	Reason   string   `json:"reason,omitempty"`
	// Project extends the decline to later sessions in the repository. It needs a Reason.
	Project bool `json:"project,omitempty"`
	// Undo reverses earlier declines. Without a Session, Findings are the ids of ProjectDeclines.
	Undo bool `json:"undo,omitempty"`
}

// ClusterStatus reports whether the host's reviewers are in a cluster, and why it is unreachable if so.
type ClusterStatus struct {
	Remote bool   `json:"remote"`
	Error  string `json:"fault,omitempty"`
}

// ProbeRequest names a Model.
type ProbeRequest struct {
	Model string `json:"model"`
}

// ProbeResponse is the result of calling a Model.
type ProbeResponse struct {
	// Skipped is the reason that this process cannot make the call.
	Skipped    string      `json:"skipped,omitempty"`
	Failure    *chat.Error `json:"failure,omitempty"`
	CallsTools bool        `json:"callsTools,omitempty"`
	Truncated  bool        `json:"truncated,omitempty"`
}

// ErrInvalid marks a request that will never succeed unchanged.
var ErrInvalid = errors.New("invalid request")
