package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/duration"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/home"
	"wardcouncil.io/ward/internal/home/lock"
	"wardcouncil.io/ward/internal/hostapi"
	"wardcouncil.io/ward/internal/transcript"
)

// maxEndedSessions limits the ended sessions that `ward status` lists.
const maxEndedSessions = 5

type daemonStatus struct {
	Running bool     `json:"running"`
	PID     int      `json:"pid,omitempty"`
	Home    home.Dir `json:"home"`
	// Agents are the agents that are connected in the working directory.
	Agents   []string        `json:"agents"`
	Advisors []advisorStatus `json:"advisors"`
	Sessions []sessionStatus `json:"sessions"`
	// Cluster holds the results of checkCluster.
	Cluster []checkResult `json:"cluster,omitempty"`
	// Error is the error of listing the advisors.
	Error string `json:"fault,omitempty"`
}

type advisorStatus struct {
	Name    string `json:"name"`
	Ready   bool   `json:"ready"`
	Message string `json:"message"`
	// isOff is true for a healthy advisor that runs only in the Workspaces that enable it.
	isOff bool
}

type sessionStatus struct {
	Name         string                  `json:"name"`
	Dir          string                  `json:"dir"`
	Phase        string                  `json:"phase"`
	Verdict      string                  `json:"verdict"`
	Checks       []v1alpha1.CheckSummary `json:"checks,omitempty"`
	Findings     int32                   `json:"findings"`
	Unreviewed   int64                   `json:"unreviewed"`
	Pending      int64                   `json:"pending,omitempty"`
	Spend        v1alpha1.Spend          `json:"spend"`
	LastActivity time.Time               `json:"lastActivity"`
}

// statusOptions are the options of `ward status`.
type statusOptions struct {
	output outputFlag
}

func (o *statusOptions) AddFlags(flags *pflag.FlagSet) {
	o.output.addFlag(flags, formatJSON, formatYAML)
}

func newStatusCommand(app *app) *cobra.Command {
	return bindOptions(app, &statusOptions{}, &cobra.Command{
		Use:     "status",
		Short:   "Show whether Ward runs, its advisors and the latest sessions",
		Long:    "Show whether Ward runs, its advisors and the latest sessions. The exit code is 1 if it does not run.",
		Example: "  ward status\n  ward status -o json",
		Args:    cobra.NoArgs,
	})
}

func (o *statusOptions) run(ctx context.Context, app *app, _ []string) error {
	s, err := collectStatus(ctx, app)
	switch {
	case err != nil:
	case o.output.isStructured():
		err = app.printData(o.output.format, s)
	default:
		err = printStatus(app, s)
	}
	if err == nil && !s.Running {
		return &ExitError{Code: 1}
	}
	return err
}

func collectStatus(ctx context.Context, app *app) (s daemonStatus, err error) {
	s = daemonStatus{Agents: []string{}, Advisors: []advisorStatus{}, Sessions: []sessionStatus{}}
	for _, agentCheck := range checkAgents() {
		if agentCheck.Result == resultOK {
			s.Agents = append(s.Agents, strings.TrimPrefix(agentCheck.Name, "shim/"))
		}
	}
	if s.Home, err = home.Find(); err != nil {
		return s, err
	}
	if s.PID, err = lock.FindDaemonPID(s.Home); err != nil || s.PID == 0 {
		return s, err
	}
	s.Running = true
	sessions, err := listSessionDetails(ctx, s.Home)
	if err != nil {
		return s, fmt.Errorf("process %d does not respond (see `ward doctor`): %w", s.PID, err)
	}
	s.Cluster = checkCluster(ctx, s.Home, sessions)
	ended := 0
	for _, details := range sessions {
		if details.Phase == v1alpha1.PhaseEnded {
			if ended++; ended > maxEndedSessions {
				continue
			}
		}
		s.Sessions = append(s.Sessions, buildSessionStatus(details))
	}
	advisors, err := app.listObjects(ctx, getHomeNamespace(), "advisor")
	if err != nil {
		s.Error = err.Error() // a host keeps running while its cluster is unavailable
	}
	for _, advisor := range advisors {
		ready := advisor.getReadyCondition()
		s.Advisors = append(s.Advisors, advisorStatus{
			Name: advisor.Metadata.Name, Ready: ready.Status == metav1.ConditionTrue, Message: ready.Message,
			isOff: advisor.Spec.Activation == v1alpha1.ActivationManual && ready.Reason == "Available",
		})
	}
	return s, nil
}

// listSessionDetails returns the summaries of the host's sessions, the most recently active first.
func listSessionDetails(ctx context.Context, dir home.Dir) (sessions []hostapi.SessionDetails, err error) {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	err = hostapi.NewClient(dir).Call(ctx, hostapi.RouteSessions, nil, &sessions)
	return sessions, err
}

func buildSessionStatus(details hostapi.SessionDetails) sessionStatus {
	s := sessionStatus{
		Name: details.Name, Dir: details.Dir, Phase: details.Phase, Verdict: cmp.Or(string(details.Verdict), "none"),
		Checks: details.Checks, Findings: details.Counts.Raised, Spend: details.Spend, LastActivity: details.LastActivity,
	}
	for _, unreviewed := range details.ListUnreviewedRanges() {
		s.Unreviewed += unreviewed.EndSeq - unreviewed.AfterSeq
	}
	for _, advisor := range details.Advisors {
		s.Pending += countPendingEvents(advisor)
	}
	return s
}

// countPendingEvents returns the events that wait for a working advisor. A failing advisor's are listed as unreviewed.
func countPendingEvents(advisor v1alpha1.AdvisorProgress) int64 {
	if advisor.Message != "" {
		return 0
	}
	return advisor.Backlog
}

func (s sessionStatus) formatUnreviewed() string {
	if s.Pending > 0 {
		return fmt.Sprintf("%d (%d pending)", s.Unreviewed, s.Pending)
	}
	return fmt.Sprint(s.Unreviewed)
}

func printStatus(app *app, s daemonStatus) error {
	if s.Running {
		app.printf("Ward is %s (process %d, in %s).\n", app.colorize(green, "running"), s.PID, s.Home)
	} else {
		app.printf("Ward is %s. Start it with `ward restart`, or `ward init` the first time.\n", app.colorize(red, "not running"))
	}
	app.printf("Agents: %s\n", cmp.Or(strings.Join(s.Agents, ", "), "none. Connect one with `ward init`."))
	if !s.Running {
		return nil
	}
	for _, c := range s.Cluster {
		app.printf("Cluster: %s\n", app.colorize(resultColors[c.Result], sanitizeLine(c.Detail)))
	}
	advisors := [][]string{{"ADVISOR", "READY", "STATUS"}}
	offCount := 0
	for _, advisor := range s.Advisors {
		if advisor.isOff {
			offCount++
			continue
		}
		advisors = append(advisors, []string{advisor.Name, fmt.Sprint(advisor.Ready), advisor.Message})
	}
	if offCount > 0 {
		advisors = append(advisors, []string{fmt.Sprintf("(%d more)", offCount), "true", "off, except in Workspaces that enable them: see `ward get advisors`"})
	}
	sessions := [][]string{{"SESSION", "PHASE", "VERDICT", "CHECKS", "FINDINGS", "UNREVIEWED", "TOKENS", "ACTIVE", "DIRECTORY"}}
	for _, session := range s.Sessions {
		sessions = append(sessions, []string{
			session.Name, session.Phase, session.Verdict, formatCheckOutcomes(session.Checks), fmt.Sprint(session.Findings), session.formatUnreviewed(),
			fmt.Sprint(session.Spend.Tokens()), duration.HumanDuration(time.Since(session.LastActivity)) + " ago", session.Dir,
		})
	}
	return errors.Join(
		printSection(app, advisors, cmp.Or(s.Error, "No advisors, so only rules and restore points are active. See `ward presets`.")),
		printSection(app, sessions, "No sessions yet."),
	)
}

// formatCheckOutcomes counts the checks that passed, and names the others, as in "2 passed, lint failed".
func formatCheckOutcomes(checks []v1alpha1.CheckSummary) string {
	var parts []string
	for _, summary := range checks {
		if summary.Outcome != string(transcript.CheckPassed) {
			parts = append(parts, summary.Name+" "+summary.Outcome)
		}
	}
	if passedCount := len(checks) - len(parts); passedCount > 0 {
		parts = slices.Insert(parts, 0, fmt.Sprintf("%d passed", passedCount))
	}
	return cmp.Or(strings.Join(parts, ", "), "-")
}

// printSection prints rows as a table, or emptyMessage if rows has only the header.
func printSection(app *app, rows [][]string, emptyMessage string) error {
	app.printf("\n")
	if len(rows) == 1 {
		app.printf("%s\n", sanitizeLine(emptyMessage))
		return nil
	}
	return app.printTable(rows)
}
