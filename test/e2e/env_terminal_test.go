//go:build e2e

package e2e

import (
	"context"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/stretchr/testify/assert"
)

// pasteInterval exceeds the time within which an agent treats Enter as a part of pasted text.
const pasteInterval = 200 * time.Millisecond

// terminal is an interactive program in a tmux server of its own.
type terminal struct {
	env    *testEnv
	socket string
}

// startTerminal runs a program until the test ends.
func (env *testEnv) startTerminal(name string, args ...string) terminal {
	env.t.Helper()
	term := terminal{env, filepath.Join(env.home, name+".tmux")}
	term.runTmux(slices.Concat([]string{"new-session", "-d", "-x", "160", "-y", "120", findProgram(env.t, name)}, args)...)
	program := findProgram(env.t, "tmux")
	env.t.Cleanup(func() { _ = exec.CommandContext(context.Background(), program, "-S", term.socket, "kill-server").Run() }) // it may have exited
	return term
}

func (term terminal) runTmux(args ...string) string {
	term.env.t.Helper()
	return term.env.runCommand("tmux", append([]string{"-u", "-S", term.socket}, args...)...)
}

// waitForText waits until the screen matches pattern, and returns the screen.
func (term terminal) waitForText(pattern string) (screen string) {
	term.env.t.Helper()
	term.env.waitUntil(func(c *assert.CollectT) {
		screen, _ = term.env.tryCommand("", "tmux", "-u", "-S", term.socket, "capture-pane", "-p", "-J")
		assert.Regexp(c, pattern, screen)
	})
	return screen
}

// submit types text, waits until the program has drawn it, and presses Enter.
func (term terminal) submit(text string) {
	term.env.t.Helper()
	previousCount := strings.Count(term.waitForText(""), text)
	term.runTmux("send-keys", "-l", text)
	term.env.waitUntil(func(c *assert.CollectT) {
		screen, _ := term.env.tryCommand("", "tmux", "-u", "-S", term.socket, "capture-pane", "-p", "-J")
		assert.Greater(c, strings.Count(screen, text), previousCount, screen)
	})
	time.Sleep(pasteInterval)
	term.runTmux("send-keys", "Enter")
}
