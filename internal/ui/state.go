package ui

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"wardcouncil.io/ward/internal/home"
	"wardcouncil.io/ward/internal/hostapi"
	"wardcouncil.io/ward/internal/message"
	"wardcouncil.io/ward/internal/restore"
)

const (
	// watchTimeout ends an idle watch before a proxy in front of DSH would.
	watchTimeout = 25 * time.Second
	// debounceDelay combines a burst of changes into one response.
	debounceDelay = 100 * time.Millisecond
	maxSessions   = 50
	maxActivity   = 100
)

// State is the result of the watch method: the data that the web UI shows without further calls.
type State struct {
	Revision string `json:"revision"`
	MayWrite bool   `json:"mayWrite"`
	// Objects is keyed by kind. Problems has an error for each kind that could not be read.
	Objects  map[string][]Object `json:"objects"`
	Problems []string            `json:"problems,omitempty"`
	// LessonsVersion changes whenever a Lesson does, so that the web UI searches the engines again only then.
	LessonsVersion int64 `json:"lessonsVersion"`
	// Sessions has the latest sessions and those in watchArgs.Follow, newest first. Only the latter are Complete.
	Sessions []Session `json:"sessions"`
	// Activity, newest first, and Spending are over all sessions.
	Activity []hostapi.Activity  `json:"activity,omitempty"`
	Spending []hostapi.HourSpend `json:"spending,omitempty"`
}

// Session is a SessionDetails whose long lists are omitted unless Complete is true.
type Session struct {
	hostapi.SessionDetails
	Complete   bool `json:"whole,omitempty"`
	PointCount int  `json:"pointCount"`
	// RaisedBy counts the findings of each source.
	RaisedBy map[string]int `json:"raisedBy"`
	// Points shadows SessionDetails.Points.
	Points []Point `json:"points"`
}

// Point is a restore point with the messages for its stored values.
type Point struct {
	hostapi.Point
	ReasonText message.Rendered   `json:"reasonText"`
	KeptTexts  []message.Rendered `json:"keptTexts,omitempty"`
}

func describePoint(point hostapi.Point) Point {
	result := Point{Point: point, ReasonText: restore.DescribeReason(point.Reason).Render()}
	for _, reason := range point.PinReasons {
		result.KeptTexts = append(result.KeptTexts, hostapi.DescribePinReason(reason).Render())
	}
	return result
}

func buildSession(details hostapi.SessionDetails, complete bool) Session {
	s := Session{SessionDetails: details, Complete: complete, PointCount: len(details.Points), RaisedBy: map[string]int{}}
	for i, finding := range details.Findings {
		s.Findings[i].CitedText, s.Findings[i].AlternateTexts = "", nil // internal to the host
		for _, source := range finding.Sources {
			s.RaisedBy[source]++
		}
	}
	if !complete {
		s.Findings, s.Unreviewed, s.Evaluations, s.Activity, s.Spending, s.Summaries = nil, nil, nil, nil, nil, nil
		return s
	}
	for _, point := range details.Points {
		s.Points = append(s.Points, describePoint(point))
	}
	return s
}

type watchArgs struct {
	Revision string `json:"revision"`
	// Follow holds names of Sessions, or DSH's own ids for them.
	Follow []string `json:"follow"`
}

// watchState returns the state once its revision differs from args.Revision, or nil after watchTimeout.
func (b *Backend) watchState(ctx context.Context, args watchArgs, mayWrite bool) (*State, error) {
	b.ensureWatching()
	if revision, changed := b.revisions.getCurrent(); revision == args.Revision {
		select {
		case <-changed:
			time.Sleep(debounceDelay)
		case <-time.After(watchTimeout):
			return nil, nil //nolint:nilnil // nothing has changed
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	state := &State{LessonsVersion: b.lessonChangeCount.Load(), MayWrite: mayWrite, Sessions: []Session{}}
	state.Revision, _ = b.revisions.getCurrent()
	state.Objects, state.Problems = b.listObjects(ctx)
	b.addSessions(state, args.Follow)
	return state, nil
}

func (b *Backend) addSessions(state *State, follow []string) {
	for i, summary := range b.host.ListSessionSummaries() {
		for _, hour := range summary.Spending {
			state.Spending = hostapi.AddSpend(state.Spending, hour)
		}
		complete := slices.Contains(follow, summary.Name) || slices.Contains(follow, summary.Spec.ID)
		if !complete && i >= maxSessions {
			continue
		}
		details, err := b.host.GetSessionDetails(summary.Name)
		if err != nil {
			continue // deleted since it was listed
		}
		if i < maxSessions {
			state.Activity = append(state.Activity, details.Activity...)
		}
		state.Sessions = append(state.Sessions, buildSession(details, complete))
	}
	slices.SortFunc(state.Activity, func(a, b hostapi.Activity) int {
		return cmp.Or(b.Time.Compare(a.Time), cmp.Compare(b.Number, a.Number))
	})
	state.Activity = state.Activity[:min(len(state.Activity), maxActivity)]
}

// formatSessionStatus returns the output of /ward status for the DSH session id.
func (b *Backend) formatSessionStatus(_ context.Context, id string) (string, error) {
	details, err := b.host.GetSessionDetails(home.BuildSessionName(b.hostName, "dsh", id))
	if err != nil {
		return "Ward is running, and has seen nothing of this session yet.", nil //nolint:nilerr // that is its status
	}
	lines := []string{fmt.Sprintf("Findings: %d raised, %d delivered. Tokens: %d.", details.Counts.Raised, details.Counts.Delivered, details.Spend.Tokens())}
	for _, a := range details.Advisors {
		line := fmt.Sprintf("%s: %s (reviews %d, backlog %d, unreviewed %d) %s", a.Name, a.State, a.Reviews, a.Backlog, a.Unreviewed, a.Message)
		lines = append(lines, strings.TrimSpace(line))
	}
	if len(details.Advisors) == 0 {
		lines = append(lines, "No advisor watches this session. Add one in Settings, under Ward.")
	}
	return strings.Join(lines, "\n"), nil
}
