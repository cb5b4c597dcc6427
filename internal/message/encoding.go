package message

import "slices"

// anyPart is Part, or the type with the same fields in the Kubernetes API, which cannot import this package.
type anyPart interface {
	~struct {
		Code string            `json:"code"`
		Args map[string]string `json:"args,omitempty"`
	}
}

// Encode returns the two fields that represent m in a protocol or a resource: its English text, and its codes.
// codes is nil if it would only repeat text, or if m has more than MaxParts parts.
func Encode[P anyPart](m Message) (text string, codes []P) {
	if len(m) <= MaxParts && (len(m) != 1 || !m.Is(verbatim.Code)) {
		for _, part := range m {
			codes = append(codes, P(part))
		}
	}
	return m.String(), codes
}

// Decode is the inverse of Encode. It returns text verbatim if there are no codes, as from an earlier release, or if
// they do not match the catalog, as from a later one.
func Decode[P anyPart](text string, codes []P) Message {
	var m Message
	for _, part := range codes[:min(len(codes), MaxParts)] {
		m = append(m, Part(part))
	}
	isValid := len(m) == len(codes) && !slices.ContainsFunc(m, func(part Part) bool { return !matchesCatalog(part) })
	if len(m) == 0 || (text != "" && !isValid) {
		return Verbatim(text)
	}
	return m
}

// Rendered is a Message with its English text, for a client that has no English catalog.
type Rendered struct {
	Text  string  `json:"text"`
	Codes Message `json:"codes,omitempty"`
}

// Render returns m with its English text.
func (m Message) Render() Rendered {
	text, codes := Encode[Part](m)
	return Rendered{Text: text, Codes: codes}
}
