package discovery

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestFindLatestSessionSkipsSubagentsAndOtherDirectories(t *testing.T) {
	home := t.TempDir()
	project, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	for name, value := range map[string]string{"HOME": home, "CLAUDE_CONFIG_DIR": "", "CODEX_HOME": "~/elsewhere", "DSH_HOME": "", "PI_CODING_AGENT_DIR": ""} {
		t.Setenv(name, value)
	}
	_, err = FindLatestSession(project)
	require.ErrorContains(t, err, project)

	var expected string
	for i, file := range []struct {
		name, record string
		isCandidate  bool
	}{
		{".claude/projects/p/1.jsonl", `{"type":"summary"}` + "\n" + `{"cwd":%q}`, true},
		{".claude/projects/p/2.jsonl", `{"cwd":%q,"isSidechain":true}`, false},
		{"elsewhere/sessions/2026/01/02/rollout-1.jsonl", `{"payload":{"cwd":%q,"source":"cli"}}`, true},
		{"elsewhere/sessions/2026/01/02/rollout-2.jsonl", `{"payload":{"cwd":%q,"source":{"subagent":"review"}}}`, false},
		{".dsh/sessions/p/1/session.jsonl", `{"cwd":%q}`, true},
		{".dsh/sessions/p/2/session.jsonl", `{"cwd":"/","other":%q}`, false},
		{".dsh/sessions/p/3/session.jsonl", `damaged %q`, false},
		{".dsh/sessions/p/4/session.v4.jsonl", `{"cwd":%q}`, true},
		{".pi/agent/sessions/--p--/2026_1.jsonl", `{"type":"session","cwd":%q}`, true},
	} {
		path := filepath.Join(home, file.name)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
		require.NoError(t, os.WriteFile(path, fmt.Appendf(nil, file.record, project), 0o600))
		require.NoError(t, os.Chtimes(path, time.Time{}, time.Unix(int64(1000+i), 0)))
		if file.isCandidate {
			expected = path
		}
		actual, err := FindLatestSession(project)
		require.NoError(t, err)
		assert.Equal(t, expected, actual)
	}
}
