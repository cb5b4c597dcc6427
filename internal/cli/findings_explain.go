package cli

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"wardcouncil.io/ward/internal/hostapi"
)

// explainOptions are the options of `ward findings` that open stored reviews.
type explainOptions struct {
	id           string
	listsReviews bool
}

func (o *explainOptions) addFlags(flags *pflag.FlagSet) {
	flags.StringVar(&o.id, "explain", "", "show the requests and replies behind the finding or review with this `id`")
	flags.BoolVar(&o.listsReviews, "reviews", false, "list the stored reviews")
}

func (o *explainOptions) isRequested() bool { return o.id != "" || o.listsReviews }

func (o *explainOptions) run(ctx context.Context, app *app, session string, output outputFlag) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	ward, err := app.newHostClient()
	if err != nil {
		return err
	}
	route := hostapi.RouteSessions + "/" + url.PathEscape(session) + "/reviews"
	if o.id == "" {
		var summaries []hostapi.ReviewSummary
		if err := ward.Call(ctx, route, nil, &summaries); err != nil {
			return err
		} else if output.isStructured() {
			return app.printData(output.format, summaries)
		}
		rows := [][]string{{"ID", "TIME", "ADVISOR", "EVENTS", "RESULT"}}
		for _, summary := range summaries {
			rows = append(rows, []string{summary.ID, summary.Time.Local().Format(time.DateTime), summary.Advisor, formatEventRange(summary), formatReviewResult(summary)})
		}
		return app.printTable(rows)
	}
	var reviews []hostapi.Review
	if err := ward.Call(ctx, route+"/"+url.PathEscape(o.id), nil, &reviews); err != nil {
		return err
	} else if output.isStructured() {
		return app.printData(output.format, reviews)
	}
	for _, review := range reviews {
		printStoredReview(app, review)
	}
	return nil
}

func formatEventRange(summary hostapi.ReviewSummary) string {
	return fmt.Sprintf("%d to %d", summary.AfterSeq+1, summary.EndSeq)
}

func formatReviewResult(summary hostapi.ReviewSummary) string {
	results := summary.FindingIDs
	if summary.Error != "" {
		results = append(results, "not completed: "+summary.Error)
	}
	return cmp.Or(strings.Join(results, ", "), "no finding")
}

var reviewRoleLabels = map[string]string{"system": "System prompt", "user": "Request", "assistant": "Reply", "tool": "Tool result"}

// printStoredReview indents each message, so that its text cannot imitate a heading.
func printStoredReview(app *app, review hostapi.Review) {
	app.printf("Review %s of events %s by %s, with %s: %s\n\n", review.ID, formatEventRange(review.ReviewSummary), sanitizeLine(review.Advisor),
		sanitizeLine(cmp.Or(review.Model, "the session's model")), sanitizeLine(formatReviewResult(review.ReviewSummary)))
	for _, message := range review.Messages {
		app.printf("%s\n", app.colorize(yellow, reviewRoleLabels[message.Role]+":"))
		printIndented(app, strings.ReplaceAll(message.Text, "\t", "    "))
	}
}
