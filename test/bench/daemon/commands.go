package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"wardcouncil.io/ward/internal/hostapi"
	"wardcouncil.io/ward/internal/ui"
	"wardcouncil.io/ward/test/bench/harness"
	"wardcouncil.io/ward/test/scripted"
)

const (
	commandRounds, largeScale = 3, 10
	smallLessons              = 100
)

// commands are all CLI commands except the long-running ones and `service`, which changes the machine.
// One round runs them in this order and restores the initial state.
var commands = []string{
	"version", "--help", "presets", "skills", "allow", "setup claude", "setup codex", "doctor", "status", "logs",
	"get", "get sessions", "apply -f MANIFESTS", "add security-auditor --name extra", "delete advisor extra", "import SETTINGS",
	"findings", "pause", "resume", "review-now", "lessons list", "lessons search -C FOLDER discount", "ui --pair",
	"snapshot -C FOLDER", "points -C FOLDER", "diff POINT -C FOLDER", "restore POINT -C FOLDER",
	"review RECORDING",
}

type timing struct {
	name    string
	elapsed time.Duration
}

// timeCommands times each command and each web UI call, in the directory of the agent's session.
func timeCommands(env *benchEnv, a *agent, scale int) (timings []timing) {
	env.setScript(func(request scripted.Request) scripted.Reply {
		if request.HasTool("echo") { // the test of a model that `ward doctor` makes
			return scripted.Use("echo", `{"word":"ready"}`)
		}
		return replyWithNoFindings(request)
	})
	inputs := createInputs(env, a, scale)
	times := map[string]harness.Timings{}
	for range commandRounds {
		for _, line := range commands {
			_, elapsed := env.Run(a.session.Dir, "", env.Ward, strings.Fields(inputs.Replace(line))...)
			times[line] = append(times[line], elapsed)
		}
	}
	for _, line := range commands {
		timings = append(timings, timing{"ward " + line, times[line].Median()})
	}
	return append(timings, timeUICalls(env, a)...)
}

func createInputs(env *benchEnv, a *agent, scale int) *strings.Replacer {
	write := func(path, content string) string {
		env.RecordError(os.MkdirAll(filepath.Dir(path), 0o700))
		env.RecordError(os.WriteFile(path, []byte(content), 0o600))
		return path
	}
	checkoutDir := env.createCheckout(fmt.Sprint("commands", scale), scale*smallFiles)
	point, _ := env.Run(checkoutDir, "", env.Ward, "snapshot")
	for file := range 10 * scale {
		write(filepath.Join(checkoutDir, harness.GetFilePath(file)), harness.GenerateSource(-file, fileSize))
	}
	var lessons strings.Builder
	for i := range scale * smallLessons {
		fmt.Fprintf(&lessons, "## 2026-01-02T03:04:05.678Z [bench] tags: cart\nRound discount %d before the tax is added.\n\n", i)
	}
	for _, dir := range []string{checkoutDir, a.session.Dir} {
		write(filepath.Join(dir, ".ward", "lessons.md"), lessons.String())
	}
	return strings.NewReplacer(
		"FOLDER", checkoutDir, "POINT", point,
		"MANIFESTS", write(filepath.Join(env.Root, "manifests.yaml"), env.manifests),
		"SETTINGS", write(filepath.Join(env.Root, "settings.yaml"), "dsh-omp-advisor: {advisors: [{name: mine, provider: p, model: m}]}"),
		"RECORDING", write(filepath.Join(env.Root, "recording.jsonl"), generateRecording(scale*recordedEvents)),
	)
}

func timeUICalls(env *benchEnv, a *agent) (timings []timing) {
	details := a.getDetails()
	if len(details.Points) < 2 {
		env.RecordError(fmt.Errorf("%s has no restore points to compare", a.name))
		return nil
	}
	for _, page := range []struct {
		method string
		args   any
	}{
		{"watch", object{"follow": []string{a.name}}},
		{"catalog", object{}},
		{"steps", object{"session": a.name}},
		{"diff", object{"session": a.name, "from": details.Points[0].ID, "to": details.Points[len(details.Points)-1].ID}},
		{"lessons", object{"workspace": details.Spec.Workspace, "query": "discount"}},
		{"yaml", object{"kind": "Advisor", "name": presets[0]}},
		{"status", a.session.ID},
	} {
		args, err := json.Marshal(page.args)
		env.RecordError(err)
		times := harness.Repeat(commandRounds, func() time.Duration {
			var answer struct{ Failure *ui.Failure }
			start := time.Now()
			if env.callHost(hostapi.RouteUIOwner, ui.Call{Method: page.method, Args: args}, &answer); answer.Failure != nil {
				env.RecordError(fmt.Errorf("web UI call %s: %+v", page.method, *answer.Failure))
			}
			return time.Since(start)
		})
		timings = append(timings, timing{"page: " + page.method, times.Median()})
	}
	return timings
}
