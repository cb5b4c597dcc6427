package transcript

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestReadFollowsDSHScriptsJobsAndDirectories(t *testing.T) {
	buildResult := func(callID, text string) string {
		return fmt.Sprintf(`"type":"tool/result","data":{"message":{"role":"tool","toolCallId":%q,"content":[{"type":"text","text":%q}]}}`, callID, text)
	}
	var log strings.Builder
	for seq, fields := range []string{
		`"type":"tool/call","data":{"callId":"script","name":"run_code","arguments":"{}"}`,
		`"type":"tool/ptc-dispatch-start","data":{"subCallId":"script:ptc:1","name":"bash","arguments":{"command":"make lint"}}`,
		`"type":"tool/ptc-dispatch","data":{"subCallId":"script:ptc:1","name":"bash","content":[{"type":"text","text":"[exit code: 3]"}]}`,
		`"type":"working-directory/change","data":{"cwd":"/worktree"}`,
		`"type":"tool/call","data":{"callId":"slow","name":"bash","arguments":"{\"command\":\"make test\"}"}`,
		buildResult("slow", "ok 1\n[still running after 60000ms; moved to background job bash-1]"),
		`"type":"tool/call","data":{"callId":"poll","name":"job_output","arguments":"{\"job_id\":\"bash-1\"}"}`,
		buildResult("poll", "[status: completed, exit code: 0]\n[status: running]"),
		`"type":"user/message","data":{"id":"m","source":{"kind":"plugin"},"content":[{"type":"text","text":` +
			`"background job bash-1 (bash: make test) finished [status: completed, exit code: 2]. Read its output with job_output."}]}`,
	} {
		fmt.Fprintf(&log, "{\"seq\":%d,%s}\n", seq, fields)
	}
	recording, err := Read(strings.NewReader(log.String()))
	require.NoError(t, err)
	var exitCodes []string
	for _, event := range recording.Events {
		if callID, _ := event.GetJobCallID(); event.ExitCode != nil {
			exitCodes = append(exitCodes, fmt.Sprint(callID, " ", *event.ExitCode))
		}
		assert.Equal(t, event.Seq > 3, event.Cwd == "/worktree", event.Seq)
		assert.Equal(t, event.Tool == "run_code", event.AreCallsRecorded, event.Seq)
	}
	assert.Equal(t, []string{"script:ptc:1 3", "slow 2"}, exitCodes)
	assert.Equal(t, "make lint", ParseAction(recording.Events[1].Tool, recording.Events[1].Args).Command)
	assert.Contains(t, recording.Events[4].Text, "running in background")
}

func TestParseDSHRecordSeparatesSubagentFromParent(t *testing.T) {
	const fields = `"seq":1,"time":1,"type":"tool/call","data":{"callId":"c","name":"bash"}`
	own, err := ParseDSHRecord([]byte(`{` + fields + `}`))
	require.NoError(t, err)
	copied, err := ParseDSHRecord([]byte(`{"subagent":"child",` + fields + `}`))
	require.NoError(t, err)
	assert.NotEqual(t, own[0].Key, copied[0].Key)
	assert.NotEqual(t, own[0].ID, copied[0].ID)
}
