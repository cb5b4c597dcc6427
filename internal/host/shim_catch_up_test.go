package host

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wardcouncil.io/ward/internal/hostapi"
	"wardcouncil.io/ward/internal/transcript"
)

func TestSweepCatchesUpFromLogOfDisconnectedShim(t *testing.T) {
	var records []string
	for seq, fields := range []string{
		`"type":"turn/start","data":{}`,
		`"type":"tool/call","data":{"callId":"c","name":"bash","arguments":"{\"command\":\"ls\"}"}`,
		`"type":"tool/result","data":{"message":{"toolCallId":"c"}}`,
		`"type":"turn/end","data":{"reason":{"kind":"completed"}}`,
	} {
		records = append(records, fmt.Sprintf(`{"seq":%d,"time":1,%s}`, seq, fields))
	}
	for name, test := range map[string]struct {
		log      string
		expected []transcript.Type
	}{
		"whole":   {strings.Join(records, "\n"), []transcript.Type{transcript.ToolResult, transcript.TurnEnd}},
		"damaged": {strings.Join(records[:2], "\n") + "\n{\"seq\n" + records[3], []transcript.Type{transcript.TurnEnd, transcript.Gap}},
		"deleted": {"", []transcript.Type{transcript.Gap}},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			// No stream has this id, as after a restart of Ward that the agent did not outlive.
			info := hostapi.Session{Agent: transcript.DSH, ID: "exited", Dir: f.info.Dir, Shim: "exited", Log: filepath.Join(t.TempDir(), "session.jsonl")}
			session, err := f.Ingest(hostapi.Batch{Session: info, Records: []json.RawMessage{[]byte(records[0]), []byte(records[1])}, Cursor: "1:1"})
			require.NoError(t, err)
			if test.log != "" {
				require.NoError(t, os.WriteFile(info.Log, []byte(test.log+"\n"), 0o600))
			}
			f.simulateCrash()
			assert.Equal(t, "1:1", f.GetShimCursor(session))

			f.Sweep()
			f.Sweep()
			events, err := f.ListEvents(session, 2)
			require.NoError(t, err)
			var actual []transcript.Type
			for _, event := range events {
				if event.Type != transcript.SessionEnd {
					actual = append(actual, event.Type)
				}
			}
			assert.Equal(t, test.expected, actual)
		})
	}
}
