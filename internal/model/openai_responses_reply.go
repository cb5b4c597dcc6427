package model

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/openai/openai-go/v4/responses"

	"wardcouncil.io/ward/internal/model/chat"
)

// responseAccumulator collects the completed output items and the final event of a Responses stream.
type responseAccumulator struct {
	items      []indexedItem
	finalEvent string
	response   responses.Response
}

type indexedItem struct {
	index int64
	item  responses.ResponseOutputItemUnion
}

func (a *responseAccumulator) addEvent(event responses.ResponseStreamEventUnion) {
	switch event.Type {
	case "response.output_item.done": // the encrypted_content of earlier events may be incomplete
		a.items = append(a.items, indexedItem{event.OutputIndex, event.Item})
	case "response.completed", "response.incomplete", "response.failed":
		a.finalEvent, a.response = event.Type, event.Response
	}
}

// listItems returns the output in order. Some gateways send it only in events, and others only in the final response.
func (a *responseAccumulator) listItems() []responses.ResponseOutputItemUnion {
	if len(a.response.Output) > len(a.items) {
		return a.response.Output
	}
	slices.SortStableFunc(a.items, func(x, y indexedItem) int { return cmp.Compare(x.index, y.index) })
	var items []responses.ResponseOutputItemUnion
	for _, indexed := range a.items {
		items = append(items, a.completeItem(indexed.item))
	}
	return items
}

// completeItem returns the final response's version of item if only that version has encrypted_content.
func (a *responseAccumulator) completeItem(item responses.ResponseOutputItemUnion) responses.ResponseOutputItemUnion {
	if item.Type != "reasoning" || item.AsReasoning().EncryptedContent != "" {
		return item
	}
	for _, final := range a.response.Output {
		if final.Type == item.Type && final.ID == item.ID && final.AsReasoning().EncryptedContent != "" {
			return final
		}
	}
	return item
}

// buildReply returns the reply, and an error unless the model finished it or reached max_output_tokens.
func (a *responseAccumulator) buildReply() (chat.Reply, error) {
	usage, reason := a.response.Usage, a.response.IncompleteDetails.Reason
	read, written := usage.InputTokensDetails.CachedTokens, usage.InputTokensDetails.CacheWriteTokens
	reply := chat.Reply{
		Message:   chat.Message{Role: chat.RoleAssistant},
		Usage:     newUsage(usage.InputTokens-read-written, read, written, usage.OutputTokens),
		Truncated: reason == "max_output_tokens",
	}
	switch {
	case a.finalEvent == "":
		return reply, errIncompleteStream
	case a.finalEvent == "response.failed":
		return reply, newStreamError([]byte(a.response.Error.RawJSON()))
	case reason == contentFilter:
		return reply, newRefusalError(appendCategories(reason, findFilterCategories([]byte(a.response.RawJSON()))), "")
	case !reply.Truncated && (reason != "" || a.finalEvent == "response.incomplete"):
		return reply, newAbortError(cmp.Or(reason, "incomplete"))
	}
	items := a.listItems()
	for _, item := range items {
		switch item.Type {
		case "message":
			for _, content := range item.AsMessage().Content {
				if content.Type == "refusal" {
					return reply, newRefusalError("", content.Refusal)
				}
				reply.Message.Parts = append(reply.Message.Parts, chat.Part{Text: content.Text})
			}
		case "function_call":
			call := item.AsFunctionCall()
			reply.Message.Calls = append(reply.Message.Calls, chat.Call{ID: call.CallID, Name: call.Name, Arguments: call.Arguments})
		}
	}
	var err error
	reply.Message.Reasoning, err = encodeOutputItems(items)
	return reply, err
}

// encodeOutputItems returns items as received, except for what the API rejects as input.
func encodeOutputItems(items []responses.ResponseOutputItemUnion) (json.RawMessage, error) {
	// A reasoning item needs a following item, which a truncated reply may lack.
	for len(items) > 0 && items[len(items)-1].Type == "reasoning" {
		items = items[:len(items)-1]
	}
	// Without encrypted_content, the id of a reasoning item refers to stored state, and later ids depend on that item.
	omitIDs := false
	var objects []rawObject
	for _, item := range items {
		object, err := parseRawObject(item.RawJSON())
		if err != nil {
			return nil, err
		}
		switch item.Type {
		case "reasoning":
			delete(object, "status")
			if reasoning := item.AsReasoning(); reasoning.EncryptedContent == "" && len(reasoning.Content) == 0 {
				omitIDs = true
				continue
			}
		case "function_call":
			if object["arguments"], err = json.Marshal(string(normalizeArguments(item.AsFunctionCall().Arguments))); err != nil {
				return nil, err
			}
		}
		if omitIDs {
			delete(object, "id")
		}
		objects = append(objects, object)
	}
	return json.Marshal(objects)
}
