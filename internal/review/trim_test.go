package review

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/manifest"
	"wardcouncil.io/ward/internal/model/chat"
	"wardcouncil.io/ward/test/scripted"
)

func TestTrimToLimitKeepsOpaqueStateValid(t *testing.T) {
	for _, maxSize := range []int{1100, 1500, 4000, 9000, 20_000, 100_000} {
		request := chat.Request{Messages: []chat.Message{{Role: chat.RoleUser, Parts: []chat.Part{{Text: generateText(1000), Cache: true}}}}}
		// prefixes maps each reply's state to the messages that the provider signed it for.
		prefixes := map[string][]chat.Message{}
		for step, resultSize := range []int{300, 8000, 100, 100, 12_000, 100, 3000, 100} {
			sent, fits := trimToLimit(request, maxSize)
			require.True(t, fits)
			require.LessOrEqual(t, measureRequest(sent, estimateSize), maxSize)
			assert.Equal(t, request.Messages[0].Parts[0], sent.Messages[0].Parts[0])
			for index, message := range sent.Messages {
				if message.Role == chat.RoleAssistant {
					assert.Equal(t, prefixes[string(message.Reasoning)], sent.Messages[:index], "maxSize %d, step %d", maxSize, step)
				}
			}
			if step > 0 && maxSize >= 4000 {
				assert.Contains(t, sent.Messages[len(sent.Messages)-1].Text(), fmt.Sprintf("result %d", step-1), "the newest result must be shown")
			}

			state, id := json.RawMessage(fmt.Sprintf(`"signature %d"`, step)), fmt.Sprint(step)
			prefixes[string(state)] = slices.Clone(sent.Messages)
			request.Messages = append(request.Messages,
				chat.Message{Role: chat.RoleAssistant, Reasoning: state, Calls: []chat.Call{{ID: id, Name: "read", Arguments: `{"path":"</ward:your-call>"}`}}},
				chat.Message{Role: chat.RoleTool, CallID: id, Parts: []chat.Part{{Text: "result " + id + generateText(resultSize)}}},
			)
		}
		sent, _ := trimToLimit(request, maxSize)
		summary := sent.Messages[0].Text()
		assert.Equal(t, strings.Count(summary, "<ward:your-call "), strings.Count(summary, "</ward:your-call>"))
		assert.Equal(t, maxSize == 100_000, len(sent.Messages) == len(request.Messages))
	}
}

func TestTrimToLimitRefusesOversizedFirstMessage(t *testing.T) {
	_, fits := trimToLimit(chat.Request{Messages: []chat.Message{{Role: chat.RoleUser, Parts: []chat.Part{{Text: generateText(1000)}}}}}, 1000)
	assert.False(t, fits)
}

func TestTrimmedToolLoopIsAcceptedByEachProvider(t *testing.T) {
	t.Setenv("WARD_TEST_KEY", "made-up")
	for _, provider := range scripted.ListProviders() {
		t.Run(provider.Name, func(t *testing.T) {
			f := newFixture(t, replyAlways(noFindingsReply), "a")
			var replies []scripted.Reply
			for _, path := range []string{"large.txt", "large.txt", "large.txt", "small.txt", "small.txt"} {
				replies = append(replies, scripted.Use("read", map[string]any{"path": path}))
			}
			server := scripted.StartProvider(t, provider, scripted.Sequence(append(replies, noFindingsReply)...))
			f.model.Spec = provider.BuildSpec(server)
			f.model.Spec.ContextWindow, f.model.Spec.APIKey = 2*minContextWindow, &v1alpha1.KeySource{Env: "WARD_TEST_KEY"}
			if provider.Name == "openai-chat" {
				f.model.Spec.ReasoningEffort = "none" // With any other effort, this API rejects tools.
			}
			require.NoError(t, manifest.ApplyDefaults(&f.model))
			f.advisors[0].Spec.MaxTurns = 8
			f.writeFile("large.txt", strings.Repeat(strings.Repeat("x", 79)+"\n", 80))
			f.writeFile("small.txt", "small\n")
			f.start().ingestAndWait(buildTurn("first")...)

			assert.Zero(t, f.getProgress("a").Unreviewed, f.getProgress("a").UnreviewedCause)
			assert.EqualValues(t, 1, f.getProgress("a").Reviews)
			assert.True(t, slices.ContainsFunc(server.Requests(), func(request scripted.Request) bool { return request.Contains("<ward:your-call") }))
		})
	}
}
