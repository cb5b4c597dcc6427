package setup

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wardcouncil.io/ward/internal/hook"
)

func TestPortableHooksFindProgramAndNeverFail(t *testing.T) {
	userHome := t.TempDir()
	handlers := buildHandlers("claude", Portable, projectSource)
	runHandler := func(h handler) (string, error) {
		cmd := exec.CommandContext(t.Context(), "sh", "-c", h.Command)
		cmd.Env = []string{"PATH=/usr/bin:/bin", "HOME=" + userHome}
		output, err := cmd.CombinedOutput()
		return string(output), err
	}
	for _, h := range append(handlers[hook.PreToolUse], handlers[hook.Stop]...) {
		output, err := runHandler(h)
		require.NoError(t, err)
		assert.Empty(t, output)
	}
	program := filepath.Join(userHome, ".ward", "bin", hookName)
	require.NoError(t, os.MkdirAll(filepath.Dir(program), 0o700))
	require.NoError(t, os.WriteFile(program, []byte("#!/bin/sh\necho \"$@\"; exit 2\n"), 0o700))
	output, err := runHandler(handlers[hook.PreToolUse][0])
	require.NoError(t, err, "a crash must not deny the call")
	assert.Equal(t, "claude --from=project\n", output)
	_, err = runHandler(handlers[hook.Stop][1])
	require.EqualError(t, err, "exit status 2", "the exit code wakes the agent")
}

func TestInstallHooksReplacesHooksOfFirstRelease(t *testing.T) {
	program := filepath.Join(t.TempDir(), hookName)
	require.NoError(t, os.WriteFile(program, nil, 0o700))
	var events []string
	for event := range buildHandlers("codex", program, "") {
		events = append(events, `"`+event+`": [{"hooks": [{"type": "command", "command": "`+program+` codex", "timeout": 10}]}]`)
	}
	path := writeSettingsFile(t, `{"hooks": {`+strings.Join(events, ",")+`}}`)
	_, err := CheckHooks(path, "codex")
	require.ErrorIs(t, err, ErrHooksOutdated)
	_, err = InstallHooks(path, "codex", Portable)
	require.NoError(t, err)
	assert.NotContains(t, readFileText(t, path), program)
	assert.True(t, AreHooksCurrent(path, "codex", Portable))
}

func TestSetupKeepsOwnStatusLineAndCommand(t *testing.T) {
	for _, command := range []string{"~/line.sh", "ward-hook statusline | cut -c1-20"} {
		own := `{"statusLine": {"type": "command", "command": "` + command + `"}}`
		path := writeSettingsFile(t, own)
		_, err := InstallStatusLine(path, hookPath)
		require.ErrorIs(t, err, ErrOwnStatusLine)
		assert.False(t, HasStatusLine(path))
		skill := filepath.Join(filepath.Dir(path), commandFile)
		require.NoError(t, writeFileAndParents(skill, []byte("mine")))
		installClaudeHooks(t, path, hookPath)
		removeTestHooks(t, path)
		assert.Equal(t, own, readFileText(t, path))
		assert.Equal(t, "mine", readFileText(t, skill))
	}
}

func TestRemoveStatusLineRestoresOriginalBytes(t *testing.T) {
	path := writeSettingsFile(t, userSettings)
	for index, program := range []string{"/old/ward-hook", hookPath, hookPath} {
		changed, err := InstallStatusLine(path, program)
		require.NoError(t, err)
		assert.Equal(t, index < 2, changed)
	}
	assert.Equal(t, 1, strings.Count(readFileText(t, path), " statusline"))
	_, err := RemoveStatusLine(path)
	require.NoError(t, err)
	assert.Equal(t, userSettings, readFileText(t, path))
}
