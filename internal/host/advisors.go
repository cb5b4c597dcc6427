package host

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/message"
	"wardcouncil.io/ward/internal/placement"
)

// advisorTracker knows which advisors run in a session, and how far each has got.
type advisorTracker struct {
	env      *environment
	state    *state
	activity *activityLog
	sharing  *sharingState

	// active was computed from activeConfig. activeConfig is nil when the session has just started or resumed.
	active       []*v1alpha1.Advisor
	activeConfig *Config
	// projectAdvisors are the repository's Advisors that active was computed from.
	projectAdvisors []v1alpha1.ProjectAdvisor
	// overLimit names the advisors that the Council's maxAdvisors excludes, and notifiedOverLimit those of the last notice.
	overLimit, notifiedOverLimit []string
}

// invalidate makes the next refresh recompute the active advisors, with the directory's current git remote.
func (t *advisorTracker) invalidate() { t.activeConfig = nil }

// hasProjectChanged reports whether the user has allowed or revoked Advisors of a live session's repository since the last refresh.
func (t *advisorTracker) hasProjectChanged() bool {
	return t.state.isLive() && !equality.Semantic.DeepEqual(t.projectAdvisors, t.env.listProjectAdvisors(t.env.getCouncil(), t.state.Info.Dir))
}

// refresh recomputes the active advisors if the Config or the project's Advisors have changed.
//
// The manager computes them with the same function from the same objects. At a session's start the Workspace may not
// exist yet or have an old remote, so the host uses what its status is about to say, and a first stop waits for its review.
func (t *advisorTracker) refresh(workspaceName string) {
	config := t.env.config.Load()
	if t.state.Info.Dir == "" || config == t.activeConfig && !t.hasProjectChanged() {
		return
	}
	workspace := v1alpha1.Workspace{Spec: v1alpha1.WorkspaceSpec{Path: t.state.Info.Dir}}
	if index := slices.IndexFunc(config.Workspaces, func(w v1alpha1.Workspace) bool { return w.Name == workspaceName }); index >= 0 {
		workspace = config.Workspaces[index]
	}
	if t.state.isLive() {
		workspace.Status.ProjectAdvisors = t.env.listProjectAdvisors(&config.Council, t.state.Info.Dir)
	}
	workspace.Status.MainWorktree = t.env.describeMainWorktree(config, t.state.Directories.Main)
	t.projectAdvisors = workspace.Status.ProjectAdvisors
	usesRemotes := len(t.projectAdvisors) > 0 || slices.ContainsFunc(config.Advisors, func(advisor v1alpha1.Advisor) bool { return len(advisor.Spec.Remotes) > 0 })
	if usesRemotes && (workspace.Status.Git == nil || t.activeConfig == nil && t.state.isLive()) {
		if gitState, err := GitState(t.state.Info.Dir); err == nil { // the Workspace's status reports an error
			workspace.Status.Git = gitState
		}
	}
	t.activeConfig, t.active = config, placement.ListActiveAdvisors(config.Council, config.Advisors, &workspace)
	t.overLimit = placement.ListOverLimit(placement.ComputePlacements(config.Council, config.Advisors, &workspace))
}

// listActive returns the advisors that run in the session, without any that was created after its end.
func (t *advisorTracker) listActive() []*v1alpha1.Advisor {
	if !t.state.hasEnded() {
		return t.active
	}
	return slices.DeleteFunc(slices.Clone(t.active), func(advisor *v1alpha1.Advisor) bool {
		return t.state.Advisors[advisor.Name] == nil && advisor.CreationTimestamp.After(t.state.Ended)
	})
}

// findActive returns the active advisor with name, or nil.
func (t *advisorTracker) findActive(name string) *v1alpha1.Advisor {
	for _, advisor := range t.listActive() {
		if advisor.Name == name {
			return advisor
		}
	}
	return nil
}

func (t *advisorTracker) isRequired(name string) bool {
	advisor := t.findActive(name)
	return advisor != nil && advisor.Spec.Required
}

// getProgress returns a copy of an advisor's record, or the initial record if it has none.
func (t *advisorTracker) getProgress(name string) advisorProgress {
	if progress := t.state.Advisors[name]; progress != nil {
		return *progress
	}
	return advisorProgress{AdvisorProgress: v1alpha1.AdvisorProgress{Name: name, State: v1alpha1.AdvisorWatching}}
}

// getOrCreateProgress returns an advisor's record for modification.
func (t *advisorTracker) getOrCreateProgress(name string) *advisorProgress {
	if t.state.Advisors == nil {
		t.state.Advisors = map[string]*advisorProgress{}
	}
	if t.state.Advisors[name] == nil {
		t.state.Advisors[name] = new(t.getProgress(name))
	}
	return t.state.Advisors[name]
}

// ensureRecords gives each active advisor of a live session a record, so that its backlog shows before its worker has reported.
func (t *advisorTracker) ensureRecords() {
	if !t.state.isLive() {
		return
	}
	for _, advisor := range t.listActive() {
		t.getOrCreateProgress(advisor.Name)
	}
}

// getState returns an advisor's state. What the host knows takes precedence over the worker's last report.
func (t *advisorTracker) getState(name string) v1alpha1.AdvisorState {
	switch reported := t.getProgress(name).State; {
	case t.findActive(name) == nil:
		return v1alpha1.AdvisorDetached
	case !t.isRequired(name) && placement.IsPaused(t.state.Requests, name):
		return v1alpha1.AdvisorPaused
	case t.getWaitReason(name) != nil:
		return v1alpha1.AdvisorWaiting
	case reported == v1alpha1.AdvisorPaused:
		return v1alpha1.AdvisorWatching
	default:
		return reported
	}
}

// getWaitReason returns why an advisor's backlog cannot reach a cluster's reviewers, or nil.
func (t *advisorTracker) getWaitReason(name string) message.Message {
	if t.getProgress(name).Cursor >= t.state.LastReviewableSeq {
		return nil
	}
	return t.sharing.getWaitReason()
}

// getReviewedSeq returns the lowest cursor of the advisors that deliver advice. With onlyWatching, it ignores those
// that are paused or failing, which are not worth waiting for.
func (t *advisorTracker) getReviewedSeq(onlyWatching bool) int64 {
	seq := int64(math.MaxInt64)
	for _, advisor := range t.listActive() {
		if advisor.Spec.Mode == v1alpha1.ModeAdvise && (!onlyWatching || t.getState(advisor.Name) == v1alpha1.AdvisorWatching) {
			seq = min(seq, t.getProgress(advisor.Name).Cursor)
		}
	}
	return seq
}

// getAwaitedSeq is getReviewedSeq(true) without the advisors whose unfinished review started before overdueTime.
func (t *advisorTracker) getAwaitedSeq(overdueTime time.Time) int64 {
	seq := int64(math.MaxInt64)
	for _, advisor := range t.listActive() {
		progress := t.getProgress(advisor.Name)
		isOverdue := progress.reviewStartedAt.After(progress.reviewEndedAt) && progress.reviewStartedAt.Before(overdueTime)
		if advisor.Spec.Mode == v1alpha1.ModeAdvise && t.getState(advisor.Name) == v1alpha1.AdvisorWatching && !isOverdue {
			seq = min(seq, progress.Cursor)
		}
	}
	return seq
}

// listProgress returns each record as the API shows it, sorted by name.
func (t *advisorTracker) listProgress() (records []v1alpha1.AdvisorProgress) {
	for _, name := range slices.Sorted(maps.Keys(t.state.Advisors)) {
		progress := t.state.Advisors[name]
		record := progress.AdvisorProgress
		record.Required = t.isRequired(name)
		if record.State = t.getState(name); record.State != progress.State {
			record.Message, record.MessageCodes = "", nil
		}
		if record.State == v1alpha1.AdvisorWaiting {
			record.Message, record.MessageCodes = message.Encode[v1alpha1.MessagePart](t.getWaitReason(name))
		}
		if record.State != v1alpha1.AdvisorDetached {
			record.Backlog = max(0, t.state.LastReviewableSeq-progress.Cursor)
		}
		records = append(records, record)
	}
	return records
}

func (t *advisorTracker) hasBacklog() bool {
	return slices.ContainsFunc(t.listProgress(), func(record v1alpha1.AdvisorProgress) bool { return record.Backlog > 0 })
}

func (t *advisorTracker) sumSpend() (total v1alpha1.Spend) {
	for _, progress := range t.state.Advisors {
		total = total.Plus(progress.Spend)
	}
	return total
}

// takeUnreviewedNotices returns a notice for each advisor that has left work unreviewed or is over the limit, once for each reason.
func (t *advisorTracker) takeUnreviewedNotices() (notices []message.Message) {
	if len(t.overLimit) > 0 && !slices.Equal(t.overLimit, t.notifiedOverLimit) {
		notices = append(notices, message.NoticeOverLimit.New(t.env.getCouncil().MaxAdvisors, strings.Join(t.overLimit, ", ")))
	}
	t.notifiedOverLimit = t.overLimit
	for _, advisor := range t.listActive() {
		progress, state := t.getOrCreateProgress(advisor.Name), t.getState(advisor.Name)
		isHealthy := state == v1alpha1.AdvisorWatching || state == v1alpha1.AdvisorPaused
		reason := message.Decode(cmp.Or(progress.Message, string(state)), progress.MessageCodes)
		if isHealthy {
			reason = message.Decode(progress.UnreviewedCause, progress.UnreviewedCauseCodes)
		} else if state == v1alpha1.AdvisorWaiting {
			reason = t.getWaitReason(advisor.Name)
		}
		wasNotified := progress.LastNotifiedState == string(state) || reason.Equal(message.Decode(progress.LastNotifiedState, progress.LastNotifiedCodes))
		if reason == nil || wasNotified || advisor.Spec.Mode != v1alpha1.ModeAdvise {
			continue
		}
		if isHealthy {
			progress.LastNotifiedState, progress.LastNotifiedCodes = "", reason
		} else {
			progress.LastNotifiedState, progress.LastNotifiedCodes = string(state), nil
		}
		switch state {
		case v1alpha1.AdvisorNoModel, v1alpha1.AdvisorHalted:
			// The shim also prints this as soon as the status shows it, and de-duplicates by advisor and state.
			notices = append(notices, message.NoticeCannotReview.New(advisor.Name, state, reason))
		case v1alpha1.AdvisorOverBudget, v1alpha1.AdvisorWaiting:
			// All advisors share the link and the budget, so the user is notified once.
			notices = append(notices, message.NoticeWorkUnreviewed.New(reason))
			for _, other := range t.listActive() {
				otherProgress := t.getOrCreateProgress(other.Name)
				otherProgress.LastNotifiedState, otherProgress.LastNotifiedCodes = string(state), nil
			}
		default:
			notices = append(notices, message.NoticeAdvisorSkippedWork.New(advisor.Name, reason))
		}
	}
	return notices
}

// resetWaitingNotices makes the next outage produce a notice again.
func (t *advisorTracker) resetWaitingNotices() {
	for _, progress := range t.state.Advisors {
		if progress.LastNotifiedState == string(v1alpha1.AdvisorWaiting) {
			progress.LastNotifiedState = ""
		}
	}
}
