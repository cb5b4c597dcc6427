package scripted

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"slices"
)

// OpenAIResponsesProvider is a current reasoning model on the Responses API, in an organization that stores nothing.
var OpenAIResponsesProvider = Provider{
	Name: "openai-responses", Protocol: Responses, basePath: "/v1", keyHeaders: []string{"Authorization"},
	validate: validateResponses, write: writeReasoningItems,
}

// AzureResponsesProvider is a deployment of an older model, which rejects cache hints, behind Azure's content filter.
var AzureResponsesProvider = Provider{
	Name: "azure-responses", Protocol: Responses, basePath: "/openai/v1", keyHeaders: []string{"Api-Key", "Authorization"},
	validate: func(e *exchange) error {
		if err := rejectCacheHints(e); err != nil {
			return err
		}
		return validateResponses(e)
	},
	write: func(e *exchange, w http.ResponseWriter, reply Reply) {
		if reply.Refusal == "" {
			writeReasoningItems(e, w, reply)
			return
		}
		writeFilterError(w, "content_filters", []object{{"blocked": true, "content_filter_results": buildFilterResults(reply)}})
	},
}

func rejectCacheHints(e *exchange) error {
	if e.body["prompt_cache_key"] != nil {
		return errors.New("Unrecognized request argument supplied: prompt_cache_key")
	}
	if bytes.Contains(e.Body, []byte(`"prompt_cache_breakpoint":`)) {
		return errors.New("prompt_cache_breakpoint is not supported on this model")
	}
	return nil
}

func buildFilterResults(reply Reply) object {
	return object{"sexual": object{"filtered": false, "severity": "safe"}, reply.Refusal: object{"filtered": true, "severity": "high"}}
}

func writeFilterError(w http.ResponseWriter, field string, value any) {
	writeFailure(w, Reply{Status: http.StatusBadRequest, Body: encodeJSON(object{"error": object{"code": "content_filter", "message": refusalText, field: value}})})
}

func validateResponses(e *exchange) error {
	const minOutputTokens = 16
	const knownFields = "model input instructions tools tool_choice parallel_tool_calls stream store include reasoning text max_output_tokens prompt_cache_key prompt_cache_options"
	if name := findUnknownField(e.body, knownFields); name != "" {
		return fmt.Errorf("Unknown parameter: '%s'", name)
	}
	if e.body["max_output_tokens"] != nil && e.MaxTokens < minOutputTokens {
		return fmt.Errorf("Invalid 'max_output_tokens': expected a value >= %d", minOutputTokens)
	}
	for index, tool := range listObjects(e.body["tools"]) {
		schema, _ := tool["parameters"].(object)
		properties, _ := schema["properties"].(object)
		required, _ := schema["required"].([]any)
		if tool["name"] == nil {
			return fmt.Errorf("Missing required parameter: 'tools[%d].name'", index)
		}
		if tool["strict"] == true && len(required) < len(properties) {
			return fmt.Errorf("Invalid schema for function '%s': 'required' must include every key in properties", tool["name"])
		}
	}
	items := listObjects(e.body["input"])
	for index, item := range items {
		if err := validateInputItem(item, items[index+1:]); err != nil {
			return fmt.Errorf("input[%d]: %w", index, err)
		}
		start := index
		for start > 0 && isOutputItem(items[start-1]) {
			start--
		}
		if item["type"] == "function_call" && item["id"] != nil && e.isStateAltered(item["id"], describeItems(items[start:index+1])) {
			return fmt.Errorf("Item '%s' of type 'function_call' was provided without its required 'reasoning' item", item["id"])
		}
	}
	return nil
}

func validateInputItem(item object, following []object) error {
	for _, part := range listObjects(item["content"]) {
		if (item["role"] == "assistant" && part["type"] == "input_text") || (item["role"] == "user" && part["type"] != "input_text") {
			return fmt.Errorf("Invalid value: '%s'", part["type"])
		}
	}
	switch {
	case item["type"] != "reasoning":
		return nil
	case item["status"] != nil:
		return errors.New("Unknown parameter: 'status'")
	case item["summary"] == nil:
		return errors.New("Missing required parameter: 'summary'")
	case item["encrypted_content"] == nil:
		return fmt.Errorf("Item with id '%s' not found. Items are not persisted when `store` is set to false", item["id"])
	case item["encrypted_content"] != computeSignature(item["id"]):
		return fmt.Errorf("the encrypted content for item %s could not be verified", item["id"])
	case len(following) == 0 || !isOutputItem(following[0]):
		return fmt.Errorf("Item '%s' of type 'reasoning' was provided without its required following item", item["id"])
	}
	return nil
}

func isOutputItem(item object) bool {
	return item["role"] == "assistant" || item["type"] == "reasoning" || item["type"] == "function_call"
}

// describeItems returns the id and the phase of each item.
func describeItems(items []object) []any {
	var description []any
	for _, item := range items {
		description = append(description, item["id"], item["phase"])
	}
	return description
}

// writeReasoningItems puts a reasoning item before the message and before each call.
func writeReasoningItems(e *exchange, w http.ResponseWriter, reply Reply) {
	included, _ := e.body["include"].([]any)
	var items []object
	for index, item := range buildOutputItems(e.Request, reply) {
		id := fmt.Sprintf("%s_%d", reply.id, index)
		reasoning := object{"type": "reasoning", "id": "rs_" + id, "summary": []object{}, "status": "completed"}
		if slices.Contains(included, any("reasoning.encrypted_content")) {
			reasoning["encrypted_content"] = computeSignature(reasoning["id"])
		}
		items = append(items, reasoning, item)
		item["status"] = "completed"
		if item["type"] == "message" {
			item["phase"] = reply.selectStopReason("final_answer", "final_answer", "commentary", "final_answer")
		} else {
			item["id"] = "fc_" + id
			e.issued.Store(item["id"], normalizeJSON(describeItems(items)))
		}
	}
	writeResponses(w, reply, items)
}
