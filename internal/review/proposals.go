package review

import (
	"cmp"
	"context"
	"crypto/rand"
	"slices"
	"strings"
	"time"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/advice"
	"wardcouncil.io/ward/internal/link"
	"wardcouncil.io/ward/internal/memory"
	"wardcouncil.io/ward/internal/message"
)

const proposeTimeout = 5 * time.Second

// listSavedProposals returns the advisor's unsubmitted proposals from the journal.
func listSavedProposals(leaseResponse link.LeaseResponse, advisor string) []link.Proposal {
	saved := leaseResponse.Proposals[:min(len(leaseResponse.Proposals), link.MaxProposals)]
	return slices.DeleteFunc(slices.Clone(saved), func(p link.Proposal) bool { return p.Advisor != advisor })
}

// saveDraft saves job's lesson in the journal, unless it duplicates the prompt or a recalled lesson.
func (m *lessonManager) saveDraft(ctx context.Context, job reviewJob) error {
	p := job.draft
	if p.text == p.lastSavedText || !m.canPropose() {
		return nil
	}
	report := link.ProgressReport{ReleaseProposalID: p.savedID}
	m.removeProposal(p.savedID)
	p.lastSavedText, p.savedID = p.text, ""
	shown := p.prompt.System + "\n" + lessonSchema + "\n" + p.prompt.Messages[0].Text()
	if memory.IsDuplicate(p.text, append(strings.Split(shown, "\n"), shown)...) || isKnownLesson(p.text, job.recalled) {
		report.ActivityCodes = message.LessonAlreadyKnown.New()
	} else {
		p.savedID = rand.Text()
		report.SaveProposal = &link.Proposal{ID: p.savedID, Advisor: m.config.Name, Text: p.text, Tags: p.tags}
		m.state.proposals = append(m.state.proposals[max(0, len(m.state.proposals)+1-link.MaxProposals):], *report.SaveProposal)
	}
	return m.reporter.sendReport(ctx, report)
}

func (m *lessonManager) removeProposal(id string) {
	m.state.proposals = slices.DeleteFunc(m.state.proposals, func(p link.Proposal) bool { return p.ID == id })
}

// isKnownLesson reports whether a text repeats one of the lessons, or joins several.
func isKnownLesson(text string, lessons []memory.Lesson) bool {
	var known []string
	for _, lesson := range lessons {
		known = append(known, lesson.Text)
	}
	return memory.IsDuplicate(text, append(known, strings.Join(known, " "))...)
}

// submitProposals creates a Lesson for each saved proposal. After an error, the rest wait for the next review or Supervisor.
func (m *lessonManager) submitProposals(ctx context.Context) {
	for len(m.state.proposals) > 0 && m.config.active && m.canPropose() {
		next := m.state.proposals[0]
		outcome, err := m.submitProposal(ctx, next)
		if err != nil {
			_ = m.reporter.reportActivity(ctx, message.LessonNotSubmitted.New(err, next.Text)) // a broken link shows at the next call
			return
		}
		m.removeProposal(next.ID)
		if m.reporter.sendReport(ctx, link.ProgressReport{ActivityCodes: outcome, ReleaseProposalID: next.ID}) != nil {
			return
		}
	}
}

// submitProposal creates a Lesson, unless an engine has a duplicate. It is idempotent.
func (m *lessonManager) submitProposal(ctx context.Context, lesson link.Proposal) (outcome message.Message, err error) {
	// The review's tokens are already spent, so its lesson is submitted even if the Supervisor is stopping.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), proposeTimeout+m.config.council.Memory.RecallTimeout.Duration.Duration)
	defer cancel()
	if stored, _ := m.searchEngines(ctx, lesson.Text); isKnownLesson(lesson.Text, slices.Concat(stored...)) {
		return message.LessonAlreadyKnown.New(), nil
	}
	spec := v1alpha1.LessonSpec{
		Text: lesson.Text, Tags: slices.Concat(lesson.Tags, advice.ListMentionedFiles(lesson.Text)), Advisor: m.config.Name, Engines: m.config.Spec.MemoryEngines, Decision: v1alpha1.DecisionPending,
		Scope: v1alpha1.LessonScope{Workspace: m.config.Workspace.Name, Remote: m.supervisor.session.Remote},
	}
	if m.config.council.Memory.WriteGate == v1alpha1.WriteGateAuto && m.config.Spec.Mode != v1alpha1.ModeShadow {
		spec.Decision = v1alpha1.DecisionApproved
	}
	if outcome, err = m.supervisor.pool.SharedMemory.Propose(ctx, m.config.Workspace.Namespace, spec, int(m.config.council.Memory.MaxPending)); err != nil {
		return nil, cmp.Or(ctx.Err(), err)
	}
	return outcome, nil
}
