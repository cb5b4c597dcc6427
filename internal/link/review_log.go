package link

import "wardcouncil.io/ward/internal/model/chat"

// SaveReviewRequest is the conversation of one review. The host masks it and limits its size.
type SaveReviewRequest struct {
	Lease   Lease  `json:"lease"`
	Advisor string `json:"advisor"`
	// Model names the Model, and is empty for the session's own.
	Model string `json:"model,omitempty"`
	// The review covered the events in (AfterSeq, EndSeq].
	AfterSeq int64  `json:"after"`
	EndSeq   int64  `json:"through"`
	System   string `json:"system,omitempty"`
	// Messages are the prompt, each reply as the model wrote it, and Ward's answers.
	Messages []chat.Message `json:"messages"`
	// FindingIDs are the findings that the review's notes created or were merged into.
	FindingIDs []string `json:"findings,omitempty"`
	// Error is why the review did not complete.
	Error string `json:"error,omitempty"`
}
