package cli

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/cli/discovery"
	"wardcouncil.io/ward/internal/cli/replay"
	"wardcouncil.io/ward/internal/home"
	"wardcouncil.io/ward/internal/hostapi"
	"wardcouncil.io/ward/internal/paths"
	"wardcouncil.io/ward/internal/transcript"
)

// auditReport is the output of `ward review --all -o json`.
type auditReport struct {
	Summary  auditSummary     `json:"summary"`
	Sessions []auditedSession `json:"sessions"`
}

type auditSummary struct {
	SessionCount int `json:"sessions"`
	BlockerCount int `json:"blockers"`
	FindingCount int `json:"findings"`
	// UnreviewedCount counts the sessions that have unreviewed work, or could not be read.
	UnreviewedCount int `json:"unreviewed"`
	// VerdictCounts counts the sessions by the verdict on their last claim, and KindCounts the findings by kind.
	VerdictCounts map[string]int `json:"verdicts"`
	KindCounts    map[string]int `json:"kinds"`
	Spend         v1alpha1.Spend `json:"spend"`
}

type auditedSession struct {
	// Session is a name or a file that `ward review` takes.
	Session   string `json:"session"`
	Agent     string `json:"agent,omitempty"`
	Directory string `json:"directory,omitempty"`
	replay.Report
}

// auditSessions reviews Ward's retained sessions, and those in the agents' own files that Ward has not retained.
func (o *reviewOptions) auditSessions(ctx context.Context, app *app, run replay.Options) (reports []replay.Report, err error) {
	wardHome, err := home.Find()
	if err != nil {
		return nil, err
	}
	names, err := listSessionNames(wardHome)
	if err != nil {
		return nil, err
	}
	files, err := discovery.ListSessionFiles()
	if err != nil {
		return nil, err
	}
	audit := auditReport{Sessions: []auditedSession{}, Summary: auditSummary{VerdictCounts: map[string]int{}, KindCounts: map[string]int{}}}
	scopeDir, visitedCount := run.Dir, 0
	review := func(subject string, recording transcript.Recording, err error) {
		isInScope := o.directory == "" || paths.Contains(scopeDir, paths.ResolveSymlinks(recording.Dir))
		if err == nil && (!isInScope || len(recording.Events) == 0) || ctx.Err() != nil {
			return
		}
		session := auditedSession{Session: subject, Agent: recording.Format, Directory: recording.Dir}
		if run.Recording, run.Dir = recording, ""; err == nil {
			session.Report, err = replaySession(ctx, app, run, fmt.Sprintf("Session %d of %d. ", visitedCount, len(names)+len(files)))
		}
		if err != nil { // one damaged session must not hide the others
			session.Report = replay.BuildReport(hostapi.SessionDetails{}, nil)
			session.Unreviewed = []hostapi.UnreviewedRange{{Reason: err.Error()}}
		}
		audit.addSession(session)
		reports = append(reports, session.Report)
	}
	var retainedIDs []string
	for _, name := range names {
		visitedCount++
		recording, id, err := readJournal(ctx, app, wardHome, name)
		if review(name, recording, err); len(recording.Events) > 0 {
			retainedIDs = append(retainedIDs, id)
		}
	}
	for _, file := range files {
		visitedCount++
		info, err := os.Stat(file.Path)
		if err == nil && info.Size() > 0 && !slices.ContainsFunc(retainedIDs, func(id string) bool { return isFileOfSession(file.Path, id) }) {
			recording, err := readRecording(app, file.Path)
			review(file.Path, recording, err)
		}
	}
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	return reports, audit.print(app, o.output.format)
}

// isFileOfSession reports whether an agent's file at path is named for the session id, or is in a directory that is.
func isFileOfSession(path, id string) bool {
	stem, _, _ := strings.Cut(filepath.Base(path), ".")
	return stem == id || strings.HasSuffix(stem, "-"+id) || strings.HasSuffix(stem, "_"+id) || filepath.Base(filepath.Dir(path)) == id
}

func (r *auditReport) addSession(session auditedSession) {
	r.Sessions = append(r.Sessions, session)
	summary := &r.Summary
	summary.SessionCount++
	summary.BlockerCount += len(session.ListOpenBlockers())
	summary.FindingCount += len(session.Findings)
	summary.UnreviewedCount += min(1, len(session.Unreviewed))
	summary.Spend = summary.Spend.Plus(session.Spend)
	if session.Verdict != "" {
		summary.VerdictCounts[session.Verdict]++
	}
	for _, finding := range session.Findings {
		summary.KindCounts[finding.Kind]++
	}
}

func (r *auditReport) print(app *app, format string) error {
	switch format {
	case formatJSON:
		return app.printData(format, r)
	case formatSARIF:
		log := newSARIFLog()
		for _, session := range r.Sessions {
			run := buildSARIFRun(app.version, session.Report)
			run.Properties = map[string]string{"session": session.Session, "directory": session.Directory}
			log.Runs = append(log.Runs, run)
		}
		return app.printData(formatJSON, log)
	}
	// The details are those of the sessions that need attention, and only their open blockers and unreviewed work.
	notable := slices.DeleteFunc(slices.Clone(r.Sessions), func(s auditedSession) bool { return len(s.Findings)+len(s.Unreviewed) == 0 })
	slices.SortStableFunc(notable, func(a, b auditedSession) int { return len(b.ListOpenBlockers()) - len(a.ListOpenBlockers()) })
	if format == formatMarkdown {
		app.printf("## Ward review\n\n%s\n", r.Summary.format())
		for _, session := range notable {
			app.printf("\n### %s\n\nIn %s. Findings: %d.\n", formatCodeSpan(session.Session), formatCodeSpan(cmp.Or(session.Directory, "?")), len(session.Findings))
			printMarkdownFindings(app, replay.Report{Findings: session.ListOpenBlockers(), Unreviewed: session.Unreviewed})
		}
		return nil
	}
	rows := [][]string{{"BLOCKERS", "FINDINGS", "UNREVIEWED", "VERDICT", "DIRECTORY", "SESSION"}}
	for _, session := range notable {
		if blockers := session.ListOpenBlockers(); len(blockers)+len(session.Unreviewed) > 0 {
			app.printf("Session %s\n\n", sanitizeLine(session.Session))
			printFindings(app, replay.Report{Findings: blockers, Unreviewed: session.Unreviewed})
		}
		rows = append(rows, []string{
			strconv.Itoa(len(session.ListOpenBlockers())), strconv.Itoa(len(session.Findings)), strconv.Itoa(len(session.Unreviewed)), session.Verdict, session.Directory, session.Session,
		})
	}
	if len(notable) > 0 {
		if err := app.printTable(rows); err != nil {
			return err
		}
		app.printf("\n")
	}
	app.printf("%s\n", r.Summary.format())
	return nil
}

func (s auditSummary) format() string {
	text := fmt.Sprintf("Sessions: %d. Unresolved blockers: %d. Findings: %d. Sessions with unreviewed work: %d.", s.SessionCount, s.BlockerCount, s.FindingCount, s.UnreviewedCount)
	text += formatCounts("Last claims of success", s.VerdictCounts) + formatCounts("Findings by kind", s.KindCounts)
	if s.Spend.Calls > 0 {
		text += fmt.Sprintf("\nModel calls: %d, with %d tokens (%d cached).", s.Spend.Calls, s.Spend.Tokens(), s.Spend.CachedTokens)
	}
	return text
}

// formatCounts returns a line of counts by name, or "" if there are none.
func formatCounts(label string, counts map[string]int) string {
	var items []string
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		items = append(items, fmt.Sprintf("%d %s", counts[name], name))
	}
	if len(items) == 0 {
		return ""
	}
	return fmt.Sprintf("\n%s: %s.", label, strings.Join(items, ", "))
}
