package review

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"wardcouncil.io/ward/internal/model/chat"
)

var (
	errInvalidArguments = errors.New("the arguments are not a complete JSON object")

	// toolNameAffixes matches a namespace before a tool's name, and a leaked control token after it.
	toolNameAffixes = regexp.MustCompile(`<\|.*$|^[^<]*(\.|:|/|__)`)
	toolAliases     = map[string]string{"advice": "advise", "readfile": "read", "skill": "load_skill", "diffrestorepoints": "diff"}
	// callWrapper matches the code fence or the tags around JSON.
	callWrapper = regexp.MustCompile("^\\s*(```\\w*|<tool_call>)|(```|</tool_call>)\\s*$")
	// jsonToken matches a string or a trailing comma, and stringDefect an escape sequence or a control character.
	jsonToken    = regexp.MustCompile(`(?s)"(?:[^"\\]|\\.)*"|,\s*[}\]]`)
	stringDefect = regexp.MustCompile(`(?s)\\u[0-9a-fA-F]{4}|\\.|[\x00-\x1f]`)
)

// normalizeName returns the letters and digits of name, in lower case.
func normalizeName(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}

// normalizeCalls returns reply with each call named as in tools, and false if a call names none of them. A reply whose
// whole text is a call, as from a server that does not parse calls, becomes that call.
func normalizeCalls(reply chat.Message, tools []chat.Tool) (normalized chat.Message, areKnown bool) {
	if len(reply.Calls) == 0 {
		if calls := parseTextCalls(reply.Text()); len(calls) > 0 {
			reply = chat.Message{Role: reply.Role, Calls: calls}
		}
	}
	reply.Calls, areKnown = slices.Clone(reply.Calls), true
	for callIndex, call := range reply.Calls {
		name := normalizeName(toolNameAffixes.ReplaceAllString(call.Name, ""))
		if index := slices.IndexFunc(tools, func(tool chat.Tool) bool { return normalizeName(tool.Name) == name || tool.Name == toolAliases[name] }); index >= 0 {
			reply.Calls[callIndex].Name = tools[index].Name
		} else {
			areKnown = false
		}
	}
	return reply, areKnown
}

func parseTextCalls(text string) (calls []chat.Call) {
	values, _ := decodeJSON(text) // prose has no calls
	for _, object := range listObjects(values) {
		if name, arguments := object.getText("name"), object.find("arguments", "parameters"); name != "" && arguments != nil {
			encoded, _ := json.Marshal(decodeNestedJSON(arguments)) // it was decoded from JSON
			calls = append(calls, chat.Call{ID: "call_" + rand.Text(), Name: name, Arguments: string(encoded)})
		}
	}
	return calls
}

// normalizeLookupArguments returns the arguments of any tool but advise as one object. It accepts the agents' name for a path.
func normalizeLookupArguments(arguments string) (json.RawMessage, error) {
	if strings.TrimSpace(arguments) == "" {
		return json.RawMessage("{}"), nil
	}
	objects, err := decodeArguments(arguments)
	if err != nil || len(objects) != 1 {
		return nil, errInvalidArguments
	}
	if path := objects[0].getText("path", "filepath", "file"); path != "" {
		objects[0]["path"] = path
	}
	return json.Marshal(objects[0])
}

// argumentObject is a JSON object that a model wrote.
type argumentObject map[string]any

// find returns the first value of names that is not empty. names are normalized, so they match a key in any case style.
func (o argumentObject) find(names ...string) any {
	keys := slices.Sorted(maps.Keys(o))
	for _, name := range names {
		for _, key := range keys {
			if value := o[key]; value != nil && value != "" && normalizeName(key) == name {
				return value
			}
		}
	}
	return nil
}

// getText returns the first value of names that is a scalar or a list of them, as text.
func (o argumentObject) getText(names ...string) string {
	for _, name := range names {
		if text := formatValue(o.find(name)); text != "" {
			return text
		}
	}
	return ""
}

func formatValue(value any) string {
	switch value := value.(type) {
	case nil, map[string]any:
		return ""
	case []any:
		var lines []string
		for _, item := range value {
			lines = append(lines, formatValue(item))
		}
		return strings.TrimSpace(strings.Join(lines, "\n"))
	}
	return strings.TrimSpace(fmt.Sprint(value))
}

// withDefaults returns o with the keys of parent that it lacks.
func (o argumentObject) withDefaults(parent argumentObject) argumentObject {
	merged := maps.Clone(parent)
	maps.Copy(merged, o)
	return merged
}

// decodeArguments returns the objects in a call's arguments, which may be encoded twice, in a list, or wrapped.
func decodeArguments(arguments string) ([]argumentObject, error) {
	values, err := decodeJSON(arguments)
	objects := listObjects(values)
	if err != nil || len(objects) == 0 {
		return nil, errInvalidArguments
	}
	if wrapped := listObjects(objects[0].find("arguments", "parameters", "input", "args", "properties")); len(objects) == 1 && len(wrapped) > 0 {
		return wrapped, nil
	}
	return objects, nil
}

// listObjects returns value if it is an object, or the objects in it if it is a list. Either may be JSON text.
func listObjects(value any) (objects []argumentObject) {
	switch value := decodeNestedJSON(value).(type) {
	case map[string]any:
		return []argumentObject{value}
	case []any:
		for _, item := range value {
			objects = append(objects, listObjects(item)...)
		}
	}
	return objects
}

// decodeNestedJSON decodes a string that holds an object or a list. It returns any other value unchanged.
func decodeNestedJSON(value any) any {
	if text, isText := value.(string); isText && strings.IndexAny(strings.TrimSpace(text), "{[") == 0 {
		if values, err := decodeJSON(text); err == nil && len(values) == 1 {
			return values[0]
		}
	}
	return value
}

// decodeJSON decodes a sequence of JSON values. It tolerates a code fence, trailing commas, and invalid escapes and
// control characters in strings.
func decodeJSON(text string) (values []any, err error) {
	repaired := jsonToken.ReplaceAllStringFunc(callWrapper.ReplaceAllString(text, ""), func(token string) string {
		if token[0] == ',' {
			return token[1:]
		}
		return stringDefect.ReplaceAllStringFunc(token, repairEscape)
	})
	decoder := json.NewDecoder(strings.NewReader(repaired))
	decoder.UseNumber()
	for {
		var value any
		if err := decoder.Decode(&value); errors.Is(err, io.EOF) {
			return values, nil
		} else if err != nil {
			return nil, err
		}
		values = append(values, value)
	}
}

// repairEscape returns sequence if it is valid in a JSON string, and otherwise the encoding of its literal text.
func repairEscape(sequence string) string {
	if json.Valid([]byte(`"` + sequence + `"`)) {
		return sequence
	}
	encoded, _ := json.Marshal(strings.ReplaceAll(sequence, `\'`, "'")) // a string always encodes
	return string(encoded[1 : len(encoded)-1])
}
