package transcript

import (
	"encoding/json"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
)

const neutralSample = `{"seq":1,"type":"user","text":"修复 it"}
{"seq":2,"type":"tool_call","id":"c1","tool":"bash","args":{"command":"make"}}
{"seq":5,"type":"tool_result","id":"c1","text":"ok","exitCode":0}
{"seq":6,"type":"turn_end","reason":"completed"}
`

const dshSample = `{"type":"session","version":0,"id":"s","createdAt":1,"cwd":"/shop"}
{"type":"turn/start","seq":0,"time":1000,"data":{"turn":1}}
{"type":"assistant/chunk","seq":1,"time":1000,"data":{"reason":7}}
{"type":"user/message","seq":2,"time":1000,"surfaceOp":"append","data":{"id":"m","source":{"kind":"user"},"content":[{"type":"text","text":"hi"}]}}
`

func TestReadAcceptsEncodingsAndLineEndings(t *testing.T) {
	expected, err := Read(strings.NewReader(neutralSample))
	require.NoError(t, err)
	require.Len(t, expected.Events, 4)
	assert.Equal(t, "neutral", expected.Format)
	assert.Equal(t, Event{Seq: 5, Type: ToolResult, ID: "c1", Text: "ok", ExitCode: new(0)}, expected.Events[2])
	utf16Text, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(neutralSample)
	require.NoError(t, err)
	for _, text := range []string{
		utf16Text, "\ufeff" + strings.ReplaceAll(neutralSample, "\n", "\r\n"), "\n" + strings.ReplaceAll(neutralSample, "\n", "\n \n"),
		strings.TrimSpace(neutralSample), strings.Repeat(" ", 1<<20) + neutralSample,
	} {
		actual, err := Read(strings.NewReader(text))
		require.NoError(t, err)
		assert.Equal(t, expected, actual)
	}
	actual, err := Read(strings.NewReader(neutralSample + `{"seq":7,"type":"us`))
	require.NoError(t, err)
	assert.Equal(t, expected.Events, actual.Events)
	assert.True(t, actual.LastLineIncomplete)
}

var invalidTranscripts = map[string]string{
	" \n":                                                     "is empty",
	`{"type":"user","message":{}}`:                            "line 1: not a format that Ward reads",
	`[1]`:                                                     "line 1: expected one JSON object per line, got array",
	neutralSample + "{\"seq\":7,\n":                           "line 5: expected one JSON object per line",
	neutralSample + "oops":                                    "line 5: expected one JSON object per line",
	neutralSample + neutralSample:                             `line 5: field "seq": expected a number above 6`,
	"\n" + `{"seq":"1","type":"user"}`:                        `line 2: field "seq": expected an integer, got string`,
	`{"seq":1,"type":"usr"}`:                                  `field "type": "usr" is not one of`,
	`{"seq":1,"type":"user","time":5}`:                        `field "time"`,
	`{"seq":1,"type":"tool_call"}`:                            `field "tool": missing`,
	`{"seq":1,"type":"tool_result"}`:                          `field "id": missing`,
	`{"seq":1,"type":"user","content":"hi"}`:                  `field "text": missing`,
	`{"seq":1,"type":"turn/end"}`:                             `field "data": missing`,
	`{"seq":1,"type":"user/message","data":{"content":"hi"}}`: `field "data.content": expected an array, got string`,
}

func TestReadErrorsIncludeLineFieldAndReason(t *testing.T) {
	for text, expected := range invalidTranscripts {
		_, err := Read(strings.NewReader(text))
		assert.ErrorContains(t, err, expected)
	}
}

func TestReadParsesDSHFile(t *testing.T) {
	actual, err := Read(strings.NewReader(dshSample))
	require.NoError(t, err)
	timestamp := time.Unix(1, 0).UTC()
	assert.Equal(t, Recording{Format: "dsh", Dir: "/shop", Events: []Event{
		{Key: "0:1000:turn/start:0", Time: timestamp, Type: TurnStart},
		{Seq: 2, Key: "2:1000:user/message:0", Time: timestamp, Type: User, Text: "hi"},
	}}, actual)
}

func TestParseDSHRecordTranslatesEachType(t *testing.T) {
	const failed = `"type":"tool/result","data":{"message":{"content":[{"type":"tool-result","toolCallId":"c","content":[{"type":"text","text":"no\n[exit code: 2]"}]}]}}`
	for fields, expected := range map[string][]Event{
		failed:                   {{Type: ToolResult, ID: "c", Text: "no\n[exit code: 2]", ExitCode: new(2)}},
		failed + `,"exitCode":0`: {{Type: ToolResult, ID: "c", Text: "no\n[exit code: 2]", ExitCode: new(0)}},
		failed + `,"surfaceOp":{"op":"replace","startSeq":1,"endSeq":1}`: nil,
		`"type":"tool/result","data":{"message":{"role":"tool","toolCallId":"c","isError":true,"content":[{"type":"text","text":"no"}]}}`: {
			{Type: ToolResult, ID: "c", Text: "no", IsError: true},
		},
		`"type":"user/message","data":{"id":"ward-1","source":{"kind":"plugin:ward"},"content":[{"type":"text","text":"x"}]}`: {{Type: Receipt, ID: "ward-1"}},
		`"type":"user/message","data":{"id":"m","source":{"kind":"plugin"},"content":[{"type":"text","text":"x"}]}`:           nil,
		`"type":"assistant/message","data":{"message":{"content":[{"type":"reasoning","text":"a"},{"type":"text","text":"b"},{"type":"tool-call"}]}}`: {
			{Type: Reasoning, Text: "a"}, {Type: Assistant, Text: "b"},
		},
		`"type":"tool/call","data":{"callId":"c","name":"bash","arguments":"{\"a\":1}"}`: {{Type: ToolCall, ID: "c", Tool: "bash", Args: []byte(`{"a":1}`)}},
		`"type":"tool/call","data":{"callId":"c","name":"bash","arguments":"{oops"}`:     {{Type: ToolCall, ID: "c", Tool: "bash", Args: []byte(`"{oops"`)}},
		`"type":"turn/end","data":{"reason":{"kind":"error","error":{"message":"slow down","code":"RATE_LIMIT"}}}`: {
			{Type: TurnEnd, Reason: Errored, Text: "slow down", Transient: true},
		},
		`"type":"turn/end","data":{"reason":{"kind":"error","error":{"code":"AUTH"}}}`:    {{Type: TurnEnd, Reason: Errored}},
		`"type":"turn/end","data":{"reason":{"kind":"aborted","reason":{"kind":"user"}}}`: {{Type: TurnEnd, Reason: Aborted}},
		`"type":"step/end","data":{},"inherited":true`:                                    {{Type: StepEnd, Inherited: true}},
	} {
		actual, err := ParseDSHRecord(json.RawMessage(`{"seq":0,` + fields + `}`))
		require.NoError(t, err)
		for i := range actual {
			actual[i].Key = ""
		}
		assert.Equal(t, expected, actual, fields)
	}
}

func TestParseDSHRecordKeysDistinguishReusedSeqFromResend(t *testing.T) {
	keys := map[string]int{}
	for _, timestamp := range []string{"1", "1", "2"} {
		events, err := ParseDSHRecord(json.RawMessage(`{"type":"assistant/message","seq":4,"time":` + timestamp +
			`,"data":{"message":{"content":[{"type":"reasoning","text":"a"},{"type":"text","text":"b"}]}}}`))
		require.NoError(t, err)
		for _, event := range events {
			keys[event.Key]++
		}
	}
	assert.Len(t, keys, 4)
}

func TestParseActionClassifiesToolCalls(t *testing.T) {
	edit := func(changes ...Change) Action { return Action{Kind: KindEdit, Paths: []string{"f"}, Changes: changes} }
	const patch = `*** Begin Patch\n*** Update File: f\n@@ func\n same\n-a\n+b\n*** Add File: g\n+new\n*** Delete File: h\n*** End Patch`
	patched := Action{Kind: KindEdit, Paths: []string{"f", "g", "h"}, Changes: []Change{
		{Path: "f", Old: "same\na\n", New: "same\nb\n"}, {Path: "g", New: "new\n"}, {Path: "h", Deleted: true},
	}}
	replaced := Change{Path: "f", Old: "a", New: "b"}
	for call, expected := range map[string]Action{
		`Bash {"command":"make"}`:                                                   {Kind: KindShell, Command: "make"},
		`exec_command {"cmd":"make","workdir":"src"}`:                               {Kind: KindShell, Command: "make", Dir: "src"},
		`shell {"command":["/bin/bash","-lc","a | b"]}`:                             {Kind: KindShell, Command: "a | b"},
		`shell {"command":["echo","a | b"]}`:                                        {Kind: KindShell, Command: "echo 'a | b'"},
		`bash {oops`:                                                                {Kind: KindShell},
		`Read {"file_path":"f"}`:                                                    {Kind: KindRead, Paths: []string{"f"}},
		`str_replace_editor {"command":"view","path":"f"}`:                          {Kind: KindRead, Paths: []string{"f"}},
		`str_replace_editor {"path":"f","old_str":"a","new_str":"b"}`:               edit(replaced),
		`edit {"path":"f","oldText":"a","newText":"b"}`:                             edit(replaced),
		`MultiEdit {"file_path":"f","edits":[{"old_string":"a","new_string":"b"}]}`: edit(replaced),
		`write {"file_path":"f","content":"b"}`:                                     edit(Change{Path: "f", New: "b"}),
		`apply_patch "` + patch + `"`:                                               patched,
		`apply_patch {"command":"` + patch + `"}`:                                   patched,
		`shell {"command":["apply_patch","` + patch + `"]}`:                         patched,
		`Bash {"command":"apply_patch <<'EOF'\n` + patch + `\nEOF\n"}`:              patched,
		`TodoWrite {}`:               {Kind: KindNote},
		`mcp__db__read {"path":"f"}`: {Kind: KindOther},
	} {
		tool, args, _ := strings.Cut(call, " ")
		assert.Equal(t, expected, ParseAction(tool, json.RawMessage(args)), call)
	}
}

func FuzzRead(f *testing.F) {
	f.Add(neutralSample)
	f.Add(dshSample)
	for _, agent := range []string{Claude, Codex} {
		sample, err := os.ReadFile("testdata/" + agent + ".jsonl") //nolint:gosec // the test's own files
		require.NoError(f, err)
		f.Add(string(sample))
	}
	f.Add(`{"seq":1,"type":"tool_call","id":"c","tool":"apply_patch","args":"*** Add File: a\n+b"}`)
	for text := range invalidTranscripts {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		recording, err := Read(strings.NewReader(text))
		if err != nil {
			require.Regexp(t, `^line \d+: |is empty$`, err.Error())
			return
		}
		for _, event := range recording.Events {
			require.NotEmpty(t, ParseAction(event.Tool, event.Args).Kind)
			_, err := json.Marshal(event)
			require.NoError(t, err)
		}
	})
}

func TestReadSplitsRecordsOnOneLine(t *testing.T) {
	recording, err := Read(strings.NewReader(`{"seq":1,"type":"user","text":"a}{b"}{"seq":2,"type":"assistant","text":"c"}` + "\n"))
	require.NoError(t, err)
	require.Len(t, recording.Events, 2)
	assert.Equal(t, "a}{b", recording.Events[0].Text)
}

func TestParseCodexOutputSkipsCommandHeader(t *testing.T) {
	result, _ := parseCodexOutput("c", "Command: /bin/sh -lc 'cd a\nmake test'\nChunk ID: 1\nProcess exited with code 2\nOutput:\nFAIL\n")
	assert.Equal(t, "FAIL\n", result.Text)
	assert.Equal(t, new(2), result.ExitCode)
}

func TestReadAcceptsCommonTimestampForms(t *testing.T) {
	for _, timestamp := range []string{"2026-01-02 03:04:05Z", "2026-01-02T04:04:05.000+0100", "2026-01-02 02:04:05-0100"} {
		recording, err := Read(strings.NewReader(`{"seq":1,"time":"` + timestamp + `","type":"user","text":"hi"}`))
		require.NoError(t, err)
		assert.Equal(t, time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC), recording.Events[0].Time.UTC())
	}
}
