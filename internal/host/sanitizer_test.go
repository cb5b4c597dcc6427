package host

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wardcouncil.io/ward/internal/redact"
	"wardcouncil.io/ward/internal/transcript"
)

func TestIngestMasksTheValuesOfCredentialFilesInAnySyntax(t *testing.T) {
	f := newFixture(t)
	require.NoError(t, os.WriteFile(filepath.Join(f.info.Dir, ".env"), []byte("EMAIL_PASS=plum tiger anvil moss\n"), 0o600))
	f.sendEvents(newUserEvent("why is plum tiger anvil moss rejected?"))
	journal := f.readJournalFile()
	require.Contains(t, string(journal), "why is [masked] rejected?")
	require.NotContains(t, string(journal), "anvil")
}

func TestLongTextIsMaskedAtItsCuts(t *testing.T) {
	f := newFixture(t)
	key := "sk-" + "ant-api03-" + strings.Repeat("Zq7", 20)
	// Wherever a cut falls, it splits a key.
	dense := strings.Repeat(key+"\n", 20_000)
	f.sendEvents(transcript.Event{Type: transcript.ToolResult, Text: dense}, newCallEvent("write", map[string]string{"file_path": "a.txt", "content": dense}))
	events, err := f.ListEvents(f.name, 0)
	require.NoError(t, err)
	for _, stored := range []string{events[0].Text, string(events[1].Args)} {
		assert.Contains(t, stored, "bytes cut")
		assert.NotContains(t, stored, "q7")
	}
}

func TestIngestMasksNestedAndChangedCredentialFilesWithoutPrompt(t *testing.T) {
	f := newFixture(t)
	require.NoError(t, os.MkdirAll(filepath.Join(f.info.Dir, "services", "api"), 0o700))
	for index, step := range []struct{ path, content, secret string }{
		{"services/api/.env", "EMAIL_PASS=plum tiger anvil\n", "plum tiger anvil"},
		{"services/api/.env", "EMAIL_PASS=pear-otter-chisel-fern\n", "pear-otter-chisel-fern"},
		{".env.local", "\xff\xfe" + strings.Join(strings.Split("PW=lime heron rasp", ""), "\x00") + "\x00", "lime heron rasp"},
	} {
		require.NoError(t, os.WriteFile(filepath.Join(f.info.Dir, step.path), []byte(step.content), 0o600))
		f.sendEvents(transcript.Event{Type: transcript.ToolResult, Text: "rejected " + step.secret})
		events, err := f.ListEvents(f.name, 0)
		require.NoError(t, err)
		assert.Equal(t, "rejected [masked]", events[index].Text)
	}
}

func TestSanitizeEventWidensCutInShortArgument(t *testing.T) {
	event := newCallEvent("write", map[string]string{"file_path": "a.txt", "content": "head[ward-hook-cut:900000]Zq7Zq7Zq7 tail"})
	sanitizer{redact.New()}.sanitizeEvent(&event, true)
	assert.NotContains(t, string(event.Args), "q7")
	assert.Contains(t, string(event.Args), "a.txt")
}
