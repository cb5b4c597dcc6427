package cli

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/hostapi"
	"wardcouncil.io/ward/internal/outcome"
)

// auditOptions are the options of `ward audit`.
type auditOptions struct {
	query  outcomeQuery
	output outputFlag
}

func (o *auditOptions) AddFlags(flags *pflag.FlagSet) {
	o.query.AddFlags(flags)
	o.output.addFlag(flags, formatJSON, formatYAML)
}

func newAuditCommand(app *app) *cobra.Command {
	return bindOptions(app, &auditOptions{}, &cobra.Command{
		Use:     "audit",
		Short:   "List blockers, send-backs, refusals, declines, overrides and revocations",
		Example: "  ward audit --since 90d\n  ward audit --kubeconfig ~/.kube/config -n payments -o json",
		Args:    cobra.NoArgs,
	})
}

// attribution says whose outcome an item of a list is.
type attribution struct {
	Team      string `json:"team,omitempty"`
	Developer string `json:"developer"`
}

type listedAuditRecord struct {
	v1alpha1.AuditRecord
	attribution
}

func (o *auditOptions) run(ctx context.Context, app *app, _ []string) error {
	data, err := o.query.load(ctx, app, false)
	if err != nil {
		return err
	}
	records := []listedAuditRecord{}
	for _, report := range data.reports {
		if report.Namespace != "" && len(report.Spec.Audit) >= outcome.MaxAuditRecords {
			app.printWarnings("Incomplete:", []string{"the report " + report.Name + " is full. The rest is in `ward audit --local` on the host " + report.Spec.Host})
		}
		for _, record := range report.Spec.Audit {
			if o.query.filter.MatchesSubject(record.OutcomeSubject) {
				records = append(records, listedAuditRecord{record, attribution{report.Namespace, report.Spec.Owner}})
			}
		}
	}
	slices.SortStableFunc(records, func(a, b listedAuditRecord) int { return a.Time.Compare(b.Time.Time) })
	if o.output.isStructured() {
		return app.printData(o.output.format, records)
	}
	if len(records) == 0 {
		app.printf("No audit records from %s to %s.\n", o.query.filter.Since, o.query.filter.Until)
		return nil
	}
	rows := [][]string{{"TIME (UTC)", "DEVELOPER", "REPOSITORY", "ACTION", "OUTCOME", "SOURCE", "SEVERITY", "FINDING"}}
	for _, record := range records {
		reference := cmp.Or(record.Session, "-")
		if record.Finding != "" {
			reference = hostapi.FormatFindingReference(record.Session, record.Finding)
		}
		rows = append(rows, []string{
			record.Time.UTC().Format(time.DateTime), record.Developer, record.Repository, record.Action, record.Outcome,
			cmp.Or(outcome.FormatSources(record.OutcomeSubject), "-"), cmp.Or(string(record.Severity), "-"), reference,
		})
	}
	return app.printTable(rows)
}
