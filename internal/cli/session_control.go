package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/hostapi"
	"wardcouncil.io/ward/internal/placement"
)

// sessionSpecEdit modifies a Session's spec. named are the advisors on the command line, and all are the session's that can be paused.
type sessionSpecEdit func(spec *v1alpha1.SessionSpec, named, all []string)

const pausedConfirmation = "Paused"

func newPauseCommand(app *app) *cobra.Command {
	return newSessionEditCommand(app, pausedConfirmation, pauseAdvisors, &cobra.Command{
		Use:     "pause [ADVISOR...]",
		Short:   "Pause a session's advisors; they catch up when resumed",
		Example: "  ward pause\n  ward pause security -s dsh-3fa85f6457",
	})
}

func newResumeCommand(app *app) *cobra.Command {
	return newSessionEditCommand(app, "Resumed", resumeAdvisors, &cobra.Command{
		Use:     "resume [ADVISOR...]",
		Short:   "Restart a session's paused or halted advisors",
		Example: "  ward resume\n  ward resume security -s dsh-3fa85f6457",
	})
}

func newReviewNowCommand(app *app) *cobra.Command {
	return newSessionEditCommand(app, "Asked for a review from", func(spec *v1alpha1.SessionSpec, _, _ []string) { spec.ReviewNow = newRequestToken() }, &cobra.Command{
		Use:     "review-now",
		Short:   "Request a review without waiting for the advisors' trigger",
		Example: "  ward review-now\n  ward review-now -s dsh-3fa85f6457",
		Args:    cobra.NoArgs,
	})
}

func pauseAdvisors(spec *v1alpha1.SessionSpec, named, _ []string) {
	if len(named) == 0 {
		named = []string{placement.Everyone}
	}
	spec.Paused = mergeSorted(spec.Paused, named...)
}

func resumeAdvisors(spec *v1alpha1.SessionSpec, named, all []string) {
	spec.Paused = slices.DeleteFunc(slices.Clone(all), func(name string) bool {
		return len(named) == 0 || slices.Contains(named, name) || !placement.IsPaused(*spec, name)
	})
	spec.Resume = newRequestToken()
}

// newRequestToken returns a unique value, which makes a change of spec.resume or spec.reviewNow observable.
func newRequestToken() string { return time.Now().UTC().Format(time.RFC3339Nano) }

// sessionEditOptions are the options of `ward pause`, `resume` and `review-now`.
type sessionEditOptions struct {
	session      string
	confirmation string
	edit         sessionSpecEdit
}

func (o *sessionEditOptions) AddFlags(flags *pflag.FlagSet) {
	addSessionFlag(flags, &o.session)
}

func newSessionEditCommand(app *app, confirmation string, change sessionSpecEdit, cmd *cobra.Command) *cobra.Command {
	if cmd.Args == nil {
		cmd.ValidArgsFunction = app.completeNames("advisor")
	}
	return bindOptions(app, &sessionEditOptions{confirmation: confirmation, edit: change}, cmd)
}

func (o *sessionEditOptions) run(ctx context.Context, app *app, named []string) error {
	details, err := app.findSession(ctx, o.session)
	if err != nil {
		return err
	}
	var all []string
	for _, advisor := range details.Advisors {
		if !advisor.Required {
			all = append(all, advisor.Name)
		}
	}
	for _, name := range named {
		index := slices.IndexFunc(details.Advisors, func(advisor v1alpha1.AdvisorProgress) bool { return advisor.Name == name })
		if index < 0 {
			return fmt.Errorf("no advisor %q watches %s, which has %v", name, details.Name, all)
		} else if details.Advisors[index].Required && o.confirmation == pausedConfirmation {
			refusal := fmt.Errorf("advisor %s is required, so it cannot be paused: its Advisor sets required: true", name)
			return errors.Join(refusal, reportRefusedOverride(ctx, app, hostapi.RefusedOverride{Session: details.Name, Advisors: named}))
		}
	}
	if err := editSession(ctx, app, details, func(spec *v1alpha1.SessionSpec) { o.edit(spec, named, all) }); err != nil {
		return err
	}
	targets, exception := "all advisors", ""
	if len(named) > 0 {
		targets = strings.Join(named, ", ")
	} else if o.confirmation == pausedConfirmation {
		exception = hostapi.DescribeRequiredAdvisors(details.Advisors)
	}
	app.printf("%s %s of %s.%s\n", o.confirmation, targets, details.Name, exception)
	return nil
}

func reportRefusedOverride(ctx context.Context, app *app, request hostapi.RefusedOverride) error {
	socket, err := app.newHostClient()
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	return socket.Call(ctx, hostapi.RouteRefusedOverride, request, &struct{}{})
}
