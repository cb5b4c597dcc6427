package model

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"
)

// streamedObject reassembles a JSON object of unknown schema from the deltas of a stream.
// Its values are streamedString, streamedText, streamedObject, []any, json.Number or bool. Nulls are skipped.
type streamedObject map[string]any

// streamedString holds the fragments of a string.
type streamedString []string

// String joins the fragments. If all are equal, they are one value that each delta repeats, such as a type or a signature.
func (s streamedString) String() string {
	if len(s) > 0 && !slices.ContainsFunc(s, func(fragment string) bool { return fragment != s[0] }) {
		return s[0]
	}
	return strings.Join(s, "")
}

func (s streamedString) MarshalJSON() ([]byte, error) { return json.Marshal(s.String()) }

// textFields are the fields that are known to stream prose, in which consecutive fragments may be equal.
var textFields = []string{"reasoning", "reasoning_content", "reasoning_text", "thinking", "text", "summary"}

// streamedText holds the fragments of one of textFields, which are always concatenated.
type streamedText []string

func (s streamedText) MarshalJSON() ([]byte, error) { return json.Marshal(strings.Join(s, "")) }

// mergeJSON merges the fields of the JSON object delta, except for standardFields.
func (o *streamedObject) mergeJSON(delta string, standardFields ...string) {
	decoder := json.NewDecoder(strings.NewReader(delta))
	decoder.UseNumber()
	var fields map[string]any
	_ = decoder.Decode(&fields) // a delta that is not an object has no fields
	for _, name := range standardFields {
		delete(fields, name)
	}
	*o = mergeFields(*o, fields)
}

func mergeFields(object streamedObject, fields map[string]any) streamedObject {
	if object == nil {
		object = streamedObject{}
	}
	for name, field := range fields {
		switch field := field.(type) {
		case nil:
		case string:
			if text, _ := object[name].(streamedText); slices.Contains(textFields, name) {
				object[name] = append(text, field)
			} else if fragments, _ := object[name].(streamedString); field != "" {
				object[name] = append(fragments, field)
			} else {
				object[name] = fragments
			}
		case map[string]any:
			nested, _ := object[name].(streamedObject)
			object[name] = mergeFields(nested, field)
		case []any:
			elements, _ := object[name].([]any)
			object[name] = mergeElements(elements, field)
		default:
			object[name] = field
		}
	}
	return object
}

// mergeElements appends added to elements, and merges fragments. Elements of one delta that have no index are distinct.
func mergeElements(elements, added []any) []any {
	if elements == nil {
		elements = []any{}
	}
	for index, element := range added {
		fields, isObject := element.(map[string]any)
		var last streamedObject
		if len(elements) > 0 {
			last, _ = elements[len(elements)-1].(streamedObject)
		}
		switch {
		case !isObject:
			elements = append(elements, element)
		case last != nil && (index == 0 || fields["index"] != nil) && isContinuation(last, fields):
			mergeFields(last, fields)
		default:
			elements = append(elements, mergeFields(nil, fields))
		}
	}
	return elements
}

// isContinuation reports whether fields is a fragment of element. Servers reuse an index, so it is not sufficient.
func isContinuation(element streamedObject, fields map[string]any) bool {
	for _, name := range []string{"type", "index", "id", "signature", "data"} {
		existing, added := element[name], fields[name]
		if fragments, ok := existing.(streamedString); ok {
			existing = fragments.String()
		}
		// A signature or encrypted data completes an element. The other fields may be absent from a fragment.
		isFinal := name == "signature" || name == "data"
		isAbsent := added == nil || added == ""
		if existing != nil && existing != "" && (isFinal || !isAbsent) && !reflect.DeepEqual(existing, added) {
			return false
		}
	}
	return true
}
