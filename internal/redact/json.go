package redact

import (
	"bytes"
	"encoding/json"
	"encoding/json/jsontext"
	"strings"
)

// MaskJSON masks secrets inside each string, and the values of keys that name a secret. All other bytes are unchanged.
// Input that is not valid JSON is masked as text and returned as a JSON string.
func (m *Masker) MaskJSON(raw json.RawMessage) json.RawMessage {
	if len(raw) == 0 {
		return raw
	}
	if !json.Valid(raw) {
		return appendQuoted(nil, m.MaskText(string(raw)))
	}
	// These options accept exactly what json.Valid does, so the only decoder error is io.EOF.
	decoder := jsontext.NewDecoder(bytes.NewReader(raw), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	var out []byte
	var key, lastValue string
	copiedEnd := 0
	for {
		kind := decoder.PeekKind()
		if kind != jsontext.KindString && kind != jsontext.KindNumber {
			if _, err := decoder.ReadToken(); err != nil {
				return append(out, raw[copiedEnd:]...)
			}
			if kind == jsontext.KindBeginObject || kind == jsontext.KindEndObject || kind == jsontext.KindEndArray {
				key, lastValue = "", ""
			}
			continue
		}
		literal, _ := decoder.ReadValue() // PeekKind found a value
		text := decodeLiteral(literal)
		masked := m.MaskText(text)
		if container, tokenCount := decoder.StackIndex(decoder.StackDepth()); container == jsontext.KindBeginObject && tokenCount%2 == 1 {
			if key = text; strings.EqualFold(key, "value") { // as in {"name": "PASSWORD", "value": "…"}
				key = lastValue
			}
		} else if lastValue = text; isSecretLiteral(key, masked) || isLikelyGenerated(masked) && !strings.ContainsAny(masked, " \n") && isNearbySecretName(key, ":") {
			masked = Placeholder
		}
		if masked != text {
			end := int(decoder.InputOffset())
			out = appendQuoted(append(out, raw[copiedEnd:end-len(literal)]...), masked)
			copiedEnd = end
		}
	}
}

// decodeLiteral returns the content of a JSON string, or the digits of a number.
func decodeLiteral(literal jsontext.Value) string {
	if literal.Kind() == jsontext.KindString {
		literal, _ = jsontext.AppendUnquote(nil, literal) // an error only reports that invalid UTF-8 was replaced
	}
	return string(literal)
}

// appendQuoted appends text as a JSON string. It does not escape <, > or &, because models read the result.
func appendQuoted(out []byte, text string) []byte {
	out, _ = jsontext.AppendQuote(out, text) // an error only reports that invalid UTF-8 was replaced
	return out
}
