package message

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// causeName is the placeholder for the rest of the chain.
const causeName = "cause"

// entry is a parsed English template.
type entry struct {
	// segments has literal text at even indexes, and placeholder names at odd ones.
	segments []string
	// parameters are the distinct placeholder names, in order of first appearance.
	parameters []string
}

var catalog = map[Code]entry{}

var verbatim = define1("verbatim", "{text}")

// A TemplateN is a template with N parameters. Its New method takes their values in the order in which they first appear
// in the English text. The value for {cause} is a Message or an error, and any other is formatted with fmt.Sprint.
type (
	// Template0 has no parameters.
	Template0 struct{ Code Code }
	// Template1 has one parameter.
	Template1 struct{ Code Code }
	// Template2 has two parameters.
	Template2 struct{ Code Code }
	// Template3 has three parameters.
	Template3 struct{ Code Code }
	// Template4 has four parameters.
	Template4 struct{ Code Code }
)

// New returns the template's Message.
func (t Template0) New() Message { return build(t.Code) }

// New returns the template's Message.
func (t Template1) New(a any) Message { return build(t.Code, a) }

// New returns the template's Message.
func (t Template2) New(a, b any) Message { return build(t.Code, a, b) }

// New returns the template's Message.
func (t Template3) New(a, b, c any) Message { return build(t.Code, a, b, c) }

// New returns the template's Message.
func (t Template4) New(a, b, c, d any) Message { return build(t.Code, a, b, c, d) }

func define0(code Code, english string) Template0 { return Template0{register(code, english, 0)} }
func define1(code Code, english string) Template1 { return Template1{register(code, english, 1)} }
func define2(code Code, english string) Template2 { return Template2{register(code, english, 2)} }
func define3(code Code, english string) Template3 { return Template3{register(code, english, 3)} }
func define4(code Code, english string) Template4 { return Template4{register(code, english, 4)} }

// register adds a template to the catalog. It panics, during initialization, if the definition is inconsistent.
func register(code Code, english string, parameterCount int) Code {
	parsed := entry{segments: strings.Split(strings.ReplaceAll(english, "}", "{"), "{")}
	for i := 1; i < len(parsed.segments); i += 2 {
		if name := parsed.segments[i]; !slices.Contains(parsed.parameters, name) {
			parsed.parameters = append(parsed.parameters, name)
		}
	}
	if _, exists := catalog[code]; exists {
		panic(fmt.Sprintf("message code %q is defined twice", code))
	}
	if len(parsed.parameters) != parameterCount {
		panic(fmt.Sprintf("message code %q has parameters %q, expected %d", code, parsed.parameters, parameterCount))
	}
	catalog[code] = parsed
	return code
}

func build(code Code, values ...any) Message {
	part := Part{Code: string(code)}
	var cause Message
	for i, value := range values {
		name := catalog[code].parameters[i]
		if name == causeName {
			cause = convertCause(value)
			continue
		}
		if part.Args == nil {
			part.Args = map[string]string{}
		}
		part.Args[name] = fmt.Sprint(value)
	}
	return Message{part}.WithCause(cause)
}

func convertCause(value any) Message {
	switch cause := value.(type) {
	case Message:
		return cause
	case error:
		return FromError(cause)
	}
	return Verbatim(fmt.Sprint(value))
}

// matchesCatalog reports whether the code of part is defined, and part has exactly its arguments.
func matchesCatalog(part Part) bool {
	entry, isKnown := catalog[Code(part.Code)]
	expected := slices.DeleteFunc(slices.Clone(entry.parameters), func(name string) bool { return name == causeName })
	return isKnown && len(expected) == len(part.Args) && !slices.ContainsFunc(expected, func(name string) bool {
		_, isSet := part.Args[name]
		return !isSet
	})
}

// ListSignatures returns each code with its sorted parameter names, as in "review.retry(attempt,cause,delay)".
func ListSignatures() []string {
	var signatures []string
	for _, code := range slices.Sorted(maps.Keys(catalog)) {
		signatures = append(signatures, fmt.Sprintf("%s(%s)", code, strings.Join(slices.Sorted(slices.Values(catalog[code].parameters)), ",")))
	}
	return signatures
}
