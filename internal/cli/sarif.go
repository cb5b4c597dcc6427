package cli

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"wardcouncil.io/ward/internal/advice"
	"wardcouncil.io/ward/internal/cli/replay"
)

const formatSARIF = "sarif"

// The part of SARIF 2.1.0 that Ward writes.
type (
	sarifLog struct {
		Schema  string     `json:"$schema"`
		Version string     `json:"version"`
		Runs    []sarifRun `json:"runs"`
	}
	sarifRun struct {
		Tool struct {
			Driver sarifDriver `json:"driver"`
		} `json:"tool"`
		Invocations []sarifInvocation `json:"invocations"`
		Results     []sarifResult     `json:"results"`
		Properties  map[string]string `json:"properties,omitempty"`
	}
	sarifDriver struct {
		Name    string      `json:"name"`
		Version string      `json:"version,omitempty"`
		Rules   []sarifRule `json:"rules"`
	}
	sarifRule struct {
		ID               string       `json:"id"`
		ShortDescription sarifMessage `json:"shortDescription"`
	}
	sarifInvocation struct {
		IsSuccessful  bool                `json:"executionSuccessful"`
		Notifications []sarifNotification `json:"toolExecutionNotifications,omitempty"`
	}
	sarifNotification struct {
		Level   string       `json:"level"`
		Message sarifMessage `json:"message"`
	}
	sarifResult struct {
		RuleID     string          `json:"ruleId"`
		Level      string          `json:"level"`
		Message    sarifMessage    `json:"message"`
		Locations  []sarifLocation `json:"locations,omitempty"`
		Properties map[string]any  `json:"properties,omitempty"`
	}
	sarifMessage struct {
		Text string `json:"text"`
	}
	sarifLocation struct {
		PhysicalLocation struct {
			ArtifactLocation struct {
				URI       string `json:"uri"`
				URIBaseID string `json:"uriBaseId"`
			} `json:"artifactLocation"`
			Region struct {
				StartLine int `json:"startLine"`
				EndLine   int `json:"endLine,omitempty"`
			} `json:"region"`
		} `json:"physicalLocation"`
	}
)

var sarifLevels = map[advice.Severity]string{advice.Blocker: "error", advice.Concern: "warning", advice.Nit: "note"}

func newSARIFLog(runs ...sarifRun) sarifLog {
	const schema = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
	return sarifLog{Schema: schema, Version: "2.1.0", Runs: append([]sarifRun{}, runs...)}
}

// newSARIFMessage breaks the syntax of an embedded link, so that a model's text stays text.
func newSARIFMessage(text string) sarifMessage {
	return sarifMessage{strings.ReplaceAll(text, "](", "] (")}
}

// newSARIFLocations returns nil for an empty path. An unknown line becomes the first.
func newSARIFLocations(path string, line, endLine int) []sarifLocation {
	if path == "" {
		return nil
	}
	var location sarifLocation
	physical := &location.PhysicalLocation
	physical.ArtifactLocation.URI, physical.ArtifactLocation.URIBaseID = (&url.URL{Path: path}).String(), "%SRCROOT%"
	if physical.Region.StartLine = max(1, line); endLine > physical.Region.StartLine {
		physical.Region.EndLine = endLine
	}
	return []sarifLocation{location}
}

// buildSARIFRun returns a result for each open finding, and a notification for all that was not reviewed.
func buildSARIFRun(version string, report replay.Report) sarifRun {
	run := sarifRun{Results: []sarifResult{}}
	run.Tool.Driver = sarifDriver{Name: "Ward", Version: version, Rules: []sarifRule{}}
	branch := cmp.Or(report.Branch, &replay.Branch{})
	for _, f := range report.Findings {
		if f.State != advice.Open {
			continue
		}
		result := sarifResult{
			RuleID: "advisor/" + f.Source, Level: sarifLevels[f.Severity], Message: newSARIFMessage(f.Note),
			Locations:  newSARIFLocations(f.File, f.Line, cmp.Or(f.Evidence, &advice.Evidence{}).EndLine),
			Properties: map[string]any{"id": f.ID, "severity": f.Severity, "sources": f.Sources},
		}
		if result.Locations == nil && len(branch.Files) > 0 { // code scanning rejects a result without a location
			first := branch.Files[max(0, slices.IndexFunc(branch.Files, func(file replay.ChangedFile) bool { return file.Line > 0 }))]
			result.Locations = newSARIFLocations(first.Path, first.Line, 0)
			result.Message.Text += "\n(This is about the branch as a whole, not about this line.)"
		}
		description := "A finding of the advisor " + f.Source
		if f.Kind != advice.KindAdvice {
			result.RuleID, description = "rule/"+f.Kind, "A finding of Ward's rule "+f.Kind
		}
		run.addResult(result, description)
	}
	for _, path := range branch.PolicyFiles {
		const description = "The branch changes a file that configures its review"
		run.addResult(sarifResult{RuleID: "rule/policy-change", Level: "warning", Message: newSARIFMessage(description + ": " + path), Locations: newSARIFLocations(path, 1, 0)}, description)
	}
	invocation := sarifInvocation{IsSuccessful: len(report.Unreviewed) == 0}
	for _, unreviewed := range report.Unreviewed {
		text := fmt.Sprintf("Unreviewed by %s: %s", cmp.Or(unreviewed.Advisor, "all"), unreviewed.Reason)
		invocation.Notifications = append(invocation.Notifications, sarifNotification{"error", newSARIFMessage(text)})
	}
	for _, list := range listBranchNotes(report) {
		invocation.Notifications = append(invocation.Notifications, sarifNotification{"warning", newSARIFMessage(list.label + ": " + strings.Join(list.items, ", "))})
	}
	run.Invocations = []sarifInvocation{invocation}
	return run
}

func (r *sarifRun) addResult(result sarifResult, ruleDescription string) {
	r.Results = append(r.Results, result)
	if rules := &r.Tool.Driver.Rules; !slices.ContainsFunc(*rules, func(rule sarifRule) bool { return rule.ID == result.RuleID }) {
		*rules = append(*rules, sarifRule{result.RuleID, sarifMessage{ruleDescription}})
	}
}
