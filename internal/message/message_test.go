package message

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestStringRendersChain(t *testing.T) {
	for expected, m := range map[string]Message{
		"":                                 nil,
		"retry 2 in 5s: HTTP 503":          RetryScheduled.New(2, 5*time.Second, errors.New("HTTP 503")),
		"created 3f2a (before bash)":       PointCreated.New("3f2a", PointBeforeTool.New("bash")),
		"has halted: invalid key":          AdvisorHalted.New().WithCause(Verbatim("invalid key")),
		"retry {delay} in {cause}: {text}": RetryScheduled.New("{delay}", "{cause}", Verbatim("{text}")),
		"later.code a=1 b=2: ended":        Message{{Code: "later.code", Args: map[string]string{"b": "2", "a": "1"}}}.WithCause(SessionEnded.New()),
	} {
		assert.Equal(t, expected, m.String())
	}
}

func TestRegisterRejectsInconsistentDefinition(t *testing.T) {
	assert.Panics(t, func() { define1("test.arity", "{a} and {b}") })
	assert.Panics(t, func() { define0(SessionEnded.Code, "duplicate") })
}

func TestDecodeFallsBackToText(t *testing.T) {
	known := ReviewsFailed.New(3, Verbatim("503"))
	assert.Equal(t, known, Decode(Encode[Part](known)))
	for name, codes := range map[string]Message{
		"no codes":         nil,
		"unknown code":     ReviewSkipped.New(Message{{Code: "later.code"}}),
		"missing argument": {{Code: string(ReviewsFailed.Code)}},
		"extra argument":   {{Code: string(SessionEnded.Code), Args: map[string]string{"reason": "x"}}},
		"too many parts":   slices.Repeat(SessionEnded.New(), MaxParts+1),
	} {
		assert.Equal(t, Verbatim("English"), Decode("English", codes), name)
	}
	assert.Equal(t, "later.code", Decode("", Message{{Code: "later.code"}}).String(), "a journal has no text to fall back to")
	assert.Nil(t, Decode[Part]("", nil))
}

func TestEncodeOmitsCodesOfVerbatimText(t *testing.T) {
	assert.Equal(t, Rendered{Text: "HTTP 503"}, Verbatim("HTTP 503").Render())
}

func TestFromErrorKeepsCodesThroughWrapping(t *testing.T) {
	coded := KeyFileUnreadable.New(fs.ErrNotExist)
	err := &Error{Message: coded, Cause: fs.ErrNotExist}
	assert.ErrorIs(t, err, fs.ErrNotExist)
	assert.Nil(t, FromError(nil))
	assert.Equal(t, coded, FromError(fmt.Errorf("%w", err)))
	assert.Equal(t, Verbatim("header X").WithCause(coded), FromError(fmt.Errorf("header X: %w", err)))
}

type maskedError struct{ error }

func (e maskedError) Error() string { return strings.ReplaceAll(e.error.Error(), "hunter2", "***") }
func (e maskedError) Unwrap() error { return e.error }

func TestFromErrorDoesNotUndoMasking(t *testing.T) {
	err := maskedError{EngineKeyRejected.New(Verbatim("hunter2")).AsError()}
	assert.Equal(t, Verbatim("the server rejected the API key: ***"), FromError(err))
}

func TestMapArgsLeavesOriginalUnchanged(t *testing.T) {
	original := ModelFailed.New("a", Verbatim("b"))
	assert.Equal(t, "Model A failed: B", original.MapArgs(strings.ToUpper).String())
	assert.Equal(t, "Model a failed: b", original.String())
}
