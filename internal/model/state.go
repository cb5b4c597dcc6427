package model

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"wardcouncil.io/ward/internal/model/chat"
)

// replyState is the content of Message.Reasoning outside this package.
type replyState struct {
	// Origin identifies the endpoint and model that generated the reply. Any other would reject its signatures.
	Origin string `json:"origin"`
	// Provider is the state that the provider needs back, in a format of the provider implementation.
	Provider json.RawMessage `json:"provider,omitempty"`
	// MinTokens is the countMinTokens of the request. InputTokens and OutputTokens are as the server reported them.
	MinTokens    int64 `json:"min"`
	InputTokens  int64 `json:"in"`
	OutputTokens int64 `json:"out"`
}

// unwrapStates returns a copy of request in which Message.Reasoning is the provider's state, and the states of origin in order.
func unwrapStates(request chat.Request, origin string) (chat.Request, []replyState) {
	request.Messages = slices.Clone(request.Messages)
	var states []replyState
	for index := range request.Messages {
		message := &request.Messages[index]
		var state replyState
		isOwn := json.Unmarshal(message.Reasoning, &state) == nil && state.Origin == origin
		message.Reasoning = nil
		if isOwn {
			message.Reasoning, states = state.Provider, append(states, state)
		}
	}
	return request, states
}

func hashStrings(values ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(values, "\x00")))
	return hex.EncodeToString(sum[:8])
}

// rawObject is a JSON object whose values are passed through without decoding.
type rawObject map[string]json.RawMessage

func parseRawObject(text string) (rawObject, error) {
	var object rawObject
	if err := json.Unmarshal([]byte(text), &object); err != nil || object == nil {
		return nil, fmt.Errorf("output item %.40q is not a JSON object", text)
	}
	return object, nil
}

// splitRawArray returns the elements of a JSON array, and none for an empty state.
func splitRawArray(state json.RawMessage) []json.RawMessage {
	var elements []json.RawMessage
	_ = json.Unmarshal(state, &elements)
	return elements
}

// normalizeArguments replaces arguments that are not a JSON object. Servers parse the arguments of earlier calls, and
// would reject the request that reports the error to the model.
func normalizeArguments(arguments string) json.RawMessage {
	if strings.HasPrefix(strings.TrimSpace(arguments), "{") && json.Valid([]byte(arguments)) {
		return json.RawMessage(arguments)
	}
	return json.RawMessage("{}")
}
