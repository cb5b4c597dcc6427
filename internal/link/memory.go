package link

import "wardcouncil.io/ward/internal/memory"

// RecallRequest searches one of the host's engines, in the session's workspace.
type RecallRequest struct {
	Lease  Lease  `json:"lease"`
	Engine string `json:"engine"`
	Query  string `json:"query"`
}

// RecallResponse holds the best matches first, or why the engine gave none.
type RecallResponse struct {
	Lessons []memory.Lesson `json:"lessons,omitempty"`
	Error   string          `json:"fault,omitempty"`
}

// MaxProposals bounds the proposals of a session. Beyond it, the oldest is evicted.
const MaxProposals = 100

// Proposal is a lesson that is not yet a Lesson. The journal holds it meanwhile, so that no crash or outage loses it.
type Proposal struct {
	ID      string   `json:"id"`
	Advisor string   `json:"advisor"`
	Text    string   `json:"text"`
	Tags    []string `json:"tags,omitempty"`
}
