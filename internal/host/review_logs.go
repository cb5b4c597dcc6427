package host

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"k8s.io/utils/lru"

	"wardcouncil.io/ward/internal/advice"
	"wardcouncil.io/ward/internal/hostapi"
	"wardcouncil.io/ward/internal/link"
	"wardcouncil.io/ward/internal/model/chat"
	"wardcouncil.io/ward/internal/textutil"
)

const (
	// maxReviewPromptBytes bounds the stored prompt of a review, and maxReviewMessageBytes each other message.
	maxReviewPromptBytes  = 512 << 10
	maxReviewMessageBytes = 32 << 10
	maxReviewMessages     = 100
	maxReviewFindingIDs   = 100
	// maxExplainedReviews bounds the reviews that are returned for one finding.
	maxExplainedReviews = 5
)

// secretFreeParts holds the digests of prompt parts in which the masker found nothing. Each prompt repeats most of the
// previous one, and masking it again would cost more than the rest of the review.
var secretFreeParts = lru.New(4096)

// SaveReview implements link.Host. It works without the session's lock, so that it never delays the agent.
func (r *ReviewService) SaveReview(_ context.Context, request link.SaveReviewRequest) (link.Ack, error) {
	var target *session
	if err := r.stageWithLease(request.Lease, func(s *session) error { target = s; return nil }); err != nil || r.env.Replay {
		return link.Ack{}, err
	}
	sanitizeLine := func(text string) string { return textutil.TruncateToLine(r.env.Masker.MaskText(text), maxMessageRunes) }
	review := hostapi.Review{ReviewSummary: hostapi.ReviewSummary{
		Time: r.env.Now(), Advisor: sanitizeLine(request.Advisor), Model: sanitizeLine(request.Model),
		AfterSeq: request.AfterSeq, EndSeq: request.EndSeq, Error: sanitizeLine(request.Error),
	}}
	for _, id := range request.FindingIDs[:min(len(request.FindingIDs), maxReviewFindingIDs)] {
		review.FindingIDs = append(review.FindingIDs, sanitizeLine(id))
	}
	messages := append([]chat.Message{{Role: "system", Parts: []chat.Part{{Text: request.System}}}}, request.Messages...)
	if omittedCount := len(messages) - maxReviewMessages; omittedCount > 0 {
		marker := chat.Message{Role: chat.RoleUser, Parts: []chat.Part{{Text: fmt.Sprintf("[%d messages are not stored]", omittedCount)}}}
		messages = slices.Replace(messages, maxReviewMessages/2, maxReviewMessages/2+omittedCount, marker)
	}
	for index, m := range messages {
		maxBytes := maxReviewMessageBytes
		if index == 1 {
			maxBytes = maxReviewPromptBytes
		}
		review.Messages = append(review.Messages, hostapi.ReviewMessage{Role: sanitizeLine(string(m.Role)), Text: textutil.TruncateMiddle(r.formatMasked(m), maxBytes)})
	}
	return link.Ack{}, target.reviewLogs.Add(review)
}

// formatMasked returns the masked text of m, followed by a line for each of its calls.
func (r *ReviewService) formatMasked(m chat.Message) string {
	var text strings.Builder
	for _, part := range m.Parts {
		digest, masked := sha256.Sum256([]byte(part.Text)), part.Text
		if _, isSecretFree := secretFreeParts.Get(digest); !isSecretFree {
			if masked = r.env.Masker.MaskText(part.Text); masked == part.Text && m.Role == chat.RoleUser {
				secretFreeParts.Add(digest, true)
			}
		}
		text.WriteString(masked)
	}
	for _, call := range m.Calls {
		fmt.Fprintf(&text, "\n%s %s", r.env.Masker.MaskText(call.Name), r.env.Masker.MaskJSON([]byte(call.Arguments)))
	}
	return strings.TrimSpace(text.String())
}

// ListReviews returns a session's stored reviews, oldest first.
func (h *Host) ListReviews(name string) ([]hostapi.ReviewSummary, error) {
	s, err := h.sessions.get(name)
	if err != nil {
		return nil, err
	}
	return s.reviewLogs.List()
}

// GetReviews returns the stored review with id or, for the id of a finding, the first reviews that reported it.
func (h *Host) GetReviews(name, id string) (reviews []hostapi.Review, err error) {
	s, err := h.sessions.get(name)
	if err != nil {
		return nil, err
	}
	summaries, err := s.reviewLogs.List()
	if err != nil {
		return nil, err
	}
	for _, summary := range summaries {
		if len(reviews) == maxExplainedReviews || summary.ID != id && !slices.Contains(summary.FindingIDs, id) {
			continue
		}
		review, err := s.reviewLogs.Read(summary)
		if err != nil {
			return nil, err
		}
		for index := range review.Messages { // the masker may have learned a secret since
			review.Messages[index].Text = h.Masker.MaskText(review.Messages[index].Text)
		}
		reviews = append(reviews, review)
	}
	if len(reviews) == 0 {
		s.read(func() { err = describeMissingReview(id, s.state.FindingStore.Get(id)) })
	}
	return reviews, err
}

// describeMissingReview returns why no review is stored for id. finding is the one with that id, or nil.
func describeMissingReview(id string, finding *advice.Finding) error {
	switch {
	case finding == nil:
		return fmt.Errorf("%w: the session has no finding or stored review with the id %.40q: see `ward findings --reviews`", hostapi.ErrInvalid, id)
	case finding.Kind != advice.KindAdvice:
		return fmt.Errorf("%w: %s comes from Ward's rules, which call no model", hostapi.ErrInvalid, id)
	}
	return fmt.Errorf("%w: the review that reported %s is still running, or is no longer stored", hostapi.ErrInvalid, id)
}
