package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/daemon/cluster"
	"wardcouncil.io/ward/internal/home"
	"wardcouncil.io/ward/internal/home/lock"
	"wardcouncil.io/ward/internal/host"
	"wardcouncil.io/ward/internal/hostapi"
	"wardcouncil.io/ward/internal/manifest"
	"wardcouncil.io/ward/internal/outcome"
)

const (
	defaultOutcomePeriod = "30d"
	outcomePageSize      = 200
)

// outcomeQuery holds the flags that select outcomes, and where to read them.
type outcomeQuery struct {
	since, until                   string
	filter                         outcome.Filter
	kubeconfig, context, namespace string
	isLocal, isAllNamespaces       bool
}

func (q *outcomeQuery) AddFlags(flags *pflag.FlagSet) {
	flags.StringVar(&q.since, "since", defaultOutcomePeriod, "the first day (UTC): a `date` such as 2027-01-31, or an age such as 7d or 12h")
	flags.StringVar(&q.until, "until", "", "the last day (UTC): a `date` or an age (default: today)")
	flags.StringVar(&q.filter.Advisor, "advisor", "", "only this advisor")
	flags.StringVar(&q.filter.Repository, "repository", "", "only this repository, such as github.com/acme/shop")
	flags.StringVar(&q.filter.Developer, "developer", "", "only this developer")
	flags.StringVar(&q.kubeconfig, "kubeconfig", "", "read a team's outcomes with this `file` (default: the cluster that this Ward has joined)")
	flags.StringVar(&q.context, "context", "", "the kubeconfig's context")
	flags.StringVarP(&q.namespace, "namespace", "n", "", "the team's namespace")
	flags.BoolVarP(&q.isAllNamespaces, "all-namespaces", "A", false, "read the outcomes of all teams")
	flags.BoolVar(&q.isLocal, "local", false, "read this machine's outcomes, even if it has joined a cluster")
}

// calendarAgePattern matches an age in days, weeks, months or years. Its groups are the count and the unit.
var calendarAgePattern = regexp.MustCompile(`^(\d{1,4}) ?(d|days?|w|weeks?|mo|months?|y|years?)$`)

var namedAges = map[string]string{"today": "0d", "yesterday": "1d"}

// parseDay returns the day in UTC of a date or a timestamp, or the day that was current an age before now.
func parseDay(text string, now time.Time) (string, error) {
	for _, layout := range []string{"2006-1-2", time.RFC3339} {
		if instant, err := time.Parse(layout, text); err == nil {
			return outcome.FormatDay(instant), nil
		}
	}
	ageText := strings.TrimSuffix(strings.ToLower(text), " ago")
	if match := calendarAgePattern.FindStringSubmatch(cmp.Or(namedAges[ageText], ageText)); match != nil {
		count, _ := strconv.Atoi(match[1]) // the pattern allows only digits
		counts := map[byte]int{match[2][0]: count}
		return outcome.FormatDay(now.UTC().AddDate(-counts['y'], -counts['m'], -counts['d']-7*counts['w'])), nil
	}
	// A unit below an hour is refused, since "3m" would select today where the user means three months.
	if age, err := time.ParseDuration(ageText); err == nil && age >= 0 && strings.Contains(ageText, "h") {
		return outcome.FormatDay(now.Add(-age)), nil
	}
	return "", fmt.Errorf("%q is neither a date such as 2027-01-31 nor an age such as 12h, 7d, 4w or 3mo", text)
}

// validate sets the period of q.filter, or returns a usage error.
func (q *outcomeQuery) validate(now time.Time) (err error) {
	period := &q.filter.Period
	if period.Since, err = parseDay(q.since, now); err != nil {
		err = fmt.Errorf("--since: %w", err)
	} else if period.Until, err = parseDay(cmp.Or(q.until, max(period.Since, outcome.FormatDay(now))), now); err != nil {
		err = fmt.Errorf("--until: %w", err)
	} else if period.Until < period.Since {
		err = fmt.Errorf("--since %s is after --until %s", period.Since, period.Until)
	} else if q.isLocal && q.hasClusterFlags() {
		err = errors.New("--local cannot be used with the flags for a cluster")
	}
	if err != nil {
		return &ExitError{Code: exitUsage, Err: err}
	}
	return nil
}

func (q *outcomeQuery) hasClusterFlags() bool {
	return q.kubeconfig+q.context+q.namespace != "" || q.isAllNamespaces
}

// outcomeData is the result of an outcomeQuery.
type outcomeData struct {
	// scope says whose outcomes these are.
	scope string
	// reports are those that the filter matches. Those of a single machine have no namespace.
	reports []v1alpha1.OutcomeReport
	// texts is keyed by hostapi.FormatFindingReference.
	texts map[string]hostapi.FindingText
}

// load needs no running daemon. With needsTexts, it also reads the texts that a team's developers have shared.
func (q *outcomeQuery) load(ctx context.Context, app *app, needsTexts bool) (data outcomeData, err error) {
	if err := q.validate(time.Now()); err != nil {
		return data, err
	}
	ward, err := home.Find()
	if err != nil {
		return data, err
	}
	isJoined := false
	if q.kubeconfig == "" && !q.isLocal {
		if isJoined, err = q.useJoinedCluster(ward); err != nil {
			return data, err
		}
	}
	switch {
	case q.kubeconfig != "":
		if data, err = q.loadFromCluster(ctx, needsTexts); err != nil && isJoined {
			err = fmt.Errorf("%w\nUse --local for this machine's outcomes", cluster.ExplainError(err))
		}
		if err == nil && isJoined && needsTexts { // the user may read their own findings
			own, _ := q.readHostOutcomes(ctx, app, ward) // they only add text
			maps.Copy(data.texts, own.Texts)
		}
	case q.hasClusterFlags():
		err = &ExitError{Code: exitUsage, Err: errors.New("this Ward has joined no cluster: name one with --kubeconfig")}
	default:
		data, err = q.loadFromHost(ctx, app, ward)
	}
	data.reports = slices.DeleteFunc(data.reports, func(report v1alpha1.OutcomeReport) bool { return !q.filter.MatchesReport(&report.Spec) })
	return data, err
}

// useJoinedCluster fills in the cluster flags of the last `ward up`, and reports whether it had any.
func (q *outcomeQuery) useJoinedCluster(ward home.Dir) (bool, error) {
	launch, err := lock.ReadLaunch(ward)
	if err != nil {
		return false, err
	}
	var joined clusterOptions
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	joined.AddFlags(flags)
	if err := flags.Parse(launch.Flags); err != nil {
		return false, fmt.Errorf("reading %s: %w", lock.GetLaunchPath(ward), err)
	}
	if q.kubeconfig = joined.kubeconfig; q.context == "" {
		q.context, q.namespace = joined.context, cmp.Or(q.namespace, joined.Namespace)
	}
	return q.kubeconfig != "", nil
}

func (q *outcomeQuery) readHostOutcomes(ctx context.Context, app *app, ward home.Dir) (outcomes hostapi.Outcomes, err error) {
	socket, err := app.newHostClient()
	if errors.Is(err, hostapi.ErrNotRunning) {
		return host.ReadOutcomes(ward, q.filter.Period), nil
	} else if err != nil {
		return outcomes, err
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	query := url.Values{"since": {q.filter.Since}, "until": {q.filter.Until}}
	err = socket.Call(ctx, hostapi.RouteOutcomes+"?"+query.Encode(), nil, &outcomes)
	return outcomes, err
}

func (q *outcomeQuery) loadFromHost(ctx context.Context, app *app, ward home.Dir) (outcomeData, error) {
	outcomes, err := q.readHostOutcomes(ctx, app, ward)
	app.printWarnings("Not counted:", outcomes.Warnings)
	data := outcomeData{scope: "This machine", texts: outcomes.Texts}
	for _, spec := range outcome.BuildReports(host.GetLocalUser(), "", outcomes.Records) {
		data.reports = append(data.reports, v1alpha1.OutcomeReport{Spec: spec})
	}
	return data, err
}

func (q *outcomeQuery) loadFromCluster(ctx context.Context, needsTexts bool) (data outcomeData, err error) {
	config, namespace, err := buildRESTConfig(loadKubeconfig(q.kubeconfig, q.context, q.namespace))
	if err != nil {
		return data, err
	}
	if data.scope = "Team " + namespace; q.isAllNamespaces {
		data.scope, namespace = "All teams", ""
	}
	config.Timeout = requestTimeout
	api, err := client.New(config, client.Options{Scheme: manifest.Scheme})
	if err != nil {
		return data, err
	}
	// Days as integers are not consecutive, but they are ordered.
	first, _ := strconv.Atoi(strings.ReplaceAll(q.filter.Since, "-", ""))
	last, _ := strconv.Atoi(strings.ReplaceAll(q.filter.Until, "-", ""))
	selector, err := labels.Parse(fmt.Sprintf("%[1]s>%[2]d,%[1]s<%[3]d", v1alpha1.LabelDay, first-1, last+1))
	for next := ""; err == nil; {
		var page v1alpha1.OutcomeReportList
		err = api.List(ctx, &page, client.InNamespace(namespace), client.MatchingLabelsSelector{Selector: selector}, client.Limit(outcomePageSize), client.Continue(next))
		if data.reports, next = append(data.reports, page.Items...), page.Continue; next == "" {
			break
		}
	}
	if meta.IsNoMatchError(err) {
		return data, fmt.Errorf("the cluster at %s has no OutcomeReport kind: install or upgrade Ward's CRDs", config.Host)
	} else if err != nil || !needsTexts {
		return data, err
	}
	var sessions v1alpha1.SessionList
	err = api.List(ctx, &sessions, client.InNamespace(namespace))
	data.texts = map[string]hostapi.FindingText{}
	for _, session := range sessions.Items {
		for _, finding := range session.Status.Findings {
			data.texts[hostapi.FormatFindingReference(session.Name, finding.ID)] = hostapi.FindingText{Note: finding.Note, DeclineReason: finding.DeclineReason}
		}
	}
	return data, err
}
