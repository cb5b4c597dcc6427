package host

import (
	"slices"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/advice"
	"wardcouncil.io/ward/internal/hostapi"
	"wardcouncil.io/ward/internal/restore"
)

// redactedAdvisorError replaces, in a cluster, an error text that may quote a transcript, as a provider's can.
const redactedAdvisorError = "the cause is in the manager's log, and in `ward findings` on the session's host"

// publicMessageStates are the states whose message contains no external text.
var publicMessageStates = []v1alpha1.AdvisorState{v1alpha1.AdvisorNoModel, v1alpha1.AdvisorOverBudget, v1alpha1.AdvisorWaiting}

// redactSession returns the part of details that may be published. For a cluster it copies only fields that cannot
// contain transcript text, so a new field stays private until it is listed here. The text of findings needs its own consent.
func (r *SessionPublisher) redactSession(details hostapi.SessionDetails) hostapi.SessionDetails {
	if !r.Remote {
		return details
	}
	public := hostapi.SessionDetails{
		Name: details.Name, Spec: details.Spec, Phase: details.Phase, LastActivity: details.LastActivity,
		Events: details.Events, Counts: details.Counts, Spend: details.Spend, Verdict: details.Verdict, JournalError: details.JournalError,
		Checks: details.Checks,
	}
	for _, p := range details.Advisors {
		// A host publishes no codes to a cluster. Their arguments repeat the text, and the CRDs of an earlier release
		// would reject the whole status for the unknown field.
		p.MessageCodes = nil
		if p.Message != "" && !slices.Contains(publicMessageStates, p.State) {
			p.Message = redactedAdvisorError
		}
		if p.UnreviewedCause != "" {
			p.UnreviewedCause = redactedAdvisorError
		}
		public.Advisors = append(public.Advisors, p)
	}
	public.SharesFindingText = details.SharesFindingText
	for _, f := range details.OmitUnshared().Findings {
		finding := advice.Finding{ID: f.ID, Sources: f.Sources, Kind: f.Kind, Severity: f.Severity, State: f.State, Rating: f.Rating}
		if details.SharesFindingText {
			finding.Note, finding.DeclineReason = f.Note, f.DeclineReason
		}
		public.Findings = append(public.Findings, finding)
	}
	if len(details.Unreviewed) > 0 {
		public.Unreviewed = []hostapi.UnreviewedRange{{Reason: redactedAdvisorError}}
	}
	return public
}

// redactedPointError replaces, in a cluster, a restore point's error text, which may contain file names.
const redactedPointError = "the cause is on the host: see `ward points` and `ward logs` there"

// redactPoints removes, for a cluster, file names and the restore points of sessions that are not shared.
func (r *WorkspaceReconciler) redactPoints(status v1alpha1.RestorePointsStatus) v1alpha1.RestorePointsStatus {
	if !r.Remote {
		return status
	}
	status.Recent = slices.DeleteFunc(status.Recent, func(point v1alpha1.RestorePoint) bool {
		return point.Owner != restore.OwnerManual && point.Owner != restore.OwnerUndo && !r.Host.IsShared(point.Owner)
	})
	if status.Message != "" {
		status.Message = redactedPointError
	}
	return status
}

// isPrivate reports whether workspace is a local directory that its owner does not share with the cluster.
func (r *WorkspaceReconciler) isPrivate(workspace string) bool {
	if !r.Remote || r.Host.IsWorkspaceShared(workspace) {
		return false
	}
	_, opened := r.Host.FindWorkspaceDirectory(workspace)
	return opened
}
