package main

import (
	"fmt"
	"net/http"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wardcouncil.io/ward/test/scripted"
)

func TestDoctorStatusLogsAndCompletion(t *testing.T) {
	server := scripted.Start(t, func(request scripted.Request) scripted.Reply {
		return map[string]scripted.Reply{
			"able": scripted.Use("echo", `{"word":"ready"}`), "chatty": scripted.Say("ready"), "locked": scripted.Fail(http.StatusUnauthorized, "wrong key"),
		}[request.Model]
	})
	model := func(name, more string) string {
		return buildManifest("Model", name, fmt.Sprintf("{provider: openai, baseURL: %q, model: %s%s}", server.URL, name, more))
	}
	f := newFixture(t)
	assert.Regexp(t, "(?s)fault +ward .*`ward restart`.*no agent is connected", f.runWard(1, "doctor"))
	assert.Contains(t, f.runWard(1, "status -o json"), `"running": false`)
	assert.Contains(t, f.runWard(1, "logs"), "there is no log")

	f.runWard(0, "up -d")
	f.runWard(0, "apply -f -", model("able", ""), model("chatty", ""), model("locked", ""), model("keyless", ", apiKey: {env: UNSET_KEY}"))
	require.NoError(t, os.Mkdir(f.home.Path(".claude"), 0o700))
	require.NoError(t, os.WriteFile(f.home.Path(".claude", "settings.json"), []byte(`{"hooks":{"Stop":[{"hooks":[{"command":"/gone/ward-hook claude"}]}]}}`), 0o600))
	report := f.runWard(1, "doctor")
	for _, line := range []string{
		`ok +ward `, `ok +model/able `, `fault +model/chatty .*did not call the tool.*\n +fix: `, `fault +model/locked .*wrong key.*\n +fix: check the key`,
		`fault +model/keyless .*UNSET_KEY.*\n +fix: .*ward init --save-env NAME`, `fault +agent/claude .*/gone/ward-hook.*\n +fix: .*ward setup claude`,
	} {
		assert.Regexp(t, line, report)
	}
	assert.Contains(t, f.runWard(1, "doctor -o json"), `"name": "shim/claude"`)
	assert.NotContains(t, report, "council")
	assert.NotContains(t, report, "\x1b", "color is only for terminals")

	assert.Contains(t, f.runWard(0, "status"), "Ward is running")
	assert.Contains(t, f.runWard(0, "logs"), "Ward is ready")
	assert.Contains(t, f.runWard(0, "__complete get adv"), "advisors\n")
	assert.Contains(t, f.runWard(0, "__complete delete model able ch"), "chatty\nkeyless\n")
	assert.Contains(t, f.runWard(0, "__complete review -o m"), "markdown\n")
}
