package mcp

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/memory"
	"wardcouncil.io/ward/internal/message"
	"wardcouncil.io/ward/internal/textutil"
)

// Default argument mappings. A tool without its own mapping receives the arguments that its schema declares.
const (
	defaultRecallArguments = `{"query":"{query}","limit":"{limit}","top":"{limit}","top_k":"{limit}"}`
	defaultStoreArguments  = `{"content":"{text}","text":"{text}","information":"{text}","title":"{title}","tags":"{tags}"}`
	defaultForgetArguments = `{"id":"{id}"}`
)

// A lesson is stored as [ward:SCOPE:ID] text [/ward].
const markerStart, markerEnd = "[ward:", "[/ward]"

var (
	// markerPattern matches the text after markerStart. For a lesson that the server truncated, it captures at most one line.
	markerPattern      = regexp.MustCompile(`^([0-9a-f]{16}):([0-9a-f]{16})\](?:((?s:.*?))\[/ward\]|(.*)$)?`)
	markerEscaper      = strings.NewReplacer(markerStart, "[ward :", markerEnd, "[/ward ]")
	placeholderPattern = regexp.MustCompile(`\{[a-z]+\}`)

	listKeys = []string{"results", "result", "items", "memories", "lessons", "matches", "entities"}
	textKeys = []string{"text", "content", "memory", "observations", "summary", "snippet", "title"}
)

func buildPlaceholderValues(scope memory.Scope, lesson memory.Lesson) map[string]any {
	const titleChars = 80
	text := markerEscaper.Replace(lesson.Text)
	title, _, _ := strings.Cut(text, "\n")
	return map[string]any{
		"{text}":  fmt.Sprintf("%s%s:%s] %s %s", markerStart, scope.Key(), lesson.ID, text, markerEnd),
		"{title}": textutil.TruncateRunes(title, titleChars), "{tags}": append([]string{}, lesson.Tags...), "{id}": lesson.ID, "{scope}": scope.Key(),
	}
}

func buildArguments(call *v1alpha1.ToolCall, defaultMapping string, schema toolSchema, values map[string]any) (any, error) {
	mapping := []byte(defaultMapping)
	if call.Arguments != nil {
		mapping = call.Arguments.Raw
	}
	var arguments map[string]any
	if err := json.Unmarshal(mapping, &arguments); err != nil {
		return nil, memory.NewNeedsSetupError(message.EngineArgumentsInvalid.New(call.Tool, err))
	}
	if call.Arguments == nil && len(schema.properties) > 0 {
		maps.DeleteFunc(arguments, func(name string, _ any) bool { return schema.properties[name] == nil })
	}
	if missing := slices.DeleteFunc(slices.Clone(schema.required), func(name string) bool { _, isSet := arguments[name]; return isSet }); len(missing) > 0 {
		return nil, memory.NewNeedsSetupError(message.EngineArgumentsMissing.New(call.Tool, strings.Join(missing, ", ")))
	}
	return expandPlaceholders(arguments, values), nil
}

// expandPlaceholders substitutes values in one pass, so a value is never parsed as a placeholder. A string that is exactly one
// placeholder takes the value's type.
func expandPlaceholders(node any, values map[string]any) any {
	switch node := node.(type) {
	case map[string]any:
		for key, child := range node {
			node[key] = expandPlaceholders(child, values)
		}
	case []any:
		for i, child := range node {
			node[i] = expandPlaceholders(child, values)
		}
	case string:
		if value, ok := values[node]; ok {
			return value
		}
		return placeholderPattern.ReplaceAllStringFunc(node, func(name string) string {
			switch value := values[name].(type) {
			case nil:
				return name
			case []string:
				return strings.Join(value, ",")
			default:
				return fmt.Sprint(value)
			}
		})
	}
	return node
}

func extractTexts(result *sdk.CallToolResult) (texts []string) {
	for _, content := range result.Content {
		if text, ok := content.(*sdk.TextContent); ok {
			texts = append(texts, text.Text)
		}
	}
	if data, err := json.Marshal(result.StructuredContent); len(texts) == 0 && err == nil {
		texts = []string{string(data)}
	}
	return texts
}

// isErrorReply detects the errors that Hindsight and mem0 send as successful replies.
func isErrorReply(text string) bool {
	var reply struct{ Error, Status, Results any }
	_ = json.Unmarshal([]byte(text), &reply) // other replies are not errors
	reason, _ := reply.Error.(string)
	if reply.Results != nil && strings.HasSuffix(reason, "' not found") {
		return false // the Hindsight bank does not exist until the first lesson is stored
	}
	return reason != "" || reply.Status == "error"
}

// parseLessons extracts the lessons of scope from a reply, in the server's order. It never returns a lesson marked with
// another scope.
func parseLessons(texts []string, scope string, allowUnmarked bool) (lessons []memory.Lesson) {
	seen := map[string]bool{}
	add := func(id, text string) {
		if text = strings.TrimSpace(text); text != "" && !seen[id] {
			seen[id], lessons = true, append(lessons, memory.Lesson{ID: id, Text: text})
		}
	}
	for _, text := range texts {
		var reply any
		if json.Unmarshal([]byte(text), &reply) != nil {
			reply = text
		}
		for _, item := range listItems(reply) {
			var markers [][]string
			for _, field := range collectStrings(item) {
				for _, segment := range strings.Split(field, markerStart)[1:] {
					markers = append(markers, markerPattern.FindAllStringSubmatch(segment, 1)...)
				}
			}
			for _, marker := range markers {
				if marker[1] == scope {
					add(marker[2], marker[3]+marker[4])
				}
			}
			if text := extractItemText(item); len(markers) == 0 && allowUnmarked {
				add(memory.ComputeID(text), text)
			}
		}
	}
	return lessons
}

func listItems(reply any) []any {
	switch reply := reply.(type) {
	case []any:
		return reply
	case map[string]any:
		for _, key := range listKeys {
			if list, ok := reply[key].([]any); ok {
				return list
			}
		}
	}
	return []any{reply}
}

func extractItemText(item any) string {
	fields, ok := item.(map[string]any)
	if !ok {
		return strings.Join(collectStrings(item), "\n")
	}
	for _, key := range textKeys {
		if text := extractItemText(fields[key]); text != "" {
			return text
		}
	}
	return ""
}

func collectStrings(node any) (found []string) {
	switch node := node.(type) {
	case string:
		return []string{node}
	case []any:
		for _, child := range node {
			found = append(found, collectStrings(child)...)
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(node)) {
			found = append(found, collectStrings(node[key])...)
		}
	}
	return found
}
