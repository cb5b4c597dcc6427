package setup

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	hookPath     = "/opt/my tools/ward-hook"
	userSettings = "{\n    \"z\": 12345678901234567890,\n    \"hooks\": {\n        \"Stop\": [{\"hooks\": [{\"type\": \"command\", \"command\": \"say ward-hook <done>\"}]}]\n    },\n    \"a\": \"é\"\n}\n"
	testFileMode = os.FileMode(0o640)
)

func writeSettingsFile(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "settings.json")
	require.NoError(t, os.WriteFile(path, []byte(text), testFileMode))
	return path
}

func readFileText(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(data)
}

func installClaudeHooks(t *testing.T, path, program string) bool {
	t.Helper()
	changed, err := InstallHooks(path, "claude", program)
	require.NoError(t, err)
	return changed
}

func removeTestHooks(t *testing.T, path string) bool {
	t.Helper()
	changed, err := RemoveHooks(path)
	require.NoError(t, err)
	return changed
}

func TestRemoveHooksRestoresOriginalBytes(t *testing.T) {
	for _, before := range []string{"{}", `{"model":"opus"}`, `{"hooks": {}}`, `{"hooks": {"Stop": []}}`, userSettings, byteOrderMark + strings.ReplaceAll(userSettings, "\n", "\r\n")} {
		path := writeSettingsFile(t, before)
		assert.True(t, installClaudeHooks(t, path, "/old/ward-hook"))
		assert.True(t, installClaudeHooks(t, path, hookPath))
		installed := readFileText(t, path)
		assert.True(t, json.Valid([]byte(strings.TrimPrefix(installed, byteOrderMark))), installed)
		assert.Equal(t, 9, strings.Count(installed, "'"+hookPath+"' claude"))
		assert.NotContains(t, installed, "/old/")
		assert.False(t, installClaudeHooks(t, path, hookPath))
		assert.Equal(t, installed, readFileText(t, path))

		assert.True(t, removeTestHooks(t, path))
		assert.Equal(t, before, readFileText(t, path))
		assert.False(t, removeTestHooks(t, path))
	}
}

func TestRemoveHooksLeavesNoTrailingComma(t *testing.T) {
	path := writeSettingsFile(t, `{ "model": "opus"
, "hooks": { "Stop": [ {"hooks": [{"type": "command", "command": "/bin/ward-hook claude"}]} ] }
}`)
	assert.True(t, removeTestHooks(t, path))
	assert.JSONEq(t, `{"model": "opus"}`, readFileText(t, path))
}

func TestRemoveHooksDeletesCreatedFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), ".claude", "settings.json")
	assert.False(t, removeTestHooks(t, path))
	installClaudeHooks(t, path, hookPath)
	removeTestHooks(t, path)
	assert.NoFileExists(t, path)
}

func TestInstallHooksPreservesSymlinkAndMode(t *testing.T) {
	target, link := writeSettingsFile(t, userSettings), filepath.Join(t.TempDir(), "settings.json")
	require.NoError(t, os.Chmod(target, testFileMode))
	require.NoError(t, os.Symlink(target, link))
	installClaudeHooks(t, link, hookPath)
	assert.Contains(t, readFileText(t, target), "asyncRewake")
	info, err := os.Stat(target)
	require.NoError(t, err)
	assert.Equal(t, testFileMode, info.Mode())
}

func TestInstallHooksLeavesInvalidFileUnchanged(t *testing.T) {
	for text, expectedError := range map[string]string{
		"{\n\"a\": 1\n\"b\": 2}": "line 3", `[]`: "JSON object", `{"hooks": []}`: `"hooks"`, `{"hooks": {"Stop": "x"}}`: `"Stop"`,
		"{\n// mine\n}": "(line 2)", `{"a": 1,}`: "trailing comma",
	} {
		path := writeSettingsFile(t, text)
		_, err := InstallHooks(path, "claude", hookPath)
		require.ErrorContains(t, err, expectedError)
		require.ErrorContains(t, err, path)
		assert.Equal(t, text, readFileText(t, path))
	}
}

func TestCheckHooksReportsEachError(t *testing.T) {
	path, program := writeSettingsFile(t, `{"disableAllHooks": false}`), filepath.Join(t.TempDir(), hookName)
	checkErr := func() error {
		installed, err := CheckHooks(path, "claude")
		assert.True(t, installed)
		return err
	}
	installClaudeHooks(t, path, program)
	require.ErrorContains(t, checkErr(), "cannot be run")
	require.NoError(t, os.WriteFile(program, nil, 0o700)) //nolint:gosec // a fake executable
	require.NoError(t, checkErr())
	valid := readFileText(t, path)
	path = writeSettingsFile(t, strings.Replace(valid, "false", "true", 1))
	require.ErrorIs(t, checkErr(), ErrHooksOff)
	path = writeSettingsFile(t, strings.Replace(valid, "PreToolUse", "Other", 1))
	require.ErrorContains(t, checkErr(), "incomplete")
	path = writeSettingsFile(t, "// mine\n"+valid)
	require.ErrorContains(t, checkErr(), "ignores the whole file")
	assert.True(t, removeTestHooks(t, path))
}

func TestInstallHooksRemovesBOMForCodex(t *testing.T) {
	path := writeSettingsFile(t, byteOrderMark+"{}")
	_, err := InstallHooks(path, "codex", hookPath)
	require.NoError(t, err)
	valid := readFileText(t, path)
	assert.True(t, json.Valid([]byte(valid)))

	path = writeSettingsFile(t, byteOrderMark+valid)
	_, checkErr := CheckHooks(path, "codex")
	require.ErrorContains(t, checkErr, "byte order mark")
	_, err = InstallHooks(path, "codex", hookPath)
	require.NoError(t, err)
	assert.Equal(t, valid, readFileText(t, path))
}
