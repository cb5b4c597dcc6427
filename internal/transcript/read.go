package transcript

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"time"
)

// Recording is a session read from a file.
type Recording struct {
	// Format is the Name of the file's Format.
	Format string
	// Dir is the session's working directory, if the file gives it.
	Dir    string
	Events []Event
	// LastLineIncomplete is true if the last line was partially written and was skipped.
	LastLineIncomplete bool
	// Skipped has an error, with the line number, for each record of an agent's log that could not be parsed.
	Skipped []error
}

// Read parses a JSON Lines session, and detects its format from the first record that matches one. Errors include the
// line, the field and the reason. An invalid record is an error only in the neutral format, which no crash damages.
func Read(r io.Reader) (Recording, error) {
	content, truncated, err := readText(r)
	if err != nil {
		return Recording{}, fmt.Errorf("read the transcript: %w", err)
	}
	format, err := detectFormat(content)
	if err != nil {
		return Recording{}, err
	}
	recording := Recording{Format: format.Name, LastLineIncomplete: truncated}
	follower := format.NewFollower()
	var lastLine int64
	appendEvents := func(events []Event) {
		for _, event := range events {
			if !format.hasSequenceNumbers {
				event.Seq = lastLine
			}
			recording.Events = append(recording.Events, event)
		}
	}
	for number, line := range iterateRecords(content) {
		if isIncompleteLine(line) {
			recording.LastLineIncomplete = true
			continue
		}
		events, err := follower.ParseLine(line)
		if err != nil {
			recording.Skipped = append(recording.Skipped, fmt.Errorf("line %d: %w", number, err))
		}
		if recording.Dir == "" {
			recording.Dir, _ = format.readOrigin(line)
		}
		if len(events) > 0 {
			lastLine = number
			appendEvents(events)
		}
	}
	appendEvents(follower.Flush())
	if len(recording.Skipped) > 0 {
		if format == neutralFormat || len(recording.Events) == 0 {
			return Recording{}, recording.Skipped[0]
		}
		recording.Events = markLostCalls(recording.Events)
	}
	return recording, nil
}

// markLostCalls inserts a Gap before each result that has no call.
func markLostCalls(events []Event) (marked []Event) {
	isCalled := map[string]bool{}
	for _, event := range events {
		if event.Type == ToolCall {
			isCalled[event.ID] = true
		} else if event.Type == ToolResult && !isCalled[event.ID] {
			marked = append(marked, Event{Seq: event.Seq, Time: event.Time, Type: Gap, Text: "the call of this result is in a line that could not be read"})
		}
		marked = append(marked, event)
	}
	return marked
}

// iterateRecords yields the records of the lines that are not blank, with their line numbers.
func iterateRecords(content []byte) iter.Seq2[int64, []byte] {
	return func(yield func(int64, []byte) bool) {
		var number int64
		for line := range bytes.Lines(content) {
			number++
			for _, record := range SplitRecords(line) {
				if !yield(number, record) {
					return
				}
			}
		}
	}
}

// SplitRecords returns the records on line, and between them any text that is not JSON. A line has several if writers
// raced, or if one crashed in a record and the next appended to it.
func SplitRecords(line []byte) (records [][]byte) {
	if len(bytes.TrimSpace(line)) == 0 {
		return nil
	} else if json.Valid(line) {
		return [][]byte{line}
	}
	rest := line
	for decoder := json.NewDecoder(bytes.NewReader(line)); ; rest = line[decoder.InputOffset():] {
		var record json.RawMessage
		if decoder.Decode(&record) != nil || record[0] != '{' {
			break
		}
		records = append(records, record)
	}
	var suffixes [][]byte
	// The last line of a running session may end with a nested object.
	for bytes.HasSuffix(line, []byte("\n")) {
		start := findLastObject(rest)
		if start < 0 || !json.Valid(rest[start:]) {
			break
		}
		suffixes, rest = append(suffixes, rest[start:]), rest[:start]
	}
	if len(bytes.TrimSpace(rest)) > 0 {
		if len(suffixes) > 0 {
			rest = slices.Concat(rest, []byte("\n")) // so that it is not taken for an incomplete last line
		}
		records = append(records, rest)
	}
	slices.Reverse(suffixes)
	return append(records, suffixes...)
}

// findLastObject returns the index of the brace that matches the one with which text ends, or -1.
func findLastObject(text []byte) int {
	text = bytes.TrimRight(text, " \t\r\n")
	if !bytes.HasSuffix(text, []byte("}")) {
		return -1
	}
	depth, isInString := 0, false
	for index, char := range slices.Backward(text) {
		switch {
		case char == '"' && (index-len(bytes.TrimRight(text[:index], `\`)))%2 == 0:
			isInString = !isInString
		case isInString:
		case char == '}':
			depth++
		case char == '{':
			if depth--; depth == 0 {
				return index
			}
		}
	}
	return -1
}

// detectFormat returns the format of the first record that matches one. Otherwise its error describes the first record.
func detectFormat(content []byte) (*Format, error) {
	var firstErr error
	for number, line := range iterateRecords(content) {
		var record formatProbe
		err := decodeRecord(line, &record, "")
		if err == nil {
			var names []string
			for _, candidate := range formats {
				if candidate.matches(record) {
					return candidate, nil
				}
				names = append(names, candidate.Name)
			}
			err = fmt.Errorf(`not a format that Ward reads (%s): a neutral event has "seq" and "type"`, strings.Join(names, ", "))
		}
		if firstErr == nil {
			firstErr = fmt.Errorf("line %d: %w", number, err)
		}
	}
	return nil, cmp.Or(firstErr, errors.New("the transcript is empty"))
}

// isIncompleteLine reports whether line has no newline and is a truncated JSON value.
func isIncompleteLine(line []byte) bool {
	return !bytes.HasSuffix(line, []byte("\n")) &&
		errors.Is(json.NewDecoder(bytes.NewReader(line)).Decode(new(json.RawMessage)), io.ErrUnexpectedEOF)
}

var (
	// timestampPattern matches a time with a space in place of the T, and offsetPattern one whose offset has no colon.
	timestampPattern = regexp.MustCompile(`("time(?:stamp)?":\s*"\d{4}-\d\d-\d\d) (\d\d:)`)
	offsetPattern    = regexp.MustCompile(`("time(?:stamp)?":\s*"[\d:T.-]+[+-]\d\d)(\d\d")`)
)

// decodeRecord unmarshals record into target. Errors use JSON field names, prepended with prefix.
func decodeRecord(record []byte, target any, prefix string) error {
	err := json.Unmarshal(record, target)
	if err == nil {
		return nil
	}
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		field := strings.TrimSuffix(prefix+strings.TrimPrefix(mismatch.Field, "dshMessage."), ".")
		if field == "" {
			return fmt.Errorf("expected one JSON object per line, got %s", mismatch.Value)
		}
		return fmt.Errorf("field %q: expected %s, got %s", field, describeJSONType(mismatch.Type), mismatch.Value)
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("expected one JSON object per line, but at byte %d: %w", syntax.Offset, err)
	}
	// time.Time is the only custom unmarshaler. It rejects two common ISO 8601 forms, and its errors do not include the field name.
	if normalized := timestampPattern.ReplaceAll(record, []byte("${1}T${2}")); json.Unmarshal(offsetPattern.ReplaceAll(normalized, []byte("${1}:${2}")), target) == nil {
		return nil
	}
	field := "time"
	if bytes.Contains(record, []byte(`"timestamp"`)) {
		field = "timestamp"
	}
	return fmt.Errorf(`field %q: expected a string such as %q: %w`, field, time.Unix(0, 0).UTC().Format(time.RFC3339), err)
}

func describeJSONType(t reflect.Type) string {
	switch t.Kind() {
	case reflect.String:
		return "a string"
	case reflect.Bool:
		return "true or false"
	case reflect.Slice:
		return "an array"
	case reflect.Struct:
		return "an object"
	default:
		return "an integer"
	}
}
