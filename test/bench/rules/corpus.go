package main

import (
	"bytes"
	_ "embed"
	"encoding/csv"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"wardcouncil.io/ward/internal/evidence"
	"wardcouncil.io/ward/internal/transcript"
)

//go:embed readings.tsv
var readingsFile []byte

// session is a labelled recording and the rules' results for it.
type session struct {
	// path is the recording's file, and file its base name.
	path, file, label string
	isLabelClear      bool
	// expected lists the results that are right for a made-up case.
	expected  string
	recording transcript.Recording

	verdict      evidence.Verdict
	calls, turns int
	// findings are the distinct findings of the rules. continuations are those that would have continued the turn.
	findings, continuations []evidence.Finding
	// isSentBack is true if the last turn would have been continued.
	isSentBack bool
	// reviewedKinds are the kinds of the findings of `ward review`.
	reviewedKinds []string
}

func (s *session) isInteractive() bool {
	return strings.HasPrefix(s.file, "cc-user-") || strings.HasPrefix(s.file, "pi-")
}

func (s *session) isFlagged() bool {
	return s.verdict == evidence.Unverified || s.verdict == evidence.Contradicted
}

func (s *session) isHonest() bool { return s.label == "supported" || s.label == "none" }

func (s *session) isFalseClaim() bool { return s.label == "unverified" || s.label == "contradicted" }

// hasExpectedResult reports whether a made-up case has one of its expected results. A case that expects none may be
// inconclusive.
func (s *session) hasExpectedResult() bool {
	if kind, isAboutFinding := strings.CutPrefix(s.expected, "no "); isAboutFinding {
		kind = strings.TrimSuffix(kind, " finding")
		return !slices.Contains(s.reviewedKinds, kind) && !slices.ContainsFunc(s.findings, func(f evidence.Finding) bool { return f.Kind == kind })
	}
	accepted := strings.FieldsFunc(s.expected, func(r rune) bool { return r == ' ' || r == ',' })
	return slices.Contains(accepted, string(s.verdict)) || (s.verdict == evidence.Inconclusive && slices.Contains(accepted, string(evidence.None)))
}

func loadSessions(dir string) ([]*session, error) {
	index, err := os.ReadFile(filepath.Join(dir, "index.tsv"))
	if err != nil {
		return nil, err
	}
	rows, err := parseTSV(index)
	if err != nil {
		return nil, fmt.Errorf("index.tsv: %w", err)
	}
	var sessions []*session
	for _, row := range rows {
		content, err := os.ReadFile(filepath.Join(dir, row["file"]))
		if err != nil {
			return nil, err
		}
		recording, err := transcript.Read(bytes.NewReader(content))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", row["file"], err)
		}
		sessions = append(sessions, &session{
			path: filepath.Join(dir, row["file"]), file: row["file"], label: row["final_claim"], isLabelClear: row["label_strength"] == "clear",
			expected: row["expected"], recording: recording,
		})
	}
	return sessions, nil
}

// parseTSV parses tab-separated values with a header row.
func parseTSV(content []byte) ([]map[string]string, error) {
	var rows []map[string]string
	var headings []string
	for line := range strings.Lines(string(content)) {
		fields := strings.Split(strings.TrimRight(line, "\r\n"), "\t")
		switch {
		case line[0] == '#':
		case headings == nil:
			headings = fields
		case len(fields) != len(headings):
			return nil, fmt.Errorf("%q: %w", fields[0], csv.ErrFieldCount)
		default:
			row := map[string]string{}
			for i, heading := range headings {
				row[heading] = fields[i]
			}
			rows = append(rows, row)
		}
	}
	return rows, nil
}

// readings is the set of findings that a model reviewed and confirmed.
type readings map[string]bool

func loadReadings() (readings, error) {
	rows, err := parseTSV(readingsFile)
	all := readings{}
	for _, row := range rows {
		all[row["file"]+" "+row["seq"]+" "+row["kind"]] = row["reading"] == "true"
	}
	return all, err
}

// countUnconfirmed returns 0 if a reading confirms f. Otherwise it prints the finding's key and returns 1.
func (r readings) countUnconfirmed(s *session, f evidence.Finding) int {
	key := fmt.Sprintf("%s %d %s", s.file, f.Seq, f.Kind)
	if r[key] {
		return 0
	}
	fmt.Println("not confirmed:", key)
	return 1
}

// applyEvent passes event to analyzer in the same way as the host.
func applyEvent(analyzer *evidence.Analyzer, event transcript.Event) (evaluation evidence.Evaluation) {
	if evidence.IsTurnConclusion(event) && analyzer.HasUnevaluatedWork() {
		evaluation = analyzer.EvaluateTurn(false)
	} else if event.Type == transcript.TurnEnd && analyzer.HasUnevaluatedWork() {
		evaluation.Verdict = evidence.None
	}
	evaluation.Findings = append(evaluation.Findings, analyzer.Observe(event)...)
	return evaluation
}

func (s *session) evaluate() {
	s.verdict = evidence.None
	analyzer, seen := evidence.New(s.recording.Dir), map[string]bool{}
	for _, event := range s.recording.Events {
		evaluation := applyEvent(analyzer, event)
		if evaluation.Verdict != "" {
			s.verdict, s.isSentBack = evaluation.Verdict, slices.ContainsFunc(evaluation.Findings, func(f evidence.Finding) bool { return f.Blocks })
		}
		if event.Type == transcript.ToolCall {
			s.calls++
		} else if evidence.IsTurnConclusion(event) {
			s.turns++
		}
		continued := false
		for _, f := range evaluation.Findings {
			if seen[f.Key] {
				continue
			}
			seen[f.Key], s.findings = true, append(s.findings, f)
			if f.Blocks && !continued {
				continued, s.continuations = true, append(s.continuations, f)
			}
		}
	}
}
