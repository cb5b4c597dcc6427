package policy

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestPolicyErrorsNameTheFix(t *testing.T) {
	for field, expected := range map[string]string{
		"timeout: 60":              "policy.yaml:8: Policy shop: spec.checks[0].timeout: must be a duration in ms, s, m or h",
		"timeout: 1.5":             "must be a duration",
		"paths: [*.js]":            "line 8: did not find expected alphabetic or numeric character: quote a value that starts with *",
		"paths: [**/*.js]":         "quote a value that starts with *",
		"paths: [*js]":             "quote a value that starts with *",
		"paths:\n    - !docs/*.md": "line 9: quote a value that starts with !",
	} {
		text := "apiVersion: wardcouncil.io/v1alpha1\nkind: Policy\nmetadata: {name: shop}\nspec:\n  checks:\n  - name: test\n    run: make\n    " + field + "\n"
		assert.ErrorContains(t, parseManifests(map[string]string{".ward/policy.yaml": text}).err, expected, field)
	}
}
