package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/test/scripted"
)

var presets = []string{"security-auditor", "code-review-gatekeeper", "python-service-architect"}

// result is the measurement of one session.
type result struct {
	ward, baseline usage
	coverage       coverage
	unreviewed     int64
}

type options struct {
	// baselines is the directory of the metered model and the baseline, and ward the path of the binary.
	baselines, ward string
	printsMissing   bool
}

func measureScenario(ctx context.Context, options options, s scenario, sessions []string) ([]result, error) {
	meter, err := startMeter(ctx, options.baselines)
	if err != nil {
		return nil, err
	}
	defer meter.stop()
	model := httptest.NewServer(scripted.Handler(meter.newScript(ctx, s.readsFiles)))
	defer model.Close()
	dir, err := os.MkdirTemp("", "ward-cost")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	source := strings.Repeat("total = total + price(item) * quantity(item)\n", 90)
	for name, text := range map[string]string{"ward.yaml": buildManifests(s, model.URL), "a.py": source, "b.py": strings.ToUpper(source)} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			return nil, err
		}
	}

	results := make([]result, len(sessions))
	for i, session := range sessions {
		var report struct{ Advisors []v1alpha1.AdvisorProgress }
		r := &results[i]
		err := errors.Join(
			runJSON(ctx, &report, options.ward, "review", session, "-f", filepath.Join(dir, "ward.yaml"), "-C", dir, "-o", "json"),
			runJSON(ctx, &r.baseline, "python3", filepath.Join(options.baselines, "review_cost.py"), "--trigger", s.trigger, "--advisors", strconv.Itoa(s.advisors), session),
			meter.readUsage(ctx, &r.ward),
		)
		if err != nil {
			return nil, err
		}
		r.coverage, err = measureCoverage(session, meter.takePromptLines(), func(path, line string) {
			if options.printsMissing {
				fmt.Fprintf(os.Stderr, "%s: %s: %.120s\n", filepath.Base(session), path, line)
			}
		})
		if err != nil {
			return nil, err
		}
		if len(report.Advisors) != s.advisors || r.ward.Calls == 0 {
			return nil, fmt.Errorf("%s: %d advisors made %d calls", session, len(report.Advisors), r.ward.Calls)
		}
		for _, advisor := range report.Advisors {
			r.unreviewed += advisor.Unreviewed + advisor.Backlog
		}
	}
	return results, nil
}

func buildManifests(s scenario, url string) string {
	const object = "---\napiVersion: wardcouncil.io/v1alpha1\nkind: %s\nmetadata: {name: %s}\nspec: {%s}\n"
	text := fmt.Sprintf(object, "Model", "metered", fmt.Sprintf("provider: openai, model: scripted, baseURL: %q", url+"/v1"))
	text += fmt.Sprintf(object, "Council", "default", "defaultModel: metered, review: {trigger: "+s.trigger+"}")
	for _, preset := range presets[:s.advisors] {
		text += fmt.Sprintf(object, "Advisor", preset, "preset: "+preset)
	}
	return text
}

// runJSON decodes what a command prints. `ward review` prints its report and exits with 1 if it holds a blocker.
func runJSON(ctx context.Context, into any, name string, args ...string) error {
	var stderr strings.Builder
	command := exec.CommandContext(ctx, name, args...)
	command.Stderr = &stderr
	output, runErr := command.Output()
	if err := json.Unmarshal(output, into); err != nil {
		return fmt.Errorf("%s: %w: %s", command, errors.Join(runErr, err), &stderr)
	}
	return nil
}
