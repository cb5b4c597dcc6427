package manager

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/message"
	"wardcouncil.io/ward/internal/textutil"
)

// Limits on what a host reports. Without them, one Session could make the status of an Advisor or a Model unwritable.
const (
	maxCauseBytes  = 800
	maxSessionCost = 1e15
)

// sessionAggregate summarizes the Sessions of one Advisor or one Model.
type sessionAggregate struct {
	spend v1alpha1.Spend
	// liveCount counts the live sessions that use it, and unhealthyCount those where it has stopped reviewing.
	liveCount, unhealthyCount int32
	// example is the progress of one advisor in an unhealthy state.
	example v1alpha1.AdvisorProgress
	// successors are the Models that advisors in live sessions have switched to from this one.
	successors []string
	// latest is the progress in the most recently active session, live or ended.
	latest v1alpha1.AdvisorProgress
}

// describeUnhealthy returns the status message for the unhealthy sessions.
func (a sessionAggregate) describeUnhealthy() message.Message {
	return message.UnhealthyInSessions.New(a.example.State, a.unhealthyCount, a.liveCount, decodeCause(a.example))
}

// decodeCause returns the message of progress, truncated so that a host cannot make a condition invalid.
func decodeCause(progress v1alpha1.AdvisorProgress) message.Message {
	return message.Decode(progress.Message, progress.MessageCodes).MapArgs(func(text string) string { return textutil.TruncateMiddle(text, maxCauseBytes) })
}

// sessionIndex indexes Sessions by the Advisors or the Models in status.advisors.
type sessionIndex struct {
	field   string
	getName func(v1alpha1.AdvisorProgress) string
	// listSpend returns a record's spend by the name of the object that it counts towards.
	listSpend func(v1alpha1.AdvisorProgress) map[string]v1alpha1.Spend
}

var (
	byAdvisor = sessionIndex{
		field:   "status.advisors.name",
		getName: func(progress v1alpha1.AdvisorProgress) string { return progress.Name },
		listSpend: func(progress v1alpha1.AdvisorProgress) map[string]v1alpha1.Spend {
			return map[string]v1alpha1.Spend{progress.Name: progress.Spend}
		},
	}
	byModel = sessionIndex{
		field:   "status.advisors.model",
		getName: func(progress v1alpha1.AdvisorProgress) string { return progress.Model },
		listSpend: func(progress v1alpha1.AdvisorProgress) map[string]v1alpha1.Spend {
			spend := map[string]v1alpha1.Spend{}
			for _, entry := range progress.ListModelSpend() {
				spend[entry.Model] = entry.Spend
			}
			return spend
		},
	}
)

// listNames lists the objects that a Session counts towards.
func (index sessionIndex) listNames(obj client.Object) []string {
	var names []string
	if session, ok := obj.(*v1alpha1.Session); ok {
		for _, progress := range session.Status.Advisors {
			for name := range index.listSpend(progress) {
				if name != "" && !slices.Contains(names, name) {
					names = append(names, name)
				}
			}
		}
	}
	return names
}

func (index sessionIndex) addIndex(mgr ctrl.Manager) error {
	return mgr.GetFieldIndexer().IndexField(context.Background(), &v1alpha1.Session{}, index.field, index.listNames)
}

// aggregateCached aggregates the cached Sessions of the object key.
func (index sessionIndex) aggregateCached(ctx context.Context, reader client.Reader, key client.ObjectKey) (sessionAggregate, error) {
	var sessions v1alpha1.SessionList
	err := reader.List(ctx, &sessions, client.InNamespace(key.Namespace), client.MatchingFields{index.field: key.Name}, client.UnsafeDisableDeepCopy)
	if err != nil {
		return sessionAggregate{}, fmt.Errorf("listing the sessions of %s: %w", key.Name, err)
	}
	return index.aggregateSessions(sessions.Items, key.Name), nil
}

func (index sessionIndex) aggregateSessions(sessions []v1alpha1.Session, name string) sessionAggregate {
	// The cache lists in any order, and a sum of floats in another order would look like a change.
	slices.SortFunc(sessions, func(a, b v1alpha1.Session) int { return cmp.Compare(a.Name, b.Name) })
	var total sessionAggregate
	var latest time.Time
	for i := range sessions {
		status := &sessions[i].Status
		var liveCount, unhealthyCount int32
		for _, progress := range status.Advisors {
			isLive := status.Phase != v1alpha1.PhaseEnded && findHostGoneCondition(&status.Health) == nil && progress.State != v1alpha1.AdvisorDetached
			spend, hasUsed := index.listSpend(progress)[name]
			spend.Cost = min(max(spend.Cost, 0), maxSessionCost)
			total.spend = total.spend.Plus(spend)
			if current := index.getName(progress); current != name {
				if hasUsed && isLive {
					total.successors = append(total.successors, current)
				}
				continue
			}
			if active := status.LastActivity; active != nil && active.After(latest) {
				latest, total.latest = active.Time, progress
			}
			if !isLive {
				continue
			}
			liveCount = 1
			if progress.State.IsPersistentError() {
				unhealthyCount, total.example = 1, progress
			}
		}
		total.liveCount += liveCount
		total.unhealthyCount += unhealthyCount
	}
	return total
}
