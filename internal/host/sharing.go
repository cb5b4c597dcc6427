package host

import (
	"errors"
	"slices"
	"time"

	"wardcouncil.io/ward/internal/advice"
	"wardcouncil.io/ward/internal/home/consent"
	"wardcouncil.io/ward/internal/hostapi"
	"wardcouncil.io/ward/internal/message"
	"wardcouncil.io/ward/internal/transcript"
)

// attachGracePeriod is how long a stop waits for reviewers that are expected: for a new session, or after a failover.
const attachGracePeriod = 3 * time.Second

var errDirNotShared = errors.New("the agent works in a directory that is not shared with the cluster")

// sharingState is one session's relation to a cluster: whether it is shared, and whether reviewers are attached.
type sharingState struct {
	env              *environment
	state            *state
	onGracePeriodEnd func()

	// isCovered is true if checkedGrants share the session's directory.
	isCovered     bool
	checkedGrants *consent.Grants
	// areOutcomesCovered is true if checkedGrants also let the team keep the session's outcomes.
	areOutcomesCovered bool

	// sharedDirs caches, for checkedGrants, whether each other directory that an event names is shared.
	sharedDirs map[string]bool

	hasReviewers   bool
	attachDeadline time.Time
	// publishError is why the last write of the Session object failed, or nil.
	publishError *message.Message
}

// invalidate makes the next refresh check the directory again.
func (s *sharingState) invalidate() { s.checkedGrants = nil }

// refresh applies the current consent.
func (s *sharingState) refresh() {
	grants := s.env.grants.Load()
	if !s.env.Remote || grants == nil || s.state.Info.Dir == "" {
		return
	}
	if s.checkedGrants != grants {
		s.checkedGrants, s.isCovered, s.sharedDirs = grants, IsDirectoryShared(*grants, s.state.Info.Dir), map[string]bool{}
		s.areOutcomesCovered = s.isCovered && IsDirectoryShared(grants.SelectOutcomeGrants(), s.state.Info.Dir)
	}
	if !s.state.hasEnded() {
		s.state.WasSharedWhileLive = s.isCovered
	}
}

// isShared is true while consent covers the session's directory, unless the session ended while it did not.
func (s *sharingState) isShared() bool {
	return !s.env.Remote || s.isCovered && s.state.WasSharedWhileLive
}

// isDirShared reports whether advisors may see dir. Consent for the directory in which the session started, whose
// path may be given as "", covers no other.
func (s *sharingState) isDirShared(dir string) bool {
	if !s.env.Remote || dir == "" || dir == s.state.Info.Dir {
		return true // the link serves only the sessions that are shared
	}
	if s.checkedGrants == nil {
		return false
	}
	isShared, isCached := s.sharedDirs[dir]
	if !isCached {
		isShared = IsDirectoryShared(*s.checkedGrants, dir)
		s.sharedDirs[dir] = isShared
	}
	return isShared
}

func (s *sharingState) isEventShared(event transcript.Event) bool {
	return s.isDirShared(event.Dir) && !slices.ContainsFunc(event.OtherDirs, func(dir string) bool { return !s.isDirShared(dir) })
}

// withholdEvents replaces the content of each event that was made in a directory which is not shared.
func (s *sharingState) withholdEvents(events []transcript.Event) {
	privateSeq, hasPrivateDir := s.findPrivateSeq()
	for index, event := range events {
		// A check may finish after the session has left the directory in which it ran.
		if isLateCheck := hasPrivateDir && event.Type == transcript.CheckFinished && event.Seq > privateSeq; s.isEventShared(event) && !isLateCheck {
			continue
		}
		placeholder := transcript.Event{Seq: event.Seq, Time: event.Time, Type: event.Type, Inherited: event.Inherited}
		switch event.Type {
		case transcript.ToolCall, transcript.Gap:
			placeholder.Type, placeholder.Text = transcript.Gap, errDirNotShared.Error()
		case transcript.TurnStart, transcript.StepEnd, transcript.TurnEnd, transcript.Stop, transcript.SessionEnd:
			placeholder.Reason = event.Reason
		case transcript.ReviewRequest:
			placeholder.ID = event.ID
		default:
			placeholder.Type = transcript.Receipt // reviews skip it
		}
		events[index] = placeholder
	}
}

// findPrivateSeq returns the event after which the session first worked in a directory that is not shared. From then on,
// what the rules conclude may quote that directory.
func (s *sharingState) findPrivateSeq() (afterSeq int64, isFound bool) {
	for _, followed := range s.state.Directories.Followed {
		if !s.isDirShared(followed.Dir) {
			return followed.AfterSeq, true
		}
	}
	return 0, false
}

// isFindingShared is false for a finding of the rules that may quote a directory which is not shared.
func (s *sharingState) isFindingShared(finding *advice.Finding) bool {
	afterSeq, hasPrivateDir := s.findPrivateSeq()
	return !hasPrivateDir || !hostapi.MayQuoteUnshared(finding, afterSeq)
}

// handleStart is called when the session starts or resumes.
func (s *sharingState) handleStart() {
	if s.env.Remote && s.isShared() && s.env.getClusterError() == nil {
		s.startGracePeriod()
	}
}

func (s *sharingState) setReviewersAttached(isAttached bool) {
	if s.hasReviewers = isAttached; !isAttached {
		s.startGracePeriod()
	}
}

func (s *sharingState) startGracePeriod() {
	s.attachDeadline = s.env.Now().Add(attachGracePeriod)
	time.AfterFunc(attachGracePeriod, s.onGracePeriodEnd)
}

// getWaitReason returns why the session has no reviewers, or nil if it has or expects some.
func (s *sharingState) getWaitReason() message.Message {
	switch clusterError := s.env.getClusterError(); {
	case !s.isShared():
		return message.WorkspaceNotShared.New()
	case !s.env.Remote, s.hasReviewers, s.env.Now().Before(s.attachDeadline):
		return nil
	case clusterError != nil:
		return clusterError
	case s.publishError != nil:
		return *s.publishError
	default:
		return message.NoManagerAttached.New()
	}
}

// runInSharedDir calls run, which reads the session's current directory for an advisor, without the lock. Its error
// means that the result must be discarded, because that directory is not shared or may have changed to one that is not.
func (s *session) runInSharedDir(run func()) error {
	var moveCount int64
	var isShared bool
	s.read(func() { moveCount, isShared = s.dirs.moveCount, s.sharing.isDirShared(s.state.getCurrentDir()) })
	if isShared {
		run()
		s.read(func() {
			_, hasPrivateDir := s.sharing.findPrivateSeq()
			isShared = !hasPrivateDir || s.dirs.moveCount == moveCount
		})
	}
	if !isShared {
		return errDirNotShared
	}
	return nil
}
