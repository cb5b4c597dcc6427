//go:build e2e

package e2e

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// browser is a page in headless Chromium. Its commands are in shim/test/browser.ts, and take Playwright's selectors.
type browser struct {
	*testEnv
	commands  *json.Encoder
	responses *json.Decoder
}

// openBrowser opens url. The test fails on a page error or a Content Security Policy violation.
func (env *testEnv) openBrowser(url string) *browser {
	env.t.Helper()
	driver, err := filepath.Abs("../../shim/test/browser.ts")
	require.NoError(env.t, err)
	// The driver outlives the test's context, so that it can close Chromium when its input ends.
	cmd := env.newCommand(context.WithoutCancel(env.t.Context()), "node", driver, findProgram(env.t, "chromium"), strconv.FormatInt(testTimeout.Milliseconds(), 10))
	cmd.Stderr = os.Stderr
	input, err := cmd.StdinPipe()
	require.NoError(env.t, err)
	output, err := cmd.StdoutPipe()
	require.NoError(env.t, err)
	require.NoError(env.t, cmd.Start())
	b := &browser{testEnv: env, commands: json.NewEncoder(input), responses: json.NewDecoder(output)}
	env.t.Cleanup(func() {
		assert.NoError(env.t, input.Close())
		assert.NoError(env.t, cmd.Wait())
	})
	env.t.Cleanup(func() { assert.Empty(env.t, b.sendCommand("complaints")) })
	b.sendCommand("open", url)
	return b
}

func (b *browser) sendCommand(command ...string) string {
	b.t.Helper()
	require.NoError(b.t, b.commands.Encode(command))
	var answer struct{ Value, Error string }
	require.NoError(b.t, b.responses.Decode(&answer))
	if answer.Error != "" {
		b.t.Fatalf("%q: %s", command, answer.Error)
	}
	return answer.Value
}

// selectRole selects by an element's role and its whole name, as a screen reader would.
func selectRole(kind, name string) string { return fmt.Sprintf("role=%s[name=%q]", kind, name) }

// selectWithin selects within another element.
func selectWithin(outer, inner string) string { return outer + " >> " + inner }

func selectText(part string) string { return "text=" + part }

func (b *browser) click(kind, name string) {
	b.t.Helper()
	b.sendCommand("click", selectRole(kind, name))
}

func (b *browser) waitForElement(selector string) {
	b.t.Helper()
	b.sendCommand("see", selector)
}

// submitField types into a field, and presses Enter.
func (b *browser) submitField(selector, value string) {
	b.t.Helper()
	b.sendCommand("fill", selector, value)
	b.sendCommand("press", "Enter")
}

// waitForValue waits until a field shows a value.
func (b *browser) waitForValue(selector, expected string) {
	b.t.Helper()
	b.waitForElement(selector)
	b.waitForResult(expected, "value", selector)
}

// waitForResult repeats command until it returns expected.
func (b *browser) waitForResult(expected string, command ...string) {
	b.t.Helper()
	b.waitUntil(func(c *assert.CollectT) { assert.Equal(c, expected, b.sendCommand(command...)) })
}

// focusByTab presses Tab until a control that shows the label has the focus.
func (b *browser) focusByTab(label string) {
	b.t.Helper()
	const maxTabCount = 60
	b.waitForElement(selectRole("button", label))
	for range maxTabCount {
		b.sendCommand("press", "Tab")
		if b.sendCommand("evaluate", "document.activeElement.textContent") == label {
			return
		}
	}
	b.t.Fatalf("Tab did not move the focus to %q", label)
}

// postJSON posts body with the given Host and headers, and returns the response status and body.
func (env *testEnv) postJSON(url, host string, header http.Header, body string) string {
	env.t.Helper()
	request, err := http.NewRequestWithContext(env.t.Context(), http.MethodPost, url, strings.NewReader(body))
	require.NoError(env.t, err)
	header.Set("Content-Type", "application/json")
	request.Host, request.Header = host, header
	response, err := (&http.Client{Timeout: testTimeout}).Do(request)
	require.NoError(env.t, err)
	reply, err := io.ReadAll(response.Body)
	require.NoError(env.t, errors.Join(err, response.Body.Close()))
	return response.Status + " " + string(reply)
}

// saveScreenshots saves the page in both themes to the directory $WARD_SCREENSHOTS, if that is set.
func (b *browser) saveScreenshots(name string) {
	b.t.Helper()
	if dir := os.Getenv("WARD_SCREENSHOTS"); dir != "" {
		for _, theme := range []string{"dark", "light"} {
			b.sendCommand("theme", theme)
			b.sendCommand("screenshot", filepath.Join(dir, name+"-"+theme+".png"))
		}
	}
}

// waitForField waits until kubectl finds a value at a JSON path of an object.
func (env *testEnv) waitForField(object, path, expected string) {
	env.t.Helper()
	env.waitUntil(func(c *assert.CollectT) {
		actual, _ := env.tryCommand("", "kubectl", "get", object, "-o", "jsonpath={"+path+"}") // a failure shows in the output
		assert.Equal(c, expected, actual)
	})
}

// patchSpec changes an object's spec with kubectl.
func (env *testEnv) patchSpec(object, spec string) {
	env.t.Helper()
	env.runCommand("kubectl", "patch", object, "--type=merge", "-p", `{"spec":`+spec+`}`)
}
