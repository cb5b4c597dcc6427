package scripted

import (
	"encoding/json"
	"errors"
	"net/http"
)

// NewOllamaProvider returns an Ollama server with a context window of contextLength tokens, of four bytes each.
// It drops the oldest messages of a longer prompt, and cuts what is still too long to half of the window, with no error.
// The reported input count shows that, and replaces the script's. The script gets the whole request.
func NewOllamaProvider(contextLength int64) Provider {
	return Provider{
		Name: "ollama", Protocol: OpenAI, basePath: "/v1", validate: validateOllama,
		write: func(e *exchange, w http.ResponseWriter, reply Reply) {
			reply.Usage.Input, reply.Usage.CacheRead, reply.Usage.CacheWrite = countRetainedTokens(e.Request, contextLength), 0, 0
			stream := newChatStream(w, e.Request, reply)
			stream.sendText("reasoning", reply.Reasoning)
			stream.sendText("content", reply.Text)
			for index, call := range reply.Calls {
				function := object{"name": call.Name, "arguments": call.Arguments}
				stream.sendDelta(object{"role": "assistant", "content": "", "tool_calls": []object{{"index": index, "id": call.ID, "type": "function", "function": function}}})
			}
			stream.sendEnd(getFinishReason(reply), buildChatUsage(reply.Usage))
		},
	}
}

func validateOllama(e *exchange) error {
	for _, call := range e.Calls() {
		if json.Unmarshal([]byte(call.Arguments), &object{}) != nil {
			return errors.New("invalid tool call arguments")
		}
	}
	return nil
}

// countRetainedTokens counts the system prompt, the tools, the last message, and the earlier messages that fit.
func countRetainedTokens(request Request, contextLength int64) int64 {
	count := countTokens(request.System + encodeJSON(request.Tools))
	for index := len(request.Messages) - 1; index >= 0; index-- {
		message := request.Messages[index]
		messageTokens := countTokens(message.Text() + encodeJSON(message.Calls))
		if index < len(request.Messages)-1 && count+messageTokens > contextLength {
			break
		}
		count += messageTokens
	}
	if count > contextLength {
		return contextLength / 2
	}
	return count
}
