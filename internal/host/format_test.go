package host

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wardcouncil.io/ward/internal/advice"
	"wardcouncil.io/ward/internal/home"
	"wardcouncil.io/ward/internal/host/journal"
	"wardcouncil.io/ward/internal/hostapi"
	"wardcouncil.io/ward/internal/transcript"
	"wardcouncil.io/ward/test/formats"
)

const sampleDirectory = "../../test/formats/testdata/"

func TestStateKeepsStoredFields(t *testing.T) {
	formats.AssertFields(t, sampleDirectory+"state.fields", state{})
}

// Each sample was left by a Ward that was killed, with a message that had no receipt yet.
func TestJournalSamplesOpenAndContinue(t *testing.T) {
	for _, name := range []string{"journal-1.db.gz", "journal-2.db.gz"} {
		t.Run(name, func(t *testing.T) { checkJournalSample(t, name) })
	}
}

func checkJournalSample(t *testing.T, name string) {
	f := newFixture(t, "security")
	f.configure(func(c *Config) { c.Council.RestorePoints.Enabled = new(false) }) // the sample's directory does not exist
	f.Close()
	f.info = hostapi.Session{Agent: "dsh", ID: "sample", Dir: "/srv/shop", Shim: "shim", CanWakeAgent: true}
	path := filepath.Join(f.Home.Journals(), home.BuildSessionName(f.Name, f.info.Agent, f.info.ID)+journalSuffix)
	packed, err := os.ReadFile(sampleDirectory + name)
	require.NoError(t, err)
	unpacker, err := gzip.NewReader(bytes.NewReader(packed))
	require.NoError(t, err)
	sample, err := io.ReadAll(unpacker)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(path, sample, 0o600)) //nolint:gosec // the test's own directory

	file, err := journal.Open(path, false)
	require.NoError(t, err)
	var saved json.RawMessage
	require.NoError(t, file.LoadState(&saved))
	require.NoError(t, file.Close())
	formats.DecodeStrict(t, saved, new(state))

	f.start()
	f.simulateCrash() // what the first run has written must open too
	record := f.getDetails()
	require.Empty(t, record.JournalError)
	events, err := f.ListEvents(f.name, 0)
	require.NoError(t, err)
	require.Len(t, events, 5)
	assert.Equal(t, "Add search.", events[0].Text)
	assert.Equal(t, []string{"search.py"}, transcript.ParseAction(events[1].Tool, events[1].Args).Paths)
	assert.Len(t, record.Points, 2)
	assert.Equal(t, "dsh began in /srv/shop", record.Activity[0].Text, "a stored sentence is shown verbatim")
	assert.EqualValues(t, 1, record.Spend.Calls)
	require.Len(t, record.Findings, 1)
	assert.Equal(t, &advice.Evidence{Seq: 2, Quote: "SELECT"}, record.Findings[0].Evidence)

	f.sendEvents(events...)
	assert.EqualValues(t, 5, f.getDetails().Events, "their keys are still known")
	delivered := f.confirmDeliveries()
	require.NotEmpty(t, delivered)
	assert.Contains(t, delivered[0].Text, "concatenation")
	assert.Equal(t, advice.Delivered, f.getDetails().Findings[0].State)
}
