package importer

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// section is a mapping in a file. Reading a key removes it, so that the remaining keys can be reported as unknown.
type section struct {
	im     *importer
	prefix string
	fields map[string]any
}

func (im *importer) newSection(prefix string, fields map[string]any) section {
	return section{im: im, prefix: prefix, fields: maps.Clone(fields)} // an anchor may share the mapping
}

func (im *importer) newSections(prefix string, items []any) []section {
	var sections []section
	for i, item := range items {
		location := fmt.Sprintf("%s[%d]", strings.TrimSuffix(prefix, "."), i)
		if fields, ok := item.(map[string]any); ok {
			sections = append(sections, im.newSection(location+".", fields))
		} else if item != nil {
			im.addNote("%s: skipped: expected a mapping", location)
		}
	}
	return sections
}

func (s section) String() string { return strings.TrimRight(s.prefix, ".: ") }

// takeValue removes key and returns its value if that has type T. A note never includes the value.
func takeValue[T any](s section, key string) (value T, ok bool) {
	raw := s.fields[key]
	delete(s.fields, key)
	if value, ok = raw.(T); !ok && raw != nil {
		s.reportSkipped(key, "the value has the wrong type")
	}
	return value, ok
}

func (s section) reportSkipped(key, reason string) {
	s.im.addNote("%s%s: skipped: %s", s.prefix, key, reason)
}

func (s section) takeChild(key string) section {
	fields, _ := takeValue[map[string]any](s, key)
	return s.im.newSection(s.prefix+key+".", fields)
}

func (s section) takeChildren(key string) []section {
	items, _ := takeValue[[]any](s, key)
	return s.im.newSections(s.prefix+key, items)
}

// takeString takes a string with its secrets masked. YAML reads an unquoted name such as 2024 as a number.
func (s section) takeString(key string) string {
	if number, ok := s.fields[key].(int); ok {
		s.fields[key] = fmt.Sprint(number)
	}
	text, _ := takeValue[string](s, key)
	return s.maskValue(key, strings.TrimSpace(text))
}

func (s section) maskValue(key, text string) string {
	masked := s.im.masker.MaskText(text)
	if masked != text {
		s.im.addNote("%s%s: a secret in the value was masked", s.prefix, key)
	}
	return masked
}

// takeStrings takes a list of strings, or one string with commas. The list is nil only if the key is absent.
func (s section) takeStrings(key string) []any {
	if joined, ok := s.fields[key].(string); ok {
		var split []any
		for item := range strings.SplitSeq(joined, ",") {
			split = append(split, item)
		}
		s.fields[key] = split
	}
	items, ok := takeValue[[]any](s, key)
	if !ok {
		return nil
	}
	texts := []any{}
	for _, item := range items {
		if text := s.maskValue(key, strings.TrimSpace(fmt.Sprint(item))); item != nil && text != "" && !slices.Contains(texts, any(text)) {
			texts = append(texts, text)
		}
	}
	return texts
}

// reportUnknownKeys adds a note for each key that was not read.
func (s section) reportUnknownKeys() {
	for _, key := range slices.Sorted(maps.Keys(s.fields)) {
		s.reportSkipped(sanitizeKeyName(key), "Ward has no such setting")
	}
}

// fieldReader removes key and converts its value. It returns nil if there is nothing to import.
type fieldReader func(s section, key string) any

// fieldMapping maps a key to a path in a spec.
type fieldMapping struct {
	key, path string
	read      fieldReader
}

// copyFields copies fields into a spec.
func (s section) copyFields(spec map[string]any, fields ...fieldMapping) {
	for _, f := range fields {
		if value := f.read(s, f.key); value != nil {
			_ = unstructured.SetNestedField(spec, value, strings.Split(f.path, ".")...) // no path runs through a value
		}
	}
}

func readBool(s section, key string) any {
	if value, ok := takeValue[bool](s, key); ok {
		return value
	}
	return nil
}

// readDisabled returns true if the boolean at key is false, and nil otherwise.
func readDisabled(s section, key string) any {
	if readBool(s, key) == false {
		return true
	}
	return nil
}

func readString(s section, key string) any {
	if value := s.takeString(key); value != "" {
		return value
	}
	return nil
}

// readList reads a list, and returns nil if it is empty.
func readList(s section, key string) any {
	if texts := s.takeStrings(key); len(texts) > 0 {
		return texts
	}
	return nil
}

// newEnumListReader returns a reader that keeps the allowed items of a list. It keeps an empty list.
func newEnumListReader(allowed ...string) fieldReader {
	return func(s section, key string) any {
		texts := s.takeStrings(key)
		if texts == nil {
			return nil
		}
		return slices.DeleteFunc(texts, func(item any) bool {
			unknown := !slices.Contains(allowed, item.(string))
			if unknown {
				s.reportSkipped(key, "an item is not one of "+strings.Join(allowed, ", "))
			}
			return unknown
		})
	}
}

func newEnumReader(allowed ...string) fieldReader {
	return func(s section, key string) any {
		value := s.takeString(key)
		if slices.Contains(allowed, value) {
			return value
		}
		if value != "" {
			s.reportSkipped(key, "the value is not one of "+strings.Join(allowed, ", "))
		}
		return nil
	}
}

// newIntReader returns a reader that clamps a number to [minValue, maxValue], as the plugin did.
func newIntReader(minValue, maxValue int64) fieldReader {
	return func(s section, key string) any {
		if whole, ok := s.fields[key].(int); ok {
			s.fields[key] = float64(whole)
		}
		value, ok := takeValue[float64](s, key)
		if !ok {
			return nil
		}
		clamped := int64(min(max(value, float64(minValue)), float64(maxValue)))
		if clamped = min(max(clamped, minValue), maxValue); float64(clamped) != value {
			s.im.addNote("%s%s: changed to %d, since Ward allows %d to %d", s.prefix, key, clamped, minValue, maxValue)
		}
		return clamped
	}
}

func newMillisecondsReader(minValue, maxValue int64) fieldReader {
	return func(s section, key string) any {
		if value := newIntReader(minValue, maxValue)(s, key); value != nil {
			return fmt.Sprintf("%dms", value)
		}
		return nil
	}
}
