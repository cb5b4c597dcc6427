package replay

import (
	"cmp"
	"slices"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/advice"
	"wardcouncil.io/ward/internal/hostapi"
)

// Report is the result of a replay. Events are identified by their sequence numbers in the file.
type Report struct {
	// Verdict judges the last turn's claim of success.
	Verdict     string                     `json:"verdict"`
	Findings    []Finding                  `json:"findings"`
	Unreviewed  []hostapi.UnreviewedRange  `json:"unreviewed"`
	Evaluations []advice.Evaluation        `json:"evaluations,omitempty"`
	Advisors    []v1alpha1.AdvisorProgress `json:"advisors"`
	// Inactive are the advisors in the manifests that did not run, each with its reason.
	Inactive []v1alpha1.Placement `json:"inactive,omitempty"`
	Spend    v1alpha1.Spend       `json:"spend"`
	// Branch is set in the review of a branch.
	Branch *Branch `json:"branch,omitempty"`
}

// Finding is a finding as a report shows it.
type Finding struct {
	ID  string `json:"id"`
	Seq int64  `json:"seq"`
	// Source is the first of Sources.
	Source            string           `json:"source"`
	Sources           []string         `json:"sources"`
	Kind              string           `json:"kind"`
	Severity          advice.Severity  `json:"severity"`
	RequestedSeverity advice.Severity  `json:"asked,omitempty"`
	State             advice.State     `json:"state"`
	Note              string           `json:"note"`
	Rating            advice.Rating    `json:"rating,omitempty"`
	DeclineReason     string           `json:"declineReason,omitempty"`
	Evidence          *advice.Evidence `json:"evidence,omitempty"`
	// Answer is the agent's reason for declining the finding.
	Answer string `json:"answer,omitempty"`
	// File and Line are the finding's location, as far as it is known: that of Evidence, or else what the advisor named.
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
}

// ListOpenBlockers returns the blockers that are still open at the end.
func (r Report) ListOpenBlockers() []Finding {
	return slices.DeleteFunc(slices.Clone(r.Findings), func(f Finding) bool { return f.Severity != advice.Blocker || f.State != advice.Open })
}

// HasBlocker reports whether a blocker is still open at the end.
func (r Report) HasBlocker() bool { return len(r.ListOpenBlockers()) > 0 }

// BuildReport reports on a session, with its events renumbered by fileSeq.
func BuildReport(details hostapi.SessionDetails, getFileSeq func(int64) int64) Report {
	report := Report{
		Verdict: string(details.Verdict), Findings: []Finding{}, Unreviewed: []hostapi.UnreviewedRange{},
		Advisors: append([]v1alpha1.AdvisorProgress{}, details.Advisors...), Spend: details.Spend,
	}
	for _, f := range details.Findings {
		finding := Finding{ID: f.ID, Seq: getFileSeq(f.Seq), Source: f.Sources[0], Sources: f.Sources, Kind: f.Kind, Severity: f.Severity, RequestedSeverity: f.RequestedSeverity, State: f.State, Note: f.Note, Answer: f.Answer}
		finding.Rating, finding.DeclineReason = f.Rating, f.DeclineReason
		finding.File = f.Path
		if f.Evidence != nil {
			finding.File, finding.Line = cmp.Or(f.Evidence.Path, f.Path), f.Evidence.Line
			finding.Evidence = new(*f.Evidence)
			finding.Evidence.Seq = getFileSeq(f.Evidence.Seq)
		}
		report.Findings = append(report.Findings, finding)
	}
	for _, unreviewed := range details.ListUnreviewedRanges() {
		unreviewed.AfterSeq, unreviewed.EndSeq = getFileSeq(unreviewed.AfterSeq), getFileSeq(unreviewed.EndSeq)
		report.Unreviewed = append(report.Unreviewed, unreviewed)
	}
	for _, evaluation := range details.Evaluations {
		evaluation.Seq = getFileSeq(evaluation.Seq)
		report.Evaluations = append(report.Evaluations, evaluation)
	}
	return report
}
