package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// The metadata of an OutcomeReport.
const (
	// LabelDay holds spec.day as an integer, such as 20270109, so that a selector can match a period.
	LabelDay = "wardcouncil.io/day"
	// LabelUnrecorded marks a report with audit records or counts that the manager has yet to turn into Events and metrics.
	LabelUnrecorded = "wardcouncil.io/unrecorded"
)

// OutcomeReport holds the outcomes of one host's shared sessions on one day, without text. The host writes it, and it outlives the Sessions.
// +kubebuilder:object:root=true
// +kubebuilder:printcolumn:name="Day",type=string,JSONPath=`.spec.day`
// +kubebuilder:printcolumn:name="Owner",type=string,JSONPath=`.spec.owner`
// +kubebuilder:printcolumn:name="Host",type=string,JSONPath=`.spec.host`
type OutcomeReport struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec OutcomeReportSpec `json:"spec"`
}

// OutcomeReportList is a list of OutcomeReports.
// +kubebuilder:object:root=true
type OutcomeReportList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []OutcomeReport `json:"items"`
}

func init() { registerKinds(&OutcomeReport{}, &OutcomeReportList{}) }

// OutcomeReportSpec is the content of an OutcomeReport.
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.audit) || has(self.audit) && size(self.audit) >= size(oldSelf.audit)",message="audit records cannot be removed"
type OutcomeReportSpec struct {
	// Day is the date in UTC, as in 2027-01-09.
	// +kubebuilder:validation:Format=date
	// +kubebuilder:validation:MaxLength=10
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="day cannot change"
	Day string `json:"day"`
	// Owner is the host's user. Admission verifies it, and prevents other developers from changing the object.
	// +kubebuilder:validation:MaxLength=512
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="owner cannot change"
	Owner string `json:"owner"`
	// Host is the machine that the sessions ran on.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="host cannot change"
	Host string `json:"host"`

	// Rows hold the day's counts. They also count the findings and audit records that exceed the limits of the lists.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=500
	// +optional
	Rows []OutcomeRow `json:"rows,omitempty"`
	// Findings are the last 500 that were raised on the day, in their latest state.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=500
	// +optional
	Findings []FindingOutcome `json:"findings,omitempty"`
	// Audit holds the day's first 1,000 audit records, in the order of their arrival.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=1000
	// +optional
	Audit []AuditRecord `json:"audit,omitempty"`
}

// OutcomeRow holds the counts of one advisor or one rule in a repository. With neither, it holds the repository's totals.
type OutcomeRow struct {
	// Repository is the git remote, or else the name of the directory.
	// +kubebuilder:validation:MaxLength=256
	// +optional
	Repository string `json:"repository,omitempty"`
	// Advisor is the name of the Advisor.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	Advisor string `json:"advisor,omitempty"`
	// Rule is the name of the rule.
	// +kubebuilder:validation:MaxLength=64
	// +optional
	Rule string `json:"rule,omitempty"`
	// Counts maps the name of a counter, such as raised, state.fixed or sendBacks, to its value. Zeros are omitted.
	// +kubebuilder:validation:MaxProperties=64
	// +optional
	Counts map[string]int64 `json:"counts,omitempty"`
	// Spend is the usage and cost of reviews.
	// +optional
	Spend Spend `json:"spend,omitzero"`
}

// OutcomeSubject identifies a finding, or what an audit record is about.
type OutcomeSubject struct {
	// Time is when the finding was first raised, or the action happened.
	Time metav1.Time `json:"time"`
	// Repository is the git remote, or else the name of the directory.
	// +kubebuilder:validation:MaxLength=256
	// +optional
	Repository string `json:"repository,omitempty"`
	// Session names the Session, which may no longer exist.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	Session string `json:"session,omitempty"`
	// Finding is the finding's id in that session.
	// +kubebuilder:validation:MaxLength=32
	// +optional
	Finding string `json:"finding,omitempty"`
	// Sources are the advisors, or rules.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=50
	// +kubebuilder:validation:items:MaxLength=253
	// +optional
	Sources []string `json:"sources,omitempty"`
	// Kind is advice, or the rule that raised the finding.
	// +kubebuilder:validation:MaxLength=64
	// +optional
	Kind string `json:"kind,omitempty"`
	// Severity is the finding's severity.
	// +optional
	Severity Severity `json:"severity,omitempty"`
}

// FindingOutcome is a finding without its text.
type FindingOutcome struct {
	OutcomeSubject `json:",inline"`

	// State is open, delivered, fixed, closed, declined, withdrawn or shadow.
	// +kubebuilder:validation:MaxLength=32
	State string `json:"state"`
	// Rating is useful or not-useful, if the user has rated it.
	// +kubebuilder:validation:MaxLength=32
	// +optional
	Rating string `json:"rating,omitempty"`
}

// AuditRecord is one intervention of Ward, or one decision of a user.
type AuditRecord struct {
	// ID is unique among the records of a host.
	// +kubebuilder:validation:MaxLength=32
	ID string `json:"id"`
	// Action is blocker, send-back, refusal, decline, override or revocation.
	// +kubebuilder:validation:Pattern=`^[a-z][a-z-]{0,31}$`
	Action string `json:"action"`
	// Outcome is the action's result, such as denied, asked or disabled.
	// +kubebuilder:validation:Pattern=`^[a-z][a-z-]{0,31}$`
	Outcome string `json:"outcome"`

	OutcomeSubject `json:",inline"`
}
