package main

import (
	"crypto/sha512"
	"encoding/base64"
	"fmt"
	"strings"

	"wardcouncil.io/ward/test/bench/harness"
)

// textKind generates the record of a text at an index. No record has a secret.
type textKind struct {
	name           string
	generateRecord func(index int, hash []byte) string
}

var textKinds = []textKind{
	{"log", func(index int, hash []byte) string {
		return fmt.Sprintf("2031-04-17T09:%02d:%02dZ INFO request_id=%.8x GET /api/orders/%d status=200 duration=%dms\n", index/60%60, index%60, hash, index, hash[0])
	}},
	{"source", func(index int, _ []byte) string { return harness.GenerateSource(index, 2000) }},
	{"lock file", func(index int, hash []byte) string {
		return fmt.Sprintf("    \"node_modules/auth-lib%[1]d\": {\n      \"version\": \"1.%[1]d.0\",\n      \"resolved\": \"https://registry.example.com/auth-lib%[1]d.tgz\",\n"+
			"      \"integrity\": \"sha512-%s\"\n    },\n", index, base64.StdEncoding.EncodeToString(hash))
	}},
	{"issue tracker JSON", func(index int, hash []byte) string {
		return fmt.Sprintf(`{"id":"%d","key":"SHOP-%[1]d","self":"https://tracker.example.com/rest/api/2/issue/%[1]d","fields":{"summary":"Login fails","author":{"accountId":"%.12x"}}},`, index, hash)
	}},
	{"dense JSON", func(index int, hash []byte) string {
		return fmt.Sprintf(`{"key":"item-%.6x","token_count":%d,"api":"v%d","auth":false},`, hash, index, hash[0])
	}},
	{"build output in color", func(index int, hash []byte) string {
		return fmt.Sprintf("\x1b[32m✓\x1b[0m \x1b[2mdist/assets/\x1b[0m\x1b[36mchunk%d-%.4x.js\x1b[0m passed in \x1b[1m%d ms\x1b[0m\n", index, hash, hash[1])
	}},
}

// generateText returns size bytes. Each seed gives another text.
func (k textKind) generateText(seed, size int) string {
	var text strings.Builder
	for index := seed; text.Len() < size; index++ {
		hash := sha512.Sum512(fmt.Append(nil, index))
		text.WriteString(k.generateRecord(index, hash[:]))
	}
	return strings.ToValidUTF8(text.String()[:size], "")
}
