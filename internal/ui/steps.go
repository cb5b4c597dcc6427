package ui

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"wardcouncil.io/ward/internal/hostapi"
	"wardcouncil.io/ward/internal/textutil"
	"wardcouncil.io/ward/internal/transcript"
)

const (
	maxSteps     = 1000
	maxStepBytes = 2000
)

// Step is an event as the timeline shows it.
type Step struct {
	Seq  int64           `json:"seq"`
	Time time.Time       `json:"time"`
	Type transcript.Type `json:"type"`
	// ID joins a tool's result to its call.
	ID     string `json:"id,omitempty"`
	Tool   string `json:"tool,omitempty"`
	Text   string `json:"text,omitempty"`
	Failed bool   `json:"failed,omitempty"`
}

type stepsArgs struct {
	Session string `json:"session"`
	After   int64  `json:"after"`
}

// listSteps returns up to maxSteps events after args.After.
func (b *Backend) listSteps(_ context.Context, args stepsArgs) ([]Step, error) {
	events, err := b.host.ListEvents(args.Session, args.After)
	steps := []Step{}
	for _, event := range events[:min(len(events), maxSteps)] {
		steps = append(steps, Step{
			Seq: event.Seq, Time: event.Time, Type: event.Type, ID: event.ID, Tool: event.Tool,
			Text: textutil.TruncateMiddle(summarizeEvent(event), maxStepBytes), Failed: event.IsFailure() || event.Reason == transcript.Errored,
		})
	}
	return steps, err
}

func summarizeEvent(event transcript.Event) string {
	if event.Type == transcript.ToolCall {
		action := transcript.ParseAction(event.Tool, event.Args)
		return cmp.Or(action.Command, strings.Join(action.Paths, ", "), string(event.Args))
	}
	return strings.TrimSpace(event.Reason + " " + event.Text)
}

type diffArgs struct {
	Session string `json:"session"`
	From    string `json:"from"`
	To      string `json:"to"`
}

// getDiff compares two restore points. To is required: without it the host would create a point, which a read must not
// do.
func (b *Backend) getDiff(ctx context.Context, args diffArgs) (hostapi.Diff, error) {
	if args.To == "" {
		return hostapi.Diff{}, errors.New(`diff requires the argument "to", a restore point id`)
	}
	return b.host.GetDiff(ctx, args.Session, args.From, args.To)
}

type explainArgs struct {
	Session string `json:"session"`
	// ID is that of a finding or a review.
	ID string `json:"id"`
}

func (b *Backend) getReviews(_ context.Context, args explainArgs) ([]hostapi.Review, error) {
	return b.host.GetReviews(args.Session, args.ID)
}
