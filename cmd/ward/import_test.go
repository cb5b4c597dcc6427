package main

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestImportOverwritesNothing(t *testing.T) {
	f := newFixture(t)
	settings, lessons := f.home.Path("settings.yaml"), f.home.Path("pending-memory.json")
	require.NoError(t, os.WriteFile(settings, []byte(`dsh-omp-advisor:
  reviewTrigger: step
  advisors: [{name: paused, provider: p, model: m, enabled: false}, {name: mine, provider: p, model: m, maxTurns: 2}]`), 0o600))
	require.NoError(t, os.WriteFile(lessons, []byte(`[{"text": "Run make first."}]`), 0o600))
	line := "import --apply " + settings + " " + lessons
	assert.Contains(t, f.runWard(1, line), "not running")

	f.runWard(0, "up -d")
	f.runWard(0, "apply -f -", buildManifest("Council", "default", "{maxAdvisors: 7}"), buildManifest("Advisor", "mine", "{maxTurns: 9}"))
	first := f.runWard(0, line)
	assert.Contains(t, first, "advisor/mine kept")
	assert.Contains(t, f.runWard(0, "get advisor mine -o yaml"), "maxTurns: 9")
	assert.Regexp(t, "(?s)maxAdvisors: 7.*trigger: step", f.runWard(0, "get council default -o yaml"))

	lesson := regexp.MustCompile(`lesson/\S+`).FindString(first)
	edit := func(object, from, to string) {
		f.runWard(0, "apply -f -", strings.Replace(f.runWard(0, "get "+object+" -o yaml"), from, to, 1))
	}
	edit(lesson, "decision: pending", "decision: discarded")
	edit("council/default", "trigger: step", "trigger: turn")
	assert.Equal(t, 5, strings.Count(f.runWard(0, line), " kept"))
	assert.Contains(t, f.runWard(0, "get "+lesson+" -o yaml"), "decision: discarded")
	assert.Contains(t, f.runWard(0, "get council default -o yaml"), "trigger: turn")

	edit("council/default", "\n  enabled: true", "\n  enabled: false")
	assert.Contains(t, f.runWard(0, "add security-auditor"), "The Council is disabled")
}
