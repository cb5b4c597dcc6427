package host

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/controllers"
	"wardcouncil.io/ward/internal/hostapi"
	"wardcouncil.io/ward/internal/message"
	"wardcouncil.io/ward/internal/textutil"
)

const (
	maxStatusFindings  = 20
	maxStatusAdvisors  = 50
	maxStatusChecks    = 50
	maxStatusNoteChars = 200
	// maxSharedNoteChars replaces maxStatusNoteChars for readers who have no access to the journal.
	maxSharedNoteChars = 600
)

func computeSessionStatus(obj *v1alpha1.Session, details hostapi.SessionDetails) v1alpha1.SessionStatus {
	details = details.OmitUnshared()
	status := v1alpha1.SessionStatus{
		Health: *obj.Status.Health.DeepCopy(),
		Phase:  details.Phase, Verdict: string(details.Verdict), Events: details.Events, Counts: details.Counts, Spend: details.Spend,
		Advisors:  details.Advisors[:min(len(details.Advisors), maxStatusAdvisors)],
		Checks:    details.Checks[:min(len(details.Checks), maxStatusChecks)],
		ReviewNow: details.Spec.ReviewNow, Resume: details.Spec.Resume,
	}
	if !details.LastActivity.IsZero() {
		status.LastActivity = new(metav1.NewTime(details.LastActivity).Rfc3339Copy())
	}
	noteChars := maxStatusNoteChars
	if details.SharesFindingText {
		noteChars = maxSharedNoteChars
	}
	for _, f := range details.Findings[max(0, len(details.Findings)-maxStatusFindings):] {
		status.Findings = append(status.Findings, v1alpha1.FindingSummary{
			ID: f.ID, Sources: f.Sources, Kind: f.Kind, Severity: v1alpha1.Severity(f.Severity), State: string(f.State),
			Rating: string(f.Rating), Note: textutil.TruncateToLine(f.Note, noteChars), DeclineReason: textutil.TruncateToLine(f.DeclineReason, maxStatusNoteChars),
		})
	}
	markSession(&status.Health, obj.Generation, details)
	return status
}

// markSession sets the conditions of a Session. The message reports any unreviewed work, so that it cannot look approved.
func markSession(health *v1alpha1.Health, generation int64, details hostapi.SessionDetails) {
	var watching, notes []string
	for _, p := range details.Advisors {
		stateText := fmt.Sprintf("%s is %s: %s", p.Name, p.State, p.Message)
		switch {
		case details.JournalError != "" || p.State == v1alpha1.AdvisorDetached:
		case p.State == v1alpha1.AdvisorNoModel || p.State == v1alpha1.AdvisorHalted || p.State == v1alpha1.AdvisorOverBudget:
			controllers.MarkStalled(health, generation, string(p.State), message.Verbatim(stateText))
			return
		case p.State == v1alpha1.AdvisorPaused:
			notes = append(notes, p.Name+" is paused")
		case p.State != v1alpha1.AdvisorWatching:
			notes = append(notes, stateText)
		default:
			watching = append(watching, p.Name)
		}
	}
	if n := len(details.Unreviewed); n > 0 {
		notes = append(notes, "some work is unreviewed: "+details.Unreviewed[n-1].Reason)
	}
	if len(watching) > 0 {
		notes = slices.Insert(notes, 0, "watched by "+strings.Join(watching, ", "))
	}
	summary := message.Verbatim(cmp.Or(strings.Join(notes, "; "), "no advisor watches it"))
	switch i := slices.IndexFunc(details.Advisors, hasTransientError); {
	case details.JournalError != "":
		controllers.MarkStalled(health, generation, "JournalFailed", message.Verbatim(details.JournalError))
	case i >= 0:
		controllers.MarkReconciling(health, generation, string(details.Advisors[i].State), summary)
	default:
		controllers.MarkReady(health, generation, "Watched", summary)
	}
}

func hasTransientError(p v1alpha1.AdvisorProgress) bool {
	return p.State == v1alpha1.AdvisorRetrying || p.State == v1alpha1.AdvisorDegraded || p.State == v1alpha1.AdvisorCoolingDown || p.State == v1alpha1.AdvisorWaiting
}
