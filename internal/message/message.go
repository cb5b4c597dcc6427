// Package message represents what Ward reports to users as codes with arguments. Programs compare and store the codes,
// and text is rendered only for output: in English here, and in other languages by the web UI.
package message

import (
	"maps"
	"slices"
	"strings"
)

// MaxParts bounds the length of a Message that is decoded or encoded.
const MaxParts = 8

// Code identifies a template of the catalog. Codes and the names of their arguments are a stored format.
type Code string

// Part is a code and the values of its arguments.
type Part struct {
	Code string            `json:"code"`
	Args map[string]string `json:"args,omitempty"`
}

// Message is a chain of parts, like a wrapped error: the parts after the first are its cause. Nil is no message.
// No method modifies a Message, so copies may share memory.
type Message []Part

// Verbatim returns text from a model, a server or the OS as a Message. It returns nil for empty text.
func Verbatim(text string) Message {
	if text == "" {
		return nil
	}
	return verbatim.New(text)
}

// FromEnum returns the Message of the template for value, or value verbatim if templates has none.
func FromEnum[E ~string](templates map[E]Template0, value E) Message {
	if template, ok := templates[value]; ok {
		return template.New()
	}
	return Verbatim(string(value))
}

// WithCause returns m followed by cause, which may be nil.
func (m Message) WithCause(cause Message) Message { return slices.Concat(m, cause) }

// Is reports whether the first part of m has the code.
func (m Message) Is(code Code) bool { return len(m) > 0 && m[0].Code == string(code) }

// Equal reports whether m and other have the same codes and arguments.
func (m Message) Equal(other Message) bool {
	return slices.EqualFunc(m, other, func(a, b Part) bool { return a.Code == b.Code && maps.Equal(a.Args, b.Args) })
}

// HasCause reports whether m ends with the parts of cause.
func (m Message) HasCause(cause Message) bool {
	return len(cause) <= len(m) && m[len(m)-len(cause):].Equal(cause)
}

// MapArgs returns a copy of m with transform applied to each argument, for masking or truncation.
func (m Message) MapArgs(transform func(string) string) Message {
	mapped := slices.Clone(m)
	for i, part := range m {
		mapped[i].Args = maps.Clone(part.Args)
		for name, value := range part.Args {
			mapped[i].Args[name] = transform(value)
		}
	}
	return mapped
}

// String renders m in English. The cause follows a colon if the template has no {cause}.
func (m Message) String() string {
	if len(m) == 0 {
		return ""
	}
	part, cause := m[0], m[1:].String()
	var text strings.Builder
	entry, isKnown := catalog[Code(part.Code)]
	if !isKnown {
		text.WriteString(part.Code)
		for _, name := range slices.Sorted(maps.Keys(part.Args)) {
			text.WriteString(" " + name + "=" + part.Args[name])
		}
	}
	for i, segment := range entry.segments {
		switch {
		case i%2 == 0:
			text.WriteString(segment)
		case segment == causeName:
			text.WriteString(cause)
			cause = ""
		default:
			text.WriteString(part.Args[segment])
		}
	}
	if cause != "" {
		text.WriteString(": " + cause)
	}
	return text.String()
}
