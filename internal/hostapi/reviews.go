package hostapi

import "time"

// ReviewSummary describes a stored review.
type ReviewSummary struct {
	// ID is r1, r2 and so on, in the order in which the session's reviews ended.
	ID      string    `json:"id"`
	Time    time.Time `json:"time"`
	Advisor string    `json:"advisor"`
	// Model names the Model, and is empty for the session's own.
	Model string `json:"model,omitempty"`
	// The review covered the events in (AfterSeq, EndSeq].
	AfterSeq int64 `json:"after"`
	EndSeq   int64 `json:"through"`
	// FindingIDs are the findings that the review created or repeated.
	FindingIDs []string `json:"findings,omitempty"`
	// Error is why the review did not complete.
	Error string `json:"error,omitempty"`
}

// Review is the masked conversation of one review.
type Review struct {
	ReviewSummary
	Messages []ReviewMessage `json:"messages"`
}

// ReviewMessage is one message of a Review. The text of a reply includes its calls.
type ReviewMessage struct {
	// Role is system, user (Ward), assistant (the model) or tool.
	Role string `json:"role"`
	Text string `json:"text"`
}
