package main

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestAddPreservesTheFieldsOfAnExistingAdvisor(t *testing.T) {
	f := newFixture(t)
	f.runWard(0, "up -d")
	f.runWard(0, "apply -f -", buildManifest("Model", "main", "{provider: agent}"), buildManifest("Advisor", "technical-writer", "{preset: technical-writer, maxTurns: 7}"))
	assert.Equal(t, "advisor/technical-writer updated\n", f.runWard(0, "add technical-writer --model main"))
	assert.Equal(t, "advisor/technical-writer unchanged\n", f.runWard(0, "add technical-writer"))
	assert.Regexp(t, "(?s)maxTurns: 7.*model: main", f.runWard(0, "get advisor technical-writer -o yaml"))

	f.runWard(0, "add security-auditor --here")
	f.runWard(0, "add technical-writer --here")
	assert.Regexp(t, `enable:\s+- security-auditor\s+- technical-writer`, f.runWard(0, "get workspaces -o yaml"))
	assert.Contains(t, f.runWard(0, "get advisor security-auditor -o yaml"), "activation: manual")
	assert.EventuallyWithT(t, func(c *assert.CollectT) {
		assert.Regexp(c, `technical-writer .*\n\(1 more\) +true +off`, f.runWard(0, "status"))
	}, time.Minute, 100*time.Millisecond)
}
