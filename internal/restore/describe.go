package restore

import (
	"strconv"
	"strings"

	"wardcouncil.io/ward/internal/message"
)

// Values of Point.Reason. They are stored in commits, so they never change; DescribeReason maps them for display.
const (
	ReasonSessionStart = "session start"
	ReasonTurnStart    = "turn start"
	ReasonTurnEnd      = "turn end"
	ReasonAfterCall    = "after a tool call"
	ReasonComparison   = "for a comparison"
	ReasonOnRequest    = "on request"
	ReasonRestore      = "before a restore"
	// ReasonToolPrefix is followed by the name of the tool whose call the point precedes.
	ReasonToolPrefix = "before "
)

var reasonTemplates = map[string]message.Template0{
	ReasonSessionStart: message.PointAtSessionStart,
	ReasonTurnStart:    message.PointAtTurnStart,
	ReasonTurnEnd:      message.PointAtTurnEnd,
	ReasonAfterCall:    message.PointAfterCall,
	ReasonComparison:   message.PointForComparison,
	ReasonOnRequest:    message.PointOnRequest,
	ReasonRestore:      message.PointBeforeRestore,
}

var omissionTemplates = map[OmissionReason]message.Template0{
	TooLarge:         message.OmittedTooLarge,
	Credential:       message.OmittedCredential,
	HiddenCredential: message.OmittedHiddenCredential,
	OverQuota:        message.OmittedOverQuota,
	Unreadable:       message.OmittedUnreadable,
	ConversionFailed: message.OmittedUnconverted,
	InvalidName:      message.OmittedInvalidName,
	Submodule:        message.OmittedSubmodule,
	NestedRepository: message.OmittedNestedRepository,

	LargeIgnoredDirectory: message.OmittedLargeIgnoredDirectory,
	GitDirectory:          message.OmittedGitDirectory,
	Generated:             message.OmittedGenerated,
	TimedOut:              message.OmittedTimedOut,
	OutsideDirectory:      message.OmittedOutsideDirectory,
}

// DescribeReason returns the message for a value of Point.Reason.
func DescribeReason(reason string) message.Message {
	if tool, ok := strings.CutPrefix(reason, ReasonToolPrefix); ok && reason != ReasonRestore {
		return message.PointBeforeTool.New(tool)
	}
	return message.FromEnum(reasonTemplates, reason)
}

// Describe returns the message for the point's reason, and says so if the point is late.
func (p Point) Describe() message.Message {
	if p.Late {
		return message.PointLate.New(DescribeReason(p.Reason))
	}
	return DescribeReason(p.Reason)
}

// Describe returns a message for each kind of repair that was made.
func (r Repairs) Describe() (messages []message.Message) {
	if r.MigratedPoints > 0 {
		messages = append(messages, message.PointsMigrated.New(r.MigratedPoints))
	}
	if r.CorruptPoints+r.CorruptObjects > 0 {
		messages = append(messages, message.PointsRepaired.New(r.CorruptPoints, r.CorruptObjects))
	}
	return messages
}

// Describe returns a message for each of the first limit omissions, and one that counts the rest.
func (o Omissions) Describe(limit int) (messages []message.Message) {
	for _, omission := range o.Named[:min(len(o.Named), limit)] {
		messages = append(messages, message.PathOmitted.New(strconv.Quote(omission.Path), message.FromEnum(omissionTemplates, omission.Reason)))
	}
	if remaining := o.Count - len(messages); remaining > 0 {
		messages = append(messages, message.MorePathsOmitted.New(remaining))
	}
	return messages
}

// Describe returns the message for r.
func (r OmissionReason) Describe() message.Message { return message.FromEnum(omissionTemplates, r) }
