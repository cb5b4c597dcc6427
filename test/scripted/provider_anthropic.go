package scripted

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
)

// AnthropicProvider puts a thinking block before each call. Its signature is valid only while the system prompt,
// the tools and all blocks before it are unchanged, apart from cache_control.
var AnthropicProvider = Provider{
	Name: "anthropic", Protocol: Anthropic, basePath: "/v1", keyHeaders: []string{"X-Api-Key", "Authorization"},
	validate: validateAnthropic, write: writeSignedBlocks,
}

// blockPrefix is all that precedes a content block.
type blockPrefix []any

func newBlockPrefix(body object) blockPrefix {
	prefix := blockPrefix{body["tools"]}
	for _, block := range listObjects(body["system"]) {
		prefix = prefix.appendBlock(block)
	}
	return prefix
}

func (p blockPrefix) appendBlock(block object) blockPrefix {
	block = maps.Clone(block)
	delete(block, "cache_control")
	return append(p, normalizeJSON(block))
}

func validateAnthropic(e *exchange) error {
	const maxCacheMarks = 4
	if name := findUnknownField(e.body, "model messages max_tokens system tools tool_choice stream output_config thinking metadata"); name != "" {
		return fmt.Errorf("%s: Extra inputs are not permitted", name)
	}
	if e.MaxTokens < 1 || e.Header.Get("Anthropic-Version") == "" {
		return errors.New("max_tokens and the anthropic-version header are required")
	}
	if bytes.Count(e.Body, []byte(`"cache_control":`)) > maxCacheMarks {
		return fmt.Errorf("a maximum of %d blocks with cache_control may be provided", maxCacheMarks)
	}
	prefix := newBlockPrefix(e.body)
	for index, message := range listObjects(e.body["messages"]) {
		blocks := listObjects(message["content"])
		for position, block := range blocks {
			if err := validateBlock(block, prefix); err != nil {
				return fmt.Errorf("messages.%d.content.%d: %w", index, position, err)
			}
			prefix = prefix.appendBlock(block)
			if block["type"] == "tool_use" && e.isStateAltered(block["id"], listThinkingBlocks(blocks)) {
				return fmt.Errorf("messages.%d: `thinking` or `redacted_thinking` blocks cannot be modified", index)
			}
		}
	}
	return nil
}

func validateBlock(block object, prefix blockPrefix) error {
	text, _ := block["text"].(string)
	_, hasObjectInput := block["input"].(object)
	switch kind := block["type"]; {
	case kind == "text" && strings.TrimSpace(text) == "":
		return errors.New("text content blocks must contain non-whitespace text")
	case kind == "tool_use" && !hasObjectInput:
		return errors.New("tool_use.input: Input should be an object")
	case kind == "thinking" && block["signature"] != computeSignature(prefix, block["thinking"]),
		kind == "redacted_thinking" && block["data"] != computeSignature(prefix):
		return errors.New("invalid `signature` in `thinking` block: the block or the content before it has changed")
	}
	return nil
}

func listThinkingBlocks(blocks []object) []object {
	return slices.DeleteFunc(slices.Clone(blocks), func(block object) bool { return block["type"] != "thinking" && block["type"] != "redacted_thinking" })
}

func writeSignedBlocks(e *exchange, w http.ResponseWriter, reply Reply) {
	prefix := newBlockPrefix(e.body)
	for _, message := range listObjects(e.body["messages"]) {
		for _, block := range listObjects(message["content"]) {
			prefix = prefix.appendBlock(block)
		}
	}
	var blocks []contentBlock
	var content []object
	addBlock := func(block contentBlock) {
		if input, ok := block.whole["input"].(json.RawMessage); ok && !json.Valid(input) {
			block.whole["input"] = object{}
		}
		blocks, content, prefix = append(blocks, block), append(content, block.whole), prefix.appendBlock(block.whole)
	}
	addBlock(buildThinkingBlock(reply.Reasoning, computeSignature(prefix, reply.Reasoning)))
	if reply.Text != "" {
		addBlock(buildTextBlock(reply.Text))
	}
	for index, call := range reply.Calls {
		if index == 0 {
			redacted := object{"type": "redacted_thinking", "data": computeSignature(prefix)}
			addBlock(contentBlock{whole: redacted, start: redacted})
		} else {
			addBlock(buildThinkingBlock("", computeSignature(prefix, ""))) // the text of thinking may be omitted
		}
		addBlock(buildToolUseBlock(call))
	}
	e.recordState(reply, listThinkingBlocks(content))
	writeAnthropic(w, e.Request, reply, blocks)
}
