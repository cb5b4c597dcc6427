package review

import (
	"cmp"
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"wardcouncil.io/ward/internal/advice"
	"wardcouncil.io/ward/internal/model/chat"
)

var adviseTool = chat.Tool{
	Name:        "advise",
	Description: "Send the agent one point of advice.",
	Parameters: json.RawMessage(`{"type":"object","required":["severity"],"properties":{` +
		`"note":{"type":"string"},` +
		`"severity":{"type":"string","enum":["nit","concern","blocker"]},` +
		`"evidence":{"type":"object","description":"A file's path and line, or an event's seq, with a quote. Removed lines count.","properties":{` +
		`"path":{"type":"string"},"line":{"type":"integer"},"seq":{"type":"integer"},"quote":{"type":"string"}}},` +
		`"rewindTo":{"type":"string","description":"A restore point to go back to. The note then needs 'Do not repeat:' and 'Keep (progress):'."},` +
		`"acceptance":{"type":"string","enum":["completed","compromise-accepted"],"description":"The work is all there, or the user agreed to less."},` +
		`"repeats":{"type":"string","description":"Id of a finding that still stands."},` +
		`"closes":{"type":"string","description":"Id of your finding that is fixed or was mistaken."}}}`),
}

// adviceItem is one point of an advise call.
type adviceItem struct {
	note           advice.Note
	closes, lesson string
	// unknownSeverity is the call's severity if it has no known meaning. note.Severity is then Concern.
	unknownSeverity string
}

func (i adviceItem) isLessonOnly() bool {
	return i.note.Text == "" && i.closes == "" && i.note.Acceptance == "" && i.note.Repeats == ""
}

var (
	errNoteRequired = errors.New("note is required")

	severitySynonyms = map[advice.Severity][]string{
		advice.Blocker: {"blocker", "blocking", "block", "critical", "fatal", "severe", "urgent", "high", "error", "mustfix", "p0"},
		advice.Concern: {"concern", "major", "medium", "moderate", "warning", "warn", "important", "p1", "p2"},
		advice.Nit:     {"nit", "nitpick", "minor", "low", "info", "note", "suggestion", "trivial", "style", "p3"},
	}
	findingIDPattern = regexp.MustCompile(`(?i)^\W*f?(\d+)\b`)
	numberPattern    = regexp.MustCompile(`\d+`)
	// locationPattern matches a citation such as store.py:191, store.py#L3-L5 or "store.py line 191: quote".
	locationPattern = regexp.MustCompile("(?s)^`?([^\\s`:#]+?)(?::|#L|,? \\(?lines? )(\\d+)(?:-L?(\\d+)|:\\d+)?[`)]?(?:(?::| -| —)?\\s(.*))?$")
	filePathPattern = regexp.MustCompile(`^[\w./@-]+\.\w{1,8}$`)
)

// parseAdviseArguments returns the points of an advise call, in any form that has one meaning. Its error is returned to the model.
func parseAdviseArguments(arguments string) (items []adviceItem, err error) {
	objects, err := decodeArguments(arguments)
	if err != nil {
		return nil, err
	}
	for _, object := range objects {
		if nested := listObjects(object.find("notes", "findings", "points", "advice", "note")); len(nested) > 0 {
			for _, child := range nested {
				items = append(items, parseAdviceItem(child.withDefaults(object)))
			}
		} else {
			items = append(items, parseAdviceItem(object))
		}
	}
	items = slices.DeleteFunc(items, func(item adviceItem) bool { return item.isLessonOnly() && item.lesson == "" })
	if len(items) == 0 {
		return nil, errNoteRequired
	}
	return items, nil
}

func parseAdviceItem(object argumentObject) adviceItem {
	item := adviceItem{closes: parseFindingID(object.getText("closes")), lesson: object.getText("lesson")}
	item.note = advice.Note{
		Text:       object.getText("note", "message", "text", "advice", "comment", "description", "finding", "issue", "content", "body", "summary", "notes"),
		Evidence:   cmp.Or(parseEvidence(object.find("evidence", "citation", "location")), parseEvidenceObject(object)),
		Acceptance: parseAcceptance(object.getText("acceptance")),
		Repeats:    parseFindingID(object.getText("repeats")),
		RewindTo:   object.getText("rewindto"),
	}
	if slices.Contains([]string{"none", "null", "na", "false"}, normalizeName(item.note.RewindTo)) {
		item.note.RewindTo = ""
	}
	if item.closes == item.note.Repeats {
		item.closes = ""
	}
	word := object.getText("severity", "level", "priority")
	for severity, synonyms := range severitySynonyms {
		if slices.Contains(synonyms, normalizeName(word)) {
			item.note.Severity = severity
		}
	}
	switch {
	case item.note.Severity != "":
	case item.closes != "" || item.note.Acceptance != "" || item.note.Repeats != "":
		item.note.Severity = advice.Nit // a repeated finding keeps its own severity
	default:
		item.note.Severity, item.unknownSeverity = advice.Concern, truncateToLine(word, 80)
	}
	return item
}

// parseFindingID returns "" for a placeholder such as "none", which models write for a parameter that they do not need.
func parseFindingID(text string) string {
	if match := findingIDPattern.FindStringSubmatch(text); match != nil && match[1] != "0" {
		return "f" + match[1]
	}
	return ""
}

func parseAcceptance(text string) string {
	switch name := normalizeName(text); {
	case strings.HasPrefix(name, "compromise"):
		return advice.CompromiseAccepted
	case name == "complete" || name == "completed":
		return advice.Completed
	}
	return ""
}

// parseEvidence accepts an object, its JSON text, a location, a bare quote, or a list of those. Of a list it takes the
// first with a quote.
func parseEvidence(value any) *advice.Evidence {
	if objects := listObjects(value); len(objects) == 1 {
		return parseEvidenceObject(objects[0])
	}
	switch value := decodeNestedJSON(value).(type) {
	case []any:
		var best *advice.Evidence
		for _, item := range value {
			if evidence := parseEvidence(item); best == nil || evidence != nil && best.Quote == "" && evidence.Quote != "" {
				best = evidence
			}
		}
		return best
	case string:
		if text := strings.TrimSpace(value); text != "" {
			return cmp.Or(parseLocation(text), &advice.Evidence{Quote: text})
		}
	}
	return nil
}

func parseLocation(text string) *advice.Evidence {
	if filePathPattern.MatchString(text) {
		return &advice.Evidence{Path: text}
	}
	match := locationPattern.FindStringSubmatch(text)
	if match == nil {
		return nil
	}
	line, _ := parseLineRange(match[2])
	endLine, _ := parseLineRange(match[3])
	return &advice.Evidence{Path: match[1], Line: line, EndLine: endLine, Quote: strings.TrimSpace(match[4])}
}

func parseEvidenceObject(object argumentObject) *advice.Evidence {
	evidence := advice.Evidence{Path: object.getText("path", "file", "filepath", "filename")}
	if location := parseLocation(evidence.Path); location != nil {
		evidence = *location
	}
	if line, endLine := parseLineRange(object.getText("line", "lines", "startline", "linenumber")); line > 0 {
		evidence.Line, evidence.EndLine = line, endLine
	}
	endLine, _ := parseLineRange(object.getText("endline"))
	seq, _ := parseLineRange(object.getText("seq", "event"))
	evidence.EndLine, evidence.Seq, evidence.Quote = max(evidence.EndLine, endLine), int64(seq), object.getText("quote", "snippet", "code")
	if evidence == (advice.Evidence{}) {
		return nil
	}
	return &evidence
}

// parseLineRange returns the first two numbers of text, such as "12-14". A missing one is 0.
func parseLineRange(text string) (first, last int) {
	var numbers [2]int
	for index, digits := range numberPattern.FindAllString(text, len(numbers)) {
		if number, err := strconv.ParseInt(digits, 10, 32); err == nil {
			numbers[index] = int(number)
		}
	}
	return numbers[0], numbers[1]
}
