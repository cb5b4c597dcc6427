package cli

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"wardcouncil.io/ward/internal/advice"
	"wardcouncil.io/ward/internal/home"
	"wardcouncil.io/ward/internal/host"
	"wardcouncil.io/ward/internal/hostapi"
	"wardcouncil.io/ward/internal/textutil"
)

// sendFeedback posts buildRequest's result to route, once for each session of references, and prints verb for each.
// A reference is SESSION/ID, or an id in the session that findSession returns for sessionFlag.
func sendFeedback(ctx context.Context, app *app, route, verb, sessionFlag string, references []string, buildRequest func(session string, ids []string) any) error {
	ward, err := app.newHostClient()
	if err != nil {
		return err
	}
	idsBySession := map[string][]string{}
	for _, reference := range references {
		session, id, hasSession := strings.Cut(reference, "/")
		if !hasSession {
			session, id = sessionFlag, reference
		}
		idsBySession[session] = append(idsBySession[session], id)
	}
	for _, session := range slices.Sorted(maps.Keys(idsBySession)) {
		details, err := app.findSession(ctx, session)
		if err != nil {
			return err
		}
		if err := ward.Call(ctx, route, buildRequest(details.Name, idsBySession[session]), &struct{}{}); err != nil {
			return err
		}
		app.printf("%s %s in %s.\n", verb, strings.Join(idsBySession[session], ", "), details.Name)
	}
	return nil
}

// declineOptions are the options of `ward findings decline`.
type declineOptions struct {
	session string
	request hostapi.DeclineRequest
}

func (o *declineOptions) AddFlags(flags *pflag.FlagSet) {
	addSessionFlag(flags, &o.session)
	flags.StringVar(&o.request.Reason, "reason", "", "why you reject them")
	flags.BoolVar(&o.request.Project, "project", false, "also reject them in your other sessions in this repository; needs --reason")
	flags.BoolVar(&o.request.Undo, "undo", false, "undo earlier declines, including those for the project")
}

func newDeclineCommand(app *app) *cobra.Command {
	cmd := bindOptions(app, &declineOptions{}, &cobra.Command{
		Use:   "decline ID...",
		Short: "Reject findings for the rest of the session, or for the project",
		Example: `  ward findings decline f2 f3
  ward findings decline f2 --project --reason "The table has ten rows"
  ward findings decline --undo f2`,
		Args: requireArgs(1, unlimitedArgs),
	})
	cmd.MarkFlagsMutuallyExclusive("undo", "reason")
	return cmd
}

func (o *declineOptions) run(ctx context.Context, app *app, references []string) error {
	verb := "Declined"
	switch {
	case o.request.Undo:
		verb = "Undid the decline of"
	case o.request.Project && strings.TrimSpace(o.request.Reason) == "":
		return &ExitError{Code: exitUsage, Err: errors.New("--project needs a --reason")}
	case o.request.Project:
		verb = "Declined, for the whole project,"
	}
	var projectIDs, findingReferences []string
	for _, reference := range references {
		if o.request.Undo && strings.HasPrefix(reference, host.ProjectDeclinePrefix) && !strings.Contains(reference, "/") {
			projectIDs = append(projectIDs, reference)
		} else {
			findingReferences = append(findingReferences, reference)
		}
	}
	if len(projectIDs) > 0 {
		ward, err := app.newHostClient()
		if err == nil {
			err = ward.Call(ctx, hostapi.RouteDecline, hostapi.DeclineRequest{Findings: projectIDs, Undo: true}, &struct{}{})
		}
		if err != nil {
			return err
		}
		app.printf("%s %s.\n", verb, strings.Join(projectIDs, ", "))
	}
	return sendFeedback(ctx, app, hostapi.RouteDecline, verb, o.session, findingReferences, func(session string, ids []string) any {
		request := o.request
		request.Session, request.Findings = session, ids
		return request
	})
}

// rateOptions are the options of `ward findings rate`.
type rateOptions struct {
	session string
}

func (o *rateOptions) AddFlags(flags *pflag.FlagSet) { addSessionFlag(flags, &o.session) }

// ratingArgs maps the first argument of `ward findings rate` to its rating.
var ratingArgs = map[string]advice.Rating{string(advice.Useful): advice.Useful, string(advice.NotUseful): advice.NotUseful, "none": ""}

func newRateCommand(app *app) *cobra.Command {
	return bindOptions(app, &rateOptions{}, &cobra.Command{
		Use:   "rate useful|not-useful|none ID...",
		Short: "Rate findings, including those of shadow advisors",
		Example: `  ward findings rate useful f1 f4
  ward findings rate not-useful dsh-3fa85f6457/f2   # as ward findings --all lists it`,
		Args:      requireArgs(2, unlimitedArgs),
		ValidArgs: slices.Sorted(maps.Keys(ratingArgs)),
	})
}

func (o *rateOptions) run(ctx context.Context, app *app, args []string) error {
	rating, isValid := ratingArgs[args[0]]
	if !isValid {
		return &ExitError{Code: exitUsage, Err: fmt.Errorf("unknown rating %q: the first argument is useful, not-useful or none", args[0])}
	}
	return sendFeedback(ctx, app, hostapi.RouteRate, "Set the rating "+args[0]+" on", o.session, args[1:], func(session string, ids []string) any {
		return hostapi.RateRequest{Session: session, Findings: ids, Rating: rating}
	})
}

// declinedOptions are the options of `ward findings declined`.
type declinedOptions struct {
	output outputFlag
}

func (o *declinedOptions) AddFlags(flags *pflag.FlagSet) { o.output.addFlag(flags, formatJSON) }

func newDeclinedCommand(app *app) *cobra.Command {
	return bindOptions(app, &declinedOptions{}, &cobra.Command{
		Use:     "declined",
		Short:   "List the findings that you have declined for whole projects",
		Example: "  ward findings declined\n  ward findings decline --undo p1",
		Args:    cobra.NoArgs,
	})
}

func (o *declinedOptions) run(_ context.Context, app *app, _ []string) error {
	ward, err := home.Find()
	if err != nil {
		return err
	}
	declines, err := host.ReadProjectDeclines(ward)
	switch {
	case err != nil:
		return err
	case o.output.isStructured():
		return app.printData(o.output.format, append([]hostapi.ProjectDecline{}, declines.Items...))
	case len(declines.Items) == 0:
		app.printf("No finding is declined for a project.\n")
		return nil
	}
	rows := [][]string{{"ID", "PROJECT", "DECLINED", "SOURCE", "NOTE", "REASON"}}
	for _, decline := range declines.Items {
		rows = append(rows, []string{
			decline.ID, decline.Project, decline.Time.Local().Format(time.DateOnly), strings.Join(decline.Sources, ","),
			textutil.TruncateToLine(decline.Note, maxListedNoteRunes), decline.Reason,
		})
	}
	return app.printTable(rows)
}
