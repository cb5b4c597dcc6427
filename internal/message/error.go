package message

import (
	"errors"
	"strings"
)

// Error is an error that has a Message.
type Error struct {
	Message Message
	// Cause is optional, and serves errors.Is and errors.As only.
	Cause error
}

func (e *Error) Error() string { return e.Message.String() }

func (e *Error) Unwrap() error { return e.Cause }

// AsError returns an error that has m.
func (m Message) AsError() error { return &Error{Message: m} }

// FromError returns a Message that renders as err.Error(), or nil if err is nil. It keeps the codes of an Error that err
// wraps, unless a wrapper has altered that Error's text, as masking does.
func FromError(err error) Message {
	if err == nil {
		return nil
	}
	text := err.Error()
	if coded, ok := errors.AsType[*Error](err); ok {
		if text == coded.Error() {
			return coded.Message
		}
		if prefix, ok := strings.CutSuffix(text, ": "+coded.Error()); ok {
			return Verbatim(prefix).WithCause(coded.Message)
		}
	}
	return Verbatim(text)
}
