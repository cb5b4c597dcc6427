package transcript

import (
	"bytes"
	"encoding/json"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestReadRecordsAScriptsCallsAndNotItsWrapper(t *testing.T) {
	data, err := os.ReadFile("testdata/codex_exec.jsonl")
	require.NoError(t, err)
	recording, err := Read(bytes.NewReader(data))
	require.NoError(t, err)
	assert.Equal(t, []string{
		"3 user Fix the cart.", "7 tool_call /shop/cart.go", "7 tool_result", "8 tool_call make test", "8 tool_result FAIL exit 2",
		"10 assistant It fails.", "12 turn_end completed", "19 tool_call serve", "19 tool_result exit 137",
		"19 user Plan it.", "20 reasoning 1. Make the tests pass.", "21 turn_end completed",
	}, summarizeEvents(recording))
	patch, command := recording.Events[1], recording.Events[4]
	assert.Equal(t, []Change{{Path: "/shop/cart.go", Old: "a\n", New: "b\n"}}, ParseAction(patch.Tool, patch.Args).Changes)
	assert.Equal(t, "/shop/cart", ParseAction(command.Tool, command.Args).Dir)
}

func TestCompleteCallFindsWorkdirInScript(t *testing.T) {
	for script, expected := range map[string]string{
		`tools.exec_command({cmd: "ls", workdir: "/a"}); tools.exec_command({"workdir": "/b \"c\"", "cmd": "make"})`: `/b "c"`,
		"tools.exec_command({cmd: `make ${target}`, workdir: `/a`})":                                                 "/a",
		`tools.exec_command({cmd: 'make', workdir: 'sub'})`:                                                          "sub",
		`tools.exec_command({cmd: "make"}); tools.exec_command({cmd: "ls", workdir: "/a"})`:                          "",
		`tools.exec_command({cmd: "make", workdir: directory})`:                                                      "",
	} {
		call := (&codexFollower{script: script}).CompleteCall(NewCallEvent("e", "Bash", json.RawMessage(`{"command":"make"}`)))
		assert.Equal(t, Action{Kind: KindShell, Command: "make", Dir: expected}, ParseAction(call.Tool, call.Args), script)
	}
}
