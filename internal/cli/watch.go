package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"wardcouncil.io/ward/internal/hostapi"
)

var activityColors = map[string]color{"finding": yellow, "gate": red, "delivery": green}

// watchOptions are the options of `ward watch`.
type watchOptions struct {
	session string
	since   time.Duration
	output  outputFlag
}

func (o *watchOptions) AddFlags(flags *pflag.FlagSet) {
	flags.StringVarP(&o.session, "session", "s", "", "the Session's name (default: all)")
	flags.DurationVar(&o.since, "since", time.Minute, "how far back to begin")
	o.output.addFlag(flags, formatJSON)
}

func newWatchCommand(app *app) *cobra.Command {
	return bindOptions(app, &watchOptions{}, &cobra.Command{
		Use:   "watch",
		Short: "Follow checks, reviews, findings and deliveries as they happen",
		Example: `  ward watch
  ward watch --since 1h -s claude-3fa85f6457
  ward watch -o json | jq 'select(.kind == "finding")'`,
		Args: cobra.NoArgs,
	})
}

func (o *watchOptions) run(ctx context.Context, app *app, _ []string) error {
	ward, err := app.newHostClient()
	if err == nil && o.session != "" {
		_, err = app.findSession(ctx, o.session)
	}
	if err != nil {
		return err
	}
	if isTerminal(app.Err) {
		_, _ = fmt.Fprintln(app.Err, "Watching. Press Ctrl-C to stop.")
	}
	startTime, shown := time.Now().Add(-o.since), map[string]int64{}
	var writeErr error
	err = ward.Stream(ctx, hostapi.RouteWatch, func(change hostapi.SessionChange) error {
		if change.Details == nil {
			delete(shown, change.Name)
			return nil
		}
		for _, line := range change.Details.Activity {
			if line.Number > shown[change.Name] && line.Time.After(startTime) && (o.session == "" || o.session == change.Name) && writeErr == nil {
				shown[change.Name], writeErr = line.Number, printActivity(app, line, o.output.isStructured())
			}
		}
		return writeErr
	})
	switch {
	case ctx.Err() != nil:
		return nil //nolint:nilerr // the user interrupted the command
	case writeErr != nil || errors.Is(err, hostapi.ErrNotRunning):
		return err
	}
	return fmt.Errorf("the event stream closed; Ward may have stopped: %w", err)
}

func printActivity(app *app, line hostapi.Activity, asJSON bool) error {
	if asJSON {
		return json.NewEncoder(app.Out).Encode(line)
	}
	kind := fmt.Sprintf("%-8s", line.Kind)
	if c, hasColor := activityColors[line.Kind]; hasColor {
		kind = app.colorize(c, kind)
	}
	if line.Source != "" {
		line.Text = line.Source + ": " + line.Text
	}
	_, err := fmt.Fprintf(app.Out, "%s  %s  %s  %s\n", line.Time.Local().Format(time.TimeOnly), line.Session, kind, sanitizeLine(line.Text))
	return err
}
