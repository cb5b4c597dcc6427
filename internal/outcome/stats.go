package outcome

import (
	"maps"
	"math"
	"slices"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/advice"
	"wardcouncil.io/ward/internal/evidence"
	"wardcouncil.io/ward/internal/transcript"
)

// Period is the days from Since to Until, inclusive. An empty bound is open.
type Period struct {
	Since string `json:"since,omitempty"`
	Until string `json:"until,omitempty"`
}

// Contains reports whether day is in the period.
func (p Period) Contains(day string) bool { return day >= p.Since && (p.Until == "" || day <= p.Until) }

// Filter selects what is counted. An empty field matches all.
type Filter struct {
	Period
	Advisor, Repository, Developer string
}

// MatchesReport reports whether f selects the day and the owner of report.
func (f Filter) MatchesReport(report *v1alpha1.OutcomeReportSpec) bool {
	return f.Contains(report.Day) && (f.Developer == "" || f.Developer == report.Owner)
}

// MatchesSubject reports whether f selects the repository and a source of subject.
func (f Filter) MatchesSubject(subject v1alpha1.OutcomeSubject) bool {
	return (f.Repository == "" || f.Repository == subject.Repository) && (f.Advisor == "" || slices.Contains(subject.Sources, f.Advisor))
}

// Stats are the figures of a period. A finding counts for each of its advisors, and once in every other list.
type Stats struct {
	Period
	Total        Figures   `json:"total"`
	Advisors     []Figures `json:"advisors"`
	Rules        []Figures `json:"rules"`
	Repositories []Figures `json:"repositories"`
	Developers   []Figures `json:"developers"`
	Days         []Figures `json:"days"`
	// Teams are namespaces. It is empty for a single machine.
	Teams []Figures `json:"teams,omitempty"`
}

// Figures are the sums for one advisor, rule, repository, developer, day or team.
type Figures struct {
	Name     string `json:"name,omitempty"`
	Raised   int64  `json:"raised"`
	Blockers int64  `json:"blockers"`
	// Open to Shadow partition Raised by the findings' latest state.
	Open      int64 `json:"open"`
	Delivered int64 `json:"delivered"`
	Fixed     int64 `json:"fixed"`
	Closed    int64 `json:"closed"`
	Declined  int64 `json:"declined"`
	Withdrawn int64 `json:"withdrawn"`
	Shadow    int64 `json:"shadow"`
	Useful    int64 `json:"useful"`
	NotUseful int64 `json:"notUseful"`
	SendBacks int64 `json:"sendBacks"`
	Refusals  int64 `json:"refusals"`

	// Checks and Verdicts are zero for an advisor or a rule.
	Checks   map[transcript.CheckOutcome]int64 `json:"checks"`
	Verdicts map[evidence.Verdict]int64        `json:"verdicts"`

	Reviews          int64 `json:"reviews"`
	ReviewedEvents   int64 `json:"reviewedEvents"`
	UnreviewedEvents int64 `json:"unreviewedEvents"`
	// UnreviewedShare is between 0 and 1. It is nil if there was nothing to review.
	UnreviewedShare *float64       `json:"unreviewedShare"`
	Spend           v1alpha1.Spend `json:"spend"`
	// CostPerFixed divides the cost by the advisors' fixed findings, since rules cost nothing. It is nil if either is zero.
	CostPerFixed *float64 `json:"costPerFixed"`
}

// CheckOutcomes and Verdicts are the keys of the maps in Figures.
var (
	CheckOutcomes = []transcript.CheckOutcome{transcript.CheckPassed, transcript.CheckFailed, transcript.CheckUnknown}
	Verdicts      = []evidence.Verdict{evidence.Verified, evidence.Contradicted, evidence.Unverified, evidence.Inconclusive}
)

// fixedByRules is the counter of the fixed findings that no advisor raised.
const fixedByRules = "fixedByRules"

// groups sums rows by name.
type groups map[string][]v1alpha1.OutcomeRow

func (g groups) add(name string, row v1alpha1.OutcomeRow) {
	g[name] = AddRow(g[name], v1alpha1.OutcomeRow{Counts: row.Counts, Spend: row.Spend})
}

func (g groups) listFigures() []Figures {
	list := []Figures{}
	for _, name := range slices.Sorted(maps.Keys(g)) {
		list = append(list, buildFigures(name, g[name][0]))
	}
	return list
}

// Aggregate sums the parts of reports that filter selects.
func Aggregate(reports []v1alpha1.OutcomeReport, filter Filter) Stats {
	total, advisors, rules, repositories, developers, days, teams := groups{}, groups{}, groups{}, groups{}, groups{}, groups{}, groups{}
	total.add("", v1alpha1.OutcomeRow{})
	for index := range reports {
		namespace, report := reports[index].Namespace, &reports[index].Spec
		if !filter.MatchesReport(report) {
			continue
		}
		for _, row := range report.Rows {
			if filter.Repository != "" && row.Repository != filter.Repository || filter.Advisor != "" && row.Advisor != filter.Advisor {
				continue
			}
			switch {
			case row.Rule != "":
				rules.add(row.Rule, row)
				row = v1alpha1.OutcomeRow{Repository: row.Repository, Counts: map[string]int64{fixedByRules: row.Counts[StatePrefix+string(advice.Fixed)]}}
			case row.Advisor != "":
				if advisors.add(row.Advisor, row); filter.Advisor == "" {
					continue // the repository's totals include it
				}
			}
			total.add("", row)
			repositories.add(row.Repository, row)
			developers.add(report.Owner, row)
			days.add(report.Day, row)
			if namespace != "" {
				teams.add(namespace, row)
			}
		}
	}
	return Stats{
		Period: filter.Period, Total: total.listFigures()[0], Advisors: advisors.listFigures(), Rules: rules.listFigures(),
		Repositories: repositories.listFigures(), Developers: developers.listFigures(), Days: days.listFigures(), Teams: teams.listFigures(),
	}
}

func buildFigures(name string, row v1alpha1.OutcomeRow) Figures {
	counts := row.Counts
	countState := func(state advice.State) int64 { return counts[StatePrefix+string(state)] }
	figures := Figures{
		Name: name, Raised: counts[Raised], Blockers: counts[Blockers],
		Open: countState(advice.Open), Delivered: countState(advice.Delivered), Fixed: countState(advice.Fixed), Closed: countState(advice.Closed),
		Declined: countState(advice.Declined), Withdrawn: countState(advice.Withdrawn), Shadow: countState(advice.Shadow),
		Useful: counts[RatingPrefix+string(advice.Useful)], NotUseful: counts[RatingPrefix+string(advice.NotUseful)],
		SendBacks: counts[SendBacks], Refusals: counts[Refusals], Checks: map[transcript.CheckOutcome]int64{}, Verdicts: map[evidence.Verdict]int64{},
		Reviews: counts[Reviews], ReviewedEvents: counts[ReviewedEvents], UnreviewedEvents: counts[UnreviewedEvents] + counts[PendingEvents], Spend: row.Spend,
	}
	for _, result := range CheckOutcomes {
		figures.Checks[result] = counts[CheckPrefix+string(result)]
	}
	for _, verdict := range Verdicts {
		figures.Verdicts[verdict] = counts[VerdictPrefix+string(verdict)]
	}
	figures.Spend.Cost = roundFraction(row.Spend.Cost)
	if eventCount := figures.ReviewedEvents + figures.UnreviewedEvents; eventCount > 0 {
		figures.UnreviewedShare = new(roundFraction(float64(figures.UnreviewedEvents) / float64(eventCount)))
	}
	if fixedCount := figures.Fixed - counts[fixedByRules]; fixedCount > 0 && row.Spend.Cost > 0 {
		figures.CostPerFixed = new(roundFraction(row.Spend.Cost / float64(fixedCount)))
	}
	return figures
}

// roundFraction removes the error that a sum of floats accumulates.
func roundFraction(value float64) float64 { return math.Round(value*1e9) / 1e9 }
