package transcript

import (
	"bytes"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func summarizeEvents(recording Recording) (lines []string) {
	for _, event := range recording.Events {
		action := ParseAction(event.Tool, event.Args)
		line := fmt.Sprint(event.Seq, " ", event.Type, " ", event.Text, " ", event.Reason, action.Command, strings.Join(action.Paths, " "))
		if event.ExitCode != nil {
			line += fmt.Sprint(" exit ", *event.ExitCode)
		}
		if event.Type != StepEnd {
			lines = append(lines, strings.Join(strings.Fields(line), " "))
		}
	}
	return lines
}

func TestReadParsesClaudeAndCodexFiles(t *testing.T) {
	for agent, expected := range map[string][]string{
		Claude: {
			"4 user /fix the cart", "6 reasoning Test first.", "6 tool_call make test", "7 tool_result Exit code 2 FAIL exit 2",
			"8 tool_call make", "9 tool_result ok exit 0", "10 assistant Fixed.", "12 assistant It still fails.", "13 turn_end completed",
			"13 user Try again.", "14 user And hurry.", "15 turn_end interrupted", "16 turn_start", "17 turn_end API Error: 529 error",
		},
		Codex: {
			"3 user Fix the cart.", "6 reasoning Test first.", "7 tool_call make", "8 tool_result built exit 0", "9 tool_call make test",
			"12 tool_result slow FAIL exit 2", "13 tool_call cart.go", "14 tool_result D cart.go exit 0", "15 turn_end interrupted",
			"16 user Explain.", "18 assistant It is gone.", "18 turn_end completed",
		},
	} {
		data, err := os.ReadFile("testdata/" + agent + ".jsonl")
		require.NoError(t, err)
		clean := string(data)
		for _, text := range []string{clean, "\uFEFF" + strings.ReplaceAll(clean, "\n", "\r\n"), clean + `{"type":"assis`} {
			recording, err := Read(strings.NewReader(text))
			require.NoError(t, err)
			assert.Equal(t, agent, recording.Format)
			assert.Equal(t, expected, summarizeEvents(recording))
			assert.Equal(t, "/shop", recording.Dir)
			assert.Equal(t, "/shop", FindFormat(agent).ReadSessionDirectory(strings.NewReader(text)))
			assert.Equal(t, !strings.HasSuffix(text, "\n"), recording.LastLineIncomplete)
		}
	}
}

func TestReadSkipsIncompleteZstdFrame(t *testing.T) {
	encoder, err := zstd.NewWriter(nil)
	require.NoError(t, err)
	var file []byte
	for _, batch := range []string{
		`{"type":"session","createdAt":1,"cwd":"/shop","delegationDepth":0}`,
		`{"type":"turn/start","seq":0,"data":{}}` + "\n" + `{"type":"text-chunks","seq0":1,"data":{"texts":["a"]}}`,
		`{"type":"turn/end","seq":4,"data":{"reason":{"kind":"completed"}}}`,
	} {
		file = encoder.EncodeAll([]byte(batch+"\n"), file)
	}
	complete, err := Read(bytes.NewReader(file))
	require.NoError(t, err)
	assert.Equal(t, []string{"0 turn_start", "4 turn_end completed"}, summarizeEvents(complete))
	assert.Equal(t, "/shop", dshFormat.ReadSessionDirectory(bytes.NewReader(file)))

	truncated, err := Read(bytes.NewReader(file[:len(file)-20]))
	require.NoError(t, err)
	assert.Equal(t, []string{"0 turn_start"}, summarizeEvents(truncated))
	assert.True(t, truncated.LastLineIncomplete)
}

func TestReadSkipsOnlyTheCorruptRecord(t *testing.T) {
	samples := map[string]string{DSH: dshSample}
	for _, agent := range []string{Claude, Codex} {
		data, err := os.ReadFile("testdata/" + agent + ".jsonl")
		require.NoError(t, err)
		samples[agent] = string(data)
	}
	const truncated = `{"type":"user","message":{"content":[{"text":"a \" }`
	readWithoutSeq := func(text string) Recording {
		recording, err := Read(strings.NewReader(text))
		require.NoError(t, err)
		for i := range recording.Events {
			recording.Events[i].Seq = 0
		}
		return recording
	}
	for agent, clean := range samples {
		expected, lines := readWithoutSeq(clean), strings.SplitAfter(clean, "\n")
		for index := range len(lines) - 1 {
			before, after := strings.Join(lines[:index], ""), strings.Join(lines[index:], "")
			for text, skippedCount := range map[string]int{
				before + truncated + "\n" + after: 1, before + truncated + after: 1, before + "not JSON\n" + after: 1, before + "[1]\n" + after: 1,
				before + "\x00\x00\x00" + after: 1, strings.TrimSuffix(before, "\n") + after: 0,
			} {
				actual := readWithoutSeq(text)
				assert.Equal(t, expected.Events, actual.Events, "%s, line %d", agent, index+1)
				if assert.Len(t, actual.Skipped, skippedCount, "%s, line %d", agent, index+1) && skippedCount > 0 {
					assert.ErrorContains(t, actual.Skipped[0], fmt.Sprintf("line %d: ", index+1))
				}
			}
		}
	}
}

func TestReadReportsGapForCorruptCall(t *testing.T) {
	recording, err := Read(strings.NewReader(`{"type":"user","uuid":"1","message":{"content":"go"}}
{"type":"assistant","message":{"content":[{"type":"tool_use","id":"a","name":"Ed
{"type":"user","message":{"content":[{"type":"tool_result","tool_use_id":"a","content":"ok"}]}}
`))
	require.NoError(t, err)
	assert.Equal(t, []string{"1 user go", "3 gap the call of this result is in a line that could not be read", "3 tool_result ok"}, summarizeEvents(recording))
}
