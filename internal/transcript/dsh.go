package transcript

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"wardcouncil.io/ward/internal/model/chat"
)

// This file parses DSH's log. Its format versions differ as follows:
//   - Format 2 moves stream chunks into messages. Neither is read.
//   - Format 3 adds system/message, and renames the bounds of a replace. Neither is read.
//   - Format 4 spells a plugin's source "plugin:NAME", so receipts go by id alone; it flattens a tool's result into
//     its message; and a turn may end as "forked".

type dshRecord struct {
	Type      string          `json:"type"`
	Seq       *int64          `json:"seq"`
	Time      int64           `json:"time"`
	Data      json.RawMessage `json:"data"`
	SurfaceOp json.RawMessage `json:"surfaceOp"`
	// The shim adds the rest.
	ExitCode  *int `json:"exitCode"`
	Inherited bool `json:"inherited"`
	// IsLive is true if the shim saw the record appended, in which case it also copies the calls of any subagent.
	IsLive bool `json:"live"`
	// Cwd is the agent's working directory, once it has changed.
	Cwd string `json:"cwd"`
	// JobCallID is the id of the call that started the background job on which the record reports.
	JobCallID string `json:"jobCallId"`
	// Subagent is the id of the session from which the record was copied.
	Subagent string `json:"subagent"`
}

type dshData struct {
	// A user/message is the message itself.
	dshMessage
	Message   dshMessage      `json:"message"`
	CallID    string          `json:"callId"`
	SubCallID string          `json:"subCallId"`
	Cwd       string          `json:"cwd"`
	Name      string          `json:"name"`
	Arguments json.RawMessage `json:"arguments"`
	Reason    struct {
		Kind  string `json:"kind"`
		Error struct {
			Message string `json:"message"`
			Code    string `json:"code"`
		} `json:"error"`
	} `json:"reason"`
}

// dshMessage is a message or one of its content blocks, which have the same schema.
type dshMessage struct {
	ID         string       `json:"id"`
	Type       string       `json:"type"`
	Text       string       `json:"text"`
	Content    []dshMessage `json:"content"`
	ToolCallID string       `json:"toolCallId"`
	IsError    bool         `json:"isError"`
	Source     struct {
		Kind   string `json:"kind"`
		CallID string `json:"callId"`
	} `json:"source"`
}

const (
	dshUserMessage     = "user/message"
	dshDirectoryChange = "working-directory/change"
)

// The types of a call and its result. A script's inner calls have the second in DSH 0.1.0, and the third in later versions.
var (
	dshCallTypes   = []string{"tool/call", "tool/code-dispatch-start", "tool/ptc-dispatch-start"}
	dshResultTypes = []string{"tool/result", "tool/code-dispatch", "tool/ptc-dispatch"}
)

// findDSHTranslation returns nil for a type that Ward does not read.
func findDSHTranslation(recordType string) func(dshRecord, dshData) []Event {
	switch {
	case slices.Contains(dshCallTypes, recordType):
		return translateDSHCall
	case slices.Contains(dshResultTypes, recordType):
		return translateDSHResult
	}
	return dshTranslations[recordType]
}

var dshTranslations = map[string]func(dshRecord, dshData) []Event{
	"turn/start":        func(dshRecord, dshData) []Event { return []Event{{Type: TurnStart}} },
	"step/end":          func(dshRecord, dshData) []Event { return []Event{{Type: StepEnd}} },
	"turn/end":          translateDSHTurnEnd,
	"assistant/message": translateDSHAssistant,
	dshUserMessage:      translateDSHUser,
	dshDirectoryChange:  func(dshRecord, dshData) []Event { return nil },
}

// ParseDSHRecord translates one record of DSH's log. Most records, and those of unknown types, yield no event.
// The same record always yields the same keys, and one that reuses a seq after a crash yields others.
func ParseDSHRecord(record json.RawMessage) ([]Event, error) {
	return parseDSHRecord(record, func(*dshRecord, dshData) {})
}

// parseDSHRecord calls annotate before it translates the record.
func parseDSHRecord(record []byte, annotate func(*dshRecord, dshData)) ([]Event, error) {
	var r dshRecord
	if err := decodeRecord(record, &r, ""); err != nil {
		return nil, err
	}
	if r.Type == "" {
		return nil, errors.New(`field "type": missing`)
	}
	translate := findDSHTranslation(r.Type)
	// An operation that is an object replaces old history with a summary, or a result with a shorter one.
	if translate == nil || bytes.HasPrefix(r.SurfaceOp, []byte("{")) {
		return nil, nil
	}
	if r.Seq == nil {
		return nil, errors.New(`field "seq": missing`)
	}
	if r.Data == nil {
		return nil, errors.New(`field "data": missing`)
	}
	var data dshData
	if err := decodeRecord(r.Data, &data, "data."); err != nil {
		return nil, err
	}
	var timestamp time.Time
	if r.Time != 0 {
		timestamp = time.UnixMilli(r.Time).UTC()
	}
	if r.Time < 0 || timestamp.Year() > 9999 {
		return nil, fmt.Errorf(`field "time": %d is not a time in milliseconds`, r.Time)
	}
	annotate(&r, data)
	events := translate(r, data)
	for i := range events {
		event := &events[i]
		event.Seq, event.Time, event.Inherited = *r.Seq, timestamp, r.Inherited
		event.Key = r.qualifyID(cmp.Or(event.Key, fmt.Sprintf("%d:%d:%s:%d", *r.Seq, r.Time, r.Type, i)))
		// A subagent's directory applies to its calls, and does not move its parent.
		if r.Subagent == "" || event.Type == ToolCall {
			event.Cwd = r.Cwd
		}
	}
	return events, nil
}

// qualifyID distinguishes a subagent's id or key from its parent's.
func (r dshRecord) qualifyID(id string) string {
	if r.Subagent == "" {
		return id
	}
	return r.Subagent + "/" + id
}

// translateJobExit returns the events for the exit of a background job, if text ends with a final status.
func (r dshRecord) translateJobExit(text string) []Event {
	if r.JobCallID == "" {
		return nil
	}
	status := dshJobExitPattern.FindString(text)
	if status == "" {
		return nil
	}
	return NewJobExitEvents(r.qualifyID(r.JobCallID), strings.TrimSpace(status), extractNumber(dshJobExitPattern, status))
}

func translateDSHTurnEnd(_ dshRecord, data dshData) []Event {
	event := Event{Type: TurnEnd, Reason: data.Reason.Kind, Text: data.Reason.Error.Message}
	if code := data.Reason.Error.Code; code != "" {
		errorKind := chat.ClassifyErrorCode(code)
		event.Transient = errorKind == chat.Transient || errorKind == chat.RateLimited
	}
	return []Event{event}
}

func translateDSHUser(record dshRecord, data dshData) []Event {
	switch {
	case strings.HasPrefix(data.ID, MessagePrefix):
		return []Event{{Type: Receipt, ID: data.ID}}
	case data.Source.Kind == "user" && record.Subagent == "":
		return []Event{{Type: User, Text: data.joinText("text")}}
	default:
		return record.translateJobExit(data.joinText("text"))
	}
}

// translateDSHAssistant omits the message's tool calls, which have their own records.
func translateDSHAssistant(_ dshRecord, data dshData) []Event {
	var events []Event
	if text := data.Message.joinText("reasoning"); text != "" {
		events = append(events, Event{Type: Reasoning, Text: text})
	}
	if text := data.Message.joinText("text"); text != "" {
		events = append(events, Event{Type: Assistant, Text: text})
	}
	return events
}

// translateDSHCall keeps a script's own call, because its program can also change files directly.
func translateDSHCall(record dshRecord, data dshData) []Event {
	return []Event{{
		Type: ToolCall, ID: record.qualifyID(data.getCallID()), Tool: data.Name, Args: unquoteArguments(data.Arguments),
		AreCallsRecorded: data.Name == dshScriptTool || record.IsLive && slices.Contains(dshSubagentTools, data.Name),
	}}
}

// unquoteArguments decodes arguments that are JSON inside a string. It returns other arguments unchanged.
func unquoteArguments(args json.RawMessage) json.RawMessage {
	var text string
	if json.Unmarshal(args, &text) == nil && json.Valid([]byte(text)) {
		return json.RawMessage(text)
	}
	return args
}

func translateDSHResult(record dshRecord, data dshData) []Event {
	result := data.getResult()
	text := result.joinText("text")
	event := Event{
		Type: ToolResult, ID: record.qualifyID(data.getCallID()), Text: text, IsError: result.IsError,
		ExitCode: cmp.Or(record.ExitCode, parseExitMarker(text)),
	}
	// DSH 0.2 turns a command that outlasts its timeout into a job, and says so only after the output.
	if match := dshJobStartPattern.FindString(text); strings.HasPrefix(match, "[") && event.ExitCode == nil {
		event.Text = "The command is still running in background.\n" + text
	}
	return append([]Event{event}, record.translateJobExit(text)...)
}

// getResult returns the message or block that has a result's content.
func (d dshData) getResult() dshMessage {
	switch {
	case d.SubCallID != "":
		return d.dshMessage
	case len(d.Message.Content) > 0 && d.Message.Content[0].Type == "tool-result":
		return d.Message.Content[0]
	default:
		return d.Message
	}
}

func (d dshData) getCallID() string {
	return cmp.Or(d.SubCallID, d.CallID, d.getResult().ToolCallID, d.Message.Source.CallID)
}

var exitMarkerPattern = regexp.MustCompile(`^\[exit code: (-?\d{1,10})\]$`)

// parseExitMarker reads the last line of a failed command's output. A command that succeeds has no marker.
func parseExitMarker(text string) *int {
	text = strings.TrimSpace(text)
	return extractNumber(exitMarkerPattern, text[strings.LastIndexByte(text, '\n')+1:])
}

func (m dshMessage) joinText(blockType string) string {
	var texts []string
	for _, block := range m.Content {
		if block.Type == blockType {
			texts = append(texts, block.Text)
		}
	}
	return strings.Join(texts, "\n")
}
