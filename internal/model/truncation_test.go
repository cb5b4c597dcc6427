package model

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/model/chat"
	"wardcouncil.io/ward/test/scripted"
)

// generateCode returns source code of about tokenCount tokens of the Ollama mock.
func generateCode(tokenCount int) string {
	const line = "\tif err := store.Save(ctx, order); err != nil {\n\t\treturn fmt.Errorf(\"save the order: %w\", err)\n\t}\n"
	return strings.Repeat(line, tokenCount*4/len(line))
}

func requireTruncation(t *testing.T, c chat.Client, request chat.Request) {
	t.Helper()
	reply, err := c.Complete(t.Context(), request, nil)
	var failure *chat.Error
	require.ErrorAs(t, err, &failure)
	assert.Equal(t, chat.PromptTruncated, failure.Kind)
	assert.Regexp(t, `OLLAMA_CONTEXT_LENGTH=128000.*lower spec\.contextWindow to the server's$`, failure.Message)
	assert.Zero(t, reply.Message)
	assert.Positive(t, reply.Usage.Input)
}

func TestTruncatedMessageIsDetected(t *testing.T) {
	for name, transcript := range map[string]string{
		"just over the window": generateCode(3000),
		"far over the window":  generateCode(50000),
		"Chinese":              strings.Repeat("保存订单时没有检查错误，测试也没有运行。", 300),
	} {
		t.Run(name, func(t *testing.T) {
			c, _ := startProvider(t, scripted.NewOllamaProvider(4096), scripted.Sequence(scripted.Say("Nothing to report.")))
			requireTruncation(t, c, buildReviewRequest(transcript))
		})
	}
}

func TestDroppedTranscriptIsDetected(t *testing.T) {
	for name, test := range map[string]struct{ transcriptTokens, resultTokens int }{
		"the input count shrinks": {2600, 500},
		"the input count grows":   {600, 2500},
	} {
		t.Run(name, func(t *testing.T) {
			c, server := startProvider(t, scripted.NewOllamaProvider(4096), scripted.Sequence(scripted.Use("read", "{}")))
			request := buildReviewRequest(generateCode(test.transcriptTokens))
			runStep(t, c, &request, generateCode(test.resultTokens))
			require.Len(t, server.Requests(), 1)
			requireTruncation(t, c, request)
		})
	}
}

func TestPlausibleOrAbsentUsageNeedsNoCheck(t *testing.T) {
	for name, test := range map[string]struct {
		transcript string
		usage      chat.Usage
	}{
		"output only":  {generateCode(9000), chat.Usage{Output: 5}},
		"placeholder":  {generateCode(9000), chat.Usage{Input: 1, Output: 1}},
		"cached":       {generateCode(9000), chat.Usage{Input: 300, CacheRead: 9000, CacheWrite: 900}},
		"compressible": {strings.Repeat(strings.Repeat("=", 500)+strings.Repeat(" ", 500), 100), chat.Usage{Input: 1800}},
		"Chinese":      {strings.Repeat("保存订单时没有检查错误，测试也没有运行。", 300), chat.Usage{Input: 4200}},
	} {
		t.Run(name, func(t *testing.T) {
			forEachProvider(t, func(t *testing.T, provider string) {
				c, server := startServer(t, provider, scripted.Reply{Text: "ok", Usage: test.usage})
				runStep(t, c, new(buildReviewRequest(test.transcript)), "")
				assert.Len(t, server.Requests(), 1)
			})
		})
	}
}

func TestDroppedReasoningNeedsNoCheck(t *testing.T) {
	buildReply := func(inputTokens int64) scripted.Reply {
		reply := scripted.Use("read", "{}")
		reply.Usage = chat.Usage{Input: inputTokens, Output: 3000}
		return reply
	}
	c, server := startServer(t, v1alpha1.ProviderOpenAI, buildReply(2200), buildReply(5300), buildReply(2400))
	request := buildReviewRequest(generateCode(1000))
	for range 3 {
		runStep(t, c, &request, "package a")
	}
	assert.Len(t, server.Requests(), 3)
}

func TestUndercountingServerIsCheckedOnce(t *testing.T) {
	server := scripted.Start(t, func(request scripted.Request) scripted.Reply {
		return scripted.Reply{Text: "ok", Usage: chat.Usage{Input: int64(len(request.Text()) / 20), Output: 1}}
	})
	c := newTestClient(t, buildSpec(v1alpha1.ProviderOpenAI, server.URL), "")
	first := runStep(t, c, new(buildReviewRequest(generateCode(9000))), "")
	second := runStep(t, c, new(buildReviewRequest(generateCode(9000))), "")
	require.Len(t, server.Requests(), 3)
	assert.Equal(t, checkMaxTokens, server.Requests()[1].MaxTokens)
	assert.Greater(t, first.Usage.Input, 2*second.Usage.Input, "the usage includes the check")
}

func TestFailedTruncationCheck(t *testing.T) {
	suspicious := scripted.Reply{Text: "ok", Usage: chat.Usage{Input: 2048}}
	request := buildReviewRequest(generateCode(9000))
	c, _ := startServer(t, v1alpha1.ProviderOpenAI, suspicious, scripted.Fail(503, "unavailable"))
	_, err := c.Complete(t.Context(), request, nil)
	require.ErrorContains(t, err, "unavailable", "an unverified reply is not a success")

	c, _ = startServer(t, v1alpha1.ProviderOpenAI, suspicious, scripted.Fail(400, "invalid signature"))
	runStep(t, c, &request, "")
}

func TestImpreciseUsageIsNotTruncation(t *testing.T) {
	for name, reportTokens := range map[string]func(actual int64) int64{
		"constant":     func(int64) int64 { return 1000 },
		"rounded down": func(actual int64) int64 { return actual / 1000 * 1000 },
		"rounded up":   func(actual int64) int64 { return (actual + 1023) / 1024 * 1024 },
	} {
		t.Run(name, func(t *testing.T) {
			server := scripted.Start(t, func(request scripted.Request) scripted.Reply {
				reply := scripted.Use("read", "{}")
				reply.Usage = chat.Usage{Input: reportTokens(int64(len(request.Text()) / 4)), Output: 1}
				return reply
			})
			c := newTestClient(t, buildSpec(v1alpha1.ProviderOpenAI, server.URL), "")
			request := buildReviewRequest(generateCode(2100))
			resultSizes := []int{30, 300, 300, 300, 3000, 0}
			for _, resultTokens := range resultSizes {
				runStep(t, c, &request, generateCode(resultTokens))
			}
			assert.Greater(t, len(server.Requests()), len(resultSizes), "the count must have been checked")
			if name == "constant" {
				assert.Len(t, server.Requests(), len(resultSizes)+2, "a constant count is checked once")
			}
		})
	}
}

func TestSmallShortfallNeedsNoCheck(t *testing.T) {
	reply := scripted.Use("read", "{}")
	reply.Usage = chat.Usage{Input: 3000, Output: 1}
	c, server := startServer(t, v1alpha1.ProviderOpenAI, reply)
	request := buildReviewRequest(generateCode(1000))
	for range 2 {
		runStep(t, c, &request, generateCode(50))
	}
	assert.Len(t, server.Requests(), 2)
}
