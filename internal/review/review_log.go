package review

import (
	"context"
	"slices"

	"github.com/go-logr/logr"

	"wardcouncil.io/ward/internal/link"
	"wardcouncil.io/ward/internal/model/chat"
)

// reviewLog collects the conversation of one review, which only the host stores.
type reviewLog struct {
	host    link.Host
	request link.SaveReviewRequest
}

func (r *workerRun) startReviewLog(job reviewJob, prompt chat.Request) *reviewLog {
	return &reviewLog{host: r.supervisor.host, request: link.SaveReviewRequest{
		Lease: r.supervisor.session.Lease, Advisor: r.config.Name, Model: r.models.current.Name, AfterSeq: r.reporter.cursor, EndSeq: job.last.endSeq,
		System: prompt.System, Messages: slices.Clone(prompt.Messages),
	}}
}

func (l *reviewLog) addMessage(added chat.Message) {
	added.Reasoning = nil // it is opaque
	l.request.Messages = append(l.request.Messages, added)
}

func (l *reviewLog) addFinding(id string) {
	if id != "" && !slices.Contains(l.request.FindingIDs, id) {
		l.request.FindingIDs = append(l.request.FindingIDs, id)
	}
}

// save sends the conversation to the host, unless the model never replied. A failure does not fail the review.
func (l *reviewLog) save(ctx context.Context, reviewErr error) {
	if !slices.ContainsFunc(l.request.Messages, func(m chat.Message) bool { return m.Role == chat.RoleAssistant }) {
		return
	}
	if reviewErr != nil {
		l.request.Error = reviewErr.Error()
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), reportTimeout)
	defer cancel()
	if _, err := l.host.SaveReview(ctx, l.request); err != nil {
		logr.FromContextOrDiscard(ctx).Error(err, "Cannot save a review on its host", "session", l.request.Lease.Session, "advisor", l.request.Advisor)
	}
}
