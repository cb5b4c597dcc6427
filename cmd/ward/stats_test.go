package main

import (
	"encoding/json"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wardcouncil.io/ward/internal/outcome"
)

func TestStatsNeedNoRunningWard(t *testing.T) {
	f := newFixture(t)
	assert.Contains(t, f.runWard(0, "stats"), "No outcomes in this period.")
	assert.Equal(t, "[]\n", f.runWard(0, "findings --all -o json"))
	require.NoError(t, os.CopyFS(string(f.home), os.DirFS("../../test/formats/testdata/outcome-home")))

	const period = " --since 2027-01-01 --until 2027-01-31"
	assert.Regexp(t, `(?s)security +1 +1 +0 +0 +1/1 +1 +0% +0 +0.25 +0.25\n.*example.com/acme/shop .* 1/0/0 .*Total: 1 raised, 1 fixed`, f.runWard(0, "stats"+period))
	var stats outcome.Stats
	require.NoError(t, json.Unmarshal([]byte(f.runWard(0, "stats -o json"+period)), &stats))
	assert.Equal(t, "2027-01-09", stats.Days[0].Name)
	assert.Contains(t, f.runWard(0, "stats --since 2027-01-01 --until 2027-01-08"), "No outcomes")
	assert.Regexp(t, `dsh-3fa85f6457/f1 .* security +blocker +fixed +useful`, f.runWard(0, "findings --all"+period))
	assert.Regexp(t, `send-back +continued +security +blocker`, f.runWard(0, "audit"+period))
	assert.Regexp(t, `p1 +/srv/shop .*ten rows`, f.runWard(0, "findings declined"))

	for line, expected := range map[string]string{
		"stats --since soon": "neither a date", "stats --since=-1d": "neither a date", "stats --since 1d --until 3d": "is after", "stats --by model": "unknown value",
		"stats -n payments": "joined no cluster", "findings --since 1d": "need --all", "findings rate great f1": "unknown rating", "findings decline f1 --project": "needs a --reason",
	} {
		assert.Contains(t, f.runWard(2, line), expected)
	}
}
