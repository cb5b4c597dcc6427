package slash

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestParsePromptDistinguishesCommandsFromSentences(t *testing.T) {
	for prompt, expected := range map[string]bool{
		"/ward": true, "/ward typo": true, "/ward:ward off": true, "$ward": true, " $ward OFF\r\n": true, "$ward off now": true,
		"$ward decline f1, f2": true, "$ward decline f1 because it is wrong": true, "$ward undo --step --yes": true, "$ward undo —step —yes": true,

		"/wardrobe": false, "/ward/main.go fails": false, "Run /ward off": false, "$ward is a variable": false, "$wards": false,
		"$ward status is always null": false, "$ward on line 12 is undefined": false, "$ward status - why is it null?": false,
	} {
		_, isCommand := ParsePrompt(prompt)
		assert.Equal(t, expected, isCommand, prompt)
	}
}

func TestIsMutatingRequiresValidCommand(t *testing.T) {
	for input, expected := range map[string]bool{
		"off": true, "ON,": true, "decline F1,f22": true, "undo --step -y": true, "undo yes": true,
		"": false, "findings": false, "undo --step": false, "undo --yes is now atomic": false, "off reports a failure": false, "decline": false, "decline f1 or f2": false,
	} {
		assert.Equal(t, expected, IsMutating(input), input)
	}
}
