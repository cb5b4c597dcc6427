//go:build e2e

package e2e

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	"wardcouncil.io/ward/test/scripted"
)

func TestReviewCommandReportsErrors(t *testing.T) {
	env := newTestEnv(t).withModel(scripted.Sequence(scripted.Fail(http.StatusUnauthorized, "bad key")))
	env.writeProjectFile("session.jsonl", `{"seq":1,"type":"user","text":"Say hello."}`+"\n")
	env.writeProjectFile("broken.jsonl", `{"seq":1,"type":"user","text":"Say hello."}`+"\n<html>\n")
	advisor := func(spec string) string {
		return env.buildMainModelManifest() + "---\n" + buildManifest("Advisor", "security", spec)
	}
	for expectedOutput, c := range map[string]struct {
		file, manifests string
		exit            int
	}{
		"Findings: 0. Advisors: 0.":                           {"session.jsonl", "", 0},
		"broken.jsonl: line 2":                                {"broken.jsonl", "", 2},
		"unreviewed: HTTP 401":                                {"session.jsonl", advisor("{model: main, instructions: Look.}"), 2},
		`Model "other" does not exist`:                        {"session.jsonl", advisor("{model: other, instructions: Look.}"), 2},
		"advisor security did not run: not in this workspace": {"session.jsonl", advisor("{model: main, instructions: Look., workspaces: [elsewhere]}"), 0},
	} {
		arguments := []string{"review", c.file}
		if c.manifests != "" {
			env.writeProjectFile("ward.yaml", c.manifests)
			arguments = append(arguments, "-f", "ward.yaml")
		}
		review := env.startProcess("ward", arguments...)
		assert.Equal(t, c.exit, review.waitForExit(), expectedOutput)
		assert.Contains(t, readAllFiles(t, review.outputDir), expectedOutput)
	}
}
