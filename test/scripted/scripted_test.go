package scripted

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Streams are covered by the tests of internal/model, which read them with the makers' SDKs.
func TestServerParsesRequestsAndSendsUnstreamedReplies(t *testing.T) {
	for path, test := range map[string]struct{ request, call string }{
		"/chat/completions": {
			`{"messages":[{"role":"system","content":"Be brief."},{"role":"assistant","content":null,"tool_calls":[{"id":"1","function":{"name":"read","arguments":"{}"}}]},
			  {"role":"tool","tool_call_id":"1","content":"package a"}],"tools":[{"function":{"name":"read"}}]}`,
			`"function":{"arguments":"{\"note\":\"Look.\"}","name":"advise"}`,
		},
		"/v1/messages?beta=true": {
			`{"system":"Be brief.","messages":[{"role":"assistant","content":[{"type":"tool_use","id":"1","name":"read","input":{}}]},
			  {"role":"user","content":[{"type":"tool_result","tool_use_id":"1","content":"package a"},{"type":"text","text":"Go on."}]}],"tools":[{"name":"read"}]}`,
			`"input":{"note":"Look."},"name":"advise"`,
		},
	} {
		var seen Request
		recorder := httptest.NewRecorder()
		Handler(func(request Request) Reply {
			seen = request
			return Use("advise", map[string]string{"note": "Look."})
		}).ServeHTTP(recorder, httptest.NewRequestWithContext(t.Context(), http.MethodPost, path, strings.NewReader(test.request)))

		body, err := io.ReadAll(recorder.Body)
		require.NoError(t, err)
		assert.Contains(t, string(body), test.call)
		assert.Equal(t, "Be brief.", seen.System)
		assert.True(t, seen.HasTool("read") && seen.Contains("package a"))
		assert.Len(t, seen.Calls(), 1)
		result, _ := seen.LastToolResult()
		assert.Equal(t, "package a", result)
	}
}
