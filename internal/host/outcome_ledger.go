package host

import (
	"cmp"
	"crypto/rand"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/advice"
	"wardcouncil.io/ward/internal/evidence"
	"wardcouncil.io/ward/internal/git"
	"wardcouncil.io/ward/internal/outcome"
	"wardcouncil.io/ward/internal/textutil"
	"wardcouncil.io/ward/internal/transcript"
)

// The limits of an outcomeLedger. OutcomeService has saved older entries long before they are evicted.
const (
	maxLedgerDays  = 7
	maxLedgerAudit = 100
)

// The limits of the schema of an OutcomeReport.
const (
	maxRepositoryRunes = 256
	maxOutcomeSources  = 50
)

// The values of v1alpha1.AuditRecord.Outcome.
const (
	auditRaised    = "raised"
	auditContinued = "continued"
	auditWoken     = "woken"
	auditDenied    = "denied"
	auditAsked     = "asked"
	auditInSession = "session"
	auditInProject = "project"
	auditUndone    = "undone"
	auditPaused    = "paused"
	auditResumed   = "resumed"
	auditDisabled  = "disabled"
	auditEnabled   = "enabled"
	auditReset     = "reset"
	auditRefused   = "refused"
	auditIgnored   = "ignored"
	auditDeleted   = "deleted"
	auditNotShared = "unshared"
)

// outcomeLedger holds a session's counters and audit records. It is stored in the same transaction as the events and the
// findings that it counts, so a crash neither loses nor repeats a count. Its JSON is a stored format.
type outcomeLedger struct {
	// Repository is empty in a journal of a release without outcomes.
	Repository string `json:"repository,omitempty"`
	// Rows is keyed by day.
	Rows  map[string][]v1alpha1.OutcomeRow `json:"rows,omitempty"`
	Audit []v1alpha1.AuditRecord           `json:"audit,omitempty"`
	// CountedVerdictSeq is the state's VerdictSeq when a verdict was last counted.
	CountedVerdictSeq int64 `json:"countedVerdict,omitempty"`

	// unlogged are the audit records that get a log line after the next commit.
	unlogged []v1alpha1.AuditRecord
}

func (l *outcomeLedger) addRow(now time.Time, row v1alpha1.OutcomeRow) {
	if l.Rows == nil {
		l.Rows = map[string][]v1alpha1.OutcomeRow{}
	}
	day := outcome.FormatDay(now)
	if l.Rows[day] == nil && len(l.Rows) >= maxLedgerDays {
		delete(l.Rows, slices.Min(slices.Collect(maps.Keys(l.Rows))))
	}
	l.Rows[day] = outcome.AddRow(l.Rows[day], row)
}

// addCount adds count to a counter of advisor, or of the session if advisor is empty.
func (l *outcomeLedger) addCount(now time.Time, advisor, counter string, count int64) {
	l.addRow(now, v1alpha1.OutcomeRow{Advisor: advisor, Counts: map[string]int64{counter: count}})
}

func (l *outcomeLedger) addReview(now time.Time, advisor string, eventCount int64) {
	l.addRow(now, v1alpha1.OutcomeRow{Advisor: advisor, Counts: map[string]int64{outcome.Reviews: 1, outcome.ReviewedEvents: eventCount}})
}

func (l *outcomeLedger) addAudit(action, result string, subject v1alpha1.OutcomeSubject) {
	record := newAuditRecord(action, result, subject)
	l.Audit, l.unlogged = appendBounded(l.Audit, record, maxLedgerAudit), append(l.unlogged, record)
}

// addRefusal records that finding denied a call, or made the agent ask its user.
func (l *outcomeLedger) addRefusal(now time.Time, finding *advice.Finding, isDenied bool) {
	result := auditAsked
	if isDenied {
		result = auditDenied
	}
	l.addAudit(outcome.ActionRefusal, result, describeFinding(finding, now))
}

func newAuditRecord(action, result string, subject v1alpha1.OutcomeSubject) v1alpha1.AuditRecord {
	return v1alpha1.AuditRecord{ID: strings.ToLower(rand.Text()[:16]), Action: action, Outcome: result, OutcomeSubject: subject}
}

func newSubject(now time.Time, sources ...string) v1alpha1.OutcomeSubject {
	return v1alpha1.OutcomeSubject{Time: metav1.NewTime(now.Truncate(time.Second)), Sources: slices.Clone(sources[:min(len(sources), maxOutcomeSources)])}
}

func describeFinding(finding *advice.Finding, now time.Time) v1alpha1.OutcomeSubject {
	subject := newSubject(now, finding.Sources...)
	subject.Finding, subject.Kind, subject.Severity = finding.ID, finding.Kind, v1alpha1.Severity(finding.Severity)
	return subject
}

// findProjectRoot returns the directory that identifies the project of dir, and of its repository's other worktrees.
func findProjectRoot(dir string) string {
	dir = cmp.Or(findMainDir(dir), dir)
	return cmp.Or(git.FindWorktreeRoot(dir), dir)
}

// findRepositoryName names a linked worktree after its main worktree, unless that is not shared with the host's cluster.
func (e *environment) findRepositoryName(dir string) string {
	if main := e.describeMainWorktree(&Config{}, findMainDir(dir)); main != nil {
		dir = main.Path
	}
	return findWorktreeName(dir)
}

// findWorktreeName returns the git remote of dir, or else the last element of its worktree's path.
func findWorktreeName(dir string) string {
	remote, _ := git.ReadRemoteName(dir) // on error, the directory names it
	if remote == "" {
		remote = filepath.Base(cmp.Or(git.FindWorktreeRoot(dir), dir))
	}
	return textutil.TruncateRunes(remote, maxRepositoryRunes)
}

// upgradeOutcomes fills the ledger of a journal that has none, from its totals. It dates them at the last activity.
func (s *state) upgradeOutcomes() {
	if s.Outcomes.Repository != "" || s.Created.IsZero() {
		return
	}
	s.Outcomes.Repository, s.Outcomes.CountedVerdictSeq = findWorktreeName(s.Info.Dir), s.VerdictSeq
	for name, progress := range s.Advisors {
		s.Outcomes.addRow(s.LastActivity, v1alpha1.OutcomeRow{Advisor: name, Spend: progress.Spend, Counts: map[string]int64{
			outcome.Reviews: progress.Reviews, outcome.ReviewedEvents: max(0, progress.Cursor-progress.Unreviewed), outcome.UnreviewedEvents: progress.Unreviewed,
		}})
	}
	for _, finding := range s.FindingStore.Findings {
		finding.FirstCreatedAt, finding.HasBlockerRecord = finding.CreatedAt, finding.Severity == advice.Blocker
	}
}

// buildOutcomeRecords returns a deep copy of the outcomes of the session name, oldest day first.
func (s *state) buildOutcomeRecords(name string) (records []outcome.Record) {
	ledger, byDay := &s.Outcomes, map[string]*outcome.Record{}
	getRecord := func(day string) *outcome.Record {
		if byDay[day] == nil {
			byDay[day] = &outcome.Record{Key: name + "." + s.FindingStore.Salt, Day: day}
		}
		return byDay[day]
	}
	addRow := func(day string, row v1alpha1.OutcomeRow) {
		record := getRecord(day)
		row.Repository = ledger.Repository
		record.Rows = outcome.AddRow(record.Rows, row)
	}
	for day, rows := range ledger.Rows {
		for _, row := range rows {
			addRow(day, row)
		}
	}
	if s.hasEnded() {
		for advisor, progress := range s.Advisors {
			if backlog := s.LastReviewableSeq - progress.Cursor; backlog > 0 && progress.State != v1alpha1.AdvisorDetached {
				addRow(outcome.FormatDay(s.Ended), v1alpha1.OutcomeRow{Advisor: advisor, Counts: map[string]int64{outcome.PendingEvents: backlog}})
			}
		}
	}
	for _, finding := range s.FindingStore.Findings {
		if _, isAcceptance := finding.FindChild(advice.TagAccepted); isAcceptance {
			continue // it reports no defect
		}
		subject := describeFinding(finding, cmp.Or(finding.FirstCreatedAt, finding.CreatedAt))
		subject.Session, subject.Repository = name, ledger.Repository
		record := getRecord(outcome.FormatDay(subject.Time.Time))
		record.Findings = append(record.Findings, v1alpha1.FindingOutcome{OutcomeSubject: subject, State: string(finding.State), Rating: string(finding.Rating)})
	}
	for _, entry := range ledger.Audit {
		entry.Session, entry.Repository = name, ledger.Repository
		record := getRecord(outcome.FormatDay(entry.Time.Time))
		record.Audit = append(record.Audit, entry)
	}
	for _, day := range slices.Sorted(maps.Keys(byDay)) {
		records = append(records, *byDay[day])
	}
	return records
}

// outcomeTracker keeps a session's outcomeLedger up to date.
type outcomeTracker struct {
	// countedChecks holds the digests of the checks that have a result since the last diff.
	countedChecks []string

	// OutcomeService.mu guards the remaining fields, which describe the session when it was last saved or inspected.
	// Each revision is the session's plus one, so that zero means never.
	savedRevision, inspectedRevision int64
	savedDigest                      string
	isShared                         bool
}

// countEvent counts the result of a check, and a verdict that event has made final.
func (s *session) countEvent(event transcript.Event, isNew bool) {
	switch tracker := &s.outcomes; event.Type {
	case transcript.SessionEnd:
		// The day of the end gets the backlog. It needs a row, so that a later copy can replace that count.
		if isNew {
			s.state.Outcomes.addRow(s.env.Now(), v1alpha1.OutcomeRow{})
		}
	case transcript.FilesChanged:
		tracker.countedChecks = nil
	case transcript.CheckFinished:
		// A second event amends the result, and a cached result was counted when the check ran.
		if !slices.Contains(tracker.countedChecks, event.Check.Digest) {
			tracker.countedChecks = append(tracker.countedChecks, event.Check.Digest)
			if isNew && !event.Inherited && event.Check.Origin != transcript.RunCached {
				s.state.Outcomes.addCount(s.env.Now(), "", outcome.CheckPrefix+string(event.Check.Outcome), 1)
			}
		}
	default:
	}
	if isNew {
		s.countVerdict()
	}
}

// countVerdict counts each claim of success once, when no running check can change its verdict.
func (s *session) countVerdict() {
	state := &s.state
	if state.VerdictSeq <= state.Outcomes.CountedVerdictSeq || s.rules.isStopPending || s.checks.IsRunning() {
		return
	}
	if state.Outcomes.CountedVerdictSeq = state.VerdictSeq; state.Verdict != evidence.None && state.Verdict != "" {
		state.Outcomes.addCount(s.env.Now(), "", outcome.VerdictPrefix+string(state.Verdict), 1)
	}
}

// updateOutcomes records the new findings, blockers, send-backs and verdict. Each commit calls it before it saves.
func (s *session) updateOutcomes() {
	state, now := &s.state, s.env.Now()
	if state.Outcomes.Repository == "" && !state.Created.IsZero() {
		state.Outcomes.Repository = s.env.findRepositoryName(state.Info.Dir)
	}
	for _, finding := range state.FindingStore.Findings {
		if finding.FirstCreatedAt.IsZero() {
			finding.FirstCreatedAt = finding.CreatedAt
		}
		if finding.Severity == advice.Blocker && !finding.HasBlockerRecord {
			result := auditRaised
			if finding.State == advice.Shadow || finding.State == advice.Declined {
				result = string(finding.State)
			}
			finding.HasBlockerRecord = true
			state.Outcomes.addAudit(outcome.ActionBlocker, result, describeFinding(finding, now))
		}
	}
	for _, sendBack := range state.FindingStore.TakeSendBacks() {
		if len(sendBack.Blockers) == 0 {
			continue
		}
		result := auditContinued
		if sendBack.IsWake {
			result = auditWoken
		}
		subject := describeFinding(sendBack.Blockers[0], now)
		for _, blocker := range sendBack.Blockers[1:] {
			for _, source := range blocker.Sources {
				if !slices.Contains(subject.Sources, source) && len(subject.Sources) < maxOutcomeSources {
					if subject.Sources = append(subject.Sources, source); source == advice.Rules {
						subject.Kind = blocker.Kind
					}
				}
			}
		}
		state.Outcomes.addAudit(outcome.ActionSendBack, result, subject)
	}
	s.countVerdict()
}

// logAuditRecords logs the audit records that the last commit has saved.
func (s *session) logAuditRecords() {
	for _, record := range s.state.Outcomes.unlogged {
		record.Session, record.Repository = s.name, s.state.Outcomes.Repository
		s.env.logAuditRecord(record)
	}
	s.state.Outcomes.unlogged = nil
}

func (e *environment) logAuditRecord(record v1alpha1.AuditRecord) {
	if !e.Replay {
		e.Log.Info(outcome.AuditLogMessage, outcome.ListLogFields(record, GetLocalUser(), e.Name)...)
	}
}
